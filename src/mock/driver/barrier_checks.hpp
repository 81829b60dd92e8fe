// The CPU runtime runs the items of a group one by one from barrier to barrier, and all then go on from where the last
// one stopped. So if some return early, either the others never pass their barrier, or those that returned pass it too.
// The mock adds code that notices both.
#pragma once

#include "mock/driver/spirv.hpp"

namespace l0guard::mock {

Vector<uint32_t> with_barrier_checks(const Vector<uint32_t> &words);
// What that code adds to the needs of one of the module's kernels.
uint32_t local_memory_of_checks(const Spirv &module, const EntryPoint &kernel);

// Whether a check has failed in any kernel since the last call.
bool take_broken_barrier();

}  // namespace l0guard::mock
