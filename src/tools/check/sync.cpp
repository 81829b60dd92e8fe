#include "tools/check/sync.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <utility>

namespace l0guard::check {
namespace {

std::atomic<pid_t> owner;
__attribute__((tls_model("initial-exec"))) thread_local pid_t thread_id;

}  // namespace

pid_t this_thread() {
  if (!thread_id) thread_id = static_cast<pid_t>(syscall(SYS_gettid));
  return thread_id;
}

Lock::Lock() {
  const pid_t self = this_thread();
  pid_t found = 0;
  for (; !owner.compare_exchange_strong(found, self, std::memory_order_acquire) && found != self; found = 0)
    sched_yield();
  outermost_ = found != self;
}

Lock::~Lock() {
  if (outermost_) owner.store(0, std::memory_order_release);
}

void reset_lock_and_thread() {
  thread_id = 0;
  owner.store(0);
}

// Open addressing. A block is filled before it is put in place, so a forked child finds one that it can use.
struct Table::Block {
  static size_t bytes(size_t room) { return sizeof(Block) + room * sizeof(Entry); }

  Entry *entries() { return reinterpret_cast<Entry *>(this + 1); }
  size_t home(uintptr_t key) const { return (key * 0x9e3779b97f4a7c15 >> 32) & (room - 1); }
  size_t after(size_t index) const { return (index + 1) & (room - 1); }

  // The key's entry, or the vacant one where it belongs.
  Entry &place(uintptr_t key) {
    size_t index = home(key);
    while (entries()[index].key && entries()[index].key != key) index = after(index);
    return entries()[index];
  }

  size_t room;
};

Table::Entry *Table::find(uintptr_t key) const {
  Entry *entry = block_ ? &block_->place(key) : nullptr;
  return entry && entry->key ? entry : nullptr;
}

void Table::put(const Entry &entry) {
  if (!entry.key) return;
  if (const size_t room = block_ ? block_->room : 0; size_ >= room / 2) {
    const size_t larger = room ? 2 * room : 1024;
    void *memory = mmap(nullptr, Block::bytes(larger), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return;
    auto *block = static_cast<Block *>(memory);
    block->room = larger;
    for (size_t i = 0; i < room; ++i) {
      if (const Entry &each = block_->entries()[i]; each.key) block->place(each.key) = each;
    }
    std::atomic_thread_fence(std::memory_order_release);
    if (Block *old = std::exchange(block_, block)) munmap(old, Block::bytes(room));
  }
  Entry &place = block_->place(entry.key);
  size_ += !place.key;
  place = entry;
}

void Table::erase(uintptr_t key) {
  const Entry *entry = find(key);
  if (!entry) return;
  // Later entries move back into the hole, unless that would put them before their homes.
  Entry *entries = block_->entries();
  const size_t mask = block_->room - 1;
  auto hole = static_cast<size_t>(entry - entries);
  for (size_t index = block_->after(hole); entries[index].key; index = block_->after(index)) {
    if (((index - block_->home(entries[index].key)) & mask) < ((index - hole) & mask)) continue;
    entries[hole] = entries[index];
    hole = index;
  }
  entries[hole].key = 0;
  --size_;
}

}  // namespace l0guard::check
