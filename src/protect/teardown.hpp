// The kept modules' exit handlers and finalisers. Each is put off when its turn comes, and they all run in the last
// stretch, once every other module has ended.
#pragma once

#include "inject/events.hpp"

namespace l0guard::protect {

// Whether a handler has been put off, and the last stretch is still to come.
bool awaits_last_stretch();

// Before the exit ends a module that is not kept. If the program has closed a loader whose callback such a module
// awaits, what it has closed ends now.
void end_awaited_loader();

// Runs what has been put off, under the net. If another thread is at that already, this one does not return.
void tear_down(inject::Ending ending, int status);

}  // namespace l0guard::protect
