// Making a guard.
#include "guard/drain.hpp"

using namespace l0guard;
using namespace l0guard::core;

namespace {

// OK with `closed` set gives a guard that is born closed.
l0guard_status_t arm(Guard &guard, platform::Module module, l0guard_reason_t &closed) {
  if (const l0guard_status_t status = guard.loader.bind(module)) return status;
  if (guard.loader.in_teardown()) {
    closed = L0GUARD_REASON_TEARDOWN;
    return L0GUARD_OK;
  }
  // The exit handler must be newer than the driver's static objects, so the driver must be there.
  if (!guard.loader.is_initialised()) return L0GUARD_NOT_INITIALISED;

  guard.signals = L0GUARD_SIGNAL_EXIT | platform::standing_signals();
  if (guard.loader.check_teardown) guard.signals |= L0GUARD_SIGNAL_TEARDOWN;
  switch (platform::watch_module(module, on_loader_unloading)) {
    case platform::Watch::kArmed:
      guard.signals |= platform::kUnloadIsForetold ? L0GUARD_SIGNAL_HOOK : L0GUARD_SIGNAL_UNLOAD_NOTICE;
      break;
    case platform::Watch::kRefused:
      guard.policy = L0GUARD_POLICY_HOLD;
      l0guard_log(L0GUARD_LOG_WARNING, "the loader's unload cannot be watched; holding the loader instead");
      break;
    case platform::Watch::kDying:
      closed = L0GUARD_REASON_UNLOAD;
      return L0GUARD_OK;
  }
  for (l0guard_kind_t kind = 0; kind < L0GUARD_KIND_COUNT; ++kind) {
    if (kKinds[kind].shape != Shape::kHANDLE) continue;
    guard.quick[kind] = reinterpret_cast<HandleFunction>(guard.loader.functions[kind]);
  }
  if constexpr (!platform::kUnloadIsForetold) guard.gate.forbid_quick_entry();
  return arm_exit(guard) ? L0GUARD_OK : L0GUARD_NO_MEMORY;
}

}  // namespace

l0guard_status_t l0guard_attach(const l0guard_options_t *given, l0guard_t **attached) {
  if (!attached) return L0GUARD_INVALID_ARGUMENT;
  *attached = nullptr;
  if (given && !is_whole(given)) return L0GUARD_INVALID_ARGUMENT;
  const l0guard_options_t options = given ? *given : l0guard_options_t{};
  if (options.policy != L0GUARD_POLICY_WATCH && options.policy != L0GUARD_POLICY_HOLD) return L0GUARD_INVALID_ARGUMENT;

  watch_process_for_guards();
  auto *guard = make<Guard>();
  if (!guard) return L0GUARD_NO_MEMORY;
  guard->policy = options.policy;
  guard->timeout_ms = options.timeout_ms ? options.timeout_ms : L0GUARD_DEFAULT_TIMEOUT_MS;

  // During exit the loader is not even opened: glibc would run the constructors of a finalised one again.
  l0guard_reason_t closed = platform::exiting() ? L0GUARD_REASON_EXIT : L0GUARD_REASON_NONE;
  platform::Module module = nullptr;
  l0guard_status_t status = L0GUARD_OK;
  if (!closed) {
    module = platform::open_module(options.loader ? options.loader : platform::kLoaderName);
    status = module ? arm(*guard, module, closed) : L0GUARD_NO_LOADER;
  }
  if (status != L0GUARD_OK) {
    std::free(guard);
    if (module) platform::close_module(module);
    return status;
  }

  const bool hold = !closed && guard->policy == L0GUARD_POLICY_HOLD;
  guard->holding.store(hold);
  if (closed) guard->close(closed);
  push(guards, guard);
  // If exit began meanwhile, its signals may have missed this guard. If it begins later, they will not.
  if (platform::exiting()) guard->close(L0GUARD_REASON_EXIT);
  // This comes last: if the application has let go meanwhile, it unloads the loader and closes the guard.
  if (module && !hold) platform::close_module(module);
  *attached = guard;
  return L0GUARD_OK;
}
