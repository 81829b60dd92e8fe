// Event pools and events, and what fences share with them.
#include "mock/driver/memory.hpp"
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

Event &event_of(const Call &call) { return *call.object<Event>(0); }

// With no word on the sort of list, it is for immediate ones.
uint32_t or_immediate(uint32_t flags) {
  return flags & ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE ? flags : flags | ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
}

// NOT_READY until it is signalled.
Result ask_times(const Call &call) {
  if (!is_seen_signalled(event_of(call))) return ZE_RESULT_NOT_READY;
  if (event_of(call).is_timed) return ZE_RESULT_SUCCESS;
  return call.tolerate("the event has no times: its pool lacks ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP");
}

uint8_t scopes_of(uint32_t signal, uint32_t wait) { return static_cast<uint8_t>((signal & 0xf) | wait << 4); }

SharedState &state_of(const Event &event) {
  const Object *pool = event.parent;
  return as<SharedState>(static_cast<const EventPool *>(pool)->states->bytes)[event.index + 1];
}

}  // namespace

EventPool::~EventPool() {
  while (EventState *state = places.at_or_below(UINT64_MAX)) {
    const Ref<EventState> last(state);
    --state->references;
    places.erase(state->index);
  }
}

EventState &Event::state() const {
  if (state_) return *state_;
  auto *pool = parent && parent->type == type::event_pool ? static_cast<EventPool *>(&*parent) : nullptr;
  if (!pool || !pool->count || counter_flags) return *(state_ = new EventState);
  state_ = pool->places.find(index);
  if (state_) return *state_;
  state_ = new EventState;
  state_->index = index;
  ++state_->references;
  pool->places.insert(index, state_);
  return *state_;
}

bool Event::is_signalled() const {
  if (state().due && state().due <= os::now()) state().signalled = std::exchange(state().due, 0) != 0;
  if (is_shared) {
    const SharedState &shared = state_of(*this);
    state().signalled = shared.signalled.load() != 0;
    state().began = shared.began.load();
    state().ended = shared.ended.load();
  }
  return counter_flags ? state().point.is_reached() : state().signalled;
}

void Event::signal(uint64_t from, uint64_t to) {
  state().signalled = true;
  state().began = from;
  state().ended = to;
  if (!is_shared) return;
  SharedState &shared = state_of(*this);
  shared.began.store(from);
  shared.ended.store(to);
  shared.signalled.store(1);
}

void Event::reset() {
  was_seen = false;
  state().signalled = false;
  if (is_shared) state_of(*this).signalled.store(0);
}

BEHAVIOUR(k_zeEventPoolCreate) {
  const View description = call.view(1);
  if (!description[ze_event_pool_desc_t::count]) return ZE_RESULT_ERROR_INVALID_SIZE;
  const View counter = call.extension(description, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
  if (counter && description[ze_event_pool_desc_t::flags] & ZE_EVENT_POOL_FLAG_IPC) {
    return call.reject("a pool of counter-based events cannot be shared", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  }
  const Ref<EventPool> made = static_cast<EventPool *>(make_object(type::event_pool));
  made->flags = description[ze_event_pool_desc_t::flags];
  made->count = description[ze_event_pool_desc_t::count];
  if (made->flags & ZE_EVENT_POOL_FLAG_IPC && os::kCanShare &&
      !make_shareable(*made, description[ze_event_pool_desc_t::count])) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  EventPool &pool = call.create(*made, L0GUARD_KIND_EVENT_POOL, call.object(0), 4);
  if (counter) pool.counter_flags = or_immediate(counter[ze_event_pool_counter_based_exp_desc_t::flags]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventCreate) {
  EventPool &pool = *call.object<EventPool>(0);
  const uint32_t index = call.view(1)[ze_event_desc_t::index];
  // A pool that a test made with l0guard_mock_create has no count.
  if (pool.count && index >= pool.count) return call.reject("the index is past the pool's end");
  auto &event = call.create<Event>(L0GUARD_KIND_EVENT, &pool, 2);
  event.counter_flags = static_cast<uint8_t>(pool.counter_flags);
  event.index = index;
  event.is_shared = pool.states;
  event.is_timed = pool.flags & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
  // In an opened pool it joins an event that may be signalled already.
  if (pool.kind == L0GUARD_KIND_EVENT_POOL && (event.is_shared || pool.places.find(index))) event.reset();
  event.scopes = scopes_of(call.view(1)[ze_event_desc_t::signal], call.view(1)[ze_event_desc_t::wait]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventCounterBasedCreate) {
  const View description = call.view(2);
  if (call.extension(description, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC) ||
      call.extension(description, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC)) {
    return call.unsupported();
  }
  const uint32_t flags = description[ze_event_counter_based_desc_t::flags];
  const uint32_t clocks =
      flags & (ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP);
  if (clocks && (flags & ZE_EVENT_COUNTER_BASED_FLAG_IPC || clocks & (clocks - 1))) {
    return call.reject("a timestamp flag goes with neither the other one nor IPC");
  }
  auto &event = call.create<Event>(L0GUARD_KIND_EVENT, call.object(0), 3);
  event.is_timed = clocks != 0;
  event.counter_flags = static_cast<uint8_t>(or_immediate(flags));
  event.scopes =
      scopes_of(description[ze_event_counter_based_desc_t::signal], description[ze_event_counter_based_desc_t::wait]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventHostSignal, k_zeEventHostReset, k_zeFenceReset, k_zetMetricQueryReset) {
  Event &event = event_of(call);
  if (event.counter_flags) return call.reject("the event is counter-based", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  if (!event.state().signalled) event.state().signallers = {};
  if (call.id == k_zeEventHostSignal) {
    const uint64_t now = os::now();
    event.signal(now, now);
    event.was_seen = !event.is_shared;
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
  if (const Result result = ask_times(call)) return result;
  put_times(event_of(call), call[1]);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeEventQueryTimestampsExp) {
  if (!*as<uint32_t>(call[2]) || !call[3]) return call.give(2, uint32_t{1});
  if (const Result result = ask_times(call)) return result;
  return call.give_list(2, 1, ze_kernel_timestamp_result_t::kSize,
                        [&](uint32_t, View times) { put_times(event_of(call), times.address()); });
}

BEHAVIOUR(k_zeEventQueryKernelTimestampsExt) {
  using namespace ze_event_query_kernel_timestamps_results_ext_properties_t;
  const Event &event = event_of(call);
  if (!*as<uint32_t>(call[2])) return call.give(2, uint32_t{1});
  if (const Result result = ask_times(call)) return result;
  return call.give_list(2, 1, 0, [&](uint32_t, View results) {
    if (results[pKernelTimestampsBuffer]) put_times(event, results[pKernelTimestampsBuffer]);
    const uint64_t on_host[] = {event.state().began, event.state().ended, event.state().began, event.state().ended};
    if (const Word buffer = event.is_timed ? results[pSynchronizedTimestampsBuffer] : 0)
      std::memcpy(as<void>(buffer), on_host, sizeof on_host);
  });
}

BEHAVIOUR(k_zeEventCounterBasedGetDeviceAddress) {
  Event &event = event_of(call);
  if (!event.counter_flags) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!event.state().point.progress) event.state().point.progress = new Progress;
  event.state().point.progress->polled = true;
  mark_waited(Point{event.state().point.progress, event.state().point.progress->finished});
  call.give(1, event.state().point.number);
  return call.give(2, &event.state().point.progress->finished);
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
