// What a process records as it dies: each thread's stack and step, and how far each module's end had come. All of it
// runs in signal handlers.
#pragma once

#include <csignal>

#include "tools/check/stack.hpp"

namespace l0guard::check {

// The signal is about to end the process. The other threads never go on.
void record_crash(const siginfo_t &info);
// The judge has asked, and will kill the process. It returns only if a death is being recorded already.
void record_hang();
// On each other thread of those two. If there is no such death, it returns.
void record_bystander();

// A fault that goes to the program's own handler, with this thread alone. It stands as a crash unless it is withdrawn.
void record_fault(const siginfo_t &info);
void withdraw_fault();

}  // namespace l0guard::check
