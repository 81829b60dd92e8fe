#include "mock/driver/missable_barriers.hpp"

#include <algorithm>

#include "mock/driver/spirv_numbers.hpp"

namespace l0guard::mock {
namespace {

using namespace spv;
using Id = uint32_t;

// It trusts no id and no length.
class Finder {
 public:
  explicit Finder(const Vector<uint32_t> &words) : words_(words), bound_(std::min(words[kBoundWord], kMaxBound)) {
    while (facts_.size() <= bound_) facts_.add({});
  }

  MissableBarriers find() {
    for (size_t at = kHeaderWords; at < words_.size(); at += length(at)) read(at);
    pass_to_callers(&Facts::has_barrier);
    for (Site &site : sites_) {
      site.is_missable = (!site.callee || about(site.callee).has_barrier) && !is_met_once(site);
    }
    for (bool changed = true; std::exchange(changed, false);) {
      for (Site &site : sites_) {
        site.is_missable = site.is_missable || about(site.function).is_missable;
        if (site.callee && site.is_missable) changed = !std::exchange(about(site.callee).is_missable, true) || changed;
      }
    }
    MissableBarriers found;
    for (const Site &site : sites_) {
      if (site.is_missable && site.callee && about(site.callee).has_barrier) found.callees.add(site.callee);
      if (site.callee || !site.is_missable) continue;
      found.places.add(site.at);
      about(site.function).has_missable = true;
    }
    pass_to_callers(&Facts::has_missable);
    for (const Id kernel : kernels_) {
      if (about(kernel).has_missable) found.kernels.add({kernel, body_of(kernel)});
    }
    return found;
  }

 private:
  struct Facts {
    bool is_group_scope;  // a constant
    // Of a block.
    size_t end;  // its last instruction
    uint32_t search;
    // Of a function.
    Id first_block;
    Id callee;  // its last
    uint32_t deeds, calls_of_it;
    bool has_barrier, has_missable, is_missable;
  };

  // A call, or a barrier if it has no callee.
  struct Site {
    size_t at;
    Id function, block, callee;
    bool is_missable;
  };

  Operation operation(size_t at) const { return static_cast<Operation>(words_[at]); }
  size_t length(size_t at) const { return words_[at] >> 16; }
  uint32_t operand(size_t at, size_t index) const { return index < length(at) ? words_[at + index] : 0; }
  Facts &about(Id id) const { return facts_[std::min(id, bound_)]; }

  void read(size_t at) {
    const Operation what = operation(at);
    if (what == kEntryPoint) kernels_.add(operand(at, 2));
    if (what == kConstant) about(operand(at, 2)).is_group_scope = operand(at, 3) == kWorkgroupScope;
    if (what == kFunction) function_ = operand(at, 2);
    if (what == kLabel) block_ = operand(at, 1);
    Facts &function = about(function_);
    if (what == kLabel && !function.first_block) function.first_block = block_;
    if (is_within(what, kBranch, kUnreachable)) about(block_).end = at;
    if (function_ && !is_preamble(what) && what != kReturn && what != kFunctionEnd) ++function.deeds;
    if (what == kFunctionCall && operand(at, 3)) {
      sites_.add({at, function_, block_, function.callee = operand(at, 3), false});
      ++about(function.callee).calls_of_it;
    }
    if ((what == kControlBarrier && about(operand(at, 1)).is_group_scope) ||
        (is_group_operation(what) && about(operand(at, 3)).is_group_scope)) {
      sites_.add({at, function_, block_, 0, false});
      function.has_barrier = true;
    }
  }

  void pass_to_callers(bool Facts::*fact) const {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Site &site : sites_) {
        if (site.callee && about(site.callee).*fact)
          changed = !std::exchange(about(site.function).*fact, true) || changed;
      }
    }
  }

  // Whether a path from the end of the block `start` comes to `goal`, or to a return if that is 0, and not by
  // `avoided`.
  bool reaches(Id start, Id goal, Id avoided) {
    ++search_;
    Vector<Id> blocks;
    blocks.add(start);
    for (size_t n = 0; n < blocks.size(); ++n) {
      const size_t end = about(blocks[n]).end;
      if (!end) continue;
      const bool returns = operation(end) == kReturn || operation(end) == kReturnValue;
      if (returns && !goal) return true;
      // A literal may be taken for a block, which errs on the safe side.
      for (size_t index = 1; !returns && index < length(end); ++index) {
        const Id next = operand(end, index);
        if (goal && next == goal) return true;
        if (next != avoided && std::exchange(about(next).search, search_) != search_) blocks.add(next);
      }
    }
    return false;
  }

  // In each call of its function.
  bool is_met_once(const Site &site) {
    const Id first = about(site.function).first_block;
    return site.block == first || (!reaches(first, 0, site.block) && !reaches(site.block, site.block, 0));
  }

  // The runtime drops a kernel that only wraps a function, and takes that function for the kernel. 0 if there is no
  // body, since other code calls it too.
  Id body_of(Id kernel) const {
    const Facts &facts = about(kernel);
    if (facts.calls_of_it) return 0;
    if (facts.deeds != 1 || !facts.callee) return kernel;
    return about(facts.callee).calls_of_it == 1 ? facts.callee : 0;
  }

  const Vector<uint32_t> &words_;
  const Id bound_;
  Vector<Facts> facts_;  // with a last one for every id that is out of bounds
  Vector<Site> sites_;
  Vector<Id> kernels_;
  Id function_ = 0, block_ = 0;
  uint32_t search_ = 0;
};

}  // namespace

MissableBarriers find_missable_barriers(const Vector<uint32_t> &words) { return Finder(words).find(); }

}  // namespace l0guard::mock
