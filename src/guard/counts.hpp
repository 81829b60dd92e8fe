// What became of a guard's handles.
#pragma once

#include "gate/slot.hpp"

namespace l0guard::core {

// One slot's count of destroys. It has one writer, so it needs no read-modify-write.
struct Tally {
  const Slot *slot;
  Tally *next;
  std::atomic<uint64_t> destroyed[L0GUARD_KIND_COUNT];
  char apart[64];  // from the next thread's tally
};

L0GUARD_INLINE void add_alone(std::atomic<uint64_t> &count, int amount) {
  count.store(count.load(kRelaxed) + static_cast<uint64_t>(amount), kRelaxed);
}

// Skips and failures are rare, and may come where nothing can be allocated, so all threads share these.
struct Counts {
  std::atomic<Tally *> tallies;
  std::atomic<uint64_t> destroyed[L0GUARD_KIND_COUNT];  // by threads that could get no tally
  std::atomic<uint64_t> failed[L0GUARD_KIND_COUNT];
  std::atomic<uint64_t> skipped[L0GUARD_KIND_COUNT][L0GUARD_REASON_COUNT];
  std::atomic<uint64_t> owned[L0GUARD_KIND_COUNT];  // written under the guard's lock
};

// Each also marks this thread's run.
void count_destroyed(l0guard_t &guard, Slot &slot, l0guard_kind_t kind);
void count_failed(l0guard_t &guard, l0guard_kind_t kind, uint32_t result);
void count_skipped(l0guard_t &guard, l0guard_kind_t kind, l0guard_reason_t reason);

// Logs the guard's one summary line, unless that is done.
void summarise(l0guard_t &guard);

}  // namespace l0guard::core
