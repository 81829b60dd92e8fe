// Command queues, command lists and fences.
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

Result create_queue(Call &call, l0guard_kind_t kind) {
  using namespace ze_command_queue_desc_t;
  const View description = call.view(2);
  if (description[ordinal] > kCopyOrdinal || description[ze_command_queue_desc_t::index] >= kQueuesInGroup) {
    return call.reject("the device has no queue of that ordinal and index");
  }
  auto &queue = call.create<Queue>(kind, call.object(0), 3);
  queue.device = &call.device(1);
  queue.ordinal = description[ordinal];
  queue.index = description[ze_command_queue_desc_t::index];
  queue.flags = description[flags];
  queue.mode = description[mode];
  queue.priority = description[priority];
  queue.immediate = kind == L0GUARD_KIND_COMMAND_LIST;
  return ZE_RESULT_SUCCESS;
}

Queue &queue_of(const Call &call) { return *call.object<Queue>(0); }

}  // namespace

BEHAVIOUR(k_zeCommandQueueCreate) { return create_queue(call, L0GUARD_KIND_COMMAND_QUEUE); }
BEHAVIOUR(k_zeCommandListCreateImmediate) { return create_queue(call, L0GUARD_KIND_COMMAND_LIST); }

BEHAVIOUR(k_zeCommandListCreate) {
  using namespace ze_command_list_desc_t;
  if (call.view(2)[commandQueueGroupOrdinal] > kCopyOrdinal) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  auto &list = call.create<Queue>(L0GUARD_KIND_COMMAND_LIST, call.object(0), 3);
  list.device = &call.device(1);
  list.ordinal = call.view(2)[commandQueueGroupOrdinal];
  list.flags = call.view(2)[flags];
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeCommandListClose) {
  queue_of(call).closed = !queue_of(call).immediate;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeCommandListReset) {
  Queue &list = queue_of(call);
  if (list.in_flight && !list.immediate) {
    if (const Result result = call.refuse_unless_lenient("in-use")) return result;
  }
  if (!list.immediate) judge_waits(list, call.record);
  list.recorded = {};
  list.closed = false;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeCommandQueueSynchronize, k_zeCommandListHostSynchronize) {
  if (call.id == k_zeCommandListHostSynchronize && !queue_of(call).immediate)
    return call.reject("the list is not immediate");
  return await_queue(call, call[1], queue_of(call));
}

BEHAVIOUR(k_zeDeviceSynchronize) {
  const Device &device = call.device();
  const Result result = await(call, UINT64_MAX, [&] { return is_idle(device); });
  if (result == ZE_RESULT_SUCCESS) mark_uses_waited(device);
  return result;
}

BEHAVIOUR(k_zeCommandQueueGetOrdinal, k_zeCommandListGetOrdinal) { return call.give(1, queue_of(call).ordinal); }
BEHAVIOUR(k_zeCommandQueueGetFlags) { return call.give(1, queue_of(call).flags); }
BEHAVIOUR(k_zeCommandQueueGetIndex) { return call.give(1, queue_of(call).index); }
BEHAVIOUR(k_zeCommandQueueGetMode) { return call.give(1, queue_of(call).mode); }
BEHAVIOUR(k_zeCommandQueueGetPriority) { return call.give(1, queue_of(call).priority); }
BEHAVIOUR(k_zeCommandListIsImmediate) { return call.give(1, queue_of(call).immediate); }
BEHAVIOUR(k_zeCommandListIsMutableExp) { return call.give(1, false); }
BEHAVIOUR(k_zeCommandListIsGraphCaptureEnabledExt) { return ZE_RESULT_QUERY_FALSE; }

// An immediate list was given a queue's flags.
BEHAVIOUR(k_zeCommandListGetFlags) {
  const Queue &list = queue_of(call);
  if (!list.immediate) return call.give(1, list.flags);
  return call.give(1, list.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER ? ZE_COMMAND_LIST_FLAG_IN_ORDER : 0);
}

BEHAVIOUR(k_zeCommandQueueSetPriorityExt) {
  queue_of(call).priority = static_cast<uint32_t>(call[1]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeCommandListImmediateGetIndex, k_zeCommandListImmediateGetFlags, k_zeCommandListImmediateGetMode,
          k_zeCommandListImmediateGetPriority) {
  const Queue &list = queue_of(call);
  if (!list.immediate) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (call.id == k_zeCommandListImmediateGetIndex) return call.give(1, list.index);
  if (call.id == k_zeCommandListImmediateGetFlags) return call.give(1, list.flags);
  return call.give(1, call.id == k_zeCommandListImmediateGetMode ? list.mode : list.priority);
}

BEHAVIOUR(k_zeFenceCreate) {
  auto &fence = call.create<Event>(L0GUARD_KIND_FENCE, call.object(0), 2);
  fence.state().signalled = call.view(1)[ze_fence_desc_t::flags] & ZE_FENCE_FLAG_SIGNALED;
  return ZE_RESULT_SUCCESS;
}

}  // namespace l0guard::mock
