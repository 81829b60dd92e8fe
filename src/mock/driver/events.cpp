// Event pools and events, and what fences share with them.
#include "mock/driver/memory.hpp"
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

Event &event_of(const Call &call) { return *call.object<Event>(0); }

// Flags of 0 stand for the default, which is for immediate lists.
uint32_t or_immediate(uint32_t flags) { return flags ? flags : ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE; }

uint8_t scopes_of(uint32_t signal, uint32_t wait) { return static_cast<uint8_t>((signal & 0xf) | wait << 4); }

SharedState &state_of(const Event &event) {
  const Object *pool = event.parent;
  return as<SharedState>(static_cast<const EventPool *>(pool)->states->bytes)[event.state->slot];
}

}  // namespace

bool Event::is_signalled() const {
  if (state->slot) {
    const SharedState &shared = state_of(*this);
    state->signalled = shared.signalled.load() != 0;
    state->began = shared.began.load();
    state->ended = shared.ended.load();
  }
  return counter_flags ? state->point.is_reached() : state->signalled;
}

void Event::signal(uint64_t from, uint64_t to) {
  state->signalled = true;
  state->began = from;
  state->ended = to;
  if (!state->slot) return;
  SharedState &shared = state_of(*this);
  shared.began.store(from);
  shared.ended.store(to);
  shared.signalled.store(1);
}

void Event::reset() {
  state->signalled = false;
  if (state->slot) state_of(*this).signalled.store(0);
}

BEHAVIOUR(k_zeEventPoolCreate) {
  const View description = call.view(1);
  if (!description[ze_event_pool_desc_t::count]) return ZE_RESULT_ERROR_INVALID_SIZE;
  const Ref<EventPool> made = static_cast<EventPool *>(make_object(type::event_pool));
  made->flags = description[ze_event_pool_desc_t::flags];
  if (made->flags & ZE_EVENT_POOL_FLAG_IPC && os::kCanShare &&
      !make_shareable(*made, description[ze_event_pool_desc_t::count])) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  EventPool &pool = call.create(*made, L0GUARD_KIND_EVENT_POOL, call.object(0), 4);
  if (const View counter = call.extension(description, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC)) {
    pool.counter_flags = or_immediate(counter[ze_event_pool_counter_based_exp_desc_t::flags]);
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventCreate) {
  EventPool &pool = *call.object<EventPool>(0);
  const Word slot = pool.states ? Word{call.view(1)[ze_event_desc_t::index]} + 1 : 0;
  if (slot && slot >= pool.states->size / sizeof(SharedState)) return call.reject("the index is past the pool's end");
  auto &event = call.create<Event>(L0GUARD_KIND_EVENT, &pool, 2);
  event.counter_flags = static_cast<uint8_t>(pool.counter_flags);
  if (slot) event.state->slot = static_cast<uint32_t>(slot);
  // In an opened pool it joins an event that may be signalled already.
  if (slot && pool.kind == L0GUARD_KIND_EVENT_POOL) event.reset();
  event.scopes = scopes_of(call.view(1)[ze_event_desc_t::signal], call.view(1)[ze_event_desc_t::wait]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventCounterBasedCreate) {
  const View description = call.view(2);
  if (call.extension(description, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC) ||
      call.extension(description, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC)) {
    return call.unsupported();
  }
  auto &event = call.create<Event>(L0GUARD_KIND_EVENT, call.object(0), 3);
  event.counter_flags = static_cast<uint8_t>(or_immediate(description[ze_event_counter_based_desc_t::flags]));
  event.scopes =
      scopes_of(description[ze_event_counter_based_desc_t::signal], description[ze_event_counter_based_desc_t::wait]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventHostSignal, k_zeEventHostReset, k_zeFenceReset, k_zetMetricQueryReset) {
  Event &event = event_of(call);
  if (event.counter_flags) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!event.state->signalled) event.state->signallers = {};
  if (call.id == k_zeEventHostSignal) {
    const uint64_t now = os::now();
    event.signal(now, now);
  } else {
    event.reset();
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventQueryStatus, k_zeFenceQueryStatus) {
  if (has_lost_device()) return ZE_RESULT_ERROR_DEVICE_LOST;
  return is_seen_signalled(event_of(call)) ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

BEHAVIOUR(k_zeEventHostSynchronize, k_zeFenceHostSynchronize) {
  const Ref<Event> event = &event_of(call);
  return await(call, call[1], [&] { return is_seen_signalled(*event); });
}

BEHAVIOUR(k_zeEventQueryKernelTimestamp) {
  if (!is_seen_signalled(event_of(call))) return ZE_RESULT_NOT_READY;
  put_times(event_of(call), call[1]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventQueryTimestampsExp) {
  if (!is_seen_signalled(event_of(call))) return ZE_RESULT_NOT_READY;
  return call.give_list(2, 1, ze_kernel_timestamp_result_t::kSize,
                        [&](uint32_t, View times) { put_times(event_of(call), times.address()); });
}

BEHAVIOUR(k_zeEventQueryKernelTimestampsExt) {
  using namespace ze_event_query_kernel_timestamps_results_ext_properties_t;
  const Event &event = event_of(call);
  if (!is_seen_signalled(event)) return ZE_RESULT_NOT_READY;
  return call.give_list(2, 1, 0, [&](uint32_t, View results) {
    if (results[pKernelTimestampsBuffer]) put_times(event, results[pKernelTimestampsBuffer]);
    const uint64_t on_host[] = {event.state->began, event.state->ended, event.state->began, event.state->ended};
    if (const Word buffer = results[pSynchronizedTimestampsBuffer])
      std::memcpy(as<void>(buffer), on_host, sizeof on_host);
  });
}

BEHAVIOUR(k_zeEventCounterBasedGetDeviceAddress) {
  Event &event = event_of(call);
  if (!event.counter_flags) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!event.state->point.progress) event.state->point.progress = new Progress;
  event.state->point.progress->polled = true;
  mark_waited(Point{event.state->point.progress, event.state->point.progress->finished});
  call.give(1, event.state->point.number);
  return call.give(2, &event.state->point.progress->finished);
}

BEHAVIOUR(k_zeEventGetEventPool) {
  const Object *parent = event_of(call).parent;
  return call.give_handle(1, parent && parent->type == type::event_pool ? parent : nullptr);
}

BEHAVIOUR(k_zeEventGetSignalScope) { return call.give(1, uint32_t{event_of(call).scopes} & 0xf); }
BEHAVIOUR(k_zeEventGetWaitScope) { return call.give(1, uint32_t{event_of(call).scopes} >> 4); }
BEHAVIOUR(k_zeEventGetCounterBasedFlags) { return call.give(1, uint32_t{event_of(call).counter_flags}); }
BEHAVIOUR(k_zeEventPoolGetFlags) { return call.give(1, call.object<EventPool>(0)->flags); }

}  // namespace l0guard::mock
