// Steers a process that has other threads toward the orders in which its exit goes wrong. It only ever delays a thread,
// as a busy machine might, so whatever then happens can happen without it. All delays share one budget of time.
//
//   before the exit   a thread that asks for Python's GIL lets the main thread go first, which may be about to finalise
//   during it         a thread is held where it is about to do some work: past its test of whether to stop, if it
//   loops.
//                     One that loops, and can be joined, gets a turn before each step that might be the one to stop it
//   after it          the process lingers with everything destroyed, while any thread may yet wake
#pragma once

#include "inject/modules.hpp"

namespace l0guard::check {

// This thread runs Python's `main`.
void provoke_for_python();
void before_asking_for_gil();
void before_writing();
// The code at `caller` has called that function of the interpreter's.
void after_giving_gil_up(uintptr_t caller, uintptr_t function);
// With the GIL, after the program's last `atexit` callback.
void provoke_before_python_finalises();
// This thread is about to start another.
void note_thread_starter();

// On the exiting thread, before each step that is not part of another. `owner` may be null.
void provoke_before_step(const inject::Module *owner);
void provoke_after_exit();

// On any other thread.
void before_level_zero_call();

// Whether any thread has been delayed.
bool was_provoked();
// In a forked child.
void forget_provoking();

}  // namespace l0guard::check
