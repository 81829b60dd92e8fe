// Where an allocation's bytes are. All memory is the host's, so it has real bytes at its address.
#include <algorithm>

#include "mock/driver/addresses.hpp"
#include "mock/driver/guard_pages.hpp"
#include "mock/driver/memory.hpp"

namespace l0guard::mock {

using Storage = Allocation::Storage;

void advise_on_pages(const Allocation &memory) {
  // Page faults take longer than the kernel that first fills an array. A larger block is likely a pool, and used in
  // part.
  if (memory.size >= 4 << 20 && memory.size <= 256 << 20) os::prefer_large_pages(memory.bytes, memory.size);
}

bool store(Allocation &memory, Word size, Word alignment, bool shareable) {
  memory.size = size;
  const Word page = shareable && os::kCanShare ? os::page_size() : 0;
  // Not for a whole page: the address of its end, which a kernel may be given, would be that of the next allocation.
  if (size < page && alignment <= page) {
    memory.bytes = take_block(page);
    if (!memory.bytes) return false;
    forget_freed(memory.bytes);
    memory.storage = Storage::kPage;
    return true;
  }
  alignment = std::max({alignment, page, Word{64}});
  memory.block.size = (page ? in_whole_pages(size) : size) + alignment;
  memory.block.start = take_block(memory.block.size);
  if (!memory.block.start) return false;
  memory.bytes = (memory.block.start + alignment - 1) & ~(alignment - 1);
  memory.storage = Storage::kHeap;
  if (page) advise_on_pages(memory);
  return true;
}

bool charge(Allocation &memory, Object *device) {
  memory.device = device ? device->device : nullptr;
  for (const Device *each = memory.device; each; each = each->card) {
    if (memory.size > each->memory() - each->allocated) return false;
  }
  for (Device *each = memory.device; each; each = each->card) each->allocated += memory.size;
  memory.counted = true;
  return true;
}

void uncharge(Allocation &memory) {
  if (!std::exchange(memory.counted, false)) return;
  for (Device *each = memory.device; each; each = each->card) each->allocated -= memory.size;
}

void drop_freed_bytes(Object &object) {
  if (object.type == type::memory && object.destroyed && !object.in_flight)
    free_guarded(static_cast<Allocation &>(object));
}

Allocation::~Allocation() {
  uncharge(*this);
  if (files) {
    os::close_file(files->own);
    os::close_file(files->given);
    delete files;
    // Other processes keep the file's pages, so these addresses need new ones before they are used again.
    if ((storage == Storage::kHeap || storage == Storage::kPage) && !os::commit(bytes, in_whole_pages(size))) return;
  }
  if (storage == Storage::kHeap) give_back(block, bytes);
  if (storage == Storage::kMapped) stop_guarding_mapping(bytes);
  free_guarded(*this);
  if (storage == Storage::kPage) give_back({bytes, os::page_size()}, bytes);
  if (storage == Storage::kReserved) unmap_all(*this);
  if (storage == Storage::kReserved || storage == Storage::kMapped) os::release(bytes, in_whole_pages(size));
}

}  // namespace l0guard::mock
