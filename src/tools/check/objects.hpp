// What only the mock driver knows: its verdicts, its gaps, and the life of each object.
#pragma once

#include "tools/linker/module.hpp"

namespace l0guard::check {

bool is_mock(const tools::Module &driver);
// Has it tell of each call from now on.
void observe(const tools::Module &mock);

}  // namespace l0guard::check
