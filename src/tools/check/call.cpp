#include "tools/check/call.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "tools/check/handles.hpp"
#include "tools/check/life.hpp"
#include "tools/check/objects.hpp"
#include "tools/check/sync.hpp"
#include "ze/layouts.hpp"

namespace l0guard::check {

using namespace ze;

enum class Stage : uint8_t { kRunning, kOvertaken, kReporting, kGivenUp };

// Not part of the call's frame, which an exception or a cancellation may take away unseen.
struct InFlight {
  const char *name;  // null if the place is free
  uintptr_t caller;
  pid_t thread;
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
__attribute__((tls_model("initial-exec"))) thread_local Call *innermost;

tools::Range<InFlight> all_places() { return {places, places_used}; }

InFlight *take_place() {
  if (first_free) return std::exchange(first_free, first_free->next_free);
  return places_used < kMaxInFlight ? &places[places_used++] : nullptr;
}

template <class Condition>
void wait_a_moment_while(Condition condition) {
  for (int waited = 0; waited < kPatienceMs && condition(); ++waited) usleep(1000);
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

bool exists(pid_t thread) { return syscall(SYS_tgkill, getpid(), thread, 0) == 0 || errno != ESRCH; }

}  // namespace

Call::Call(const char *name, Needs needs, const Arguments *arguments, void *caller)
    : name_(name), arguments_(arguments), outer_(innermost) {
  prepare();
  if (const Event finding = admit(needs, caller); finding.what) refuse(finding, needs);
  if (!refused_) innermost = this;
}

Event Call::admit(Needs needs, void *caller) {
  const Lock lock;
  const Life &now = life();
  if (const Death &death = needs == Needs::kRuntime ? now.runtime : now.loader;
      needs == Needs::kCode ? now.loader_closed.load() : death.has_come) {
    return {"after-death", name_, arguments_ ? subject_of(*arguments_) : 0, death.record};
  }
  if (arguments_) {
    if (const Event finding = admit_handles(*arguments_); finding.what) return finding;
  }
  in_flight_ = needs == Needs::kRuntime ? take_place() : nullptr;
  if (in_flight_)
    *in_flight_ = {name_, reinterpret_cast<uintptr_t>(caller), this_thread(), Stage::kRunning, 0, nullptr};
  return {nullptr};
}

void Call::refuse(Event finding, Needs needs) {
  const Stack stack = Stack::here();
  // The runtime's parts call each other as they go down, and that is their own affair.
  const bool inside = stack.begins_in_runtime();
  refused_ = !inside || life().loader_closed;
  if (inside || (needs == Needs::kCode && !life().loader_unloaded)) return;
  finding.origin = origin_of(finding.handle);
  report(finding, stack);
  if (arguments_ && destroys(arguments_->id) && std::strcmp(finding.what, "inherited") != 0)
    excuse_leak(finding.handle);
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

Word Call::finish(Word answer) {
  innermost = outer_;
  const bool is_bad = verdict_.what != nullptr;
  // The mock dies an instant before the checker hears of it, and only the checker knows what killed it.
  if (is_bad && in_flight_ && is_about_death(verdict_)) wait_a_moment_while([this] { return is_running(*in_flight_); });
  // A call keeps its place until it has reported, since the process may end as soon as it leaves.
  while (!leave(answer)) {
    report(verdict_, Stack::here());
    verdict_.what = nullptr;
  }
  watch_new_parts();
  return is_bad && arguments_ && releases(arguments_->id) ? ZE_RESULT_SUCCESS : answer;
}

Call *Call::current() { return innermost; }

void overtake_calls(Reference death) {
  {
    const Lock lock;
    for (InFlight &each : all_places()) {
      if (!each.name || each.stage != Stage::kRunning || each.thread == this_thread() || !exists(each.thread)) continue;
      each.stage = Stage::kOvertaken;
      each.death = death;
    }
  }
  wait_a_moment_while(any_overtaken);
  // Of a thread that has not come back, only the caller is known.
  const Lock lock;
  for (InFlight &each : all_places()) {
    if (!each.name || each.stage != Stage::kOvertaken) continue;
    each.stage = Stage::kGivenUp;
    report({"died-during", each.name, 0, death}, {1, {each.caller}});
  }
}

void forget_other_threads() {
  // The list of free places may have been in mid-change.
  first_free = nullptr;
  for (InFlight &each : all_places()) each.name = nullptr;
}

}  // namespace l0guard::check
