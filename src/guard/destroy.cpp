#include "guard/destroy.hpp"

#include <cstdio>

#include "gate/recorder.hpp"

using namespace l0guard;
using namespace l0guard::core;

namespace {

void mark_run(const char *category, l0guard_kind_t kind, const char *detail) {
  const Slot *slot = find_slot();
  if (!slot || !slot->recorder) return;
  const char *name = kind == L0GUARD_KIND_CUSTOM ? kKinds[kind].name : kKinds[kind].function;
  slot->recorder->mark(*slot->recorder, category, name, detail);
}

// Has the slot count for this guard from now on. Not beneath a quick call for another, which will add to its tally.
bool tally_for(Guard &guard, Slot &slot) {
  Guard *before = slot.tally_guard.load(kRelaxed);
  if (before == &guard) return true;
  if (before && slot.calling.load(kRelaxed) == &before->state) return false;
  if (before) {
    const Lock lock(*before);
    for (l0guard_kind_t kind = 0; kind < L0GUARD_KIND_COUNT; ++kind) {
      if (std::exchange(slot.quick[kind], nullptr))
        before->fates.add(kind, kDestroyed, slot.destroyed[kind].exchange(0));
    }
    slot.tally_guard.store(nullptr);
  }
  slot.tally_guard.store(&guard);
  choose_quick_path(slot);
  return true;
}

void count_destroyed(Guard &guard, Slot &slot, l0guard_kind_t kind) {
  if (slot.tally_guard.load(kRelaxed) == &guard && slot.quick[kind]) {
    add_alone(slot.destroyed[kind], 1);
  } else if (guard.fates.add(kind, kDestroyed, 1) && kKinds[kind].shape == Shape::kHANDLE && tally_for(guard, slot)) {
    slot.quick[kind] = reinterpret_cast<HandleFunction>(guard.loader.load(kRelaxed)->function_of(kind));
  }
  if (slot.recorder) mark_run("destroyed", kind, kKinds[kind].name);
}

bool is_torn_down(Guard &guard, bool (Loader::*ask)() const) {
  // After the seal, as when a call itself unloaded the loader, there may be no loader to ask.
  if (!guard.state.is_sealed() && (guard.loader.load(kRelaxed)->*ask)()) {
    guard.state.seal_for(L0GUARD_REASON_TEARDOWN, Mark::kTornDown);
  }
  return guard.state.has(Mark::kTornDown);
}

}  // namespace

namespace l0guard::core {

bool notice_teardown(Guard &guard) { return is_torn_down(guard, &Loader::reports_teardown); }

l0guard_outcome_t skip_outcome(l0guard_kind_t kind) {
  // A tracer that was not destroyed may still call back, so its owner must not be told that it is gone.
  return {L0GUARD_SKIPPED, kKinds[kind].role == Role::kTRACER ? kZeUninitialized : kZeSuccess};
}

l0guard_outcome_t skip(Guard &guard, l0guard_kind_t kind, l0guard_reason_t reason) {
  guard.fates.add(kind, reason, 1);
  mark_run("skipped", kind, l0guard_reason_name(reason));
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

l0guard_outcome_t count_result(Guard &guard, Slot &slot, l0guard_kind_t kind, uint32_t result) {
  if (result == kZeSuccess) {
    if (kKinds[kind].gives_back()) count_destroyed(guard, slot, kind);
    return {L0GUARD_OK, result};
  }
  if (result == kZeUninitialized && is_torn_down(guard, &Loader::refuses_everything)) {
    return skip(guard, kind, L0GUARD_REASON_TEARDOWN);
  }
  guard.fates.add(kind, kFailed, 1);
  guard.last_failure.store(result, kRelaxed);
  char detail[16];
  std::snprintf(detail, sizeof detail, "0x%x", result);
  mark_run("failed", kind, detail);
  return {L0GUARD_FAILED, result};
}

}  // namespace l0guard::core

namespace {

l0guard_status_t check_arguments(const Kind &kind, const void *handle, const l0guard_arguments_t &arguments) {
  if (!handle && kind.shape != Shape::kNONE) return L0GUARD_NULL_HANDLE;
  if (kind.needs_context() && !arguments.context) return L0GUARD_NO_CONTEXT;
  const bool needs_descriptor = kind.shape == Shape::kDESCRIPTOR || (kind.shape == Shape::kLIST && arguments.value);
  return needs_descriptor && !arguments.descriptor ? L0GUARD_INVALID_ARGUMENT : L0GUARD_OK;
}

// After a failed attach: what the client would have done without a guard.
l0guard_outcome_t destroy_unguarded(const Kind &kind, const void *handle, const l0guard_arguments_t &arguments) {
  const platform::Module module = platform::open_module(platform::kLoaderName);
  if (!module) return refusal_outcome(L0GUARD_NO_LOADER);
  l0guard_outcome_t outcome = refusal_outcome(L0GUARD_UNSUPPORTED);
  if (const platform::Function function = platform::find_function(module, kind.function)) {
    outcome.result = invoke(function, kind.shape, handle, arguments);
    outcome.status = outcome.result == kZeSuccess ? L0GUARD_OK : L0GUARD_FAILED;
  }
  platform::drop_module(module);
  return outcome;
}

L0GUARD_NOINLINE l0guard_outcome_t destroy_slowly(Guard *guard, l0guard_kind_t kind, const void *handle,
                                                  const l0guard_arguments_t *given) {
  if (!is_kind(kind)) return refusal_outcome(L0GUARD_UNKNOWN_KIND);
  const l0guard_arguments_t arguments = given ? *given : l0guard_arguments_t{};
  if (const l0guard_status_t status = check_arguments(kKinds[kind], handle, arguments)) return refusal_outcome(status);
  if (!guard) return destroy_unguarded(kKinds[kind], handle, arguments);

  const GuardPass pass(*guard);
  if (!pass)
    return skip(*guard, kind, pass.status() == L0GUARD_CLOSED ? guard->state.skip_reason() : L0GUARD_REASON_NO_MEMORY);
  const platform::Function function = guard->loader.load(kRelaxed)->function_of(kind);
  if (!function) return refusal_outcome(L0GUARD_UNSUPPORTED);
  return count_result(*guard, pass.slot(), kind, invoke(function, kKinds[kind].shape, handle, arguments));
}

// The quick path keeps only the slot and the kind across its call, which is cheaper than keeping the guard too.
L0GUARD_NOINLINE l0guard_outcome_t count_quick_failure(Slot &slot, size_t index, uint32_t result) {
  const auto kind = static_cast<l0guard_kind_t>(index);
  const l0guard_outcome_t outcome = count_result(*slot.tally_guard.load(kRelaxed), slot, kind, result);
  Gate::leave_quickly(slot);
  return outcome;
}

}  // namespace

// The quick path: no lock, no read-modify-write, and no call but the loader's.
l0guard_outcome_t l0guard_destroy(l0guard_t *guard, l0guard_kind_t kind, const void *handle,
                                  const l0guard_arguments_t *arguments) {
  const size_t index = static_cast<unsigned>(kind);
  Slot *slot = find_slot();
  if (L0GUARD_LIKELY(slot && slot->quick_for == guard) && L0GUARD_LIKELY(index < L0GUARD_KIND_COUNT)) {
    const HandleFunction function = slot->quick[index];
    if (L0GUARD_LIKELY(function) && L0GUARD_LIKELY(handle) && L0GUARD_LIKELY(guard->enter_quickly(*slot))) {
      const uint32_t result = function(handle);
      if (!L0GUARD_LIKELY(result == kZeSuccess)) return count_quick_failure(*slot, index, result);
      add_alone(slot->destroyed[index], 1);
      Gate::leave_quickly(*slot);
      return {L0GUARD_OK, kZeSuccess};
    }
  }
  return destroy_slowly(guard, kind, handle, arguments);
}
