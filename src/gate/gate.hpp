// The gate: enter, leave, and a close that refuses newcomers and waits for those inside.
// tests/model/guard.pml models this protocol; change the two together.
#pragma once

#include "gate/slot.hpp"

namespace l0guard::core {

// Open, then closing (only threads inside, and the keeper, may enter), then sealed (nobody may).
class Gate {
 public:
  enum class By : uint8_t { kSection, kPass };

  Gate();

  // OK, CLOSED or TOO_DEEP.
  l0guard_status_t enter(Slot &slot, By by);
  // OK or NOT_ENTERED.
  l0guard_status_t leave(Slot &slot, By by);

  // The whole cost of a library call on an open gate. If it says no, ask enter.
  L0GUARD_INLINE bool enter_quickly(Slot &slot) {
    if (!L0GUARD_LIKELY(!slot.calling.load(kRelaxed))) return false;
    return announce(slot.calling);
  }

  // The release orders the call's accesses before the closer sees that the thread has left.
  L0GUARD_INLINE static void leave_quickly(Slot &slot) { slot.calling.store(nullptr, kRelease); }

  bool is_entered_quickly(const Slot &slot) const {
    return slot.calling.load(kRelaxed) == this && flags_.load(kRelaxed) == 0;
  }

  // Shortcuts for a thread's only section. If they say no, ask enter or leave.
  L0GUARD_INLINE bool enter_outermost(Slot &slot) {
    if (!L0GUARD_LIKELY(slot.used == 0 && announce(slot.entries[0].gate))) return false;
    slot.used = slot.depth = slot.entries[0].sections = 1;
    return true;
  }
  L0GUARD_INLINE bool leave_outermost(Slot &slot) const {
    Entry &entry = slot.entries[0];
    if (slot.used != 1 || entry.gate.load(kRelaxed) != this || entry.sections != 1 || entry.passes != 0) return false;
    slot.used = slot.depth = entry.sections = 0;
    entry.gate.store(nullptr, kRelease);
    return true;
  }

  // For an owner with checks of its own before each entry.
  void forbid_quick_entry() { flags_.fetch_or(kNotQuick); }

  // Starts closing. With `keep`, this thread may go on entering until the seal.
  void close(bool keep);
  void seal() { flags_.fetch_or(kClosing | kSealed); }

  // After close or seal: waits until no other thread is inside. False on a timeout. Before the seal it
  // passes parked threads by, which are waiting for it; after the seal they are on their way back.
  bool wait(uint32_t timeout_ms);

  bool holds(const Slot &slot) const;
  bool is_open() const { return !(flags_.load() & kClosing); }
  bool is_sealed() const { return flags_.load() & kSealed; }
  // A wait after the seal found nobody at all inside.
  bool is_deserted() const { return flags_.load() & kDeserted; }
  bool has_asymmetric_fence() const { return !(flags_.load() & kFenced); }

  // Whether enter might succeed. No promise: it only spares a refused thread the work of trying.
  bool might_admit(const Slot *slot) const;

 private:
  enum : uint32_t { kFenced = 1, kNotQuick = 2, kClosing = 4, kSealed = 8, kDeserted = 16 };

  // Records in an empty place that the thread is inside, if the gate is open and needs no ordinary fence.
  L0GUARD_INLINE bool announce(std::atomic<const Gate *> &place) {
    place.store(this, kRelease);
    // Orders the store above before the load below, for the compiler. For the CPU, the heavy fence in
    // wait does. Without them the closer could miss the store while this thread misses the close.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (L0GUARD_LIKELY(flags_.load(kRelaxed) == 0)) return true;
    place.store(nullptr, kRelease);
    return false;
  }

  bool admits(uint32_t flags, bool inside) const;
  Entry *entry_in(Slot &slot) const;

  std::atomic<uint32_t> flags_;
  std::atomic<uintptr_t> keeper_{0};  // a thread key, set before kClosing
};

// This thread inside a gate, for the length of one library call.
class Pass {
 public:
  L0GUARD_INLINE explicit Pass(Gate &gate) : gate_(gate), slot_(own_slot()) {
    quick_ = slot_ && gate.enter_quickly(*slot_);
    status_ = quick_ ? L0GUARD_OK : slot_ ? gate.enter(*slot_, Gate::By::kPass) : L0GUARD_NO_MEMORY;
  }
  L0GUARD_INLINE ~Pass() {
    if (quick_) {
      Gate::leave_quickly(*slot_);
    } else if (status_ == L0GUARD_OK) {
      gate_.leave(*slot_, Gate::By::kPass);
    }
  }
  Pass(const Pass &) = delete;
  Pass &operator=(const Pass &) = delete;

  explicit operator bool() const { return status_ == L0GUARD_OK; }
  Slot &slot() const { return *slot_; }

 private:
  Gate &gate_;
  Slot *slot_;
  l0guard_status_t status_;
  bool quick_;
};

// Closes a gate that has no drain. Callbacks that are running may nest until the wait ends.
l0guard_status_t close_and_wait(Gate &gate, uint32_t timeout_ms);

}  // namespace l0guard::core
