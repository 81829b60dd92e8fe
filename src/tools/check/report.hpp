// The report: a file of records that all the command's processes map and add to. So it survives any ending, and needs
// no descriptor. L0GUARD_REPORT names it, and l0guard/sanitizer/records.py reads it.
#pragma once

#include "tools/check/stack.hpp"

namespace l0guard::check {

// A record's offset in the file, or 0 for none.
using Reference = uint32_t;

struct Event {
  const char *what;  // a verdict, or another word that records.py knows
  const char *name = "";
  uintptr_t handle = 0;
  Reference cause = 0;   // the exit, unload, fork or destroy that made the call wrong
  Reference origin = 0;  // the call that made the handle
};

// Reads the variable, before the program can change its environment.
void find_report();
// False, with a line on stderr, if it cannot be done.
bool open_report();

// Adds a record, or counts one more in the one that has the same words and stack.
Reference report(const Event &event, const Stack &stack = {});
// The same for what is no finding. It may not take the last of the room.
Reference remember(const Event &event, const Stack &stack);
void count_one_less(Reference record);

}  // namespace l0guard::check
