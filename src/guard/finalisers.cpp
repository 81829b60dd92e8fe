#include "guard/finalisers.hpp"

#include "guard/drain.hpp"
#include "guard/release.hpp"

using namespace l0guard;
using namespace l0guard::core;

struct l0guard::core::Finaliser {
  l0guard_finaliser_t function;  // null for an anchor
  void *user;
  l0guard_exit_handler_t module;
  Finaliser *older;
};

namespace {

// The link to the newest entry that matches, or null. The lock is held.
template <class Matches>
Finaliser **find(Guard &guard, Matches matches) {
  Finaliser **link = &guard.finalisers;
  while (*link && !matches(**link)) link = &(*link)->older;
  return *link ? link : nullptr;
}

template <class Matches>
bool contains(Guard &guard, Matches matches) {
  const Lock lock(guard);
  return lock && find(guard, matches);
}

template <class Matches>
bool take(Guard &guard, Matches matches, Finaliser &taken) {
  const Lock lock(guard);
  Finaliser **link = lock ? find(guard, matches) : nullptr;
  if (!link) return false;
  Finaliser *found = *link;
  taken = *found;
  *link = found->older;
  std::free(found);
  return true;
}

l0guard_status_t add(Guard &guard, l0guard_finaliser_t function, void *user, const l0guard_module_t *module) {
  // The guard's own handler comes second, so that at exit it runs first and gives the right reason.
  // Both come before entering: Windows' C runtime blocks them during exit, and the drain would wait.
  const bool open = l0guard_alive(&guard) != 0;
  if (open && module && !platform::at_module_exit(module->at_exit, module->handler)) return L0GUARD_NO_MEMORY;
  if (!arm_exit(guard)) return L0GUARD_NO_MEMORY;
  const Visit visit(guard);
  if (!visit) return visit.status();
  const Lock lock(guard);
  if (!lock || guard.gate.is_sealed()) return L0GUARD_CLOSED;
  auto *finaliser = make<Finaliser>();
  if (!finaliser) return L0GUARD_NO_MEMORY;
  *finaliser = {function, user, module ? module->handler : nullptr, guard.finalisers};
  guard.finalisers = finaliser;
  if (module) guard.has_modules.store(true);
  return L0GUARD_OK;
}

auto is_anchor_of(l0guard_exit_handler_t module) {
  return [module](const Finaliser &entry) { return !entry.function && entry.module == module; };
}

auto is_finaliser_of(l0guard_exit_handler_t module) {
  return [module](const Finaliser &entry) { return entry.function && (!module || entry.module == module); };
}

}  // namespace

namespace l0guard::core {

l0guard_status_t anchor(Guard &guard, const l0guard_module_t &module) {
  return contains(guard, is_anchor_of(module.handler)) ? L0GUARD_OK : add(guard, nullptr, nullptr, &module);
}

bool unanchor(Guard &guard, l0guard_exit_handler_t module) {
  bool anchored = false;
  for (Finaliser taken = {}; take(guard, is_anchor_of(module), taken);) anchored = true;
  return contains(guard, is_finaliser_of(module)) || (anchored && owns_code_of(guard, module));
}

void run_finalisers(Guard &guard, l0guard_exit_handler_t module) {
  for (Finaliser taken = {}; take(guard, is_finaliser_of(module), taken);) taken.function(taken.user);
}

}  // namespace l0guard::core

l0guard_status_t l0guard_add_finaliser(l0guard_t *guard, l0guard_finaliser_t finaliser, void *user,
                                       const l0guard_module_t *module) {
  if (!guard || !finaliser) return L0GUARD_INVALID_ARGUMENT;
  return add(*guard, finaliser, user, module);
}

l0guard_status_t l0guard_cancel_finaliser(l0guard_t *guard, l0guard_finaliser_t finaliser, void *user) {
  if (!guard || !finaliser) return L0GUARD_INVALID_ARGUMENT;
  Finaliser taken = {};
  if (take(*guard, [&](const Finaliser &entry) { return entry.function == finaliser && entry.user == user; }, taken)) {
    return L0GUARD_OK;
  }
  return await_drain(*guard) ? L0GUARD_NOTHING_TO_DO : L0GUARD_TIMEOUT;
}
