// Which DLLs are kept: never unloaded, and detached after all the others. At exit the system detaches the DLLs in the
// order of one of its lists, so they are moved in that list, and the system does the rest.
#pragma once

#include "inject/windows/images.hpp"

namespace l0guard::protect {

// As each module is loaded.
void consider(const inject::Image &image);
// From now on no kept one is unloaded.
void follow_loads();

// Just before the exit kills the other threads. It needs the loader lock. False if nothing is kept.
bool put_kept_last();
// From then on.
bool is_kept(const inject::Module &module);

// The DLLs that the program has freed cannot always wait until last. These detach them all, if a loader among them may
// call back the program; or if it may call back a DLL that is not kept, or a teardown may count on a thread.
void detach_before_exit_handlers();
void detach_before_threads_end();

// The process is ending with no detaches, or no more. This runs those that would have come by now without us.
void detach_overdue();

}  // namespace l0guard::protect
