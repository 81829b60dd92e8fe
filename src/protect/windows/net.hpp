// The net on Windows, beside `note_exit`, `fail_with` and `attempt` of protect/net.hpp. Its clock is another process,
// watchdog.cpp, since the exit kills every thread that could be one.
#pragma once

#include "protect/net.hpp"

namespace l0guard::protect {

// A teardown has been put off, and must run even if the process crashes.
void expect_crashes();
// On a thread that starts, or begins the exit: leaves room for that at the end of its stack.
void prepare_thread();
// From now on the detach of each kept DLL runs under the net.
void begin_last_stretch();
// Without us the process would be gone by now. So another thread that crashes is ended, and the status stays.
void outlast_program();
// While a thread is in MPI_Finalize, the clock stands still.
void excuse_mpi(const inject::Module &module);

}  // namespace l0guard::protect
