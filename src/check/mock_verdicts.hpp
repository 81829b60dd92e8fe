// What only the mock driver knows: its verdicts, its gaps, and the life of each object.
#pragma once

#include "check/modules.hpp"

namespace l0guard::check {

bool is_mock(const Module &driver);
// Has it tell of each call from now on.
void observe(const Module &mock);
// Has it carry out calls again, if it has died in a static destructor.
void revive_mock();
// Whether it was a kernel's first touch of some device memory, which the mock has now opened. A signal handler may ask.
bool mend_fault(uintptr_t address);
// The mock's sentence on a fault at this address, or "". A signal handler may ask.
const char *explain_fault(uintptr_t address);

}  // namespace l0guard::check
