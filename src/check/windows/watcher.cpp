// The rest of what the watcher hears only on Windows, and what it offers the judge.
#include <cstring>

#include "check/call.hpp"
#include "check/exit_handlers.hpp"
#include "inject/schedule.hpp"
#include "inject/windows/faults.hpp"
#include "inject/windows/python.hpp"
#include "inject/windows/questions.hpp"

namespace l0guard::inject {

using namespace check;

constexpr char kTool[] = "check";

void on_attached() {
  take_faults(false);
  share_line(kTool);
  slice_waits();
  hear_python();
  // For `abort`, whenever it comes.
  for (Image &image : images()) {
    if (image.is_c_runtime) trap_fast_fails(image);
  }
}

// The judge sees that the exit was cut short.
void on_lock_orphaned() {}

void on_handler_ends(const void *frame, bool is_unwound) {
  Call::forget_below(frame);
  if (is_unwound) leave_step();
}

// With a handle the judge learns how the child ends, and no other process can get its id meanwhile.
void on_child_created(HANDLE process, char *const *environment) {
  const char *its_report = variable_in(environment, "L0GUARD_REPORT=");
  if (*its_report && std::strcmp(its_report, report_path()) != 0) return;
  const HANDLE judge = OpenProcess(PROCESS_DUP_HANDLE, FALSE, header().judge);
  HANDLE given = nullptr;
  // Once the judge has gone, another process may have its id.
  if (judge && is_access_inherited(report_path()) &&
      DuplicateHandle(GetCurrentProcess(), process, judge, &given, 0, FALSE, DUPLICATE_SAME_ACCESS))
    append({"child", "", word(given)});
  if (judge) CloseHandle(judge);
}

}  // namespace l0guard::inject

// In the judge: has the process record where it is. False if it does not answer.
extern "C" __declspec(dllexport) int l0guard_question(HANDLE process) {
  using namespace l0guard::inject;
  Line *line = map_line(kTool, GetProcessId(process), false);
  const bool has_answered = line && ask(process, *line);
  if (line) UnmapViewOfFile(line);
  return has_answered;
}
