#include "inject/windows/faults.hpp"

#include <utility>

#include "inject/process.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/guarded.hpp"
#include "inject/windows/hooks.hpp"
#include "inject/windows/questions.hpp"
#include "inject/windows/unwind.hpp"

namespace l0guard::inject {
namespace {

using Filter = LPTOP_LEVEL_EXCEPTION_FILTER;

std::atomic<bool> has_faults;
std::atomic<uint32_t> first_to_expect;
std::atomic<Filter> programs_filter;
Filter (*real_set_filter)(Filter);

// By which the same fault is known again: it may leave a detach, come to the filter, and end in ExitProcess.
struct Reported {
  uintptr_t instruction, stack_pointer;
};
L0GUARD_PER_THREAD Reported reported;
// The exception that the program's filter has been given. It is stale if that has jumped out.
L0GUARD_PER_THREAD EXCEPTION_POINTERS *filtered;

bool is_new(const CONTEXT &context) {
  const Reported before = std::exchange(reported, {context.Rip, context.Rsp});
  return before.instruction != context.Rip || before.stack_pointer != context.Rsp;
}

LONG WINAPI filter(EXCEPTION_POINTERS *exception) {
  filtered = exception;
  const Filter programs = programs_filter.load();
  const LONG answer = programs ? programs(exception) : EXCEPTION_CONTINUE_SEARCH;
  filtered = nullptr;
  if (answer != EXCEPTION_CONTINUE_EXECUTION) report_exception(*exception, Sequel::kKilled);
  return answer;
}

Filter set_filter(Filter wanted) { return programs_filter.exchange(wanted); }

// The kernel calls this with a context on top of the stack, and the exception's record a little above.
bool find_dispatched(const Unwinder &at, EXCEPTION_POINTERS &found) {
  constexpr uintptr_t kRecordOffset = 0x4f0;
  static uintptr_t dispatcher;
  if (!dispatcher) dispatcher = ntdll_function("KiUserExceptionDispatcher");
  if (!at.image || at.image != image_at(dispatcher) ||
      at.image->pe().function_at(at.context.Rip) != at.image->pe().function_at(dispatcher))
    return false;
  found = {reinterpret_cast<EXCEPTION_RECORD *>(at.context.Rsp + kRecordOffset),
           reinterpret_cast<CONTEXT *>(at.context.Rsp)};
  return found.ExceptionRecord->ExceptionCode >> 28 == 0xc;  // an error of the system's
}

}  // namespace

void report_fault(int number, const CONTEXT &context, Sequel sequel, uintptr_t target) {
  if (!has_faults.load()) return;
  Fault fault = {};
  fault.number = number;
  fault.is_own_doing = true;
  fault.is_abort = number == kAbortSignal;
  fault.is_ignored = sequel == Sequel::kSwallowed;
  fault.has_handler = sequel == Sequel::kEnded;
  fault.instruction = context.Rip;
  fault.target = target;
  fault.stack_pointer = context.Rsp;
  const Viewpoint viewpoint(context, true);
  // The tool may jump out, and the same fault may then come again.
  const Reported same = std::exchange(reported, {});
  on_fault(fault);
  reported = same;
}

void report_exception(EXCEPTION_POINTERS &exception, Sequel sequel) {
  const EXCEPTION_RECORD &record = *exception.ExceptionRecord;
  if (!is_new(*exception.ContextRecord) && sequel != Sequel::kSwallowed) return;
  const bool has_target = record.ExceptionCode == static_cast<DWORD>(EXCEPTION_ACCESS_VIOLATION);
  report_fault(static_cast<int>(record.ExceptionCode), *exception.ContextRecord, sequel,
               has_target ? record.ExceptionInformation[1] : 0);
}

// The outermost counts, since a handler of a fault may well call `abort`.
void report_fault_in_hand() {
  constexpr size_t kMaxFrames = 256;
  if (!has_faults.load()) return;
  CONTEXT here, in_abort;
  RtlCaptureContext(&here);
  EXCEPTION_POINTERS exception = {};
  bool has_abort = false;
  try_to([&] {
    Unwinder at(here, true);
    for (size_t depth = 0; depth < kMaxFrames; ++depth) {
      const uintptr_t low = at.context.Rsp;
      // What lies beyond a handler's call has been reported, or rescued.
      if (!at.step() || has_handler_call(low, at.context.Rsp)) break;
      if (EXCEPTION_POINTERS found = {}; find_dispatched(at, found)) exception = found;
      if (filtered && at.function == word(filter)) exception = *filtered;
      if (at.function && is_abort(at.function)) has_abort = true, in_abort = at.context;
    }
  });
  if (exception.ExceptionRecord) return report_exception(exception, Sequel::kEnded);
  if (has_abort && is_new(in_abort)) report_fault(kAbortSignal, in_abort, Sequel::kEnded);
}

// The program still sets and reads back a filter of its own, which is called first.
void take_faults(bool) {
  // The watcher asks before the modules are known, and again afterwards.
  if (!module_count() || has_faults.exchange(true)) return;
  const LoaderLock lock;
  programs_filter.store(SetUnhandledExceptionFilter(filter));
  if (lock) hook(image_named(L"kernelbase.dll"), {{"SetUnhandledExceptionFilter", set_filter, real_set_filter}});
}

void expect_overflow() {
  constexpr ULONG kRoom = 32 << 10;
  ULONG_PTR low = 0, high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  if (word(&low) - low < 8 * uintptr_t{kRoom}) return;
  const LastErrorKept kept;
  ULONG room = kRoom;
  SetThreadStackGuarantee(&room);
  // That counts only as a stack grows. Wine's are whole from the start, and so is one that has been deep before.
  DWORD before = 0;
  if (room <= kRoom) VirtualProtect(reinterpret_cast<void *>(low + kRoom), 1, PAGE_READWRITE | PAGE_GUARD, &before);
}

uint32_t exiting_thread() { return first_to_expect.load(); }

// On Windows a hang is one of them.
void expect_faults() {
  expect_overflow();
  uint32_t nobody = 0;
  first_to_expect.compare_exchange_strong(nobody, this_thread());
  nobody = 0;
  own_line().thread.compare_exchange_strong(nobody, this_thread());
  trap_all_fast_fails();
}

}  // namespace l0guard::inject
