// The first-finaliser hook: the only place where l0guard writes to another module's memory.
#pragma once

#include <link.h>

#include <atomic>

#include "platform/platform.hpp"

namespace l0guard::platform {

// Held around glibc locks that fork does not reset (the exit list's, dl_iterate_phdr's) and across
// fork, so that no child inherits one of them locked. No other lock of l0guard's is taken under it.
extern Mutex fork_mutex;

// Set when the library loads.
extern link_map *program_module;

// The value of an entry of the module's dynamic section, or 0.
uintptr_t dynamic_entry(const link_map *module, int tag);

// Makes `hook` the first finaliser of the module, and stores the one that it must call next. The caller
// holds fork_mutex.
bool place_hook(const link_map *module, Function hook, std::atomic<Function> &displaced);

}  // namespace l0guard::platform
