// Memory of each type. All of it is the host's, so it has real bytes at its address.
#include <algorithm>

#include "mock/driver/call.hpp"

namespace l0guard::mock {
namespace {

Word next_id;

struct Request {
  l0guard_kind_t kind;
  uint32_t memory_type;
  Word size;
  Word alignment;
  Object *device;
  Word most = kMaxAllocation;
};

// The context is the first argument, and the last gets the handle.
Result allocate(Call &call, const Request &request) {
  if (!request.size || request.size > request.most) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (request.alignment & (request.alignment - 1) || request.alignment > kMaxAllocation) {
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  }
  Device *device = request.device ? request.device->device : nullptr;
  if (device && request.size > kDeviceMemory - device->allocated) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  const Word alignment = std::max(request.alignment, Word{64});
  void *block = std::calloc(request.size + alignment, 1);
  if (!block) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;

  auto &memory = *static_cast<Allocation *>(make_object(Call::type_of(request.kind)));
  memory.block = block;
  memory.bytes = (reinterpret_cast<Word>(block) + alignment - 1) & ~(alignment - 1);
  memory.size = request.size;
  memory.id = ++next_id;
  memory.memory_type = request.memory_type;
  memory.device = device;
  memory.counted = device != nullptr;
  if (device) device->allocated += request.size;
  if (memory.type == type::memory) memory.handle = memory.bytes;
  call.create(memory, request.kind, call.object(0), call.function().count - 1U);
  return ZE_RESULT_SUCCESS;
}

Word limit_of(View description) {
  return description.extension(ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC) ? kDeviceMemory : kMaxAllocation;
}

// The reservation that has the range of the arguments 1 and 2. If there is none, the record has the verdict.
Allocation *reservation_of(Call &call) {
  Allocation *found = find_memory(call[1]);
  return static_cast<Allocation *>(judge(found ? found->handle : call[1], type::memory, call.record));
}

bool overlaps(const Allocation::Mapping &mapping, const Call &call) {
  return mapping.address < call[1] + call[2] && call[1] < mapping.address + mapping.size;
}

}  // namespace

BEHAVIOUR(k_zeMemAllocHost) {
  return allocate(call, {L0GUARD_KIND_MEMORY, ZE_MEMORY_TYPE_HOST, call[2], call[3], nullptr, limit_of(call.view(1))});
}

BEHAVIOUR(k_zeMemAllocDevice) {
  return allocate(
      call, {L0GUARD_KIND_MEMORY, ZE_MEMORY_TYPE_DEVICE, call[2], call[3], call.object(4), limit_of(call.view(1))});
}

BEHAVIOUR(k_zeMemAllocShared) {
  return allocate(
      call, {L0GUARD_KIND_MEMORY, ZE_MEMORY_TYPE_SHARED, call[3], call[4], call.object(5), limit_of(call.view(1))});
}

BEHAVIOUR(k_zeMemGetAllocProperties) {
  using namespace ze_memory_allocation_properties_t;
  const View properties = call.view(2).cleared(kSize);
  const Allocation *memory = find_memory(call[1]);
  if (!memory) return call.give_handle(3, nullptr);
  properties[ze_memory_allocation_properties_t::type] = memory->memory_type;
  properties[ze_memory_allocation_properties_t::id] = memory->id;
  properties[pageSize] = kPageSize;
  return call.give_handle(3, memory->mappings.size() ? memory->mappings[0].physical->device : memory->device);
}

BEHAVIOUR(k_zeMemGetAddressRange) {
  const Allocation *memory = find_memory(call[1]);
  if (!memory) return ZE_RESULT_ERROR_ADDRESS_NOT_FOUND;
  call.give(2, memory->handle);
  return call.give(3, memory->size);
}

// Everything is resident and coherent at all times.
BEHAVIOUR(k_zeContextMakeMemoryResident, k_zeContextEvictMemory, k_zeContextMakeImageResident, k_zeContextEvictImage,
          k_zeContextSystemBarrier) {
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeVirtualMemQueryPageSize) { return call.give(3, size_t{kPageSize}); }

BEHAVIOUR(k_zeVirtualMemReserve) {
  return allocate(call,
                  {L0GUARD_KIND_VIRTUAL_MEMORY, ZE_MEMORY_TYPE_DEVICE, call[2], kPageSize, nullptr, Word{1} << 46});
}

BEHAVIOUR(k_zePhysicalMemCreate) {
  const Word size = call.view(2)[ze_physical_mem_desc_t::size];
  return allocate(call, {L0GUARD_KIND_PHYSICAL_MEMORY, ZE_MEMORY_TYPE_DEVICE, size, 0, call.object(1), kDeviceMemory});
}

// The bytes move in at a map and out at an unmap, so two mappings of the same pages do not see each other's writes.
BEHAVIOUR(k_zeVirtualMemMap) {
  Allocation *reserved = reservation_of(call);
  auto *physical = call.object<Allocation>(3);
  if (!reserved || call[2] > reserved->handle + reserved->size - call[1] || call[4] > physical->size ||
      call[2] > physical->size - call[4]) {
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  for (const Allocation::Mapping &mapping : reserved->mappings) {
    if (overlaps(mapping, call)) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  if (!call[2]) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  std::memcpy(as<void>(call[1]), as<void>(physical->bytes + call[4]), call[2]);
  reserved->mappings.add({call[1], call[2], physical, call[4], static_cast<uint32_t>(call[5])});
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeVirtualMemUnmap) {
  Allocation *reserved = reservation_of(call);
  if (!reserved) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  Vector<Allocation::Mapping> kept;
  for (const Allocation::Mapping &mapping : reserved->mappings) {
    if (overlaps(mapping, call)) {
      std::memcpy(as<void>(mapping.physical->bytes + mapping.offset), as<void>(mapping.address), mapping.size);
    } else {
      kept.add(mapping);
    }
  }
  reserved->mappings = kept;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeVirtualMemSetAccessAttribute, k_zeVirtualMemGetAccessAttribute) {
  const Allocation *reserved = reservation_of(call);
  if (!reserved) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const bool sets = call.id == k_zeVirtualMemSetAccessAttribute;
  uint32_t access = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  for (Allocation::Mapping &mapping : reserved->mappings) {
    if (!overlaps(mapping, call)) continue;
    if (sets) mapping.access = static_cast<uint32_t>(call[3]);
    access = mapping.access;
  }
  if (sets) return ZE_RESULT_SUCCESS;
  call.give(3, access);
  return call.give(4, call[2]);
}

// Images and samplers have a life and no contents.
BEHAVIOUR(k_zeImageCreate, k_zeSamplerCreate) {
  call.create(call.id == k_zeImageCreate ? L0GUARD_KIND_IMAGE : L0GUARD_KIND_SAMPLER, call.object(0), 3);
  return ZE_RESULT_SUCCESS;
}

}  // namespace l0guard::mock
