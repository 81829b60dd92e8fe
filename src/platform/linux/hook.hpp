// The first-finaliser hook: the only place where l0guard writes to another module's memory.
#pragma once

#include <link.h>

#include <atomic>

#include "platform/platform.hpp"

namespace l0guard::platform {

// Set when the library loads.
extern link_map *program_module;

// The value of an entry of the module's dynamic section, or 0.
uintptr_t dynamic_entry(const link_map *module, int tag);

// Makes `hook` the first finaliser of the module, and stores the one that it must call next. The caller
// has a ForkLock.
bool place_hook(const link_map *module, Function hook, std::atomic<Function> &displaced);

}  // namespace l0guard::platform
