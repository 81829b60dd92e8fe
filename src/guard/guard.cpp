#include "guard/guard.hpp"

using namespace l0guard;
using namespace l0guard::core;

std::atomic<Guard *> l0guard::core::guards;

bool l0guard_guard::claim(l0guard_reason_t why) {
  l0guard_reason_t none = L0GUARD_REASON_NONE;
  return reason.compare_exchange_strong(none, why);
}

void l0guard_guard::close(l0guard_reason_t why) {
  const bool first = claim(why);
  gate.seal();
  if (first) finished.store(true);
}

l0guard_status_t l0guard_guard::enter(Gate::By by, Slot *&slot) {
  notice_process_detach();
  slot = find_slot();
  if (!gate.might_admit(slot)) return L0GUARD_CLOSED;
  if (!slot) slot = claim_slot();
  if (!slot) return L0GUARD_NO_MEMORY;
  if (!retains_per_call() || gate.holds(*slot)) return gate.enter(*slot, by);

  // The reference is taken before entering and dropped after leaving. Both may need the OS's loader lock,
  // which a drain in DllMain holds while it waits for the threads inside.
  if (!platform::retain_module(loader.module)) {
    close(L0GUARD_REASON_UNLOAD);
    return L0GUARD_CLOSED;
  }
  // If that was a new instance at the same address, the old one's notice has sealed the gate.
  const l0guard_status_t status = gate.enter(*slot, by);
  if (status != L0GUARD_OK) platform::close_module(loader.module);
  return status;
}

l0guard_status_t l0guard_guard::leave(Gate::By by, Slot &slot) {
  const l0guard_status_t status = gate.leave(slot, by);
  if (status == L0GUARD_OK && retains_per_call() && !gate.holds(slot) && !platform::process_detaching()) {
    platform::close_module(loader.module);
  }
  return status;
}

l0guard_status_t l0guard_try_enter(l0guard_t *guard) {
  Slot *slot = nullptr;
  return guard ? guard->enter(Gate::By::kSection, slot) : L0GUARD_OK;
}

int l0guard_enter(l0guard_t *guard) {
  Slot *slot = find_slot();
  return L0GUARD_LIKELY(slot && guard && guard->gate.enter_outermost(*slot)) || l0guard_try_enter(guard) == L0GUARD_OK;
}

l0guard_status_t l0guard_leave(l0guard_t *guard) {
  if (!guard) return L0GUARD_OK;
  Slot *slot = find_slot();
  if (L0GUARD_LIKELY(slot && !guard->retains_per_call() && guard->gate.leave_outermost(*slot))) return L0GUARD_OK;
  return slot ? guard->leave(Gate::By::kSection, *slot) : L0GUARD_NOT_ENTERED;
}

int l0guard_alive(l0guard_t *guard) {
  return guard && !guard->notice_process_detach() && guard->reason.load() == L0GUARD_REASON_NONE;
}

l0guard_status_t l0guard_get_state(l0guard_t *guard, l0guard_state_t *state) {
  if (!guard || !is_whole(state)) return L0GUARD_INVALID_ARGUMENT;
  guard->notice_process_detach();
  state->reason = guard->reason.load();
  state->policy = guard->policy;
  state->signals = guard->signals;
  state->asymmetric_fence = guard->gate.has_asymmetric_fence();
  state->drained = guard->drainer.load() != 0;
  state->timed_out = guard->timed_out.load();
  return L0GUARD_OK;
}
