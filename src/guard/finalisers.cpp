#include "guard/finalisers.hpp"

namespace l0guard::core {
namespace {

// What the table finds it by. The table ignores the low bits, and `user` is often a small number.
void *handle_of(l0guard_finaliser_t function, void *user) {
  return reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(function) + 16 * reinterpret_cast<uintptr_t>(user));
}

Finaliser take(Table<Finaliser> &table, uint32_t index) {
  const Finaliser taken = table[index];
  table.make_busy(index);
  table.remove(index);
  return taken;
}

void run(Guard &guard, Lock &lock, uint32_t index) {
  const Finaliser taken = take(guard.finalisers, index);
  if (taken.tie) taken.tie->running.fetch_add(1);
  lock.release();
  taken.function(taken.user);
  if (taken.tie) taken.tie->running.fetch_sub(1);
  stop_using(taken.tie);
}

}  // namespace

l0guard_status_t add_finaliser(Guard &guard, l0guard_finaliser_t function, void *user, Tie *tie) {
  const GuardPass pass(guard);
  if (!pass) return pass.status();
  Lock lock(guard);
  if (const l0guard_status_t status = lock.make_room(guard.finalisers)) return status;
  if (guard.state.is_sealed() || guard.state.phase() > Phase::kFinalising) return L0GUARD_CLOSED;
  Finaliser finaliser;
  finaliser.handle = handle_of(function, user);
  finaliser.function = function;
  finaliser.user = user;
  finaliser.tie = tie;
  guard.finalisers.add(finaliser);
  use(tie);
  return L0GUARD_OK;
}

bool remove_finaliser(Guard &guard, l0guard_finaliser_t function, void *user) {
  const Lock lock(guard);
  const auto matches = [=](const Finaliser &each) { return each.function == function && each.user == user; };
  const uint32_t index = lock ? guard.finalisers.find(handle_of(function, user), matches) : kRoot;
  if (index == kRoot) return false;
  stop_using(take(guard.finalisers, index).tie);
  return true;
}

void run_next_finaliser(Guard &guard) {
  Lock lock(guard);
  const uint32_t index = lock ? guard.finalisers.newest_under(kRoot) : kRoot;
  if (index != kRoot) return run(guard, lock, index);
  // Under the lock, so that none is added between finding none and this.
  guard.state.leave_phase(Phase::kFinalising);
}

void run_finalisers_of(Guard &guard, l0guard_exit_handler_t module) {
  Table<Finaliser> &table = guard.finalisers;
  for (Lock lock(guard); lock; lock.acquire()) {
    uint32_t index = table.newest_under(kRoot);
    while (index != kRoot && !(table[index].tie && table[index].tie->module == module)) index = table[index].older;
    if (index == kRoot) break;
    run(guard, lock, index);
  }
  // The keeper may have come to one of them meanwhile. At exit nothing is unmapped.
  if (platform::exiting() || guard.is_frozen() || guard.state.is_kept_here()) return;
  for (Deadline deadline(guard.timeout_ms); guard.ties.is_running(module) && deadline.pause();) {
  }
}

}  // namespace l0guard::core
