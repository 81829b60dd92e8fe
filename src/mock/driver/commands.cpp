// Appending commands to lists, and executing lists.
#include "mock/driver/commands.hpp"

#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

using Action = Command::Action;

// Adds the call's own events: those of its last three arguments, if they are a signal and a list to wait for.
void add_events(const Call &call, Command *waiting, Command *signalling) {
  const size_t count = call.function().count;
  const Argument &last = call.function().arguments[count - 1];
  if (last.role != Argument::kHandles || last.type != type::event) return;
  for (Word n = 0; waiting && n < call[count - 2]; ++n) {
    waiting->waits.add({static_cast<Event *>(find(as<Word>(call[count - 1])[n])), {}});
  }
  if (signalling && call.function().arguments[count - 3].type == type::event) {
    signalling->signal = call.object<Event>(count - 3);
  }
}

// A synchronous queue returns when its work is done.
Result finish_call(Call &call) {
  const Queue &queue = *call.object<Queue>(0);
  if (queue.mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS) return ZE_RESULT_SUCCESS;
  return await_queue(call, UINT64_MAX, queue);
}

bool add(const Call &call, const Command &command) {
  Queue &list = *call.object<Queue>(0);
  if (list.closed) return false;
  if (list.immediate) {
    submit(list, list, command);
  } else {
    list.recorded.add(command);
  }
  return true;
}

Region region_at(const Call &call, size_t index) {
  using namespace ze_copy_region_t;
  const View box = call.view(index + 1);
  const Word pitch = call[index + 2];
  const Word slice_pitch = box[depth] ? call[index + 3] : 0;
  return {call[index] + box[originX] + box[originY] * pitch + box[originZ] * slice_pitch, pitch, slice_pitch};
}

// What a command was recorded with must still be there when it runs.
const Object *destroyed_part_of(const Command &command) {
  const auto is_gone = [](const Event *event) { return event && event->destroyed && !event->counter_flags; };
  for (const Ref<Object> &object : command.uses) {
    if (object->destroyed && object->type == type::memory) return object;
  }
  for (const Wait &wait : command.waits) {
    if (is_gone(wait.event)) return wait.event;
  }
  return is_gone(command.signal) ? static_cast<Event *>(command.signal) : nullptr;
}

// Submits the lists of the arguments 1 and 2 to the queue of the argument 0, between two more commands.
Result execute(Call &call, const Command &first, const Command &last) {
  Queue &queue = *call.object<Queue>(0);
  Vector<Queue *> lists;
  for (Word n = 0; n < call[1]; ++n) lists.add(static_cast<Queue *>(find(as<Word>(call[2])[n])));
  for (const Queue *list : lists) {
    if (!list->closed) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    for (const Command &command : list->recorded) {
      const Object *gone = destroyed_part_of(command);
      if (!gone) continue;
      call.record.handle = gone->handle;
      call.record.kind = kind_name(*gone);
      return call.refuse("already-destroyed");
    }
  }
  if (first.waits.size()) submit(queue, queue, first);
  for (Queue *list : lists) {
    for (const Command &command : list->recorded) submit(queue, *list, command);
  }
  if (last.signal) submit(queue, queue, last);
  return finish_call(call);
}

}  // namespace

Command command_to(Action action) {
  Command command;
  command.action = action;
  return command;
}

Result append(Call &call, Command command) {
  add_events(call, &command, &command);
  return add(call, command) ? finish_call(call) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

bool use_memory(Command &command, const Region &region) {
  Allocation *memory = find_memory(region.start);
  if (!memory) return true;
  const Word room = memory->handle + memory->size - region.start;
  command.uses.add(memory);
  const Word span =
      (command.extent[2] - 1) * region.slice_pitch + (command.extent[1] - 1) * region.pitch + command.extent[0];
  return span <= room;
}

Result append_transfer(Call &call, Command command) {
  const bool copies = command.action == Action::kCopy;
  if (!command.to.start || (copies && !command.from.start)) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (!use_memory(command, command.to) || (copies && !use_memory(command, command.from))) {
    return ZE_RESULT_ERROR_INVALID_SIZE;
  }
  return append(call, command);
}

BEHAVIOUR(k_zeCommandQueueExecuteCommandLists) {
  Command last;
  last.signal = call.object<Event>(3);
  if (last.signal && last.signal->parent != call.object(0)) return ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT;
  return call[1] ? execute(call, {}, last) : ZE_RESULT_ERROR_INVALID_SIZE;
}

BEHAVIOUR(k_zeCommandListImmediateAppendCommandListsExp, k_zeCommandListImmediateAppendCommandListsWithParameters) {
  Command first;
  Command last;
  add_events(call, &first, &last);
  return call.object<Queue>(0)->immediate ? execute(call, first, last) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

// Every list runs its commands in order, which is one of the orders that an out-of-order list allows. So a barrier or
// a hint has only its events to see to.
BEHAVIOUR(k_zeCommandListAppendBarrier, k_zeCommandListAppendMemoryRangesBarrier, k_zeCommandListAppendWaitOnEvents,
          k_zeCommandListAppendWaitOnEventsWithParameters, k_zeCommandListAppendMemoryPrefetch,
          k_zeCommandListAppendMemAdvise, k_zetCommandListAppendMetricMemoryBarrier,
          k_zetCommandListAppendMetricStreamerMarker, k_zetCommandListAppendMetricQueryBegin) {
  return append(call, {});
}

BEHAVIOUR(k_zetCommandListAppendMetricQueryEnd) {
  Command end;
  end.signal = call.object<Event>(1);
  Command after;
  after.signal = call.object<Event>(2);
  return add(call, end) ? append(call, after) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

BEHAVIOUR(k_zeCommandListAppendSignalEvent, k_zeCommandListAppendSignalEventWithParameters) {
  Command command;
  command.signal = call.object<Event>(call.function().count - 1U);
  return append(call, command);
}

BEHAVIOUR(k_zeCommandListAppendEventReset) {
  Command command = command_to(Action::kReset);
  command.subject = call.object<Event>(1);
  command.uses.add(call.object(1));
  return command.subject->counter_flags ? ZE_RESULT_ERROR_INVALID_ARGUMENT : append(call, command);
}

BEHAVIOUR(k_zeCommandListAppendMemoryCopy, k_zeCommandListAppendMemoryCopyWithParameters,
          k_zeCommandListAppendMemoryCopyFromContext) {
  const size_t source = call.id == k_zeCommandListAppendMemoryCopyFromContext ? 3 : 2;
  Command command = command_to(Action::kCopy);
  command.to.start = call[1];
  command.from.start = call[source];
  command.extent[0] = call[source + 1];
  return append_transfer(call, command);
}

BEHAVIOUR(k_zeCommandListAppendMemoryCopyRegion) {
  using namespace ze_copy_region_t;
  const View box = call.view(2);
  if (!call[1] || !call[5]) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  for (const Field<uint32_t> side : {width, height, depth}) {
    if (box[side] != call.view(6)[side]) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  if (!box[height]) return append(call, {});
  Command command = command_to(Action::kCopy);
  command.to = region_at(call, 1);
  command.from = region_at(call, 5);
  command.extent[0] = box[width];
  command.extent[1] = box[height];
  command.extent[2] = box[depth] ? box[depth] : 1;
  return append_transfer(call, command);
}

BEHAVIOUR(k_zeCommandListAppendMemoryFill, k_zeCommandListAppendMemoryFillWithParameters) {
  if (!call[2]) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (!call[3] || call[3] > kMaxPatternSize) return ZE_RESULT_ERROR_INVALID_SIZE;
  Command command = command_to(Action::kFill);
  command.to.start = call[1];
  command.pattern.append(as<unsigned char>(call[2]), call[3]);
  command.extent[0] = call[4];
  return append_transfer(call, command);
}

BEHAVIOUR(k_zeCommandListAppendWriteGlobalTimestamp) {
  Command command = command_to(Action::kWriteTime);
  command.to.start = call[1];
  command.extent[0] = sizeof(uint64_t);
  return append_transfer(call, command);
}

BEHAVIOUR(k_zeCommandListAppendQueryKernelTimestamps) {
  constexpr Word kSize = ze_kernel_timestamp_result_t::kSize;
  if (!call[3]) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  for (Word n = 0; n < call[1]; ++n) {
    Command command = command_to(Action::kWriteEventTimes);
    command.subject = static_cast<Event *>(find(as<Word>(call[2])[n]));
    command.to.start = call[3] + (call[4] ? as<size_t>(call[4])[n] : n * kSize);
    command.extent[0] = kSize;
    if (!use_memory(command, command.to)) return ZE_RESULT_ERROR_INVALID_SIZE;
    add_events(call, n == 0 ? &command : nullptr, nullptr);
    if (!add(call, command)) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  Command last;
  add_events(call, call[1] ? nullptr : &last, &last);
  return add(call, last) ? finish_call(call) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

BEHAVIOUR(k_zeCommandListAppendHostFunction) {
  Command command = command_to(Action::kCallHost);
  command.to.start = call[1];
  command.from.start = call[2];
  return call[1] ? append(call, command) : ZE_RESULT_ERROR_INVALID_NULL_POINTER;
}

}  // namespace l0guard::mock
