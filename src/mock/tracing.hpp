// Tracers and their callbacks. The mock loader has a copy of this for its tracing layer, and the mock driver one for
// zetTracerExp.
#pragma once

#include "ze/api.hpp"

namespace l0guard::mock {

using Next = ze::Word (*)(ze::Arguments arguments, const char *name);
using Callback = void (*)(void *parameters, ze::Word result, void *user, void **instance);

// Makes the call through `next`: if `on`, between the enabled tracers' prologues and epilogues. A call that makes,
// changes or destroys a tracer of this type takes effect once `next` has accepted it.
ze::Word trace(ze::Type tracers, bool on, ze::Arguments arguments, const char *name, Next next);

// The tracer must be disabled. `function` may be kFunctionCount for all, and `epilogue` is then ignored.
void set_callback(ze::Word tracer, ze::Id function, bool epilogue, Callback callback);

}  // namespace l0guard::mock
