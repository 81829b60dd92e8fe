// The barriers that some items of a group might miss: those in a branch or a loop, after a return, or in a function
// that is called from such a place. An operation of a whole group, such as a sum, counts as a barrier.
#pragma once

#include "mock/driver/containers.hpp"

namespace l0guard::mock {

struct MissableBarriers {
  struct Kernel {
    uint32_t id;
    uint32_t body;  // the function whose return is an item's end
  };

  Vector<size_t> places;     // among the words, in order
  Vector<Kernel> kernels;    // that reach one of them
  Vector<uint32_t> callees;  // that have a barrier, and whose call may be missed
};

MissableBarriers find_missable_barriers(const Vector<uint32_t> &words);

}  // namespace l0guard::mock
