// The steps in which modules and processes end: exit handlers, which include static destructors, the destructors of
// thread-locals, and finalisers. Each runs inside the watcher, which so knows whose it is.
#pragma once

#include "check/modules.hpp"
#include "inject/events.hpp"

namespace l0guard::check {

struct Step : Handler {
  Step *outer;             // while it runs
  uintptr_t object;        // that it destroys, or 0
  Reference destroyed_by;  // the module whose handler has destroyed that already, or 0
  StepNote note;

  const Module *library = nullptr;  // whose teardown it is a part of, if any
  // Of its output.
  mutable uintptr_t last_writer = 0;
  mutable uint32_t looks = 0;
};

// This thread's innermost, or null.
const Step *running_step();
// An exception has taken this thread out of that one.
void leave_step();

}  // namespace l0guard::check
