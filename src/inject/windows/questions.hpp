// How another process gets the attention of a thread that hangs. Windows has no signal that ends a wait, and once the
// exit has killed the other threads, it starts no more. So the thread that may be asked waits in slices, and looks at a
// page that both processes map. If it is computing instead, the other process points it at the answer.
#pragma once

#include <atomic>

#include "inject/windows/nt.hpp"

namespace l0guard::inject {

constexpr char kWatchdogProgram[] = "l0guard_watchdog.exe";

// l0guard/check/processes_windows.py reads the first five.
struct Line {
  std::atomic<uint32_t> waits_outside;  // for the reader of its output, for a disk, or for other ranks
  std::atomic<uint32_t> written;        // bytes, by the thread that may be asked
  // Threads that have begun, while one may be asked, to wait for a process to end, or to read a pipe.
  std::atomic<uint32_t> waits_for_process, reads_pipe;
  std::atomic<uint64_t> wakes_at;  // by GetTickCount64: the end of its last sleep, or wait with a limit
  std::atomic<uint32_t> thread;    // that may be asked, or 0
  std::atomic<uint32_t> is_asked;  // whoever takes it back to 0 answers
  std::atomic<uint32_t> steps;     // the tool's to count
  std::atomic<int> status;         // that the process has asked for
  uintptr_t answer, answer_on_new_thread;
  HANDLE errors;        // its stderr
  CONTEXT interrupted;  // where the thread was, if it has been pointed at the answer
};

// Each tool has its own in each process. Null if it cannot be had.
Line *map_line(const char *tool, uint32_t process, bool creates);

// In the process that may hang. Until it is shared, or if it cannot be, the line is a private one.
Line &own_line();
bool share_line(const char *tool);
// It needs the loader lock.
void slice_waits();

// In the other. Brings `on_interrupt` to the thread that may be asked, or if there is none to a new one. False if
// nothing has answered.
bool ask(HANDLE process, Line &line);

}  // namespace l0guard::inject
