// Appending commands to lists, and executing lists.
#include "mock/driver/commands.hpp"

#include "mock/driver/memory.hpp"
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

// An address that is no allocation's, and is not known to be freed, is the host's.
Result use_memory(Call &call, Command &command, const Region &region) {
  Allocation *memory = find_memory(region.start);
  if (!memory) {
    const Word freed = command.bytes() ? start_of_freed(region.start) : 0;
    return freed && !judge(freed, type::memory, call.record) ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS;
  }
  const Word room = memory->handle + memory->size - region.start;
  // A range may go on into the next reservation.
  if (memory->storage != Allocation::Storage::kReserved && command.span(region) > room) {
    return call.reject("the bytes run past the end of their allocation", ZE_RESULT_ERROR_INVALID_SIZE);
  }
  command.uses.add(memory);
  return ZE_RESULT_SUCCESS;
}

// Reserved addresses need memory behind them when the command is submitted, and not when it is recorded.
Result use_mapped(Call &call, Command &command) {
  for (const Region &region : {command.to, command.from}) {
    const Allocation *memory = command.bytes() ? find_memory(region.start) : nullptr;
    if (memory && memory->storage == Allocation::Storage::kReserved &&
        !use_mappings(command, region.start, command.span(region))) {
      return call.reject("a command uses reserved addresses that are not mapped");
    }
  }
  // A kernel need not follow a pointer, so it may have one to no memory.
  for (const Ref<Launch> &launch : command.launches) {
    for (size_t n = 0; n < launch->arguments.size(); ++n) {
      if (launch->arguments[n].passing == compute::Passing::kPointer)
        use_mappings(command, launch->values[n].word(), 1);
    }
  }
  return ZE_RESULT_SUCCESS;
}

Result add(Call &call, Command &command) {
  Queue &list = *call.object<Queue>(0);
  if (list.closed) return call.tolerate("the list is closed, so the command will never run");
  // Intel's driver copies the times of events with a kernel.
  if ((command.action == Action::kLaunch || command.action == Action::kWriteEventTimes) && list.ordinal == kCopyOrdinal)
    return call.reject("the list is for the copy engine");
  if (const uint32_t flags = command.signal ? command.signal->counter_flags : 0) {
    const uint32_t sort =
        list.immediate ? ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE : ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
    if (!(list.flags & (list.immediate ? ZE_COMMAND_QUEUE_FLAG_IN_ORDER : ZE_COMMAND_LIST_FLAG_IN_ORDER)) ||
        !(flags & sort)) {
      return call.reject("a counter-based event needs an in-order list, of the sort that its flags name");
    }
  }
  if (!list.immediate) {
    list.recorded.add(command);
    return ZE_RESULT_SUCCESS;
  }
  if (const Result result = use_mapped(call, command)) return result;
  submit(list, list, command);
  return ZE_RESULT_SUCCESS;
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
    if (object->destroyed && (object->type == type::memory || object->type == type::image)) return object;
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
  Vector<Command> commands;
  for (const Queue *list : lists) {
    if (!list->closed) return call.reject("a list is not closed");
    if (list->ordinal != queue.ordinal)
      return call.reject("a list is for another engine", ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE);
    commands.append(list->recorded.begin(), list->recorded.size());
  }
  for (Command &command : commands) {
    if (const Object *gone = destroyed_part_of(command)) {
      call.record.handle = gone->handle;
      call.record.kind = kind_name(*gone);
      return call.refuse("already-destroyed");
    }
    if (const Result result = use_mapped(call, command)) return result;
  }
  // As with Intel's driver, a fence stands for its newest execution, even if it was not reset.
  if (last.signal && last.signal->type == type::fence) last.signal->reset();
  if (first.waits.size()) submit(queue, queue, first);
  const Command *next = commands.begin();
  for (Queue *list : lists) {
    for (size_t n = 0; n < list->recorded.size(); ++n) submit(queue, *list, *next++);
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
  const Result result = add(call, command);
  return result ? result : finish_call(call);
}

Result append_transfer(Call &call, Command command) {
  const bool copies = command.action == Action::kCopy;
  if (!command.to.start || (copies && !command.from.start)) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  Result result = use_memory(call, command, command.to);
  if (!result && copies) result = use_memory(call, command, command.from);
  return result ? result : append(call, command);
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
          k_zeCommandListAppendWaitOnEventsWithParameters, k_zeCommandListAppendMemAdvise,
          k_zetCommandListAppendMetricMemoryBarrier, k_zetCommandListAppendMetricQueryBegin) {
  return append(call, {});
}

BEHAVIOUR(k_zeCommandListAppendMemoryPrefetch) {
  return is_hosts_own(call[1]) ? call.reject("the driver did not allocate the memory") : append(call, {});
}

BEHAVIOUR(k_zetCommandListAppendMetricQueryEnd) {
  Command end;
  end.signal = call.object<Event>(1);
  Command after;
  after.signal = call.object<Event>(2);
  const Result result = add(call, end);
  return result ? result : append(call, after);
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
  const Word most = call.object<Queue>(0)->ordinal == kCopyOrdinal ? kMaxPatternSize : kMaxAllocation;
  if (!call[3] || call[3] & (call[3] - 1) || call[3] > most) {
    return call.reject("the pattern's size is no power of two, or is too large", ZE_RESULT_ERROR_INVALID_SIZE);
  }
  if (call[1] && is_hosts_own(call[1]) && !is_imported(call[1]))
    return call.reject("the device cannot fill memory that the driver did not allocate");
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
    if (const Result result = use_memory(call, command, command.to)) return result;
    add_events(call, n == 0 ? &command : nullptr, nullptr);
    if (const Result result = add(call, command)) return result;
  }
  Command last;
  add_events(call, call[1] ? nullptr : &last, &last);
  const Result result = add(call, last);
  return result ? result : finish_call(call);
}

BEHAVIOUR(k_zeCommandListAppendHostFunction) {
  Command command = command_to(Action::kCallHost);
  command.to.start = call[1];
  command.from.start = call[2];
  return call[1] ? append(call, command) : ZE_RESULT_ERROR_INVALID_NULL_POINTER;
}

}  // namespace l0guard::mock
