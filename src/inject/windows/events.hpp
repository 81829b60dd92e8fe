// What a tool hears only on Windows, beside the events of inject/events.hpp. Both tools are the program's first import,
// and so hear what an auditor does on Linux. The ending of a process differs:
//
//   1. The C runtime's `exit` runs the program's exit handlers.
//   2. ExitProcess kills every other thread.
//   3. Each DLL is detached, the newest first. That is its finaliser, in which its own exit handlers run.
//   4. The tool is detached, which is `on_exit_ends`.
//
// `on_fault` comes only once the program has had its say. When it returns, the fault takes its usual course.
// `on_interrupt` is the answer to questions.hpp, and must not return. In both, a walk starts where the thread was.
#pragma once

#include "inject/events.hpp"
#include "inject/windows/nt.hpp"

namespace l0guard::inject {

// The `number` of a Fault is an exception's code, or this.
constexpr int kAbortSignal = 22;
constexpr int kFastFail = static_cast<int>(0xc0000409);

// The modules that the program starts with are known, and none of them has run.
void on_attached();
// ExitProcess is about to kill the other threads.
void on_threads_end(int status);
// At exit, before the TLS callbacks of the module, and again before its entry point.
void on_detach_begins(Module &);
// FreeLibrary is about to detach the module, on this thread, or has done so.
void on_unload_begins(Module &);
void on_unload_ends();
// A detach is about to wait for a lock that a killed thread holds, and Windows will end the process without a word.
void on_lock_orphaned();
// The handler that this thread has called from that frame is over. If it `is_unwound`, `Handler::call` does not return.
void on_handler_ends(const void *frame, bool is_unwound);
// Before `on_child_started`. The child has not run, and the handle is the program's.
void on_child_created(HANDLE process, char *const *environment);

}  // namespace l0guard::inject
