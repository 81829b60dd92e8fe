// A process's exit, from its first step to its last. Meanwhile it has a place in the report's header, where the judge
// sees whether it is getting on, and which is all that is left if it is killed.
#pragma once

#include "tools/check/report.hpp"

namespace l0guard::check {

// This thread has begun to end the process, with no step so far or with that of Python's finalisation.
void begin_exit(StepNote::Kind first = StepNote::kNone);
// The process is about to end, as it meant to.
void end_exit();

bool has_exit_begun();
bool is_exiting_thread();

// This thread is now in that step, or in none.
void show_step(const StepNote *step);

// In a forked child, and in a program that an exiting one has become.
void forget_exit();

void divert_exit(const tools::Module &module);

}  // namespace l0guard::check
