// Provokes the races of Python's finalisation. A thread that asks for the GIL lets the main thread go first, which may
// be about to finalise. Just before it does, a thread that has been in an extension may go there again, and is held.
#pragma once

#include <cstdint>

namespace l0guard::check {

// This thread runs Python's `main`.
void provoke_for_python();
void before_asking_for_gil();
void before_writing();
// The code at `caller` has called that function of the interpreter's.
void after_giving_gil_up(uintptr_t caller, uintptr_t function);
// With the GIL, after the program's last `atexit` callback.
void provoke_before_python_finalises();

// Tells the judge how many asks for the GIL there have been.
void publish_asks();
// In a forked child.
void forget_pythons_threads();

}  // namespace l0guard::check
