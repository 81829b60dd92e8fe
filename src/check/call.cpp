#include "check/call.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "check/death.hpp"
#include "check/handles.hpp"
#include "check/mock_verdicts.hpp"
#include "check/provoke.hpp"
#include "check/runtime_life.hpp"
#include "check/stack.hpp"
#include "inject/process.hpp"
#include "inject/python.hpp"
#include "inject/schedule.hpp"
#include "ze/layouts.hpp"

namespace l0guard::check {

using namespace ze;

enum class Stage : uint8_t { kRunning, kOvertaken, kReporting, kGivenUp };

// Not part of the call's frame, which an exception or a cancellation may take away unseen.
struct InFlight {
  const char *name;  // null if the place is free
  uintptr_t caller;
  uint32_t thread;
  Stage stage;
  Reference death;
  InFlight *next_free;
};

namespace {

constexpr size_t kMaxInFlight = 4096;
constexpr int kPatienceMs = 1000;

InFlight places[kMaxInFlight];
size_t places_used;
InFlight *first_free;
L0GUARD_PER_THREAD Call *innermost;

Range<InFlight> all_places() { return {places, places_used}; }

InFlight *take_place() {
  if (first_free) return std::exchange(first_free, first_free->next_free);
  return places_used < kMaxInFlight ? &places[places_used++] : nullptr;
}

bool any_overtaken() {
  const Lock lock;
  return std::any_of(places, places + places_used, [](const InFlight &each) {
    return each.name && (each.stage == Stage::kOvertaken || each.stage == Stage::kReporting);
  });
}

bool is_running(const InFlight &call) {
  const Lock lock;
  return call.stage == Stage::kRunning;
}

bool is_about_death(const Event &verdict) {
  return std::strcmp(verdict.what, "died-during") == 0 || std::strcmp(verdict.what, "after-death") == 0;
}

}  // namespace

Call::Call(const char *name, Needs needs, const Arguments *arguments, void *caller, bool is_stale)
    : name_(name), arguments_(arguments), outer_(innermost), caller_(reinterpret_cast<uintptr_t>(caller)) {
  prepare();
  if (!outer_) before_level_zero_call();
  if (const Event finding = admit(needs, is_stale); finding.what) refuse(finding, needs);
  if (!refused_) innermost = this;
}

Event Call::admit(Needs needs, bool is_stale) {
  const Lock lock;
  const Life &now = life();
  const Death &death = needs == Needs::kRuntime ? now.runtime : now.loader;
  if (death.has_come && arguments_ && releases(arguments_->id) && is_runtimes_teardown(caller_)) {
    report({"tolerated", name_});
    revive_mock();
  } else if (needs == Needs::kCode ? now.loader_closed.load() : death.has_come) {
    return {"after-death", name_, arguments_ ? subject_of(*arguments_) : 0, death.record};
  }
  if (arguments_) {
    if (const Event finding = admit_handles(*arguments_); finding.what) return finding;
  }
  if (is_stale) return {"stale-function", name_, 0, now.last_unload};
  in_flight_ = needs == Needs::kRuntime ? take_place() : nullptr;
  if (in_flight_) *in_flight_ = {name_, caller_, this_thread(), Stage::kRunning, 0, nullptr};
  return {nullptr};
}

void Call::refuse(Event finding, Needs needs) {
  const Stack stack = Stack::here();
  // The runtime's parts call each other as they go down, and that is their own affair.
  const bool inside = stack.begins_in_runtime();
  refused_ = !header().lets_through && (!inside || life().loader_closed);
  if (inside || (needs == Needs::kCode && life().loader_closed && !life().loader_unloaded)) return;
  {
    const Lock lock;
    finding.origin = origin_of(finding.number);
    if (arguments_ && destroys(arguments_->id) && std::strcmp(finding.what, "inherited") != 0)
      excuse_leak(subject_of(*arguments_));
  }
  report_call(finding, stack);
  is_reported_ = true;
}

bool Call::condemn(const Event &finding) {
  condemned_ = true;
  if (is_about_death(finding) && !is_reported_) verdict_ = finding;
  return verdict_.what || is_reported_;
}

// A release seems to succeed, so that the program goes on to the rest of its mistakes.
Word Call::refusal() const {
  if (!arguments_) return std::strcmp(name_, "zelCheckIsLoaderInTearDown") == 0 ? 1 : ZE_RESULT_ERROR_UNINITIALIZED;
  return releases(arguments_->id) ? ZE_RESULT_SUCCESS : ze::refusal(arguments_->id, ZE_RESULT_ERROR_UNINITIALIZED);
}

bool Call::leave(Word answer) {
  const Lock lock;
  const Stage stage = in_flight_ ? in_flight_->stage : Stage::kRunning;
  if (stage == Stage::kOvertaken) {
    const Word handle = arguments_ ? subject_of(*arguments_) : 0;
    verdict_ = {"died-during", name_, handle, in_flight_->death, origin_of(handle)};
  }
  if (verdict_.what && stage != Stage::kGivenUp) {
    if (in_flight_) in_flight_->stage = Stage::kReporting;
    return false;
  }
  if (arguments_) note_handles(*arguments_, answer);
  if (in_flight_) *in_flight_ = {nullptr, 0, 0, Stage::kRunning, 0, std::exchange(first_free, in_flight_)};
  return true;
}

void Call::settle(Word answer) {
  // The mock dies an instant before the watcher hears of it, and only the watcher knows what killed it.
  if (verdict_.what && in_flight_) wait_while(kPatienceMs, [this] { return is_running(*in_flight_); });
  // A call keeps its place until it has reported, since the process may end as soon as it leaves.
  while (!leave(answer)) {
    report_call(verdict_, Stack::here());
    verdict_.what = nullptr;
  }
}

Word Call::finish(Word answer) {
  if (innermost == this) innermost = outer_;
  settle(answer);
  watch_new_drivers();
  return condemned_ && !header().lets_through && arguments_ && releases(arguments_->id) ? ZE_RESULT_SUCCESS : answer;
}

void Call::abandon() {
  innermost = outer_;
  settle(ZE_RESULT_ERROR_UNINITIALIZED);
  in_flight_ = nullptr;
}

Call *Call::current() { return innermost; }

void Call::forget_below(const void *frame) {
  if (reinterpret_cast<uintptr_t>(innermost) < reinterpret_cast<uintptr_t>(frame)) innermost = nullptr;
}

Reference report_call(Event finding, Frames frames) {
  finding.label = current_label();
  const Reference record = report(finding, frames);
  if (add_to_count(record, 0) == 1) {
    if (is_python_thread()) add_python_stacks(record);
    if (*finding.label) append({"label", finding.label, 0, record});
  }
  if (*finding.label) header().labels.fetch_add(1);
  return record;
}

void overtake_calls(Reference death) {
  {
    const Lock lock;
    for (InFlight &each : all_places()) {
      if (!each.name || each.stage != Stage::kRunning || each.thread == this_thread() || !thread_exists(each.thread))
        continue;
      each.stage = Stage::kOvertaken;
      each.death = death;
    }
  }
  wait_while(kPatienceMs, any_overtaken);
  // Of a thread that has not come back, only the caller is known.
  const Lock lock;
  for (InFlight &each : all_places()) {
    if (!each.name || each.stage != Stage::kOvertaken) continue;
    each.stage = Stage::kGivenUp;
    const Frame caller = frame_at(each.caller);
    report({"died-during", each.name, 0, death}, {&caller, 1});
  }
}

void forget_other_threads() {
  // The list of free places may have been in mid-change.
  first_free = nullptr;
  for (InFlight &each : all_places()) each.name = nullptr;
}

}  // namespace l0guard::check

void l0guard::inject::on_unwound() {
  if (check::Call *call = check::Call::current()) call->abandon();
}
