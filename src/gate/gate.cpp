#include "gate/gate.hpp"

namespace l0guard::core {
namespace {

// Asked once: registering may take milliseconds, and asking again costs a system call for each gate.
bool has_heavy_fence() {
  enum : uint8_t { kUnknown, kYes, kNo };
  static std::atomic<uint8_t> known{kUnknown};
  if (known.load() == kUnknown) known.store(platform::has_heavy_fence() ? kYes : kNo);
  return known.load() == kYes;
}

void drop(Slot &slot, Entry &entry) {
  entry.gate.store(nullptr, kRelease);
  while (slot.used > 0 && !slot.entries[slot.used - 1].gate.load(kRelaxed)) --slot.used;
}

}  // namespace

Gate::Gate() : flags_(has_heavy_fence() ? 0U : uint32_t{kFenced}) { watch_forks_for_slots(); }

Entry *Gate::entry_in(Slot &slot) const {
  for (uint32_t i = 0; i < slot.used; ++i) {
    if (slot.entries[i].gate.load(kRelaxed) == this) return &slot.entries[i];
  }
  return nullptr;
}

bool Gate::holds(const Slot &slot) const {
  // `calling` comes first. A thread may open a section during a quick call and keep it afterwards, so
  // in the other order both reads could miss it.
  if (slot.calling.load(kAcquire) == this) return true;
  for (const Entry &entry : slot.entries) {
    if (entry.gate.load(kAcquire) == this) return true;
  }
  return false;
}

bool Gate::admits(uint32_t flags, bool inside) const {
  if (!(flags & kClosing)) return true;
  return !(flags & kSealed) && (inside || keeper_.load() == platform::thread_key());
}

bool Gate::might_admit(const Slot *slot) const {
  const uint32_t flags = flags_.load(kAcquire);
  return !(flags & kClosing) || admits(flags, slot && holds(*slot));
}

l0guard_status_t Gate::enter(Slot &slot, By by) {
  Entry *entry = entry_in(slot);
  const bool inside = entry || slot.calling.load(kRelaxed) == this;
  const uint32_t flags = flags_.load(kAcquire);
  if (!admits(flags, inside)) return L0GUARD_CLOSED;
  if (by == By::kSection && slot.depth == L0GUARD_MAX_DEPTH) return L0GUARD_TOO_DEEP;
  if (!entry) {
    uint32_t index = 0;
    while (index < slot.used && slot.entries[index].gate.load(kRelaxed)) ++index;
    if (index == Slot::kEntries) return L0GUARD_TOO_DEEP;
    if (index == slot.used) ++slot.used;
    entry = &slot.entries[index];
    entry->gate.store(this, kRelease);
    // Orders the store above before the load below, as in announce.
    if (flags & kFenced) {
      std::atomic_thread_fence(std::memory_order_seq_cst);
    } else {
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    if (!admits(flags_.load(kAcquire), inside)) {
      drop(slot, *entry);
      return L0GUARD_CLOSED;
    }
  }
  if (by == By::kSection) {
    ++entry->sections;
    ++slot.depth;
  } else {
    ++entry->passes;
  }
  return L0GUARD_OK;
}

l0guard_status_t Gate::leave(Slot &slot, By by) {
  Entry *entry = entry_in(slot);
  if (!entry) return L0GUARD_NOT_ENTERED;
  uint32_t &count = by == By::kSection ? entry->sections : entry->passes;
  if (count == 0) return L0GUARD_NOT_ENTERED;
  --count;
  if (by == By::kSection) --slot.depth;
  if (entry->sections == 0 && entry->passes == 0) drop(slot, *entry);
  return L0GUARD_OK;
}

void Gate::close(bool keep) {
  if (keep) keeper_.store(platform::thread_key());
  flags_.fetch_or(kClosing);
}

bool Gate::wait(uint32_t timeout_ms) {
  const uint32_t flags = flags_.load();
  if ((flags & kDeserted) || platform::process_detaching()) return true;

  // Orders the close before the scan on this thread, and each entering thread's store to its slot before
  // its load of the flags. So either the scan sees that thread, or that thread sees the close.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (!(flags & kFenced)) platform::heavy_fence();

  const uintptr_t self = platform::thread_key();
  Deadline deadline(timeout_ms);
  bool in_time = true;
  bool deserted = true;
  for_each_slot([&](Slot &slot) {
    while (in_time && slot.key.load(kAcquire) != 0 && holds(slot)) {
      if (slot.key.load() == self || (slot.parked.load() == this && !(flags & kSealed))) {
        deserted = false;
        return;
      }
      reap(slot);
      in_time = deadline.pause();
    }
  });
  if (in_time && deserted && (flags & kSealed)) flags_.fetch_or(kDeserted);
  return in_time;
}

l0guard_status_t close_and_wait(Gate &gate, uint32_t timeout_ms) {
  gate.close(false);
  const bool in_time = gate.wait(timeout_ms ? timeout_ms : L0GUARD_DEFAULT_TIMEOUT_MS);
  gate.seal();
  return in_time ? L0GUARD_OK : L0GUARD_TIMEOUT;
}

}  // namespace l0guard::core
