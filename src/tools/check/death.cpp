#include "tools/check/death.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <charconv>
#include <cstring>

#include "tools/check/exit.hpp"
#include "tools/check/python.hpp"
#include "tools/check/signals.hpp"
#include "tools/check/steps.hpp"
#include "tools/check/sync.hpp"

namespace l0guard::check {
namespace {

enum Flags : uint32_t {
  kExiting = 1,    // of a death and of a thread
  kSent = 2,       // of a crash: the process sent the signal with `kill`, so that no instruction is to blame
  kFaulted = 2,    // of a thread
  kIsPythons = 4,  // of a thread: it runs Python's own `main`
  kFinalising = 4  // of a death: Python is
};

constexpr int kPatienceMs = 3000, kUntilKilledMs = 60000;
constexpr uint32_t kMaxFaults = 16;

std::atomic<pid_t> dying;  // not a flag, since the child of a vfork shares it
std::atomic<Reference> death, fault;
std::atomic<uint32_t> answers, faults;

Reference begin_record(const char *what, const siginfo_t *info) {
  const uint32_t flags = (has_exit_begun() ? uint32_t{kExiting} : 0) |
                         (is_python_finalising() ? uint32_t{kFinalising} : 0) |
                         (info && info->si_code == SI_USER ? uint32_t{kSent} : 0);
  return append({what, "", info ? static_cast<uintptr_t>(info->si_signo) : 0, 0, 0, 0, flags});
}

void record_thread(Reference whole, const Stack &stack, uint32_t flags) {
  char name[16] = {};
  prctl(PR_GET_NAME, name);
  const Step *step = running_step();
  const Reference in = step ? append({"step", "", step->note.kind}, {step->note.frames, step->note.depth}) : 0;
  if (stack.is_in_exit || is_exiting_thread()) flags |= kExiting;
  if (stack.is_under_pythons_main) flags |= kIsPythons;
  append({"thread", name, pthread_self(), whole, in, 0, flags}, stack);
}

// In place of an offset, each has its place in the order of ending.
void record_modules(Reference whole) {
  static Frame ended[kMaxMappings];
  size_t count = 0;
  for (const Mapping &mapping : mappings()) {
    if (const uint32_t at = mapping.ended_at.load()) ended[count++] = {mapping.name, mapping.state.load(), at};
  }
  append({"modules", "", 0, whole}, {ended, count});
}

// Returns how many there are.
uint32_t interrupt_other_threads() {
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const long self = syscall(SYS_gettid);
  uint32_t count = 0;
  alignas(dirent64) char entries[512];
  for (long size = 0; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < size;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(entries + at);
      int thread = 0;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), thread);
      count += thread && thread != self && interrupt(thread);
      at += entry->d_reclen;
    }
  }
  close(folder);
  return count;
}

[[noreturn]] void stay() {
  wait_while(kUntilKilledMs, [] { return true; });
  for (;;) kill(getpid(), SIGKILL);
}

void record_death(const char *what, const siginfo_t *info) {
  if (dying.exchange(getpid()) == getpid()) stay();
  withdraw_fault();
  const Reference whole = begin_record(what, info);
  answers.store(0);
  death.store(whole);
  // First, since another thread may be about to end the process.
  const uint32_t others = interrupt_other_threads();
  info ? record_thread(whole, Stack::of_fault(), kFaulted) : record_thread(whole, Stack::here(), 0);
  record_modules(whole);
  wait_while(kPatienceMs, [=] { return answers.load() < others; });
  add_python_stacks(whole);
  append({"recorded", "", others - answers.load(), whole});
}

}  // namespace

void record_crash(const siginfo_t &info) { record_death("crash", &info); }

void record_hang() {
  if (dying.load() == getpid()) return;
  record_death("hang", nullptr);
  stay();
}

void record_bystander() {
  if (dying.load() != getpid()) return;
  record_thread(death.load(), Stack::here(), 0);
  answers.fetch_add(1);
  stay();
}

void record_fault(const siginfo_t &info) {
  if (fault.load() || faults.fetch_add(1) >= kMaxFaults) return;
  const Reference whole = begin_record("crash", &info);
  add_to_count(fault.exchange(whole), -1);
  record_thread(whole, Stack::of_fault(), kFaulted);
  record_modules(whole);
}

void withdraw_fault() {
  if (fault.load(std::memory_order_relaxed) && has_exit_begun()) add_to_count(fault.exchange(0), -1);
}

}  // namespace l0guard::check
