// Ending owned handles: one at a time, children first, and never under the lock.
#pragma once

#include "guard/guard.hpp"

namespace l0guard::core {

struct Sweep {
  l0guard_reason_t skip;  // NONE to destroy
  bool leave_memory;
  bool leave_tracers;
  uint32_t wait_ms;  // for handles that other threads are destroying
};

// Ends everything under a node, or under Table::kRoot. Returns the first failure, if there is one.
l0guard_outcome_t sweep(Guard &guard, uint32_t top, uint32_t generation, const Sweep &how);

void disable_tracers(Guard &guard);

// Whether a handle is still owned that needs this module's code.
bool owns_code_of(Guard &guard, l0guard_exit_handler_t module);

}  // namespace l0guard::core
