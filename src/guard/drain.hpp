// The drain, and the signals that start it.
#pragma once

#include "guard/guard.hpp"

namespace l0guard::core {

// Registers the guard's exit handler, if it is open. False if memory is short.
bool arm_exit(Guard &guard);

// For platform::watch_module.
void on_loader_unloading(void *module);

// Waits, bounded, for a drain on another thread. False if it is still going.
bool await_drain(Guard &guard);

// Has guards closed in a forked child, and summarised at the last moment.
void watch_process_for_guards();

}  // namespace l0guard::core
