// Which handles are from before a fork or a reload, on any driver. All but the first three need the lock.
#pragma once

#include "tools/check/report.hpp"
#include "ze/api.hpp"

namespace l0guard::check {

// Whether the function is in the table of kinds, and whether it also ends an object's life.
bool releases(ze::Id function);
bool destroys(ze::Id function);

// The handle that the call acts on, or 0.
ze::Word subject_of(const ze::Arguments &arguments);

// Before a call. A finding, or else an event whose `what` is null.
Event admit_handles(const ze::Arguments &arguments);
// After it.
void note_handles(const ze::Arguments &arguments, ze::Word answer);

void after_fork(Reference fork);
void after_reload(Reference unload);

}  // namespace l0guard::check
