// Steers a process that has other threads toward the orders in which its exit goes wrong. It only ever delays a thread,
// as a busy machine might, so whatever then happens can happen without it.
//
//   before the exit   see provoke_python.hpp
//   during it         a thread is held where it is about to do some work, which in a loop is past its test of whether
//                     to stop. One that loops, and can be joined, gets a turn before each step that might stop it
//   after it          the process lingers with everything destroyed, while any thread may yet wake
#pragma once

#include "inject/modules.hpp"

namespace l0guard::check {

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
