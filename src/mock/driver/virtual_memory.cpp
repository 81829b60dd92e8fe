// Reserved addresses, physical memory, and mappings of the one to the other. Access attributes are remembered and not
// enforced. To touch a reserved address that has no mapping is a fault, as on a GPU.
#include "mock/driver/guard_pages.hpp"
#include "mock/driver/memory.hpp"
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

using Storage = Allocation::Storage;

constexpr Word kMaxReservation = Word{1} << 46;

Tree<Mapping> mappings;  // by address. It has a reference to each

// The last one that has a part of this range, or null.
Mapping *last_in(Word start, Word size) {
  Mapping *mapping = size ? mappings.at_or_below(start + size - 1) : nullptr;
  return mapping && mapping->address + mapping->size > start ? mapping : nullptr;
}

Vector<Mapping *> all_in(Word start, Word size) {
  Vector<Mapping *> found;
  for (Mapping *mapping = last_in(start, size); mapping;) {
    found.add(mapping);
    mapping = mapping->address > start ? last_in(start, mapping->address - start) : nullptr;
  }
  return found;
}

Word source_of(const Mapping &mapping) { return mapping.physical->bytes + mapping.offset; }

void unmap(Mapping &mapping) {
  const Ref<Mapping> last(&mapping);
  stop_guarding_mapping(mapping.address);
  if (mapping.copied) std::memcpy(as<void>(source_of(mapping)), as<void>(mapping.address), mapping.size);
  os::decommit(mapping.address, mapping.size);
  mappings.erase(mapping.address);
  mapping.destroyed = true;
  --mapping.references;
}

// The reservation that has the address of the argument 1. If there is none, the record has the verdict.
Allocation *reservation_of(Call &call) {
  const Allocation *found = find_memory(call[1]);
  auto *memory = static_cast<Allocation *>(judge(found ? found->handle : call[1], type::memory, call.record));
  if (!memory || memory->kind == L0GUARD_KIND_VIRTUAL_MEMORY) return memory;
  call.refuse("wrong-kind");
  return nullptr;
}

}  // namespace

const Mapping *find_mapping(Word address) {
  // A reservation that was freed keeps its mappings while a list refers to it.
  const Mapping *mapping = last_in(address, 1);
  return mapping && find_memory(address) ? mapping : nullptr;
}

bool use_mappings(Command &command, Word start, Word size) {
  for (Word at = start; at - start < size;) {
    Mapping *mapping = last_in(at, 1);
    if (!mapping) return false;
    at = mapping->address + mapping->size;
    command.uses.add(mapping);
  }
  return true;
}

void map_again(const Allocation &physical) {
  for (Mapping *mapping : all_in(0, ~Word{0})) {
    if (mapping->physical == &physical && !mapping->copied) {
      open_memory(mapping->address, mapping->size);  // as the new pages are
      os::alias(source_of(*mapping), mapping->address, mapping->size);
    }
  }
}

void unmap_all(const Allocation &reservation) {
  for (Mapping *mapping : all_in(reservation.bytes, reservation.size)) unmap(*mapping);
}

BEHAVIOUR(k_zeVirtualMemQueryPageSize) { return call.give(3, size_t{kPageSize}); }

BEHAVIOUR(k_zeVirtualMemReserve) {
  if (!call[2] || call[2] % kPageSize) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  const Word address = call[2] <= kMaxReservation ? os::reserve(call[1], in_whole_pages(call[2])) : 0;
  if (!address) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  auto &reserved = *static_cast<Allocation *>(make_object(type::memory));
  reserved.storage = Storage::kReserved;
  reserved.bytes = address;
  reserved.size = call[2];
  return hand_out(call, reserved, L0GUARD_KIND_VIRTUAL_MEMORY, ZE_MEMORY_TYPE_UNKNOWN);
}

BEHAVIOUR(k_zePhysicalMemCreate) {
  const View description = call.view(2);
  const Word size = description[ze_physical_mem_desc_t::size];
  const bool on_host = description[ze_physical_mem_desc_t::flags] & ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST;
  if (!size || size % kPageSize || size > kMaxReservation) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;

  if (!on_host && !call[1]) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  const Ref<Allocation> physical = static_cast<Allocation *>(make_object(type::physical_mem));
  if (const Result result = import_bytes(call, description, *physical, size)) return result;
  if (!physical->bytes) {
    physical->size = size;
    if (!charge(*physical, on_host ? nullptr : call.object(1))) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    physical->bytes = os::map_aliasable(in_whole_pages(size));
    if (!physical->bytes) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    physical->storage = Storage::kMapped;
  }
  if (!on_host) physical->device = &call.device(1);
  return hand_out(call, *physical, L0GUARD_KIND_PHYSICAL_MEMORY, on_host ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_DEVICE);
}

BEHAVIOUR(k_zePhysicalMemGetProperties) {
  auto &physical = *call.object<Allocation>(1);
  call.view(2)[ze_physical_mem_properties_t::id] = physical.id;
  call.view(2)[ze_physical_mem_properties_t::size] = physical.size;
  return export_bytes(call, call.view(2), physical);
}

BEHAVIOUR(k_zeVirtualMemMap) {
  const Word address = call[1];
  const Word size = call[2];
  const Word offset = call[4];
  const Allocation *reserved = reservation_of(call);
  auto *physical = call.object<Allocation>(3);
  if (!reserved) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!size || size % os::page_size()) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (call[5] > ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY) return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  if ((address | offset) % os::page_size()) {
    return call.reject("a mapping is of whole pages", ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  }
  if (size > reserved->handle + reserved->size - address) return call.reject("the range runs past its reservation");
  if (offset > physical->size || size > physical->size - offset) {
    return call.reject("the range runs past the physical memory");
  }
  if (last_in(address, size)) return call.reject("a part of the range is mapped already");

  const bool copied = !os::alias(physical->bytes + offset, address, size);
  if (copied) {
    if (mappings.first([&](const Mapping &other) {
          return other.physical == physical && other.offset < offset + size && offset < other.offset + other.size;
        })) {
      return call.unsupported("two-mappings-of-the-same-pages");
    }
    if (!os::commit(address, size)) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    std::memcpy(as<void>(address), as<void>(physical->bytes + offset), size);
  }
  auto *mapping = new Mapping;
  mapping->references = 1;
  mapping->address = address;
  mapping->size = size;
  mapping->physical = physical;
  mapping->offset = offset;
  mapping->access = static_cast<uint32_t>(call[5]);
  mapping->copied = copied;
  mappings.insert(address, mapping);
  if (physical->memory_type == ZE_MEMORY_TYPE_DEVICE) guard_mapping(address, size);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeVirtualMemUnmap) {
  if (!reservation_of(call)) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const Vector<Mapping *> found = all_in(call[1], call[2]);
  for (Mapping *mapping : found) {
    if (mapping->address < call[1] || mapping->address + mapping->size - call[1] > call[2]) {
      return call.reject("the range has only a part of a mapping");
    }
    // Not even when lenient: the command would fault.
    if (mapping->in_flight) return call.refuse("in-use");
  }
  for (Mapping *mapping : found) {
    judge_waits(*mapping, call.record);
    unmap(*mapping);
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeVirtualMemSetAccessAttribute) {
  if (!reservation_of(call)) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (call[3] > ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY) return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  for (Mapping *mapping : all_in(call[1], call[2])) mapping->access = static_cast<uint32_t>(call[3]);
  return ZE_RESULT_SUCCESS;
}

// Also gives how much of the range, from its start, has that attribute.
BEHAVIOUR(k_zeVirtualMemGetAccessAttribute) {
  if (!reservation_of(call)) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const Mapping *first = find_mapping(call[1]);
  const uint32_t access = first ? first->access : ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  const Vector<Mapping *> found = all_in(call[1], call[2]);
  Word end = call[1] + call[2];
  for (Mapping *mapping : found) {
    const Word after = mapping->address + mapping->size;
    if (mapping->access != access) {
      end = mapping->address;
    } else if (access != ZE_MEMORY_ACCESS_ATTRIBUTE_NONE && after < end && !find_mapping(after)) {
      end = after;
    }
  }
  call.give(3, access);
  return call.give(4, end - call[1]);
}

}  // namespace l0guard::mock
