// Reaches a thread whatever signals it has blocked, with no `ptrace`.
#include <cstring>

#include "inject/events.hpp"
#include "inject/linux/hooks.hpp"
#include "inject/linux/signals.hpp"
#include "inject/process.hpp"
#include "inject/schedule.hpp"

namespace l0guard::inject {
namespace {

// glibc keeps this one for pthread_cancel, and lets no thread block it.
constexpr int kUnblockable = 32;

struct KernelAction {
  bool has_function() const { return reinterpret_cast<uintptr_t>(handler) > reinterpret_cast<uintptr_t>(SIG_IGN); }

  void (*handler)(int, siginfo_t *, void *);
  uint64_t flags, restorer, mask;
};

KernelAction glibcs;

void on_unblockable(int number, siginfo_t *info, void *context) {
  if constexpr (!kIsPreloaded) {
    if (info->si_code == SI_TIMER) return on_computing();
  }
  // glibc sends it by tgkill.
  if (info->si_code != SI_TKILL && info->si_code != SI_TIMER) on_interrupt(fault_of(number, info, context));
  // Where two tools have it, each may have found the other's handler.
  if (glibcs.has_function() && ++info->si_errno < 3) glibcs.handler(number, info, context);
}

// glibc refuses to set it, and the kernel needs glibc's way back from a handler, which is in any other action.
void take_unblockable() {
  KernelAction action = {}, before = {};
  for (const int number : kFatal) {
    if (!action.has_function()) syscall(SYS_rt_sigaction, number, nullptr, &action, sizeof action.mask);
  }
  if (!action.has_function()) return;
  action.handler = on_unblockable;
  action.flags = (action.flags & ~uint64_t{SA_RESETHAND}) | SA_SIGINFO | SA_RESTART;
  syscall(SYS_rt_sigaction, kUnblockable, &action, &before, sizeof action.mask);
  if (before.handler != on_unblockable) glibcs = before;
}

// The first thread stays in the list after its end.
bool has_first_thread_ended() {
  char text[128] = {};
  const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  const char *name_end = read(file, text, sizeof text - 3) > 0 ? std::strrchr(text, ')') : nullptr;
  close(file);
  return name_end && name_end[2] == 'Z';
}

}  // namespace

void expect_faults() {
  take_unblockable();
  // A fault ends the process whether or not it is blocked.
  change_mask(SIG_UNBLOCK, {SIGSEGV, SIGBUS, SIGILL, SIGFPE});
  // So does `abort`, which from glibc 2.41 takes the handler away before it unblocks its signal.
  if (has_default_action(SIGABRT)) change_mask(SIG_UNBLOCK, {SIGABRT});
  // glibc 2.43 blocks even this one when the first thread leaves by `pthread_exit`.
  const uint64_t unblockable = uint64_t{1} << (kUnblockable - 1);
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &unblockable, nullptr, sizeof unblockable);
  give_alternate_stack();
}

bool interrupt(uint32_t thread) {
  take_unblockable();
  siginfo_t info = {};
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  return syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, kUnblockable, &info) == 0;
}

uint32_t interrupt_other_threads() {
  // This thread is about to walk its stack, which can fault.
  change_mask(SIG_UNBLOCK, {SIGSEGV, SIGBUS, SIGABRT});
  const uint32_t ended = has_first_thread_ended() ? this_process() : 0;
  uint32_t count = 0;
  each_other_thread([&](uint32_t thread) { count += thread != ended && interrupt(thread); });
  return count;
}

}  // namespace l0guard::inject
