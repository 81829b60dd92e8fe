// The life of runs, and their binding to threads.
#include "profile/run.hpp"

#include <cerrno>

using namespace l0guard;
using namespace l0guard::core;

namespace {

std::atomic<l0guard_run *> runs;

void bind(Slot &slot, l0guard_run *run) {
  slot.run = run;
  slot.recorder = run && run->profiled ? run : nullptr;
  choose_quick_path(slot);
}

l0guard_status_t end(l0guard_run &run) {
  if (run.ended.exchange(true) || !run.profiled) return L0GUARD_OK;
  // After a timeout a thread is still in a write, so its buffer and the file are left to it.
  if (const l0guard_status_t status = close_and_wait(run.gate, 0)) return status;
  // Or it is this thread, in a signal handler that called exit.
  if (run.trace.is_being_written()) return L0GUARD_TIMEOUT;
  const int error = run.trace.close();
  if (error) errno = error;
  return error ? L0GUARD_IO_ERROR : L0GUARD_OK;
}

// The buffers hold the parent's events, and the file is the parent's.
void in_forked_child() {
  for (l0guard_run *run = runs.load(); run; run = run->next) {
    run->gate.seal();
    if (!run->ended.exchange(true) && run->profiled) run->trace.disown();
  }
}

void at_last_moment() {
  for (l0guard_run *run = runs.load(); run; run = run->next) end(*run);
}

constexpr platform::Listener kListener = {in_forked_child, nullptr, at_last_moment};

}  // namespace

l0guard_status_t l0guard_run_begin(const l0guard_run_options_t *options, l0guard_run_t **begun) {
  if (!begun) return L0GUARD_INVALID_ARGUMENT;
  *begun = nullptr;
  if (options && !is_whole(options)) return L0GUARD_INVALID_ARGUMENT;
  platform::listen(kListener);
  Slot *slot = own_slot();
  auto *run = slot ? make<l0guard_run>() : nullptr;
  if (!run) return L0GUARD_NO_MEMORY;
  run->profiled = options && options->trace;
  if (const int error = run->profiled ? run->trace.open(options->trace) : 0) {
    std::free(run);
    errno = error;
    return error == EBUSY ? L0GUARD_TRACE_IN_USE : L0GUARD_IO_ERROR;
  }
  run->mark = profile::mark;
  run->first_thread = platform::thread_key();
  run->outer = slot->run;
  push(runs, run);
  bind(*slot, run);
  *begun = run;
  return L0GUARD_OK;
}

l0guard_status_t l0guard_run_end(l0guard_run_t *run) {
  if (!run) return L0GUARD_INVALID_ARGUMENT;
  if (Slot *slot = find_slot(); slot && slot->run == run) {
    l0guard_run *outer = run->first_thread == platform::thread_key() ? run->outer : nullptr;
    while (outer && outer->ended.load()) outer = outer->outer;
    bind(*slot, outer);
  }
  return end(*run);
}

l0guard_run_t *l0guard_run_adopt(l0guard_run_t *run) {
  Slot *slot = run ? own_slot() : find_slot();
  if (!slot) return nullptr;
  l0guard_run *before = slot->run;
  bind(*slot, run);
  return before;
}

l0guard_run_t *l0guard_run_current(void) {
  const Slot *slot = find_slot();
  return slot ? slot->run : nullptr;
}

uint64_t l0guard_run_dropped(l0guard_run_t *run) { return run ? run->trace.dropped() : 0; }
