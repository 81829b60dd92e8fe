// Follows a thread one instruction at a time, with the processor's trap flag, until its loop has begun another round.
//
// It takes the first small value that the thread reads outside its stack for the flag that says when to stop, and the
// next branch for the test of that. A wrong guess only holds the thread in a place that is of no use.
#include <pthread.h>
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
constexpr uint32_t kMaxSteps = 4000;
constexpr uintptr_t kRedZone = 128, kNearby = 16 << 10;  // of the stack pointer, with the loop's frames

struct Stepping {
  uint32_t steps_left;
  const pthread_mutex_t *mutex;  // while the thread has it. A wait's own test of the flag comes before the loop's
  uintptr_t last_address, last_frame;
  bool has_read_flag, was_branch;
};

L0GUARD_PER_THREAD Stepping stepping;

bool is_branch(const uint8_t *code) { return code[0] >> 4 == 7 || (code[0] == 0x0f && code[1] >> 4 == 8); }

// Most system calls could block the trap's signal, or hand the flag to a new thread. `pushf` would keep a copy of it.
bool may_step(const uint8_t *code, greg_t call) {
  if (code[0] == 0x0f && code[1] == 0x05) return call == SYS_futex || call == SYS_clock_gettime;
  return code[0] != 0x9c && code[0] != 0xcc && code[0] != 0xcd;
}

bool is_store(const uint8_t *code) { return code[code[0] >> 4 == 4] >> 1 == 0x44; }

// If the instruction loads, compares or stores at most 4 bytes of memory: the address of what holds them. Otherwise 0.
uintptr_t small_operand_of(const uint8_t *code, const greg_t *registers) {
  constexpr uint8_t kOperations[] = {0x38, 0x39, 0x3a, 0x3b, 0x80, 0x81, 0x83, 0x84,
                                     0x85, 0x88, 0x89, 0x8a, 0x8b, 0xf6, 0xf7};
  const uint8_t prefix = code[0] >> 4 == 4 ? *code++ : 0, operation = *code++;
  const bool widens = operation == 0x0f && (*code & 0xf6) == 0xb6, is_wide = prefix & 8;
  if (!widens && (is_wide || !std::memchr(kOperations, operation, sizeof kOperations))) return 0;
  code += widens;
  const int mode = *code >> 6, variant = *code >> 3 & 7, has_index = (*code & 7) == 4, base = code[has_index] & 7;
  // Of two groups of operations, only `cmp` and `test` count.
  if (mode == 3 || (operation >> 2 == 0x20 && variant != 7) || (operation >= 0xf6 && variant != 0)) return 0;
  code += 1 + has_index;
  // An address that is relative to the next instruction, or absolute.
  if (int32_t offset = 0; mode == 0 && base == 5) {
    std::memcpy(&offset, code, sizeof offset);
    return reinterpret_cast<uintptr_t>(has_index ? nullptr : code + sizeof offset) + static_cast<uintptr_t>(offset);
  }
  constexpr int kInOrder[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                              REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  return static_cast<uintptr_t>(registers[kInOrder[base + (prefix & 1) * 8]]);
}

bool is_of_the_language(const Mapping *mapping) {
  return mapping && (mapping->is_tools || !mapping->elf.dynamic || mapping->elf.definition("__cxa_finalize") ||
                     mapping->elf.definition("pthread_mutex_unlock") || mapping->elf.definition("_rtld_global") ||
                     (!mapping->is_program && mapping->elf.definition("__cxa_throw")));
}

bool may_touch_flag(const Mapping &mapping, const uint8_t *code, const greg_t *registers) {
  const uintptr_t place = small_operand_of(code, registers);
  const bool is_on_stack = place - static_cast<uintptr_t>(registers[REG_RSP]) + kRedZone < kNearby;
  return place && !is_on_stack && !is_of_the_language(&mapping) && !is_of_the_language(mapping_at(place));
}

// The thread is about to run the instruction. False if this is where it is to be held.
bool goes_on(const greg_t *registers) {
  const auto address = static_cast<uintptr_t>(registers[REG_RIP]), frame = static_cast<uintptr_t>(registers[REG_RSP]);
  const auto *code = reinterpret_cast<const uint8_t *>(address);
  const Mapping *mapping = mapping_at(address);
  // The tool's own code takes locks, and its hooks are places to be held anyway.
  const bool enters_tool = is_own(address) && !is_own(stepping.last_address) && frame < stepping.last_frame;
  if ((stepping.has_read_flag && stepping.was_branch) || enters_tool || !--stepping.steps_left) return false;
  if (!mapping || !mapping->is_loaded.load() || !may_step(code, registers[REG_RAX])) return false;
  stepping.last_address = address, stepping.last_frame = frame;
  stepping.was_branch = is_branch(code);
  if (stepping.mutex && static_cast<uint32_t>(stepping.mutex->__data.__owner) != this_thread())
    stepping.mutex = nullptr;
  // What is read and then written is a counter.
  if (!stepping.mutex && may_touch_flag(*mapping, code, registers)) stepping.has_read_flag = !is_store(code);
  return true;
}

bool would_trap_be_heard() {
  sigset_t blocked;
  struct sigaction action = {};
  return sigprocmask(SIG_BLOCK, nullptr, &blocked) == 0 && !sigismember(&blocked, SIGTRAP) &&
         sigaction(SIGTRAP, nullptr, &action) == 0 &&
         is_fault_handler(reinterpret_cast<uintptr_t>(action.sa_sigaction));
}

}  // namespace

// A debugger would take the traps for its own.
bool can_follow_threads() {
  char status[512];
  return !is_under_valgrind() && read_file_of(this_thread(), "status", {status, sizeof status}) > 0 &&
         std::strstr(status, "TracerPid:\t0\n");
}

bool follow_into_next_round(const void *mutex) {
  // A signal's handler may sleep while the code that it has interrupted is being followed.
  if (stepping.steps_left || !would_trap_be_heard()) return false;
  stepping = {};
  stepping.mutex = static_cast<const pthread_mutex_t *>(mutex);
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
  if (goes_on(registers)) return true;
  registers[REG_EFL] &= ~kTrapFlag;
  stepping.steps_left = 0;
  on_next_round();
  return true;
}
#else
bool can_follow_threads() { return false; }
bool follow_into_next_round(const void *) { return false; }
bool take_step(const siginfo_t &, void *) { return false; }
#endif

}  // namespace l0guard::inject
