#include "check/provoke_python.hpp"

#include <new>
#include <utility>

#include "check/death.hpp"
#include "check/delays.hpp"
#include "check/exit_progress.hpp"
#include "inject/modules.hpp"
#include "inject/python.hpp"

namespace l0guard::check {
namespace {

constexpr uint32_t kLook = 10, kPerAsk = 20000;

// The threads that will need the GIL in a library's code, or after a write.
struct Askers {
  std::atomic<uint64_t> asks;
  std::atomic<uint32_t> count;
  std::atomic<uint32_t> held;  // until Python finalises
  std::atomic<bool> are_gathered;
} askers;

std::atomic<uint32_t> pythons_thread;
L0GUARD_PER_THREAD bool is_asker;

bool may_be_gathered() {
  const uint32_t main = pythons_thread.load(std::memory_order_relaxed);
  return main && (!is_asker || askers.are_gathered.load()) && main != this_thread();
}

// False if it is too early for that, or too late.
bool hold_until_python_finalises() {
  if (!std::exchange(is_asker, true)) askers.count.fetch_add(1);
  if (!askers.are_gathered.load() || is_python_finalising() || python<int>("PyGILState_Check")) return false;
  askers.held.fetch_add(1);
  delays.has_delayed.store(true);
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
  if (askers.asks.fetch_add(1) < header().asks_to_skip) return;
  const auto has_budget = [] { return left_of(has_exit_begun() ? kAsksInExit : kAsksBeforeExit) > 0; };
  if (!has_budget() || is_python_finalising() || python<int>("PyGILState_Check")) return;
  delays.spent.fetch_add(kLook);
  const uint64_t begin = now(), first = cpu_time_of(main);
  for (uint64_t seen = first, idle = 0; has_budget() && !is_python_finalising() && now() - begin < share(100);) {
    if (hold_until_python_finalises()) return;
    const bool is_running = activity_of(main) == Activity::kRunning;
    idle += is_running ? 0 : kNap;
    // It may be about to be woken. That is worth a little of the budget only, since most such asks are harmless.
    if (idle > (left_of(kIdleAsks) ? kTurn : 0) || (seen - first > kPerAsk && !has_exit_begun())) break;
    delays.has_delayed.store(true);
    nap(kNap);
    const uint64_t before = std::exchange(seen, std::max(seen, cpu_time_of(main)));
    delays.spent.fetch_add(is_running ? seen - before : kNap);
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
  while (!delays.is_over.load() && !is_dying() && now() < end) nap(kNap);
}

// A thread that has called an extension before is likely to call it again.
void provoke_before_python_finalises() {
  if (!header().provoke_ms || !askers.count.load()) return;
  void *own = python("PyEval_SaveThread");
  askers.are_gathered.store(true);
  linger_while(gathering_time(), [] { return askers.held.load() < askers.count.load() && may_any_thread_run(); });
  python<void>("PyEval_RestoreThread", own);
}

void publish_asks() {
  const auto asks = static_cast<uint32_t>(std::min<uint64_t>(askers.asks.load(), UINT32_MAX));
  if (asks > header().most_asks.load()) header().most_asks.store(asks);
}

void forget_pythons_threads() {
  new (&askers) Askers();
  if (pythons_thread.load()) provoke_for_python();
}

}  // namespace l0guard::check
