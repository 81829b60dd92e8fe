// Host, device and shared memory.
#include "mock/driver/memory.hpp"

#include "mock/driver/devices.hpp"
#include "mock/driver/guard_pages.hpp"
#include "mock/driver/instance.hpp"

namespace l0guard::mock {
namespace {

Word next_id;
Tree<char> variables;  // the end of each, by its start

// A range of the host's own memory that was given an attribute.
struct SystemRange : Allocated {
  Word end = 0;
  uint32_t atomic_access = 0;
};
Tree<SystemRange> system_ranges;

struct Request {
  uint32_t memory_type;
  Word size;
  Word alignment;
  Object *device;
};

// A shared allocation has two descriptions, and an extension may be on either.
View extension_of(const Call &call, uint32_t stype) {
  const View found = call.extension(call.view(1), stype);
  const View second = call.id == k_zeMemAllocShared ? call.extension(call.view(2), stype) : View(0);
  return found ? found : second;
}

// The program's own pages become host memory where they are.
Result adopt(Call &call, View description, Allocation &memory) {
  memory.bytes = description[ze_external_memmap_sysmem_ext_desc_t::pSystemMemory];
  memory.size = description[ze_external_memmap_sysmem_ext_desc_t::size];
  if (!memory.bytes || !memory.size || (memory.bytes | memory.size) % os::page_size()) {
    return call.reject("system memory is mapped in whole pages");
  }
  return find_memory(memory.bytes) ? call.reject("the memory is the driver's already") : ZE_RESULT_SUCCESS;
}

Result allocate(Call &call, const Request &request) {
  const View older = extension_of(call, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  const View relaxed = older ? older : extension_of(call, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXT_DESC);
  if (relaxed &&
      !(relaxed[ze_relaxed_allocation_limits_exp_desc_t::flags] & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE)) {
    return call.reject("the description of relaxed limits has no flag");
  }
  const Word most = !relaxed ? kMaxAllocation : request.device ? request.device->device->memory() : kDeviceMemory;
  if (!request.size || request.size > most) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (request.alignment > kMaxAllocation) return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  Word alignment = request.alignment;
  if (alignment & (alignment - 1)) {
    call.tolerate("the alignment is no power of two");
    alignment = 0;
  }
  const Ref<Allocation> memory = static_cast<Allocation *>(make_object(type::memory));
  const bool shareable = request.memory_type != ZE_MEMORY_TYPE_SHARED;
  if (shareable) {
    if (const Result result = import_bytes(call, call.view(1), *memory, request.size)) return result;
  }
  if (call.id == k_zeMemAllocHost && !memory->bytes) {
    const View system = extension_of(call, ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC);
    if (const Result result = system ? adopt(call, system, *memory) : ZE_RESULT_SUCCESS) return result;
  }
  if (!memory->bytes) {
    memory->size = request.size;
    if (!charge(*memory, request.device)) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    if (observer.load() && store_guarded(*memory, alignment, request.memory_type == ZE_MEMORY_TYPE_DEVICE)) {
      advise_on_pages(*memory);
    } else if (!store(*memory, request.size, alignment, shareable)) {
      return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    }
  }
  if (request.device) memory->device = request.device->device;
  return hand_out(call, *memory, L0GUARD_KIND_MEMORY, request.memory_type);
}

}  // namespace

void note_variable(Word address, Word size) {
  variables.erase(address);
  variables.insert(address, as<char>(address + size));
}

bool is_hosts_own(Word address) {
  return !shares_system_memory() && !find_memory(address) && !start_of_freed(address) &&
         reinterpret_cast<Word>(variables.at_or_below(address)) <= address;
}

Result hand_out(Call &call, Allocation &memory, l0guard_kind_t kind, uint32_t memory_type) {
  memory.id = ++next_id;
  memory.memory_type = memory_type;
  if (memory.type == type::memory) memory.handle = memory.bytes;
  call.create(memory, kind, call.object(0), call.function().count - 1U);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeMemAllocHost) { return allocate(call, {ZE_MEMORY_TYPE_HOST, call[2], call[3], nullptr}); }
BEHAVIOUR(k_zeMemAllocDevice) { return allocate(call, {ZE_MEMORY_TYPE_DEVICE, call[2], call[3], call.object(4)}); }
BEHAVIOUR(k_zeMemAllocShared) { return allocate(call, {ZE_MEMORY_TYPE_SHARED, call[3], call[4], call.object(5)}); }

BEHAVIOUR(k_zeMemGetAllocProperties) {
  using namespace ze_memory_allocation_properties_t;
  const View properties = call.view(2).cleared(kSize);
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_MEMORY_SUB_ALLOCATIONS_EXP_PROPERTIES)) {
    if (const Word count = more[ze_memory_sub_allocations_exp_properties_t::pCount]) *as<uint32_t>(count) = 0;
  }
  const Mapping *mapping = find_mapping(call[1]);
  Allocation *memory = mapping ? static_cast<Allocation *>(mapping->physical) : find_memory(call[1]);
  if (!memory) return call.give_handle(3, nullptr);
  properties[ze_memory_allocation_properties_t::type] = memory->memory_type;
  properties[ze_memory_allocation_properties_t::id] = memory->id;
  properties[pageSize] = kPageSize;
  call.give_handle(3, memory->device);
  return export_bytes(call, properties, *memory);
}

BEHAVIOUR(k_zeMemGetAddressRange) {
  const Allocation *memory = find_memory(call[1]);
  if (!memory) return ZE_RESULT_ERROR_ADDRESS_NOT_FOUND;
  const Mapping *mapping = find_mapping(call[1]);
  call.give(2, mapping ? mapping->address : memory->handle);
  return call.give(3, mapping ? mapping->size : memory->size);
}

// Every access is atomic that asks to be, so the attribute is only remembered.
BEHAVIOUR(k_zeMemSetAtomicAccessAttributeExp) {
  const auto wanted = static_cast<uint32_t>(call[4]);
  if (wanted & ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS)
    return call.reject("the device has no concurrent atomics");
  if (wanted && !(wanted % ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS))
    return call.reject("there is no such attribute");
  Allocation *memory = find_memory(call[2]);
  if (memory && memory->memory_type != ZE_MEMORY_TYPE_SHARED) return call.reject("the memory is not shared");
  if (!memory && shares_system_memory()) {
    if (!system_ranges.find(call[2])) system_ranges.insert(call[2], new SystemRange);
    *system_ranges.find(call[2]) = {{}, call[2] + call[3], wanted};
    return ZE_RESULT_SUCCESS;
  }
  if (!memory) return call.reject("the driver did not allocate the memory");
  memory->atomic_access = wanted;
  memory->has_atomic_access = true;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeMemGetAtomicAccessAttributeExp) {
  const Allocation *memory = find_memory(call[2]);
  const SystemRange *range = memory ? nullptr : system_ranges.at_or_below(call[2]);
  if (range && call[2] < range->end) return call.give(4, range->atomic_access);
  return memory && memory->has_atomic_access ? call.give(4, memory->atomic_access)
                                             : call.reject("no attribute was set");
}

// Everything is resident at all times.
BEHAVIOUR(k_zeContextMakeImageResident, k_zeContextEvictImage) { return ZE_RESULT_SUCCESS; }

BEHAVIOUR(k_zeContextMakeMemoryResident, k_zeContextEvictMemory) {
  return is_hosts_own(call[2]) ? call.reject("the driver did not allocate the memory") : ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeContextSystemBarrier) {
  return call.reject("Intel's driver lacks it", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

}  // namespace l0guard::mock
