#include "check/provoke.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "check/death.hpp"
#include "check/delays.hpp"
#include "check/exit_progress.hpp"
#include "check/provoke_python.hpp"
#include "inject/schedule.hpp"
#include "inject/stack.hpp"

namespace l0guard::check {
namespace {

constexpr uint32_t kGather = 15000, kVeteran = 8000, kUntilNeeded = 10000;
constexpr uint32_t kMaxHeld = 32;

struct Steering {
  std::atomic<bool> is_any_place_passed;  // by a thread that could be held there
  std::atomic<uint32_t> exiter, held, step, released_step;
  std::atomic<bool> is_holding, is_gathering, can_follow;
  std::atomic<int32_t> joinable_sleepers;
  std::atomic<uint32_t> joinable_wakes;
  std::atomic<int32_t> looping_sleepers;
} steering;

// Since this thread last woke. One that passes a place where it can be held, and then sleeps, is likely to do so again.
L0GUARD_PER_THREAD uint32_t places_passed;
// What this thread did before its latest sleep.
enum Habit : uint32_t { kNeverSlept, kSleptOnce, kOnlyRepeats, kPassesPlaces };
L0GUARD_PER_THREAD Habit habit;
enum Sleeper : uint32_t { kJoinable = 1, kLooping = 2 };

uint64_t time_in_holds() {
  const uint64_t begin = delays.holds_begin.load(), time = now();
  return begin ? std::min({time - std::min(begin, time), share(kLongestHold), left_of(kHolds)}) : 0;
}

// Returns when the exit is over, or seems to be waiting for this thread.
void hold() {
  if (!steering.is_holding.load() || is_exiting_thread()) return;
  const auto is_wanted = [] {
    return steering.is_holding.load() && steering.released_step.load() != steering.step.load() && !is_dying() &&
           time_in_holds() < std::min(share(kLongestHold), left_of(kHolds));
  };
  if (steering.held.fetch_add(1) < kMaxHeld && is_wanted()) {
    uint64_t none = 0, last_seen_going = now(), exiters_time = 0;
    delays.holds_begin.compare_exchange_strong(none, last_seen_going);
    delays.has_delayed.store(true);
    do {
      nap(2 * kNap);
      // Only the clock is read while the exit runs: to ask for more takes a descriptor, which the exit may count on.
      const uint32_t exiter = steering.exiter.load();
      if (const uint64_t time = cpu_time_of(exiter); time != std::exchange(exiters_time, time)) last_seen_going = now();
      if (now() - last_seen_going > kUntilNeeded && activity_of(exiter) >= Activity::kPatient)
        steering.released_step.store(steering.step.load());
    } while (is_wanted());
  }
  steering.held.fetch_sub(1);
}

void pass_place(uint32_t weight) {
  if (!places_passed && !steering.is_any_place_passed.load() && is_detached()) steering.is_any_place_passed.store(true);
  places_passed += weight;
}

void hold_if_detached() {
  if (steering.is_holding.load(std::memory_order_relaxed) && is_detached()) hold();
}

// Of one that computes: whether it has been at that for too long to have a single job.
bool is_veteran(uint32_t thread) { return steering.is_any_place_passed.load() || cpu_time_of(thread) > kVeteran; }

// A thread that loops is given a moment to come to a place where it can be held, past its test of whether to stop.
// One that has a single job must not be given the time to finish it.
void begin_holding() {
  steering.exiter.store(this_thread());
  steering.can_follow.store(can_follow_threads());
  steering.is_gathering.store(true);
  steering.is_holding.store(true);
  static bool has_veteran;
  has_veteran = false;
  linger_while(1, [] {
    find_other_thread([](uint32_t thread) {
      if (activity_of(thread) != Activity::kRunning) return false;
      has_veteran |= is_veteran(thread);
      interrupt_while_computing(thread);
      return false;
    });
    return false;
  });
  const bool has_looper = steering.looping_sleepers.load() > 0;
  linger_while(gathering_time(), [] { return steering.looping_sleepers.load() > 0; });
  linger_while(has_veteran ? kGather : has_looper ? kTurn : 0, [] { return !steering.held.load(); });
  steering.is_gathering.store(false);
}

void give_a_turn() {
  const uint32_t wakes = steering.joinable_wakes.load();
  linger_while(left_of(kTurns),
               [=] { return steering.joinable_sleepers.load() > 0 && steering.joinable_wakes.load() == wakes; });
  const auto is_running = [](uint32_t thread) {
    return activity_of(thread) == Activity::kRunning &&
           (steering.joinable_wakes.load() || header().assumes_loops || is_veteran(thread));
  };
  linger_while(std::max(left_of(kTurns) / 2, std::min<uint64_t>(kTurn, left_of(kTurns))),
               [=] { return find_other_thread(is_running) != 0; });
}

}  // namespace

void note_thread_starter() {
  int wanted = 4;  // enough to get past the C++ library
  const auto mark = [](const StackFrame &frame, void *left) {
    if (frame.kind != StackFrame::kCode || frame.module->is_tools) return true;
    module_at(frame.address - 1)->state.fetch_or(kStartsThreads);
    return --*static_cast<int *>(left) > 0;
  };
  if (header().provoke_ms) walk_stack(mark, &wanted);
}

void provoke_before_step(const Module *owner) {
  if (!header().provoke_ms || !has_threads() || (steering.exiter.load() && steering.exiter.load() != this_thread()))
    return;
  if (steering.step.fetch_add(1) == 0) {
    linger_while(1, [] { return may_any_thread_run() && false; });
    if (delays.last_awake) begin_holding();
  } else if (steering.is_holding.load() && owner && owner->state.load() & kStartsThreads && left_of(kTurns)) {
    give_a_turn();
  }
}

void provoke_after_exit() {
  if (!header().provoke_ms || !has_threads()) return;
  publish_asks();
  delays.spent.fetch_add(time_in_holds());
  steering.is_holding.store(false);
  delays.is_over.store(true);
  const Outstaying outstaying;  // or the wait would cost it its status, and the output that is still in its buffers
  linger_while(left_of(100), may_any_thread_run);
}

void before_level_zero_call() {
  pass_place(2);
  if (steering.is_holding.load(std::memory_order_relaxed)) hold();
}

bool was_provoked() { return delays.has_delayed.load(); }

void forget_provoking() {
  new (&steering) Steering();
  new (&delays) Delays();
  forget_pythons_threads();
}

}  // namespace l0guard::check

namespace l0guard::inject {

using namespace check;

uint32_t on_sleep(bool has_mutex) {
  if (!has_threads() || this_thread() == steering.exiter.load()) return 0;
  const bool passes_places = std::exchange(places_passed, 0) > uint32_t{has_mutex};
  habit = passes_places ? kPassesPlaces : habit == kNeverSlept && !header().assumes_loops ? kSleptOnce : kOnlyRepeats;
  // A turn would let a thread that has a single job finish it.
  const bool is_looping = habit != kSleptOnce, is_joinable = is_looping && !is_detached();
  if (is_joinable) steering.joinable_sleepers.fetch_add(1);
  if (is_looping) steering.looping_sleepers.fetch_add(1);
  return is_joinable * kJoinable | is_looping * kLooping;
}

void on_wake(uint32_t sleeper, const void *mutex) {
  if (sleeper & kJoinable) steering.joinable_sleepers.fetch_sub(1);
  if (sleeper & kJoinable && !is_detached()) steering.joinable_wakes.fetch_add(1);
  const bool is_awaited = sleeper & kLooping && steering.is_gathering.load();
  if (is_awaited && habit != kPassesPlaces && steering.can_follow.load() && follow_into_next_round(mutex)) return;
  if (sleeper & kLooping) steering.looping_sleepers.fetch_sub(1);
  if (!steering.is_holding.load(std::memory_order_relaxed) || (is_awaited && habit == kPassesPlaces)) return;
  habit == kSleptOnce ? hold() : hold_if_detached();
}

void on_next_round() {
  steering.looping_sleepers.fetch_sub(1);
  hold();
}

void on_computing() {
  if (!places_passed) hold_if_detached();
}

// The dynamic linker locks through this too, before there is any thread, and before thread-locals can be used.
void on_lock() {
  if (!has_threads()) return;
  pass_place(1);
  habit == kPassesPlaces ? hold() : hold_if_detached();
}

}  // namespace l0guard::inject
