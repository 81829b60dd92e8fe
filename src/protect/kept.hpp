// Which modules are kept alive until the others have ended: the GPU stack, those that the user named, and whatever one
// of those links or has opened.
//
// That is decided at the last moment, since a tracer looks like a runtime until the real one has been loaded.
#pragma once

#include "inject/linux/elf.hpp"

namespace l0guard::protect {

// Kept modules end in this order, since each tier may call the later ones as it does. Within a tier they keep their
// own.
// One that is kEnded ends only if it is opened again: the parent of this forked child had closed it, or it ended
// before an `exec`.
enum Tier : uint8_t { kNotKept, kNamed, kAboveDrivers, kDrivers, kEnded, kTierCount };

// Of the module with this address. Only for a thread that is ending the process.
Tier tier_at(uintptr_t address);

// Before a `dlclose`: pins the kept modules that might go with this one. True if one of them would now be unloaded.
bool pin_kept(const link_map *closed);

// Before the finalisers: hooks those of the kept modules, or of all.
void hook_finalisers(bool of_all);
// Of the module that was hooked with this index.
uintptr_t owner_of_finalisers(size_t index);

// Whether this `dlopen` gives a library that is only there because it was pinned.
bool is_reopened(const char *path);

// Whether the module came after the finalisers had begun, so that the dynamic linker does not finalise it at exit.
bool is_latecomer(const link_map *map);

// The kept modules that would have been unloaded at some time. A whole exit finalises them anyway, unless they are
// latecomers or the exit began before `main`.
void each_released(void (*visit)(const inject::ElfModule &), bool only_unfinalised);

// Whether one of those is a loader that may call back a module which is not kept, and so must end before that does.
bool is_released_loader_awaited();

// They have been torn down, and the process may go on.
void note_released_ended();
// They are for this process to tear down, though its parent has closed them.
void adopt_released();

// For --verbose.
void list_kept();

}  // namespace l0guard::protect
