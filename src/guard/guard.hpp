// A guard: a gate in front of one instance of the loader, and what waits behind it for the drain.
#pragma once

#include "gate/gate.hpp"
#include "guard/counts.hpp"
#include "guard/loader.hpp"
#include "guard/table.hpp"

namespace l0guard::core {
using Guard = l0guard_guard;
struct Finaliser;
}  // namespace l0guard::core

struct l0guard_guard {
  l0guard::core::Gate gate;

  // Set by attach, before the guard is shared.
  l0guard::core::HandleFunction quick[L0GUARD_KIND_COUNT];  // the functions of shape HANDLE
  l0guard::core::Loader loader;
  int policy;
  uint32_t timeout_ms;
  uint32_t signals;
  l0guard_guard *next;

  std::atomic<l0guard_reason_t> reason;  // the first trigger sets it, and then closes the gate
  std::atomic<uintptr_t> drainer;        // the key of the thread that drains; 0 after a plain close
  std::atomic<bool> finished;            // the first trigger has done its work
  std::atomic<bool> timed_out;
  std::atomic<bool> gave_up_on_drain;  // a second trigger has waited for the first in vain
  std::atomic<bool> has_modules;       // was ever given code of a module that can be unloaded
  std::atomic<bool> forked;
  std::atomic<bool> holding;  // has a reference to the loader
  std::atomic<bool> summarised;
  std::atomic<uint32_t> last_failure;
  std::atomic<bool> armed_for[L0GUARD_KIND_COUNT];
  l0guard::core::Counts counts;

  // Protects the three members below it. Take it with Lock. It is never held across a finaliser or a driver
  // call; the only lock taken under it is a run's, to mark a skip.
  l0guard::platform::Mutex mutex;
  l0guard::core::Finaliser *finalisers;  // newest first
  l0guard::core::Table table;
  bool has_strays;  // a node was given a context that was not in the table

  // OK, CLOSED, TOO_DEEP or NO_MEMORY. On OK, `slot` is this thread's.
  l0guard_status_t enter(l0guard::core::Gate::By by, l0guard::core::Slot *&slot);
  l0guard_status_t leave(l0guard::core::Gate::By by, l0guard::core::Slot &slot);

  // True for the first trigger.
  bool claim(l0guard_reason_t why);

  // A plain close: no wait, no lock, no finaliser.
  void close(l0guard_reason_t why);

  // Closes the guard, and returns true, if the process is detaching.
  bool notice_process_detach() {
    if (!l0guard::platform::process_detaching()) return false;
    close(L0GUARD_REASON_PROCESS_DETACH);
    return true;
  }

  bool is_draining_here() const { return !finished.load() && drainer.load() == l0guard::platform::thread_key(); }
  l0guard_reason_t leftover_reason() const { return timed_out.load() ? L0GUARD_REASON_TIMEOUT : reason.load(); }

  // Where an unload gives no warning, `watch` keeps the loader for as long as a thread is inside.
  bool retains_per_call() const { return !l0guard::platform::kUnloadIsForetold && policy == L0GUARD_POLICY_WATCH; }
};

namespace l0guard::core {

// Every guard of this copy of the library, newest first.
extern std::atomic<Guard *> guards;

// This thread inside a guard, for the length of one library call.
class Visit {
 public:
  explicit Visit(Guard &guard)
      : guard_(guard),
        slot_(find_slot()),
        quick_(slot_ && guard.gate.enter_quickly(*slot_)),
        nested_(slot_ && !quick_ && guard.gate.is_entered_quickly(*slot_)),
        status_(quick_ || nested_ ? L0GUARD_OK : guard.enter(Gate::By::kPass, slot_)) {}
  ~Visit() {
    if (quick_) {
      Gate::leave_quickly(*slot_);
    } else if (status_ == L0GUARD_OK && !nested_) {
      guard_.leave(Gate::By::kPass, *slot_);
    }
  }
  Visit(const Visit &) = delete;
  Visit &operator=(const Visit &) = delete;

  explicit operator bool() const { return status_ == L0GUARD_OK; }
  l0guard_status_t status() const { return status_; }
  Slot &slot() const { return *slot_; }
  // Why a refused call is skipped.
  l0guard_reason_t refusal() const {
    return status_ == L0GUARD_CLOSED ? guard_.reason.load() : L0GUARD_REASON_NO_MEMORY;
  }

 private:
  Guard &guard_;
  Slot *slot_;
  bool quick_;
  bool nested_;  // in a quick entry further up the stack, which outlasts this
  l0guard_status_t status_;
};

// The guard's lock. It is refused in a forked child and in a detaching process, where a thread that no
// longer exists may hold it, with the table half changed; and to a signal handler that calls exit
// while its thread has it.
class Lock {
 public:
  explicit Lock(Guard &guard) : guard_(guard) { acquire(); }
  ~Lock() { release(); }
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;

  explicit operator bool() const { return held_; }

  bool acquire() {
    if (guard_.forked.load(kRelaxed) || guard_.notice_process_detach()) return false;
    if (!slot_) slot_ = own_slot();
    if (slot_ && slot_->locking.load(kRelaxed) == &guard_) {
      guard_.close(L0GUARD_REASON_EXIT);
      return false;
    }
    if (slot_) slot_->locking.store(&guard_, kRelaxed);
    guard_.mutex.lock();
    held_ = true;
    return true;
  }
  void release() {
    if (!held_) return;
    guard_.mutex.unlock();
    if (slot_) slot_->locking.store(nullptr, kRelaxed);
    held_ = false;
  }

 private:
  Guard &guard_;
  Slot *slot_ = nullptr;
  bool held_ = false;
};

}  // namespace l0guard::core
