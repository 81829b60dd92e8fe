// A library that calls a tracer's stop function from its own destructor function or DllMain.
#include <l0guard/portability.h>

#include "platform/harness.hpp"

extern "C" L0GUARD_EXPORT void l0guard_scene_at_unload(void (*stop)()) { l0guard::harness::at_unload(stop); }
