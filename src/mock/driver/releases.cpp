// What the functions of the table of kinds do.
#include "ze/releases.hpp"

#include "mock/driver/devices.hpp"
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

// Either function frees any memory.
l0guard_kind_t family(l0guard_kind_t kind) {
  return kind == L0GUARD_KIND_MEMORY_EXT ? l0guard_kind_t{L0GUARD_KIND_MEMORY} : kind;
}

Result release(Call &call) {
  const l0guard_kind_t kind = kind_of(call.id);
  const Ref<Object> object = judge(call[kReleases[kind].subject], kReleases[kind].type(), call.record);
  if (!object) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (family(object->kind) != family(kind)) return call.refuse("wrong-kind");
  if (object->enabled) return call.refuse("still-enabled", ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
  // An application may destroy its context under a tracer's pools. Using them afterwards is the fault.
  if (object->children && kind != L0GUARD_KIND_CONTEXT) {
    call.record.other = child_of(*object)->handle;
    if (const Result result = call.refuse_unless_lenient("has-children")) return result;
  }

  // Intel's driver waits for an immediate list's work, with no limit. Work that a test holds would never end.
  if (kind == L0GUARD_KIND_COMMAND_LIST && static_cast<Queue &>(*object).immediate && !is_work_held()) {
    const Result result = await_queue(call, UINT64_MAX, static_cast<Queue &>(*object));
    if (result == ZE_RESULT_ERROR_UNINITIALIZED) return result;
    if (object->destroyed) return call.refuse("already-destroyed");
  }
  const Word policy = kind == L0GUARD_KIND_MEMORY_EXT ? call.record.value : 0;
  if (policy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) {
    if (const Result result = await(call, UINT64_MAX, [&] { return is_seen_unused(*object); })) return result;
    if (object->destroyed) return call.refuse("already-destroyed");
  }
  if (!(policy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE)) {
    if (object->in_flight) {
      if (const Result result = call.refuse_unless_lenient("in-use")) return result;
    }
    judge_waits(*object, call.record);
  }
  if (policy) keep_for_kernels(*object);
  retire(*object);
  return ZE_RESULT_SUCCESS;
}

const struct Releases {
  Releases() {
    for (const Release &row : kReleases) {
      if (row.destroys) Registration({row.function}, release);
    }
  }
} releases;

}  // namespace

// A tracer's callbacks are the business of tracing.cpp, once the driver has accepted the call.
BEHAVIOUR(k_zelTracerCreate) {
  call.create(L0GUARD_KIND_TRACER, nullptr, 1);
  return ZE_RESULT_SUCCESS;
}

// Intel's drivers of 2026 have dropped it.
BEHAVIOUR(k_zetTracerExpCreate) {
  if (!tools.tracing)
    return call.reject("it needs ZET_ENABLE_API_TRACING_EXP=1 at zeInit", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  call.create(L0GUARD_KIND_TRACER_EXP, call.object(0), 2);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zelTracerSetPrologues, k_zelTracerSetEpilogues, k_zetTracerExpSetPrologues, k_zetTracerExpSetEpilogues) {
  return call.object(0)->enabled ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zelTracerSetEnabled, k_zetTracerExpSetEnabled) {
  call.object(0)->enabled = call[1] != 0;
  return ZE_RESULT_SUCCESS;
}

}  // namespace l0guard::mock
