// On a GPU, a subgroup that reaches the end of a row of its group goes on with the next row. The CPU runtime ends it
// there. (It has a setting for that, with which it ignores global offsets.) So such a launch runs as groups of one long
// row, in a copy of its module that works out each item's ids from its place in that row. The copy also
// has broadcasts that are right in subgroups of any size.
#pragma once

#include "mock/compute/compute.hpp"
#include "mock/driver/containers.hpp"

namespace l0guard::mock {

// The words of that copy. None if the module reaches its ids in a way that cannot be changed.
Vector<uint32_t> with_flat_groups(const Vector<uint32_t> &words);

// The grid on which to run it. The upper half of each offset has the group's true size.
compute::Grid flattened(const compute::Grid &grid);

}  // namespace l0guard::mock
