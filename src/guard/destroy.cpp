#include "guard/destroy.hpp"

using namespace l0guard;
using namespace l0guard::core;

namespace l0guard::core {

l0guard_outcome_t skip_outcome(l0guard_kind_t kind) {
  // A tracer that was not destroyed may still call back, so its owner must not be told that it is gone.
  return {L0GUARD_SKIPPED, kKinds[kind].role == Role::kTRACER ? kZeUninitialized : kZeSuccess};
}

l0guard_outcome_t skip(Guard &guard, l0guard_kind_t kind, l0guard_reason_t reason) {
  count_skipped(guard, kind, reason);
  return skip_outcome(kind);
}

l0guard_outcome_t refusal_outcome(l0guard_status_t status) {
  switch (status) {
    case L0GUARD_NULL_HANDLE:
    case L0GUARD_NO_CONTEXT:
      return {status, kZeInvalidNullHandle};
    case L0GUARD_UNSUPPORTED:
      return {status, kZeUnsupportedFeature};
    case L0GUARD_NO_LOADER:
      return {status, kZeUninitialized};
    case L0GUARD_NO_MEMORY:
      return {status, kZeOutOfHostMemory};
    default:
      return {status, kZeInvalidArgument};
  }
}

l0guard_status_t check_arguments(const Kind &kind, const l0guard_arguments_t &arguments) {
  if (kind.needs_context() && !arguments.context) return L0GUARD_NO_CONTEXT;
  return kind.shape == Shape::kDESCRIPTOR && !arguments.descriptor ? L0GUARD_INVALID_ARGUMENT : L0GUARD_OK;
}

l0guard_outcome_t count_result(Guard &guard, Slot &slot, l0guard_kind_t kind, uint32_t result) {
  if (result == kZeSuccess) {
    if (kKinds[kind].shape != Shape::kSWITCH) count_destroyed(guard, slot, kind);
    return {L0GUARD_OK, result};
  }
  // A live loader also answers UNINITIALIZED, for a function that the driver lacks. After the seal, as
  // when the call itself unloaded the loader, there may be no loader to ask.
  if (result == kZeUninitialized && !guard.gate.is_sealed() && guard.loader.in_teardown()) {
    guard.close(L0GUARD_REASON_TEARDOWN);
    return skip(guard, kind, L0GUARD_REASON_TEARDOWN);
  }
  count_failed(guard, kind, result);
  return {L0GUARD_FAILED, result};
}

}  // namespace l0guard::core

namespace {

// After a failed attach: what the client would have done without a guard.
l0guard_outcome_t destroy_unguarded(const Kind &kind, const void *handle, const l0guard_arguments_t &arguments) {
  const platform::Module module = platform::open_module(platform::kLoaderName);
  if (!module) return refusal_outcome(L0GUARD_NO_LOADER);
  l0guard_outcome_t outcome = refusal_outcome(L0GUARD_UNSUPPORTED);
  if (const platform::Function function = platform::find_function(module, kind.function)) {
    outcome.result = invoke(function, kind.shape, handle, arguments);
    outcome.status = outcome.result == kZeSuccess ? L0GUARD_OK : L0GUARD_FAILED;
  }
  platform::close_module(module);
  return outcome;
}

L0GUARD_NOINLINE l0guard_outcome_t destroy_slowly(Guard *guard, l0guard_kind_t kind, const void *handle,
                                                  const l0guard_arguments_t *given) {
  if (!is_kind(kind)) return refusal_outcome(L0GUARD_UNKNOWN_KIND);
  if (!handle) return refusal_outcome(L0GUARD_NULL_HANDLE);
  const l0guard_arguments_t arguments = given ? *given : l0guard_arguments_t{};
  if (const l0guard_status_t status = check_arguments(kKinds[kind], arguments)) return refusal_outcome(status);
  if (!guard) return destroy_unguarded(kKinds[kind], handle, arguments);

  const Visit visit(*guard);
  if (!visit) return skip(*guard, kind, visit.refusal());
  const platform::Function function = guard->loader.functions[kind];
  if (!function) return refusal_outcome(L0GUARD_UNSUPPORTED);
  return count_result(*guard, visit.slot(), kind, invoke(function, kKinds[kind].shape, handle, arguments));
}

// The quick path keeps only the slot and the count across its call. The guard and the kind follow from
// them, at less cost than saving two more registers on every call.
L0GUARD_NOINLINE l0guard_outcome_t count_quick_failure(Slot &slot, const std::atomic<uint64_t> *count,
                                                       uint32_t result) {
  static_assert(offsetof(Guard, gate) == 0);
  Guard &guard = *reinterpret_cast<Guard *>(const_cast<Gate *>(slot.calling.load(kRelaxed)));
  const Tally *tally = guard.counts.tallies.load();  // the slot's own pointer may have moved on during the call
  while (tally->slot != &slot) tally = tally->next;
  const auto kind = static_cast<l0guard_kind_t>(count - tally->destroyed);
  const l0guard_outcome_t outcome = count_result(guard, slot, kind, result);
  Gate::leave_quickly(slot);
  return outcome;
}

}  // namespace

// The quick path: no lock, no read-modify-write, and no call but the loader's.
l0guard_outcome_t l0guard_destroy(l0guard_t *guard, l0guard_kind_t kind, const void *handle,
                                  const l0guard_arguments_t *arguments) {
  if (!L0GUARD_LIKELY(handle)) return destroy_slowly(guard, kind, handle, arguments);
  Slot *slot = find_slot();
  if (L0GUARD_LIKELY(slot && slot->quick_for == quick_tag(guard)) && L0GUARD_LIKELY(is_kind(kind))) {
    const auto index = static_cast<unsigned>(kind);
    const HandleFunction function = guard->quick[index];
    std::atomic<uint64_t> *count = &slot->tally->destroyed[index];
    if (L0GUARD_LIKELY(function) && L0GUARD_LIKELY(guard->gate.enter_quickly(*slot))) {
      const uint32_t result = function(handle);
      if (!L0GUARD_LIKELY(result == kZeSuccess)) return count_quick_failure(*slot, count, result);
      add_alone(*count, 1);
      Gate::leave_quickly(*slot);
      return {L0GUARD_OK, kZeSuccess};
    }
  }
  return destroy_slowly(guard, kind, handle, arguments);
}
