// When the runtime is alive. It is dying from the first of these:
//
//   the loader's first finaliser, at an unload or at exit
//   a driver's first finaliser, at exit
//   an exit handler that is registered as soon as a driver is there, and so runs just before its static destructors
//
// The mock driver tells of its death itself, in place of the last two.
#pragma once

#include <link.h>

#include <atomic>

#include "tools/check/report.hpp"

namespace l0guard::check {

struct Death {
  bool has_come;
  Reference record;
};

// The deaths need the lock.
struct Life {
  Death runtime, loader;
  std::atomic<bool> loader_closed;    // its finalisers have all run
  std::atomic<bool> loader_unloaded;  // and its code is gone
};

const Life &life();

// The dynamic linker has mapped a module, and not yet relocated it. True if it is a loader whose calls are to be
// checked.
bool part_opened(const link_map *map);
void part_closed(const link_map *map);

// Before each call, and after it. They have work only at first, and when a module has come.
void prepare();
void watch_new_parts();

void driver_dies();

}  // namespace l0guard::check
