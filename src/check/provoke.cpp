#include "check/provoke.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "check/death.hpp"
#include "check/exit_progress.hpp"
#include "inject/python.hpp"
#include "inject/schedule.hpp"
#include "inject/stack.hpp"

namespace l0guard::check {
namespace {

// Times are in microseconds.
constexpr uint32_t kLook = 10, kNap = 500, kTurn = 2000, kGather = 15000, kVeteran = 8000, kPerAsk = 20000,
                   kUntilNeeded = 10000;
constexpr uint32_t kMaxHeld = 32;
// Hundredths of the budget. A sort of delay stops when that much has been spent in all; kGathering and kLongestHold are
// lengths.
constexpr uint32_t kIdleAsks = 8, kAsksBeforeExit = 25, kAsksInExit = 50, kGathering = 42, kGatherings = 65,
                   kTurns = 60, kHolds = 85, kLongestHold = 55;

struct Steering {
  std::atomic<uint64_t> spent, asks;
  std::atomic<bool> has_delayed;
  std::atomic<bool> is_any_place_passed;  // by a thread that could be held there
  std::atomic<uint32_t> exiter, held, step, released_step;
  std::atomic<bool> is_holding, is_gathering, is_over, can_follow;
  // Threads that will need the GIL in a library's code or in a write, and those that wait there for Python to finalise.
  std::atomic<uint32_t> askers, held_askers;
  std::atomic<bool> is_gathering_askers;
  std::atomic<uint64_t> holds_begin;  // it moves on while the exiting thread lingers, which is paid for already
  std::atomic<int32_t> joinable_sleepers;
  std::atomic<uint32_t> joinable_wakes;
  std::atomic<int32_t> looping_sleepers;
  uint32_t last_awake;
} steering;

std::atomic<uint32_t> pythons_thread;
// Since this thread last woke. One that passes a place where it can be held, and then sleeps, is likely to do so again.
L0GUARD_PER_THREAD uint32_t places_passed;
// What this thread did before its latest sleep.
enum Habit : uint32_t { kNeverSlept, kSleptOnce, kOnlyRepeats, kPassesPlaces };
L0GUARD_PER_THREAD Habit habit;
L0GUARD_PER_THREAD bool is_asker;
enum Sleeper : uint32_t { kJoinable = 1, kLooping = 2 };

uint64_t share(uint32_t hundredths) { return uint64_t{header().provoke_ms} * 10 * hundredths; }
uint64_t left_of(uint32_t hundredths) { return share(hundredths) - std::min(share(hundredths), steering.spent.load()); }

uint64_t gathering_time() { return std::min(share(kGathering), left_of(kGatherings)); }

uint64_t time_in_holds() {
  const uint64_t begin = steering.holds_begin.load(), time = now();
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
    steering.holds_begin.compare_exchange_strong(none, last_seen_going);
    steering.has_delayed.store(true);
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

// The exiting thread waits, and the holds' clock with it.
template <class Condition>
void linger_while(uint64_t longest, Condition condition) {
  const uint64_t begin = now();
  for (uint64_t last = begin; last - begin < longest;) {
    const bool goes_on = condition();
    if (goes_on) steering.has_delayed.store(true), nap(kNap);
    const uint64_t passed = now() - last;
    last += passed;
    steering.spent.fetch_add(passed);
    if (steering.holds_begin.load()) steering.holds_begin.fetch_add(passed);
    if (!goes_on) break;
  }
}

// It looks twice, since one thread may wake another and then park.
bool may_any_thread_run() {
  const auto may_run = [](uint32_t thread) { return activity_of(thread) != Activity::kParked; };
  if (steering.last_awake && may_run(steering.last_awake)) return true;
  steering.last_awake = find_other_thread(may_run);
  if (!steering.last_awake) steering.last_awake = find_other_thread(may_run);
  return steering.last_awake;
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

bool may_be_gathered() {
  const uint32_t main = pythons_thread.load(std::memory_order_relaxed);
  return main && (!is_asker || steering.is_gathering_askers.load()) && main != this_thread();
}

// False if it is too early for that, or too late.
bool hold_until_python_finalises() {
  if (!std::exchange(is_asker, true)) steering.askers.fetch_add(1);
  if (!steering.is_gathering_askers.load() || is_python_finalising() || python<int>("PyGILState_Check")) return false;
  steering.held_askers.fetch_add(1);
  steering.has_delayed.store(true);
  for (const uint64_t begin = now(); !is_python_finalising() && now() - begin < share(kLongestHold);) nap(kNap);
  return true;
}

}  // namespace

void provoke_for_python() { pythons_thread.store(this_thread()); }

// While the main thread runs it has the GIL anyway. Its progress is measured by its own clock, so that a busy machine
// does not use the budget up.
void before_asking_for_gil() {
  const uint32_t main = pythons_thread.load();
  if (!main || main == this_thread() || hold_until_python_finalises()) return;
  if (steering.asks.fetch_add(1) < header().asks_to_skip) return;
  const auto has_budget = [] { return left_of(has_exit_begun() ? kAsksInExit : kAsksBeforeExit) > 0; };
  if (!has_budget() || is_python_finalising() || python<int>("PyGILState_Check")) return;
  steering.spent.fetch_add(kLook);
  const uint64_t begin = now(), first = cpu_time_of(main);
  for (uint64_t seen = first, idle = 0; has_budget() && !is_python_finalising() && now() - begin < share(100);) {
    if (hold_until_python_finalises()) return;
    const bool is_running = activity_of(main) == Activity::kRunning;
    idle += is_running ? 0 : kNap;
    // It may be about to be woken. That is worth a little of the budget only, since most such asks are harmless.
    if (idle > (left_of(kIdleAsks) ? kTurn : 0) || (seen - first > kPerAsk && !has_exit_begun())) break;
    steering.has_delayed.store(true);
    nap(kNap);
    const uint64_t before = std::exchange(seen, std::max(seen, cpu_time_of(main)));
    steering.spent.fetch_add(is_running ? seen - before : kNap);
  }
}

// It may have the lock of one of Python's streams.
void before_writing() {
  if (may_be_gathered() && is_python_thread()) hold_until_python_finalises();
}

// What the extension does next may need its static objects, and then it needs the GIL.
void after_giving_gil_up(uintptr_t caller, uintptr_t function) {
  if (!may_be_gathered() || module_at(caller) == module_at(function) || !hold_until_python_finalises()) return;
  const uint64_t end = now() + std::min(share(kLongestHold), left_of(kHolds));
  while (!steering.is_over.load() && !is_dying() && now() < end) nap(kNap);
}

// A thread that has called an extension before is likely to call it again.
void provoke_before_python_finalises() {
  if (!header().provoke_ms || !steering.askers.load()) return;
  void *own = python("PyEval_SaveThread");
  steering.is_gathering_askers.store(true);
  linger_while(gathering_time(),
               [] { return steering.held_askers.load() < steering.askers.load() && may_any_thread_run(); });
  python<void>("PyEval_RestoreThread", own);
}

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
    if (steering.last_awake) begin_holding();
  } else if (steering.is_holding.load() && owner && owner->state.load() & kStartsThreads && left_of(kTurns)) {
    give_a_turn();
  }
}

void provoke_after_exit() {
  if (!header().provoke_ms || !has_threads()) return;
  const auto asks = static_cast<uint32_t>(std::min<uint64_t>(steering.asks.load(), UINT32_MAX));
  if (asks > header().most_asks.load()) header().most_asks.store(asks);
  steering.spent.fetch_add(time_in_holds());
  steering.is_holding.store(false);
  steering.is_over.store(true);
  const Outstaying outstaying;  // or the wait would cost it its status, and the output that is still in its buffers
  linger_while(left_of(100), may_any_thread_run);
}

void before_level_zero_call() {
  pass_place(2);
  if (steering.is_holding.load(std::memory_order_relaxed)) hold();
}

bool was_provoked() { return steering.has_delayed.load(); }

void forget_provoking() {
  new (&steering) Steering();
  if (pythons_thread.load()) provoke_for_python();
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
