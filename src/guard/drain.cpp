#include "guard/drain.hpp"

#include "guard/finalisers.hpp"
#include "guard/release.hpp"
#include "log/log.hpp"

using namespace l0guard;
using namespace l0guard::core;

namespace {

void on_exit_begun(void *guard);

// Marks this thread for l0guard_in_signal.
class InSignal {
 public:
  InSignal() : slot_(platform::process_detaching() ? nullptr : own_slot()) {
    if (slot_) ++slot_->signals;
  }
  ~InSignal() {
    if (slot_) --slot_->signals;
  }
  InSignal(const InSignal &) = delete;
  InSignal &operator=(const InSignal &) = delete;

 private:
  Slot *slot_;
};

// Where an unload gives no warning, keeps the loader for the length of a drain.
class Retained {
 public:
  explicit Retained(Guard &guard)
      : module_(guard.retains_per_call() && l0guard_alive(&guard) && platform::retain_module(guard.loader.module)
                    ? guard.loader.module
                    : nullptr) {}
  ~Retained() {
    if (module_) platform::close_module(module_);
  }
  Retained(const Retained &) = delete;
  Retained &operator=(const Retained &) = delete;

 private:
  platform::Module module_;
};

void wait_or_give_up(Guard &guard) {
  // One timeout is enough. Exit handlers come by the dozen, and each would wait for the same thread.
  if (guard.timed_out.load() || guard.gate.wait(guard.timeout_ms)) return;
  guard.timed_out.store(true);
  guard.gate.seal();
  l0guard_log(L0GUARD_LOG_WARNING, "a thread did not leave the guard in time; its handles are skipped");
}

// Steps 3 and 4. Repeating them is harmless, so a finaliser that exits or unloads the loader can have
// them completed beneath it.
void finalise_and_destroy(Guard &guard, bool at_exit) {
  run_finalisers(guard, nullptr);
  // A thread inside the guard may be in a tracing callback, where destroying the tracer waits for itself.
  const Slot *slot = find_slot();
  const bool inside = slot && guard.gate.holds(*slot);
  sweep(guard, Table::kRoot, 0, {L0GUARD_REASON_NONE, at_exit, at_exit || inside, 0});
  guard.gate.seal();
  if (const Lock lock(guard); lock) guard.table.retire();
}

// The reference that `hold` took goes once nobody can be using the loader, and never during exit.
void stop_holding(Guard &guard, bool at_exit) {
  if (at_exit || !guard.holding.load() || guard.timed_out.load() || !guard.gate.wait(0)) return;
  if (guard.gate.is_deserted() && guard.holding.exchange(false)) platform::close_module(guard.loader.module);
}

l0guard_status_t drain(Guard &guard, l0guard_reason_t reason, l0guard_finaliser_t first = nullptr,
                       void *user = nullptr) {
  if (guard.notice_process_detach() || guard.forked.load()) return L0GUARD_OK;
  const bool at_exit = reason == L0GUARD_REASON_EXIT || platform::exiting();
  // After any trigger but detach, code or state goes as soon as this returns.
  const bool pressing = reason != L0GUARD_REASON_DETACH;

  const Retained retained(guard);
  if (guard.claim(reason)) {
    guard.drainer.store(platform::thread_key());
    guard.gate.close(true);
    // Should a finaliser call exit again, the drain must still be completed before the driver dies.
    if (reason == L0GUARD_REASON_EXIT) platform::at_exit(on_exit_begun, &guard);
    wait_or_give_up(guard);
    disable_tracers(guard);
    if (first) first(user);
    finalise_and_destroy(guard, at_exit);
    guard.finished.store(true);
  } else if (guard.is_draining_here()) {
    if (pressing) finalise_and_destroy(guard, at_exit);
    return L0GUARD_OK;
  } else if (!await_drain(guard)) {
    if (!pressing) return L0GUARD_TIMEOUT;
    // The first trigger is stuck or slow. Stop it from making more calls, and see its current one out.
    guard.gate.seal();
    wait_or_give_up(guard);
    guard.timed_out.store(true);
  }
  // A plain close waits for nobody, and a drain neither for its own thread nor for parked ones.
  if (pressing) wait_or_give_up(guard);
  stop_holding(guard, at_exit);
  if (has_log_sink()) summarise(guard);
  return guard.timed_out.load() ? L0GUARD_TIMEOUT : L0GUARD_OK;
}

l0guard_reason_t exit_or(l0guard_reason_t reason) { return platform::exiting() ? L0GUARD_REASON_EXIT : reason; }

void on_exit_begun(void *guard) {
  const InSignal in_signal;
  drain(*static_cast<Guard *>(guard), L0GUARD_REASON_EXIT);
}

void in_forked_child() {
  for (Guard *guard = guards.load(); guard; guard = guard->next) {
    guard->forked.store(true);
    guard->close(L0GUARD_REASON_FORK);
    guard->finished.store(true);  // a drain under way in the parent has no thread here
  }
}

// A guard that is open now was attached before main. The loader's hook is not enough for it: a driver is
// finalised first if it was mapped first, or has bound to one of the loader's symbols. So the drivers and
// layers are hooked too, and failing that this is the last moment known to be safe.
void before_libraries_end() {
  for (Guard *guard = guards.load(); guard; guard = guard->next) {
    if (!l0guard_alive(guard)) continue;
    const bool watched =
        (guard->signals & L0GUARD_SIGNAL_HOOK) && platform::watch_modules_with("zeGetGlobalProcAddrTable");
    if (!watched) on_exit_begun(guard);
  }
}

// By now the counts have the skips of late destructors too.
void at_last_moment() {
  for (Guard *guard = guards.load(); guard; guard = guard->next) summarise(*guard);
}

constexpr platform::Listener kListener = {in_forked_child, before_libraries_end, at_last_moment};

}  // namespace

namespace l0guard::core {

void watch_process_for_guards() { platform::listen(kListener); }

bool arm_exit(Guard &guard) { return !l0guard_alive(&guard) || platform::at_exit(on_exit_begun, &guard); }

void on_loader_unloading(void *module) {
  for (Guard *guard = guards.load(); guard; guard = guard->next) {
    // At exit, the module may be any loader's driver.
    if (guard->loader.module != module && !(platform::kUnloadIsForetold && platform::exiting())) continue;
    guard->holding.store(false);
    if constexpr (platform::kUnloadIsForetold) {
      const InSignal in_signal;
      drain(*guard, exit_or(L0GUARD_REASON_UNLOAD));
    } else if (!guard->notice_process_detach()) {
      // In Windows' notice, nothing outside ntdll may be called.
      guard->close(L0GUARD_REASON_UNLOAD);
    }
  }
}

bool await_drain(Guard &guard) {
  if (l0guard_alive(&guard) || guard.finished.load() || guard.is_draining_here()) return true;
  if (guard.gave_up_on_drain.load() || platform::process_detaching()) return false;
  // If this thread is inside, the drain must not wait for it in turn.
  Slot *slot = find_slot();
  if (slot) slot->parked.store(&guard.gate);
  Deadline deadline(2 * uint64_t{guard.timeout_ms});  // the drain's own wait, and as long again for its work
  while (!guard.finished.load() && deadline.pause()) {
  }
  const bool finished = guard.finished.load();
  // The drain may have passed this thread by, so from here on it must be refused.
  if (!finished && slot && guard.gate.holds(*slot)) guard.gate.seal();
  if (slot) slot->parked.store(nullptr);
  if (!finished && guard.gate.is_sealed()) guard.gave_up_on_drain.store(true);
  return finished;
}

}  // namespace l0guard::core

l0guard_status_t l0guard_drain(l0guard_t *guard, l0guard_reason_t reason, l0guard_finaliser_t finaliser, void *user) {
  if (reason != L0GUARD_REASON_EXIT && reason != L0GUARD_REASON_DETACH) return L0GUARD_INVALID_ARGUMENT;
  return guard ? drain(*guard, reason, finaliser, user) : L0GUARD_OK;
}

l0guard_status_t l0guard_detach(l0guard_t *guard) {
  return l0guard_drain(guard, L0GUARD_REASON_DETACH, nullptr, nullptr);
}

l0guard_status_t l0guard_rearm(l0guard_t *guard) {
  if (!guard) return L0GUARD_INVALID_ARGUMENT;
  if (!l0guard_alive(guard)) return L0GUARD_CLOSED;
  return arm_exit(*guard) ? L0GUARD_OK : L0GUARD_NO_MEMORY;
}

void l0guard_module_exiting(l0guard_exit_handler_t module) {
  if (!module) return;
  const InSignal in_signal;
  for (Guard *guard = guards.load(); guard; guard = guard->next) {
    if (guard->notice_process_detach()) continue;
    if (!unanchor(*guard, module)) {
      // A drain on another thread may be in this module's code at this moment.
      if (guard->has_modules.load()) await_drain(*guard);
      continue;
    }
    drain(*guard, exit_or(L0GUARD_REASON_CLIENT_UNLOAD));
    // Left over if that drain is stuck on another thread. After a plain close they never run.
    if (guard->drainer.load() != 0) run_finalisers(*guard, module);
  }
}

int l0guard_in_signal(void) {
  const Slot *slot = find_slot();
  return slot && slot->signals > 0;
}
