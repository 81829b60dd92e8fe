// The mock loader's tracing layer, which is always on. It has the callbacks of ze_callbacks_t.
#pragma once

#include "testkit/mock/functions.hpp"

namespace l0guard::mock {

// Makes the call through `next`, between the enabled tracers' prologues and epilogues.
Result trace(Id id, Word *arguments, Result (*next)(Id, Word *));

}  // namespace l0guard::mock
