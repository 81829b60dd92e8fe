#include "mock/driver/flat_groups.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "mock/driver/spirv_numbers.hpp"

namespace l0guard::mock {
namespace {

using namespace spv;
using Id = uint32_t;
using Words = Vector<uint32_t>;
using Triple = std::array<Id, 3>;

constexpr uint64_t kHalf = uint64_t{1} << 32;

void put(Words &words, Operation operation, std::initializer_list<uint32_t> operands) {
  words.add(static_cast<uint32_t>(operands.size() + 1) << 16 | operation);
  words.append(operands.begin(), operands.size());
}

bool depends_on_shape(uint32_t built_in) {
  return built_in == kWorkgroupSize || built_in == kLocalId || built_in == kGlobalId ||
         (built_in >= kWorkDim && built_in <= kGlobalLinearId);
}

class Flattener {
 public:
  explicit Flattener(const Words &words) : words_(words), bound_(std::min(words[kBoundWord], kMaxBound)) {
    while (facts_.size() <= bound_) facts_.add({});
    put(globals_, kTypeInt, {number_, 64, 0});
    put(globals_, kTypeVector, {triple_, number_, 3});
    put(globals_, kTypePointer, {pointer_, kInput, triple_});
    put(globals_, kConstant, {number_, half_, 0, 1});
    put(globals_, kConstantNull, {number_, zero_});
    put(globals_, kTypeBool, {truth_});
  }

  Words flatten() {
    Words head, types;  // up to the last decoration, and from there to the first function
    bool in_code = false;
    for (at_ = kHeaderWords; at_ < words_.size(); at_ += length()) {
      const auto operation = static_cast<Operation>(words_[at_]);
      in_code = in_code || operation == kFunction;
      note(operation);
      if (operation == kLoad && depends_on_shape(about(3).built_in)) {
        if (!replace_load(about(3))) return {};
      } else if (operation == kGroupBroadcast && about(3).value == kWorkgroupScope) {
        if (!replace_broadcast()) return {};
      } else if (!follow_address(operation) || hides_ids(operation)) {
        return {};
      } else if (operation != kExecutionMode || (operand(2) != kLocalSize && operand(2) != kLocalSizeHint)) {
        const bool is_type = types.size() || (operation >= kTypeVoid && operation <= kTypeForwardPointer);
        (in_code ? code_ : is_type ? types : head).append(&words_[at_], length());
      }
    }
    Words all;
    all.append(words_.begin(), kHeaderWords);
    all[kBoundWord] = next_;
    for (const Words *part : {&head, &decorations_, &types, &globals_, &code_}) all.append(part->begin(), part->size());
    return all;
  }

 private:
  struct Facts {
    uint32_t built_in;  // of its variable, and of each address in that
    uint32_t offset;    // of such an address
    Id inner;           // the type that an address or its type points to, or that of a vector's or an array's items
    uint32_t size;      // of a number or its type
    uint32_t value;     // of a constant
    uint32_t count;     // of a vector or its type
    bool is_type;       // of a number or a vector
    bool is_float;
    bool is_constant;
    bool is_named_for_ids;
  };

  size_t length() const { return words_[at_] >> 16; }
  uint32_t operand(size_t index) const { return index < length() ? words_[at_ + index] : 0; }
  Facts &facts_of(Id id) const { return facts_[std::min(id, bound_)]; }
  Facts &about(size_t index) const { return facts_of(operand(index)); }

  void note(Operation operation) {
    if (operation == kDecorate && operand(2) == kBuiltIn) {
      about(1).built_in = operand(3);
      if (operand(3) < variables_.size()) variables_[operand(3)] = operand(1);
    }
    if (operation == kDecorate && operand(2) == kLinkage && operand(length() - 1) == kImportLinkage) {
      const auto *name = reinterpret_cast<const char *>(&words_[at_] + 3);  // the last word has a null at the latest
      for (const char *part :
           {"BuiltIn", "get_global", "get_local", "get_enqueued", "get_work_dim", "work_group_broadcast"}) {
        about(1).is_named_for_ids = about(1).is_named_for_ids || (length() > 3 && std::strstr(name, part));
      }
    }
    if (operation == kConstant || operation == kConstantNull) {
      about(2).is_constant = true;
      about(2).value = operand(3);
    }
    if (operation == kTypeInt || operation == kTypeFloat) about(1).size = operand(2) / 8;
    if (operation == kTypeFloat) about(1).is_float = true;
    if (operation == kTypeVector) about(1).count = operand(3);
    if (operation == kTypeVector || operation == kTypeArray) about(1).inner = operand(2);
    if (operation == kTypePointer) about(1).inner = operand(3);
    if (operation == kVariable) about(2).inner = about(1).inner;
    // A number or a vector has the facts of its type.
    if (operation > kTypeForwardPointer && operation != kDecorate && about(1).is_type) {
      about(2).size = about(1).size;
      about(2).count = about(1).count;
      about(2).inner = about(1).inner;
    }
    if (operation >= kTypeInt && operation <= kTypeVector) about(1).is_type = true;
  }

  // SYCL's compiler reads one side of an id through a cast and an offset. False if the offset is not a constant.
  bool follow_address(Operation operation) {
    const size_t base = operation == kSpecConstantOp ? 4 : 3;
    if (operation == kSpecConstantOp) operation = static_cast<Operation>(operand(3));
    const bool has_element = operation == kPtrAccessChain || operation == kInBoundsPtrAccessChain;
    const bool is_chain = has_element || operation == kAccessChain || operation == kInBoundsAccessChain;
    const bool is_cast = operation == kCopyObject || (operation >= kConvertPtrToU && operation <= kBitcast);
    if (!(is_chain || is_cast) || !depends_on_shape(about(base).built_in)) return true;
    uint32_t offset = about(base).offset;
    Id type = about(base).inner;
    for (size_t n = base + 1; is_chain && n < length(); ++n) {
      if (!has_element || n > base + 1) type = facts_of(type).inner;
      if (!about(n).is_constant || (about(n).value && !facts_of(type).size)) return false;
      offset += about(n).value * facts_of(type).size;
    }
    about(2).built_in = about(base).built_in;
    about(2).offset = offset;
    about(2).inner = about(1).inner;
    return about(1).inner && !about(1).is_type;
  }

  // Whether it puts the address of an id where that cannot be followed, or declares a function that gives one.
  bool hides_ids(Operation operation) const {
    const auto has_address = [&](size_t first, size_t end) {
      while (first < end && !depends_on_shape(about(first).built_in)) ++first;
      return first < end;
    };
    if (operation == kFunction) return about(2).is_named_for_ids;
    if (operation == kStore || operation == kCopyMemory || operation == kCopyMemorySized) return has_address(1, 3);
    if (operation == kReturnValue) return has_address(1, 2);
    if (operation == kCompositeInsert) return has_address(3, 4);
    if (operation == kExtInst && operand(4) == kFirstVectorAccess) return has_address(6, 7);
    const bool passes_on = operation == kFunctionCall || operation == kPhi || operation == kSelect ||
                           operation == kCompositeConstruct ||
                           std::count(std::begin(kUntypedChains), std::end(kUntypedChains), operation);
    return passes_on && has_address(3, length());
  }

  Id compute(Operation operation, Id left, Id right) {
    put(code_, operation, {number_, next_, left, right});
    return next_++;
  }

  Id convert(Operation operation, Id type, Id value) {
    put(code_, operation, {type, next_, value});
    return next_++;
  }

  Id integer_of(uint32_t size) {
    put(globals_, kTypeInt, {next_, 8 * size, 0});
    return next_++;
  }

  Id load(BuiltIn built_in) {
    Id &variable = variables_[built_in];
    if (!variable) {
      put(decorations_, kDecorate, {variable = next_++, kBuiltIn, built_in});
      put(globals_, kVariable, {pointer_, variable, kInput});
    }
    put(code_, kLoad, {triple_, next_, variable});
    return next_++;
  }

  Triple sides(BuiltIn built_in) {
    const Id whole = load(built_in);
    return {compute(kCompositeExtract, whole, 0), compute(kCompositeExtract, whole, 1),
            compute(kCompositeExtract, whole, 2)};
  }

  Triple each(Operation operation, const Triple &left, const Triple &right) {
    return {compute(operation, left[0], right[0]), compute(operation, left[1], right[1]),
            compute(operation, left[2], right[2])};
  }

  Triple group_size() { return each(kUDiv, sides(kGlobalOffset), {half_, half_, half_}); }

  Id linear(const Triple &place, const Triple &size) {
    return compute(kIAdd, place[0],
                   compute(kIMul, size[0], compute(kIAdd, place[1], compute(kIMul, size[1], place[2]))));
  }

  // As Intel's driver counts them: up to the last side that has more than one item.
  Id dimensions(const Triple &extent) {
    const Id one = compute(kUDiv, half_, half_);
    Id count = one;
    for (Id side = 1, number = one; side < 3; ++side) {
      number = compute(kIAdd, number, one);
      const Id is_single = next_++;
      put(code_, kIEqual, {truth_, is_single, extent[side], one});
      put(code_, kSelect, {number_, next_, is_single, count, number});
      count = next_++;
    }
    return count;
  }

  // What a built-in does not need is left to the optimiser.
  Triple value_of(uint32_t built_in) {
    const Triple size = group_size();
    const Triple offset = each(kUMod, sides(kGlobalOffset), {half_, half_, half_});
    const Id item = sides(kLocalId)[0];
    const Id row = compute(kUDiv, item, size[0]);
    const Triple local = each(kUMod, {item, row, compute(kUDiv, row, size[1])}, size);
    const Triple place = each(kIAdd, each(kIMul, sides(kWorkgroupId), size), local);
    const Triple extent = each(kIMul, sides(kNumWorkgroups), size);
    if (built_in == kWorkDim) return {dimensions(extent), 0, 0};
    if (built_in == kGlobalLinearId) return {linear(place, extent), 0, 0};
    if (built_in == kGlobalId) return each(kIAdd, place, offset);
    return built_in == kLocalId ? local : built_in == kGlobalSize ? extent : built_in == kGlobalOffset ? offset : size;
  }

  // False unless it reads whole sides, or the lower part of one.
  bool replace_load(const Facts &address) {
    const uint32_t count = about(1).count;
    const uint32_t size = count ? facts_of(about(1).inner).size : about(1).size;
    const uint32_t first = address.offset / sizeof(uint64_t);
    const uint32_t sides = address.built_in == kGlobalLinearId || address.built_in == kWorkDim ? 1 : 3;
    if (address.offset % sizeof(uint64_t) || !size || (count && size != sizeof(uint64_t)) ||
        uint64_t{first} + std::max(count, 1U) > sides) {
      return false;
    }
    const Triple value = value_of(address.built_in);
    if (!count) put(code_, size < sizeof(uint64_t) ? kUConvert : kCopyObject, {operand(1), operand(2), value[first]});
    Id whole = next_++;
    if (count) put(globals_, kConstantNull, {operand(1), whole});
    for (uint32_t n = 0; n < count; ++n) {
      const Id changed = n + 1 == count ? operand(2) : next_++;
      put(code_, kCompositeInsert, {operand(1), changed, value[first + n], std::exchange(whole, changed), n});
    }
    return true;
  }

  // The bits of a number of this type, as one of ours.
  Id widened(Id value, const Facts &type) {
    if (type.is_float) value = convert(kBitcast, integer_of(type.size), value);
    return type.size < sizeof(uint64_t) ? convert(kUConvert, number_, value) : value;
  }

  Id narrowed(Id value, Id type) {
    const Facts &facts = facts_of(type);
    if (facts.size < sizeof(uint64_t)) value = convert(kUConvert, integer_of(facts.size), value);
    return facts.is_float ? convert(kBitcast, type, value) : value;
  }

  // A broadcast names an item by up to three ids.
  Id source_of_broadcast() {
    const uint32_t count = about(5).count;
    if (!count) return widened(operand(5), about(5));
    Triple place = {zero_, zero_, zero_};
    for (uint32_t side = 0; side < std::min(count, 3U); ++side) {
      put(code_, kCompositeExtract, {about(5).inner, next_, operand(5), side});
      place[side] = widened(next_++, facts_of(about(5).inner));
    }
    return linear(place, group_size());
  }

  // With a sum to which only that item adds anything, since the runtime's own broadcast is wrong in wide subgroups.
  bool replace_broadcast() {
    const uint32_t count = about(1).count;
    const Id type = count ? about(1).inner : operand(1);
    if (!facts_of(type).size || !(about(5).count || about(5).size)) return false;
    const Id is_source = next_++;
    put(code_, kIEqual, {truth_, is_source, source_of_broadcast(), sides(kLocalId)[0]});
    const auto broadcast = [&](Id value) {
      const Id term = next_++;
      put(code_, kSelect, {number_, term, is_source, widened(value, facts_of(type)), zero_});
      put(code_, kGroupIAdd, {number_, next_, operand(3), kReduce, term});
      return narrowed(next_++, type);
    };
    Id whole = count ? operand(4) : broadcast(operand(4));
    for (uint32_t n = 0; n < count; ++n) {
      put(code_, kCompositeExtract, {type, next_, operand(4), n});
      const Id part = broadcast(next_++);
      put(code_, kCompositeInsert, {operand(1), next_, part, whole, n});
      whole = next_++;
    }
    put(code_, kCopyObject, {operand(1), operand(2), whole});
    return true;
  }

  const Words &words_;
  const Id bound_;
  const Id number_ = bound_, triple_ = bound_ + 1, pointer_ = bound_ + 2, half_ = bound_ + 3, zero_ = bound_ + 4,
           truth_ = bound_ + 5;
  Id next_ = bound_ + 6;
  size_t at_ = 0;
  Vector<Facts> facts_;  // with a last one for every id that is out of bounds
  std::array<Id, kGlobalLinearId + 1> variables_ = {};
  Words decorations_, globals_, code_;
};

}  // namespace

Words with_flat_groups(const Words &words) { return Flattener(words).flatten(); }

compute::Grid flattened(const compute::Grid &grid) {
  compute::Grid flat = grid;
  for (size_t side = 0; side < 3; ++side) {
    flat.offset[side] += grid.group_size[side] * kHalf;
    flat.group_size[side] = side ? 1 : grid.group_size[0] * grid.group_size[1] * grid.group_size[2];
  }
  return flat;
}

}  // namespace l0guard::mock
