// The one budget of time that all the delays of provoking share. Times are in microseconds.
#pragma once

#include <algorithm>

#include "check/report.hpp"
#include "inject/schedule.hpp"

namespace l0guard::check {

constexpr uint32_t kNap = 500, kTurn = 2000;
// Hundredths of the budget. A sort of delay stops when that much has been spent in all; kGathering and kLongestHold are
// lengths.
constexpr uint32_t kIdleAsks = 8, kAsksBeforeExit = 25, kAsksInExit = 50, kGathering = 42, kGatherings = 65,
                   kTurns = 60, kHolds = 85, kLongestHold = 55;

struct Delays {
  std::atomic<uint64_t> spent;
  std::atomic<bool> has_delayed;
  std::atomic<bool> is_over;          // every step of the exit has run
  std::atomic<uint64_t> holds_begin;  // it moves on while the exiting thread lingers, which is paid for already
  uint32_t last_awake;
};
inline Delays delays;

inline uint64_t share(uint32_t hundredths) { return uint64_t{header().provoke_ms} * 10 * hundredths; }
inline uint64_t left_of(uint32_t hundredths) {
  return share(hundredths) - std::min(share(hundredths), delays.spent.load());
}

inline uint64_t gathering_time() { return std::min(share(kGathering), left_of(kGatherings)); }

// The exiting thread waits, and the holds' clock with it.
template <class Condition>
void linger_while(uint64_t longest, Condition condition) {
  const uint64_t begin = now();
  for (uint64_t last = begin; last - begin < longest;) {
    const bool goes_on = condition();
    if (goes_on) delays.has_delayed.store(true), nap(kNap);
    const uint64_t passed = now() - last;
    last += passed;
    delays.spent.fetch_add(passed);
    if (delays.holds_begin.load()) delays.holds_begin.fetch_add(passed);
    if (!goes_on) break;
  }
}

// It looks twice, since one thread may wake another and then park.
inline bool may_any_thread_run() {
  const auto may_run = [](uint32_t thread) { return activity_of(thread) != Activity::kParked; };
  if (delays.last_awake && may_run(delays.last_awake)) return true;
  delays.last_awake = find_other_thread(may_run);
  if (!delays.last_awake) delays.last_awake = find_other_thread(may_run);
  return delays.last_awake;
}

}  // namespace l0guard::check
