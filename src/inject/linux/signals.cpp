// The signals of a crash. Once the tool has taken them, the kernel has its handler, and the program's are kept here.
#include "inject/linux/signals.hpp"

#include <ucontext.h>

#include <algorithm>
#include <iterator>

#include "inject/events.hpp"
#include "inject/linux/hooks.hpp"
#include "inject/process.hpp"
#include "inject/python.hpp"

namespace l0guard::inject {
namespace {

using Action = struct sigaction;

// Users, schedulers and programs end a process with these. A preloaded tool has each while its action is the default.
constexpr int kKills[] = {SIGPIPE, SIGXFSZ, SIGXCPU, SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGALRM, SIGUSR1, SIGUSR2};

Action wanted[NSIG];
pid_t owner;  // of those. The child of a vfork shares them, and must leave them be
bool is_insisting;

int set_action(int number, const Action *given, Action *before);

bool is_kill(int number) { return kIsPreloaded && std::count(std::begin(kKills), std::end(kKills), number); }

bool is_taken(int number) {
  return owner && (std::count(std::begin(kFatal), std::end(kFatal), number) || is_kill(number));
}

void describe(int number, siginfo_t *info, void *context) {
  if constexpr (!kIsPreloaded) {
    if (take_step(*info, context)) return;
  }
  on_fault(fault_of(number, info, context));
}

void on_signal(int number, siginfo_t *info, void *context) {
  decltype(&describe) const volatile whole = describe;  // so that no part of this function lies apart from it
  whole(number, info, context);
  asm volatile("");  // and its frame stays
}

void install(int number) {
  Action action = wanted[number];
  // The kernel does not let them kill the first process of a container.
  if (is_kill(number) && (action.sa_handler != SIG_DFL || getpid() == 1))
    return void(set_action(number, &action, nullptr));
  if (is_insisting && !is_kill(number)) {
    action = {};
    action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
  } else if (action.sa_handler == SIG_DFL) {
    action.sa_flags = SA_ONSTACK;
  }
  if (action.sa_handler != SIG_IGN) {
    action.sa_flags = static_cast<int>((static_cast<unsigned>(action.sa_flags) & ~SA_RESETHAND) | SA_SIGINFO);
    action.sa_sigaction = on_signal;
  }
  set_action(number, &action, nullptr);
}

Action action_of(int number) {
  Action now = {};
  set_action(number, nullptr, &now);
  return now.sa_sigaction == on_signal ? wanted[number] : now;
}

sighandler_t swap_handler(int number, sighandler_t handler, unsigned flags);

}  // namespace

L0GUARD_HOOK("sigaction", int, sigaction, (int number, const Action *given, Action *before)) {
  if (given || number == SIGINT) python_uses_signal(!given, [] { return has_default_action(SIGINT); });
  if (!is_taken(number)) return real_sigaction(number, given, before);
  const Action now = action_of(number);
  if (given && getpid() != owner) {
    set_action(number, given, nullptr);
  } else if (given) {
    wanted[number] = *given;
    install(number);
  }
  if (before) *before = now;
  return 0;
}
L0GUARD_HOOK_ALSO("__sigaction", inner_sigaction, sigaction);

L0GUARD_HOOK("signal", sighandler_t, signal, (int number, sighandler_t handler)) {
  return is_taken(number) && handler != SIG_ERR ? swap_handler(number, handler, SA_RESTART)
                                                : real_signal(number, handler);
}
L0GUARD_HOOK_ALSO("bsd_signal", bsd_signal, signal);
L0GUARD_HOOK_ALSO("ssignal", ssignal, signal);

// It is what `signal` means in strict ISO C.
L0GUARD_HOOK("__sysv_signal", sighandler_t, strict_signal, (int number, sighandler_t handler)) {
  if (!is_taken(number) || handler == SIG_ERR) return real_strict_signal(number, handler);
  return swap_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}
L0GUARD_HOOK_ALSO("sysv_signal", sysv_signal, strict_signal);

namespace {

// An auditor begins before the program's libc can be called, and has its own.
int set_action(int number, const Action *given, Action *before) {
  if constexpr (kIsPreloaded) {
    return real_sigaction(number, given, before);
  } else {
    return sigaction(number, given, before);
  }
}

sighandler_t swap_handler(int number, sighandler_t handler, unsigned flags) {
  Action action = {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  if (!(flags & SA_NODEFER)) sigaddset(&action.sa_mask, number);
  sigaction_instead(number, &action, &action);
  return action.sa_handler;
}

}  // namespace

Fault fault_of(int number, siginfo_t *info, void *context) {
  const Action &action = wanted[number];
  const mcontext_t &registers = static_cast<ucontext_t *>(context)->uc_mcontext;
  Fault fault = {};
  fault.number = number;
  fault.sender = info->si_code > 0 ? 0 : static_cast<uint32_t>(info->si_pid);
  fault.is_kill = is_kill(number);
  fault.is_own_doing = info->si_code > 0 || info->si_pid == getpid();
  fault.is_sent = info->si_code == SI_USER;
  fault.is_abort = number == SIGABRT;
  fault.is_question = number == SIGSYS && fault.sender;
  // The kernel lets no fault be ignored.
  fault.is_ignored = action.sa_handler == SIG_IGN && info->si_code <= 0;
  fault.has_handler = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  fault.may_nest = action.sa_flags & SA_NODEFER;
  fault.target = info->si_code > 0 ? reinterpret_cast<uintptr_t>(info->si_addr) : 0;
#if defined(__x86_64__)
  fault.instruction = static_cast<uintptr_t>(registers.gregs[REG_RIP]);
  fault.stack_pointer = static_cast<uintptr_t>(registers.gregs[REG_RSP]);
#elif defined(__aarch64__)
  fault.instruction = registers.pc;
  fault.stack_pointer = registers.sp;
#endif
  fault.info = info;
  fault.context = context;
  return fault;
}

void Fault::pass_on() const {
  Action &action = wanted[number];
  const auto handler = action.sa_sigaction;
  if (static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) action.sa_handler = SIG_DFL;
  if (is_insisting) {
    sigset_t blocked = action.sa_mask;
    for (const int each : kFatal) sigdelset(&blocked, each);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
  }
  handler(number, static_cast<siginfo_t *>(info), context);
}

// The signal comes again as the handler returns, so a core file has the context of the fault.
void Fault::let_through() const {
  if (is_ignored) return;
  change_mask(SIG_BLOCK, {number});
  const Action nothing = {};
  set_action(number, &nothing, nullptr);
  const long self = syscall(SYS_gettid);
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), self, number, info) != 0) syscall(SYS_tgkill, getpid(), self, number);
}

void take_faults(bool insists) {
  is_insisting = insists;
  const auto take = [](int number) {
    wanted[number] = action_of(number);
    if (!is_kill(number) || wanted[number].sa_handler == SIG_DFL) install(number);
  };
  for (const int number : kFatal) take(number);
  if constexpr (kIsPreloaded) {
    for (const int number : kKills) take(number);
  }
  owner = getpid();
}

void inherit_faults() { owner = owner ? getpid() : 0; }

void change_mask(int how, std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  sigprocmask(how, &set, nullptr);
}

bool has_default_action(int number) { return action_of(number).sa_handler == SIG_DFL; }
bool is_fault_handler(uintptr_t function) { return function == reinterpret_cast<uintptr_t>(on_signal); }

}  // namespace l0guard::inject
