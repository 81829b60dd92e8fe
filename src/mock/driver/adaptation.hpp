// What the mock changes in a module, so that the CPU runtime runs it as a GPU would.
#pragma once

#include "mock/driver/spirv.hpp"

namespace l0guard::mock {

// Its changed words. Each kernel that sees its subgroups and leaves their size open then requires this size.
// `imported` is from `imported_traits`.
Vector<uint32_t> adapted(const Spirv &module, uint32_t imported, uint32_t subgroup_size);

}  // namespace l0guard::mock
