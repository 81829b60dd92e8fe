// How a tool comes to hear of a crash, with no debugger. An exception is one only if nothing of the program's mends it.
#pragma once

#include "inject/windows/events.hpp"
#include "inject/windows/images.hpp"

namespace l0guard::inject {

// What follows a fault. The last two are the Fault's `is_ignored` and `has_handler`.
enum class Sequel : uint8_t {
  kKilled,     // the system ends the process, with no detaches
  kSwallowed,  // the process is likely to go on
  kEnded       // the program ends the process, which the tool hears of next
};

// Brings `on_fault`, once for each exception.
void report_exception(EXCEPTION_POINTERS &exception, Sequel sequel);
void report_fault(int number, const CONTEXT &context, Sequel sequel, uintptr_t target = 0);
// This thread is ending the process. If it does so in `abort`, or in a handler of a fault, that is a crash.
void report_fault_in_hand();

// Leaves room for `on_fault` at the end of this thread's stack. `expect_faults` does so too.
void expect_overflow();
// The first that has called `expect_faults`, or 0.
uint32_t exiting_thread();

// From now on `mend` gets each exception before the program's handlers do. If it returns true, the instruction is run
// again. There is one such function. It needs the loader lock.
void mend_first(bool (*mend)(EXCEPTION_POINTERS &));

// A fast fail goes straight to the kernel, and no handler hears of it. From now on, one in this module's code brings
// `on_fault` first. It needs the loader lock.
void trap_fast_fails(Image &image);
// The same for every module, also those that are loaded later. `trap_new_fast_fails` is given each of those.
void trap_all_fast_fails();
void trap_new_fast_fails(Image &image);

}  // namespace l0guard::inject
