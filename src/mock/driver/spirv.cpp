#include "mock/driver/spirv.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "mock/driver/spirv_numbers.hpp"

namespace l0guard::mock {
namespace {

using namespace spv;
using compute::Passing;

enum Trait : uint8_t { kSeesSubgroups = 1, kUsesVariables = 2, kBroadcasts = 4, kCallsImports = 8 };

void add_traits(EntryPoint &kernel, uint32_t traits) {
  kernel.sees_subgroups = kernel.sees_subgroups || traits & kSeesSubgroups;
  kernel.uses_variables = kernel.uses_variables || traits & kUsesVariables;
  kernel.broadcasts = kernel.broadcasts || traits & kBroadcasts;
  kernel.calls_imports = kernel.calls_imports || traits & kCallsImports;
}

bool is_subgroup_builtin(uint32_t number) { return is_within(number, 36, 41) || is_within(number, 4416, 4420); }

// Khronos' ballots and votes, and Intel's shuffles and block accesses.
bool is_subgroup_operation(uint32_t number) { return is_within(number, 4421, 4432) || is_within(number, 5571, 5581); }

uint32_t aligned(uint32_t size, uint32_t alignment) { return (size + alignment - 1) / alignment * alignment; }

bool is_the_compilers(const char *name) {
  return !std::strncmp(name, "__", 2) || !std::strncmp(name, "llvm.", 5) || std::strstr(name, "__spirv");
}

bool begins_with(const void *bytes, size_t size, const char *mark) {
  return size > std::strlen(mark) && std::memcmp(bytes, mark, std::strlen(mark)) == 0;
}

// The bytes of the first section that has SPIR-V, in any 64-bit ELF file among these bytes. An archive has one file for
// each GPU, all of the same source.
std::pair<const void *, size_t> spirv_section(const unsigned char *bytes, size_t size) {
  constexpr uint32_t kSpirvType = 0xff000009;
  constexpr size_t kEntrySize = 64;  // of the file's header too
  for (; size >= kEntrySize; ++bytes, --size) {
    if (!begins_with(bytes, size, "\177ELF\2")) continue;
    const auto number = [&](size_t at, size_t length) {
      size_t value = 0;
      std::memcpy(&value, bytes + at, length);
      return value;
    };
    size_t entry = number(40, 8);
    for (size_t left = number(60, 2); left && entry <= size - kEntrySize; --left, entry += kEntrySize) {
      const size_t start = number(entry + 24, 8);
      const size_t length = number(entry + 32, 8);
      if (number(entry + 4, 4) == kSpirvType && start <= size && length <= size - start) return {bytes + start, length};
    }
  }
  return {};
}

}  // namespace

bool is_native_binary(const void *bytes, size_t size) {
  return begins_with(bytes, size, "\177ELF") || begins_with(bytes, size, "!<arch>\n");
}

Vector<char> text_of(const char *bytes, size_t most) {
  Vector<char> text;
  for (size_t i = 0; i < most && bytes[i]; ++i) text.add(bytes[i]);
  text.add('\0');
  return text;
}

// It trusts no id and no length. Whether the module is valid is for the compiler to say.
class SpirvReader {
 public:
  explicit SpirvReader(Spirv &module)
      : module_(module),
        bound_(std::min(module.words[kBoundWord], kMaxBound)),
        facts_(static_cast<Facts *>(or_abort(std::calloc(bound_ + 1, sizeof(Facts))))),
        pointers_(bound_) {}
  SpirvReader(const SpirvReader &) = delete;
  SpirvReader &operator=(const SpirvReader &) = delete;
  ~SpirvReader() { std::free(facts_); }

  void read() {
    bool has_barrier = false;
    for (at_ = kHeaderWords; at_ < module_.words.size(); at_ += length_) {
      length_ = module_.words[at_] >> 16;
      const auto operation = static_cast<Operation>(module_.words[at_]);
      read_type(operation);
      read_code(operation);
      read_traits(operation);
      pointers_.read(&module_.words[at_], length_);
      module_.may_wait = module_.may_wait || may_wait(operation);
      has_local_memory_ = has_local_memory_ || (operation == kTypePointer && operand(2) == kWorkgroup);
      has_barrier = has_barrier || operation == kControlBarrier ||
                    (is_group_operation(operation) && about(3).value == kWorkgroupScope);
    }
    module_.is_cut_short = functions_lacking_ > 0;
    inherit_traits();
    pointers_.follow_calls();
    for (Symbol &symbol : module_.symbols) symbol.traits = facts_[std::min(symbol.id, bound_)].traits;
    for (EntryPoint &kernel : module_.entry_points) {
      add_traits(kernel, facts_[kernel.id].traits);
      kernel.followed = pointers_.followed_by(kernel.id);
      if (module_.is_cut_short) kernel.is_empty = false;
      if (kernel.required_subgroup_size && has_local_memory_ && !has_barrier) module_.needs_lockstep = true;
    }
  }

 private:
  // Of one id. An index is counted from 1, and is 0 if there is none.
  struct Facts {
    uint32_t size;  // of a type
    uint32_t alignment;
    EntryPoint::Parameter parameter;  // how a type is passed to a kernel
    uint32_t value;                   // of a constant, or the SpecId of one that can be specialised
    uint32_t entry_point;
    uint32_t symbol;
    bool has_spec_id;
    bool is_packed;
    bool is_read_only;
    bool is_expected;  // a function
    uint32_t traits;   // of a function; or those that a function gets by using this variable
  };

  uint32_t operand(size_t index) const { return index < length_ ? module_.words[at_ + index] : 0; }
  Facts &about(size_t index) const { return facts_[std::min(operand(index), bound_)]; }
  Vector<char> text(size_t index) const {
    if (index >= length_) return text_of("");
    return text_of(reinterpret_cast<const char *>(&module_.words[at_ + index]), 4 * (length_ - index));
  }
  EntryPoint *entry_point(size_t index) const {
    return about(index).entry_point ? &module_.entry_points[about(index).entry_point - 1] : nullptr;
  }

  bool may_wait(Operation operation) const {
    return (operation >= kMemoryBarrier && operation <= kAtomicXor) || operation == kAtomicFlagTestAndSet ||
           operation == kFunctionPointerCall || (operation == kLoad && operand(4) & kVolatile);
  }

  // That is how the items of a subgroup pass numbers to each other through memory.
  bool counts_on_lockstep(Operation operation) const {
    if (operation == kControlBarrier || operation == kMemoryBarrier) return about(1).value == kSubgroupScope;
    return has_local_memory_ && operation == kLoad && operand(4) & kVolatile;
  }

  void define(uint32_t size, uint32_t alignment, Passing passing = Passing::kValue) const {
    about(1).size = size;
    about(1).alignment = alignment;
    about(1).parameter = {passing, size};
    pointers_.note_size(operand(1), size);
  }

  void define_struct() {
    uint32_t size = 0;
    uint32_t most = 1;
    bool known = true;
    for (size_t member = 2; member < length_; ++member) {
      const uint32_t alignment = about(1).is_packed ? 1 : std::max(about(member).alignment, 1U);
      known = known && about(member).alignment;
      if (known) pointers_.note_member(operand(1), operand(member), aligned(size, alignment));
      size = aligned(size, alignment) + about(member).size;
      most = std::max(most, alignment);
    }
    if (known) define(aligned(size, most), most);
  }

  void define_pointer() const {
    define(sizeof(void *), sizeof(void *), operand(2) == kWorkgroup ? Passing::kLocal : Passing::kPointer);
    // That is how a struct is passed by value.
    if (operand(2) == kFunctionStorage) about(1).parameter = {Passing::kValue, about(3).size};
  }

  void read_type(Operation operation) {
    if (operation == kTypeBool) define(1, 1);
    if (operation == kTypeInt || operation == kTypeFloat) {
      define(operand(2) / 8, operand(2) / 8);
      about(1).parameter.is_number = true;
    }
    if (operation == kTypeImage) define(sizeof(void *), sizeof(void *), Passing::kImage);
    if (operation == kTypeSampler) define(sizeof(void *), sizeof(void *), Passing::kSampler);
    if (operation == kTypeArray) define(about(2).size * about(3).value, about(2).alignment);
    if (operation == kTypeStruct) define_struct();
    if (operation == kTypePointer || operation == kTypeForwardPointer || operation == kTypeUntypedPointer) {
      define_pointer();
    }
    if (operation == kTypeVector) {
      const uint32_t size = about(2).size * (operand(3) == 3 ? 4 : operand(3));
      define(size, size);
    }
  }

  void read_mode() const {
    EntryPoint *kernel = entry_point(1);
    if (!kernel) return;
    if (operand(2) == kSubgroupSize) kernel->required_subgroup_size = operand(3);
    for (size_t side = 0; side < 3; ++side) {
      if (operand(2) == kLocalSize) kernel->required_group_size[side] = operand(3 + side);
      if (operand(2) == kLocalSizeHint) kernel->hinted_group_size[side] = operand(3 + side);
    }
  }

  void read_decoration() const {
    if (operand(2) == kReadOnly) about(1).is_read_only = true;
    if (operand(2) == kPacked) about(1).is_packed = true;
    if (operand(2) == kBuiltIn && is_subgroup_builtin(operand(3))) about(1).traits = kSeesSubgroups;
    if (operand(2) == kSpecId) {
      about(1).has_spec_id = true;
      about(1).value = operand(3);
    }
    if (operand(2) != kLinkage) return;
    const Symbol symbol = {text(3), operand(length_ - 1) == kImportLinkage ? Symbol::kImport : Symbol::kFunction,
                           operand(1)};
    // Code that is linked in later may look at its subgroups. OpenCL's own functions have mangled names.
    const char *name = symbol.name.begin();
    if (symbol.sort == Symbol::kImport &&
        (name[0] != '_' || std::strstr(name, "ubgroup") || std::strstr(name, "sub_group"))) {
      about(1).traits = kSeesSubgroups;
    }
    if (symbol.sort == Symbol::kImport && is_the_compilers(symbol.name.begin())) return;
    if (symbol.sort == Symbol::kImport) about(1).traits |= kCallsImports;
    module_.symbols.add(symbol);
    about(1).symbol = static_cast<uint32_t>(module_.symbols.size());
  }

  void read_variable() const {
    Symbol *symbol = about(2).symbol ? &module_.symbols[about(2).symbol - 1] : nullptr;
    if (symbol && symbol->sort == Symbol::kImport) return;
    if (symbol) symbol->sort = Symbol::kVariable;
    if (operand(3) == kCrossWorkgroup) module_.has_variables = true;
  }

  void read_traits(Operation operation) {
    if (operation == kSpecConstantOp) about(2).traits = about(4).traits;  // a cast of a variable
    if (operation == kVariable && operand(3) == kCrossWorkgroup && !about(2).is_read_only)
      about(2).traits |= kUsesVariables;
    if (operation == kFunction) function_ = &about(2);
    if (!function_) return;
    // A literal may be taken for an id, which errs on the safe side. The commonest are left out.
    const bool ends_in_literals = operation == kLoad || operation == kCompositeExtract || operation == kLine;
    for (size_t n = 1; n < (operation == kStore ? 3 : ends_in_literals ? 4 : length_); ++n) {
      function_->traits |= about(n).traits & kUsesVariables;
    }
    if (operation == kGroupBroadcast && about(3).value == kWorkgroupScope) function_->traits |= kBroadcasts;
    if (operation == kFunctionCall) calls_.add({function_, &about(3)});
    // An instruction that reads a variable, casts it or indexes it has it for its third operand.
    if (about(3).traits & kSeesSubgroups || is_subgroup_operation(operation) || operation == kFunctionPointerCall ||
        (is_group_operation(operation) && about(3).value != kWorkgroupScope) || counts_on_lockstep(operation)) {
      function_->traits |= kSeesSubgroups;
    }
  }

  void inherit_traits() const {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const auto &[caller, callee] : calls_) {
        changed = changed || (callee->traits & ~caller->traits);
        caller->traits |= callee->traits;
      }
    }
  }

  void expect(Facts &function) { functions_lacking_ += !std::exchange(function.is_expected, true); }

  void read_code(Operation operation) {
    switch (operation) {
      case kEntryPoint:
        module_.entry_points.add(
            {text(3), {}, {}, {}, 0, true, true, false, false, false, std::min(operand(2), bound_)});
        about(2).entry_point = static_cast<uint32_t>(module_.entry_points.size());
        return expect(about(2));
      case kExecutionMode:
        return read_mode();
      case kDecorate:
        return read_decoration();
      case kConstant:
        about(2).value = operand(3);
        return;
      case kSpecConstantTrue:
      case kSpecConstantFalse:
      case kSpecConstant:
        if (about(2).has_spec_id) module_.constants_.add({about(2).value, at_, about(1).size});
        return;
      case kVariable:
        return read_variable();
      case kFunction:
        inside_ = about(2).entry_point;
        return expect(about(2));
      case kFunctionParameter:
        if (inside_) module_.entry_points[inside_ - 1].parameters.add(about(1).parameter);
        return;
      case kFunctionEnd:
        inside_ = 0;
        --functions_lacking_;
        return;
      case kLabel:
      case kReturn:
      case kLine:
      case kNoLine:
        return;
      case kFunctionCall:
        expect(about(3));
        [[fallthrough]];
      default:
        if (inside_) module_.entry_points[inside_ - 1].is_empty = false;
    }
  }

  Spirv &module_;
  const uint32_t bound_;
  Facts *const facts_;  // with a last one for every id that is out of bounds
  PointerTracer pointers_;
  size_t at_ = 0;
  bool has_local_memory_ = false;
  size_t length_ = 0;
  Facts *function_ = nullptr;
  Vector<std::pair<Facts *, Facts *>> calls_;
  uint32_t inside_ = 0;            // the entry point whose function this is
  int64_t functions_lacking_ = 0;  // that were named or begun, and have not ended
};

Vector<Ref<Spirv>> Spirv::read(const void *bytes, size_t size) {
  if (is_native_binary(bytes, size))
    std::tie(bytes, size) = spirv_section(static_cast<const unsigned char *>(bytes), size);
  const size_t count = size / 4;
  const auto word = [&](size_t index) {
    uint32_t value = 0;
    std::memcpy(&value, static_cast<const char *>(bytes) + 4 * index, 4);
    return value;
  };
  Vector<Ref<Spirv>> modules;
  for (size_t at = 0; count - at >= kHeaderWords && word(at) == kMagic;) {
    size_t end = at + kHeaderWords;
    while (end < count && word(end) != kMagic && word(end) >> 16 && word(end) >> 16 <= count - end)
      end += word(end) >> 16;
    const Ref<Spirv> module = new Spirv;
    while (at < end) module->words.add(word(at++));
    SpirvReader(*module).read();
    modules.add(module);
  }
  return modules;
}

uint32_t imported_traits(const Vector<Ref<Spirv>> &inputs) {
  if (inputs.size() < 2) return 0;
  const auto is_imported = [&](const Symbol &function) {
    return std::any_of(inputs.begin(), inputs.end(), [&](const Ref<Spirv> &input) {
      return std::any_of(input->symbols.begin(), input->symbols.end(), [&](const Symbol &symbol) {
        return symbol.sort == Symbol::kImport && std::strcmp(symbol.name.begin(), function.name.begin()) == 0;
      });
    });
  };
  uint32_t traits = 0;
  for (const Ref<Spirv> &input : inputs) {
    for (const Symbol &symbol : input->symbols) {
      if (symbol.sort == Symbol::kFunction && symbol.traits & ~traits && is_imported(symbol)) traits |= symbol.traits;
    }
  }
  return traits;
}

EntryPoint linked(EntryPoint kernel, uint32_t imported) {
  if (kernel.calls_imports) add_traits(kernel, imported);
  return kernel;
}

void Spirv::expose_functions() {
  const auto is_exported_function = [&](uint32_t id) {
    const Symbol *symbol =
        std::find_if(symbols.begin(), symbols.end(), [&](const Symbol &each) { return each.id == id; });
    return symbol != symbols.end() && symbol->sort == Symbol::kFunction && !find_entry_point(symbol->name.begin());
  };
  Vector<uint32_t> changed;
  const auto add = [&](Operation operation, const uint32_t *operands, size_t count) {
    changed.add(static_cast<uint32_t>(count + 1) << 16 | operation);
    changed.append(operands, count);
  };
  changed.append(words.begin(), kHeaderWords);
  bool declared = false;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    length = words[at] >> 16;
    const auto operation = static_cast<Operation>(words[at]);
    if (operation != kCapability && !std::exchange(declared, true)) {
      uint32_t name[sizeof kFunctionPointers / 4];
      std::memcpy(name, kFunctionPointers, sizeof name);
      add(kCapability, &kIndirectReferences, 1);
      add(kExtension, name, sizeof name / 4);
    }
    changed.append(&words[at], length);
    if (operation == kDecorate && length > 2 && words[at + 2] == kLinkage && is_exported_function(words[at + 1])) {
      const uint32_t operands[] = {words[at + 1], kReferencedIndirectly};
      add(kDecorate, operands, 2);
    }
  }
  words = changed;
  constants_ = {};
}

const EntryPoint *Spirv::find_entry_point(const char *name) const {
  for (const EntryPoint &each : entry_points) {
    if (std::strcmp(each.name.begin(), name) == 0) return &each;
  }
  return nullptr;
}

void Spirv::specialise(uint32_t id, const void *value) {
  for (const Constant &constant : constants_) {
    if (constant.id != id) continue;
    uint32_t &first = words[constant.at];
    if (static_cast<Operation>(first) != kSpecConstant) {
      first = (first & 0xffff0000) | (*static_cast<const char *>(value) ? kSpecConstantTrue : kSpecConstantFalse);
    } else if (const size_t length = first >> 16; length > 3) {
      std::fill(&first + 3, &first + length, 0);
      std::memcpy(&first + 3, value, std::min(size_t{constant.size}, 4 * (length - 3)));
    }
  }
}

}  // namespace l0guard::mock
