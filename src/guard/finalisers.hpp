// A guard's finalisers, and the modules whose end it must hear of.
#pragma once

#include "guard/guard.hpp"

namespace l0guard::core {

// Has l0guard_module_exiting called for the module, if that is not arranged yet for this guard.
l0guard_status_t anchor(Guard &guard, const l0guard_module_t &module);

// Runs and removes the finalisers of one module, or all with null, newest first.
void run_finalisers(Guard &guard, l0guard_exit_handler_t module);

// Drops the module's anchor. True if the guard still needs the module's code.
bool unanchor(Guard &guard, l0guard_exit_handler_t module);

}  // namespace l0guard::core
