// Modules and kernels. Of SPIR-V the mock reads the kernels' names and how many arguments each has.
#include <algorithm>

#include "mock/driver/driver.hpp"

namespace l0guard::mock {
namespace {

// The numbers of SPIR-V's specification.
constexpr uint32_t kMagic = 0x07230203;
constexpr size_t kHeaderWords = 5;
enum : uint16_t { kOpEntryPoint = 15, kOpFunction = 54, kOpFunctionParameter = 55 };

constexpr uint32_t kSubgroupSize = 32;

Vector<char> text_of(const char *bytes, size_t most) {
  Vector<char> text;
  for (size_t i = 0; i < most && bytes[i]; ++i) text.add(bytes[i]);
  text.add('\0');
  return text;
}

// False if it is not SPIR-V.
bool read_entry_points(const unsigned char *bytes, size_t size, Vector<EntryPoint> &found) {
  const size_t words = size / 4;
  const auto word = [&](size_t index) {
    uint32_t value = 0;
    std::memcpy(&value, bytes + 4 * index, 4);
    return value;
  };
  if (words < kHeaderWords || word(0) != kMagic) return false;
  const size_t first = found.size();
  uint32_t function = 0;
  for (size_t at = kHeaderWords, length = 0; at < words; at += length) {
    length = word(at) >> 16;
    if (length == 0 || length > words - at) break;
    const auto operation = static_cast<uint16_t>(word(at));
    if (operation == kOpEntryPoint && length > 3) {
      found.add({text_of(reinterpret_cast<const char *>(bytes + 4 * (at + 3)), 4 * (length - 3)), word(at + 2)});
    }
    if (operation == kOpFunction && length > 2) function = word(at + 2);
    for (size_t i = first; operation == kOpFunctionParameter && i < found.size(); ++i) {
      found[i].arguments += found[i].id == function;
    }
  }
  return true;
}

void add_input(Module &module, Word bytes, size_t size) {
  if (!bytes) return;
  module.binary.append(as<unsigned char>(bytes), size);
  if (read_entry_points(as<unsigned char>(bytes), size, module.entry_points)) module.understood = true;
}

// It has its own line in the journal.
void create_log(Call call, size_t index) {
  if (!call[index]) return;
  call.create(L0GUARD_KIND_MODULE_BUILD_LOG, nullptr, index);
  publish(call.record);
}

Kernel &kernel_of(const Call &call) { return *call.object<Kernel>(0); }

}  // namespace

BEHAVIOUR(k_zeModuleCreate) {
  create_log(call, 4);
  auto &module = call.create<Module>(L0GUARD_KIND_MODULE, call.object(0), 3);
  module.device = &call.device(1);
  if (const View program = call.extension(call.view(2), ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC)) {
    using namespace ze_module_program_exp_desc_t;
    for (uint32_t n = 0; n < program[count]; ++n) {
      add_input(module, as<Word>(program[pInputModules])[n], as<size_t>(program[inputSizes])[n]);
    }
  } else {
    add_input(module, call.view(2)[ze_module_desc_t::pInputModule], call.view(2)[ze_module_desc_t::inputSize]);
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeModuleDynamicLink) {
  create_log(call, 2);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeModuleBuildLogGetString) { return call.give_text(1, ""); }

// What it was made from, so a module can be made of it again.
BEHAVIOUR(k_zeModuleGetNativeBinary, k_zeKernelGetBinaryExp) {
  const Object *module = call.id == k_zeKernelGetBinaryExp ? &*call.object(0)->parent : call.object(0);
  if (!module || module->type != type::module) return call.give_bytes(1, nullptr, 0);
  const Vector<unsigned char> &binary = static_cast<const Module *>(module)->binary;
  return call.give_bytes(1, binary.begin(), binary.size());
}

BEHAVIOUR(k_zeModuleGetKernelNames) {
  const Vector<EntryPoint> &all = call.object<Module>(0)->entry_points;
  return call.give_list(1, all.size(), sizeof(Word),
                        [&](uint32_t n, View name) { *as<const char *>(name.address()) = all[n].name.begin(); });
}

BEHAVIOUR(k_zeModuleGetProperties) {
  call.view(1).cleared(ze_module_properties_t::kSize);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeKernelCreate) {
  const Module &module = *call.object<Module>(0);
  const char *name = as<char>(call.view(1)[ze_kernel_desc_t::pKernelName]);
  if (!name) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  const EntryPoint *found = std::find_if(module.entry_points.begin(), module.entry_points.end(),
                                         [&](const EntryPoint &each) { return !std::strcmp(each.name.begin(), name); });
  const bool known = found != module.entry_points.end();
  if (!known && module.understood) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  call.create<Kernel>(L0GUARD_KIND_KERNEL, call.object(0), 2).entry_point =
      known ? *found : EntryPoint{text_of(name, SIZE_MAX)};
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeKernelGetName) {
  const Vector<char> &name = kernel_of(call).entry_point.name;
  return call.give_text(1, name.size() ? name.begin() : "mock_kernel");
}

BEHAVIOUR(k_zeKernelGetProperties) {
  using namespace ze_kernel_properties_t;
  const View properties = call.view(1).cleared(kSize);
  properties[numKernelArgs] = kernel_of(call).entry_point.arguments;
  properties[maxSubgroupSize] = kSubgroupSize;
  properties[maxNumSubgroups] = kMaxGroupSize / kSubgroupSize;
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES)) {
    more[ze_kernel_preferred_group_size_properties_t::preferredMultiple] = kSubgroupSize;
  }
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES)) {
    more[ze_kernel_max_group_size_properties_ext_t::maxGroupSize] = kMaxGroupSize;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeKernelSetArgumentValue) {
  Kernel &kernel = kernel_of(call);
  const auto index = static_cast<uint32_t>(call[1]);
  if (kernel.entry_point.id && index >= kernel.entry_point.arguments) {
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  }
  Word address = 0;
  if (call[2] == sizeof address && call[3]) std::memcpy(&address, as<void>(call[3]), sizeof address);
  Kernel::Pointer *set = std::find_if(kernel.pointers.begin(), kernel.pointers.end(),
                                      [&](const Kernel::Pointer &each) { return each.index == index; });
  if (set == kernel.pointers.end()) {
    kernel.pointers.add({index, address});
  } else {
    set->address = address;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeKernelSetGroupSize) {
  const bool fits =
      std::max({call[1], call[2], call[3]}) <= kMaxGroupSize && call[1] * call[2] * call[3] <= kMaxGroupSize;
  return fits && call[1] && call[2] && call[3] ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
}

// The largest divisor of each side that still fits.
BEHAVIOUR(k_zeKernelSuggestGroupSize) {
  if (!call[1] || !call[2] || !call[3]) return ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
  uint32_t room = kMaxGroupSize;
  for (size_t side = 1; side <= 3; ++side) {
    uint32_t size = room;
    while (call[side] % size) --size;
    call.give(side + 3, size);
    room /= size;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeKernelSuggestMaxCooperativeGroupCount) { return call.give(1, uint32_t{32}); }

BEHAVIOUR(k_zeKernelSetIndirectAccess) {
  kernel_of(call).indirect_access = static_cast<uint32_t>(call[1]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeKernelGetIndirectAccess) { return call.give(1, kernel_of(call).indirect_access); }

BEHAVIOUR(k_zeKernelGetSourceAttributes) {
  char **text = as<char *>(call[2]);
  if (text && *text && *as<uint32_t>(call[1])) **text = '\0';
  return call.give(1, uint32_t{1});
}

// These change only what a kernel would compute, or how fast.
BEHAVIOUR(k_zeKernelSetCacheConfig, k_zeKernelSetGlobalOffsetExp, k_zeKernelSchedulingHintExp) {
  return ZE_RESULT_SUCCESS;
}

}  // namespace l0guard::mock
