// The auditor's own C library would act on a cancellation of the program's, so the system calls here are made directly.
#include "inject/schedule.hpp"

#include <sys/utsname.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "inject/linux/audit/mappings.hpp"
#include "inject/linux/hooks.hpp"
#include "inject/linux/signals.hpp"
#include "inject/process.hpp"

namespace l0guard::inject {
namespace {

using Word = uintptr_t;

template <class Call>
auto around_sleep(Call call, Word mutex = 0) {
  const uint32_t answer = on_sleep(mutex);
  const auto result = call();
  on_wake(answer, reinterpret_cast<void *>(mutex));
  return result;
}

// Without a limit it is no sleep, but a wait for something to happen.
template <class Call>
auto around_wait(bool has_limit, Call call) {
  return has_limit ? around_sleep(call) : call();
}

clockid_t clock_of(uint32_t thread) { return static_cast<clockid_t>(~thread << 3 | 6); }

uint64_t time_on(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1000000 + static_cast<uint64_t>(time.tv_nsec) / 1000;
}

// Before 5.11 the signal of a CPU timer may come within a system call, which then fails with EINTR.
bool do_timers_wait_for_calls() {
  utsname system = {};
  uname(&system);
  return strverscmp(system.release, "5.11") >= 0;
}

pid_t outstaying_process;

// Not SIG_IGN, which a program that another thread starts meanwhile would inherit.
void overhear(int number) {
  if (getpid() == outstaying_process) return;
  signal(number, SIG_DFL);
  kill(getpid(), number);
}

void replace_handlers(sighandler_t from, sighandler_t to) {
  for (const int number : {SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF}) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == from) signal(number, to);
  }
}

}  // namespace

Outstaying::Outstaying() {
  outstaying_process = getpid();
  replace_handlers(SIG_DFL, overhear);
}

Outstaying::~Outstaying() { replace_handlers(overhear, SIG_DFL); }

L0GUARD_HOOK("sleep", unsigned, sleep, (unsigned seconds)) {
  return around_sleep([=] { return real_sleep(seconds); });
}

L0GUARD_HOOK("usleep", int, usleep, (unsigned duration)) {
  return around_sleep([=] { return real_usleep(duration); });
}

L0GUARD_HOOK("nanosleep", int, nanosleep, (Word duration, Word left)) {
  return around_sleep([=] { return real_nanosleep(duration, left); });
}

L0GUARD_HOOK("clock_nanosleep", int, clock_sleep, (int clock, int flags, Word time, Word left)) {
  return around_sleep([=] { return real_clock_sleep(clock, flags, time, left); });
}

L0GUARD_HOOK("poll", int, poll, (Word files, Word count, int limit)) {
  return around_wait(limit > 0, [=] { return real_poll(files, count, limit); });
}

L0GUARD_HOOK("ppoll", int, precise_poll, (Word files, Word count, Word limit, Word mask)) {
  return around_wait(limit, [=] { return real_precise_poll(files, count, limit, mask); });
}

L0GUARD_HOOK("select", int, select, (int count, Word reading, Word writing, Word failing, Word limit)) {
  return around_wait(limit, [=] { return real_select(count, reading, writing, failing, limit); });
}

L0GUARD_HOOK("epoll_wait", int, epoll, (int set, Word events, int count, int limit)) {
  return around_wait(limit > 0, [=] { return real_epoll(set, events, count, limit); });
}

L0GUARD_HOOK("epoll_pwait", int, masked_epoll, (int set, Word events, int count, int limit, Word mask)) {
  return around_wait(limit > 0, [=] { return real_masked_epoll(set, events, count, limit, mask); });
}

L0GUARD_HOOK("sem_timedwait", int, timed_take, (Word semaphore, Word time)) {
  return around_sleep([=] { return real_timed_take(semaphore, time); });
}

L0GUARD_HOOK("sem_clockwait", int, clock_take, (Word semaphore, int clock, Word time)) {
  return around_sleep([=] { return real_clock_take(semaphore, clock, time); });
}

L0GUARD_HOOK("pthread_cond_timedwait", int, timed_wait, (Word condition, Word mutex, Word time)) {
  return around_sleep([=] { return real_timed_wait(condition, mutex, time); }, mutex);
}

L0GUARD_HOOK("pthread_cond_clockwait", int, clock_wait, (Word condition, Word mutex, int clock, Word time)) {
  return around_sleep([=] { return real_clock_wait(condition, mutex, clock, time); }, mutex);
}

L0GUARD_HOOK("pthread_mutex_lock", int, lock, (Word mutex)) {
  on_lock();
  return real_lock(mutex);
}

L0GUARD_HOOK("kill", int, kill, (int process, int number)) {
  if (number) on_signal_sent(static_cast<uint32_t>(std::max(process, 0)));
  return real_kill(process, number);
}

L0GUARD_HOOK("killpg", int, kill_group, (int group, int number)) {
  if (number) on_signal_sent(0);
  return real_kill_group(group, number);
}

long read_file_of(uint32_t thread, const char *name, Range<char> text) {
  std::snprintf(text.first, text.size, "/proc/self/task/%u/%s", thread, name);
  const long file = syscall(SYS_openat, AT_FDCWD, text.first, O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  const long size = syscall(SYS_read, file, text.first, text.size - 1);
  syscall(SYS_close, file);
  text.first[std::max(size, 0L)] = '\0';
  return size;
}

// The file has "running", or else the number of the system call and its arguments, or -1 outside any.
Activity activity_of(uint32_t thread) {
  char text[160];
  const long size = read_file_of(thread, "syscall", {text, sizeof text});
  if (size <= 0) return size && errno == ENOENT ? Activity::kParked : Activity::kWaiting;
  if (*text == 'r') return Activity::kRunning;
  char *rest = text;
  const long call = std::strtol(rest, &rest, 10);
  Word arguments[4] = {};
  for (Word &each : arguments) each = std::strtoul(rest, &rest, 16);
  // A first thread that has ended has no stack pointer.
  if (call < 0) return arguments[0] ? Activity::kRunning : Activity::kParked;
#ifdef SYS_pause
  if (call == SYS_pause) return Activity::kParked;
#endif
  const bool is_endless = (call == SYS_futex && !arguments[3]) || (call == SYS_ppoll && !arguments[1] && !arguments[2]);
  return is_endless ? Activity::kParked : call == SYS_futex ? Activity::kPatient : Activity::kWaiting;
}

uint32_t find_other_thread(bool (*test)(uint32_t)) {
  uint32_t found = 0;
  each_other_thread([&](uint32_t thread) { found = found || !test(thread) ? found : thread; });
  return found;
}

uint64_t now() { return time_on(CLOCK_MONOTONIC); }
uint64_t cpu_time_of(uint32_t thread) { return time_on(clock_of(thread)); }

void nap(uint32_t duration) {
  const timespec time = {duration / 1000000, duration % 1000000 * 1000L};
  syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, nullptr);
}

// The timer has the signal that `expect_faults` has taken. It expires at the thread's next clock tick.
void interrupt_while_computing(uint32_t thread) {
  sigevent event = {};
  event.sigev_signo = 32;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = static_cast<pid_t>(thread);
  const itimerspec soon = {{}, {0, 100000}};
  if (int timer = 0; do_timers_wait_for_calls() && syscall(SYS_timer_create, clock_of(thread), &event, &timer) == 0)
    syscall(SYS_timer_settime, timer, 0, &soon, nullptr);
}

}  // namespace l0guard::inject

// The program's unwinder calls it, so it must not touch the context with the auditor's.
extern "C" [[gnu::used]] _Unwind_Reason_Code l0guard_personality(int, _Unwind_Action actions) {
  if (actions & _UA_CLEANUP_PHASE) l0guard::inject::on_unwound();
  return _URC_CONTINUE_UNWIND;
}
