// What only the mock driver knows: its verdicts, its gaps, and the life of each object.
#pragma once

#include "tools/check/report.hpp"

namespace l0guard::check {

// False if the module is not the mock driver.
bool observe_if_mock(const tools::Module &driver);

// Where the object was made, or 0.
Reference origin_of(uintptr_t handle);

// The program has tried to destroy it, which is a finding already.
void excuse_leak(uintptr_t handle);

}  // namespace l0guard::check
