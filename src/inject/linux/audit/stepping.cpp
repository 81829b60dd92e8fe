// Follows a thread one instruction at a time, with the processor's trap flag, until its loop has begun another round.
//
// A loop's frame is the outermost that the thread returns to after its sleep. Compilers put the test of whether to go
// on either at the jump back, or first after it.
#include <ucontext.h>

#include <cstring>

#include "inject/linux/audit/mappings.hpp"
#include "inject/linux/hooks.hpp"
#include "inject/linux/signals.hpp"
#include "inject/linux/valgrind.hpp"
#include "inject/process.hpp"
#include "inject/schedule.hpp"

namespace l0guard::inject {

#ifdef __x86_64__
namespace {

constexpr greg_t kTrapFlag = 0x100;
constexpr uint32_t kMaxSteps = 2000;

struct Stepping {
  // True once the round has begun.
  bool arrive(uintptr_t address, uintptr_t frame);

  uint32_t steps_left;
  uintptr_t last_address, last_frame, outermost;
  bool was_branch, has_jumped_back;
};

L0GUARD_PER_THREAD Stepping stepping;

const uint8_t *code_at(uintptr_t address) { return reinterpret_cast<const uint8_t *>(address); }

bool is_branch(const uint8_t *code) { return code[0] >> 4 == 7 || (code[0] == 0x0f && code[1] >> 4 == 8); }

// A system call could block the trap's signal, or hand the flag to a new thread. `pushf` would keep a copy of it.
bool may_step(uintptr_t address) {
  const Mapping *mapping = mapping_at(address);
  if (!mapping || !mapping->is_loaded.load()) return false;
  const uint8_t *code = code_at(address);
  return !(code[0] == 0x0f && code[1] == 0x05) && code[0] != 0x9c && code[0] != 0xcc && code[0] != 0xcd;
}

bool Stepping::arrive(uintptr_t address, uintptr_t frame) {
  const bool stays_in_loop = frame == last_frame && frame == outermost && !is_own(address);
  has_jumped_back = (has_jumped_back && frame <= outermost) || (stays_in_loop && address < last_address);
  const bool has_tested = stays_in_loop && has_jumped_back && was_branch;
  // The tool's own code takes locks, and its hooks are places to be held anyway.
  const bool enters_tool = last_address && is_own(address) && !is_own(last_address) && frame < last_frame;
  if (has_tested || enters_tool || !--steps_left || !may_step(address)) return true;
  last_address = address, last_frame = frame;
  if (frame > outermost) outermost = frame;
  was_branch = is_branch(code_at(address));
  return false;
}

// A debugger would take the traps for its own.
bool is_debugged() {
  char status[512];
  return read_file_of(this_thread(), "status", {status, sizeof status}) <= 0 || !std::strstr(status, "TracerPid:\t0\n");
}

bool would_trap_be_heard() {
  sigset_t blocked;
  struct sigaction action = {};
  return sigprocmask(SIG_BLOCK, nullptr, &blocked) == 0 && !sigismember(&blocked, SIGTRAP) &&
         sigaction(SIGTRAP, nullptr, &action) == 0 &&
         is_fault_handler(reinterpret_cast<uintptr_t>(action.sa_sigaction)) && !is_under_valgrind() && !is_debugged();
}

}  // namespace

bool follow_into_next_round() {
  // A signal's handler may sleep while the code that it has interrupted is being followed.
  if (stepping.steps_left || !would_trap_be_heard()) return false;
  stepping = {};
  stepping.steps_left = kMaxSteps;
  // The compiler may keep data in the 128 bytes below the stack pointer.
  asm volatile("lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
               :
               : "i"(kTrapFlag)
               : "cc", "memory");
  return true;
}

bool take_step(const siginfo_t &info, void *context) {
  if (info.si_signo != SIGTRAP || info.si_code != TRAP_TRACE || !stepping.steps_left) return false;
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  if (!stepping.arrive(static_cast<uintptr_t>(registers[REG_RIP]), static_cast<uintptr_t>(registers[REG_RSP])))
    return true;
  registers[REG_EFL] &= ~kTrapFlag;
  stepping.steps_left = 0;
  on_next_round();
  return true;
}
#else
bool follow_into_next_round() { return false; }
bool take_step(const siginfo_t &, void *) { return false; }
#endif

}  // namespace l0guard::inject
