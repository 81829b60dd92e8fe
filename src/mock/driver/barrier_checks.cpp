#include "mock/driver/barrier_checks.hpp"

#include <algorithm>
#include <atomic>

#include "mock/driver/missable_barriers.hpp"
#include "mock/driver/spirv_numbers.hpp"

namespace l0guard::mock {
namespace {

using namespace spv;
using Id = uint32_t;
using Words = Vector<uint32_t>;

// Unlike what a variable that was never written is likely to hold.
constexpr uint32_t kMark = 0x5eb1a7c3;

constexpr uint32_t kMostItems = 1024;

std::atomic<uint32_t> is_broken;  // kernels write it

void put(Words &words, Operation operation, std::initializer_list<uint32_t> operands) {
  words.add(static_cast<uint32_t>(operands.size() + 1) << 16 | operation);
  words.append(operands.begin(), operands.size());
}

// Each item has a word in local memory, which is marked while the item is at a barrier. It must find the mark still
// there as it leaves. The last item, whose return ends the group, must find no mark in any word.
class Checker {
 public:
  explicit Checker(const Words &words)
      : words_(words), barriers_(find_missable_barriers(words)), next_(std::min(words[kBoundWord], kMaxBound)) {}

  Words check() {
    if (!barriers_.kernels.size()) return words_;
    out_.append(words_.begin(), kHeaderWords);
    bool in_types = false, in_code = false;
    for (at_ = kHeaderWords; at_ < words_.size(); at_ += length()) {
      if (is_within(operation(), kTypeVoid, kTypeForwardPointer) && !std::exchange(in_types, true)) decorate();
      if (operation() == kFunction && !std::exchange(in_code, true)) declare();
      note_built_in();
      copy();
    }
    define_steps();
    out_[kBoundWord] = next_;
    return out_;
  }

 private:
  struct Sides {
    BuiltIn built_in;
    Id variable = 0;
    bool is_ours = false;
  };

  Operation operation() const { return static_cast<Operation>(words_[at_]); }
  size_t length() const { return words_[at_] >> 16; }
  uint32_t operand(size_t index) const { return index < length() ? words_[at_ + index] : 0; }

  void note_built_in() {
    if (operation() != kDecorate || operand(2) != kBuiltIn) return;
    if (operand(3) == kLocalId) place_.variable = operand(1);
    if (operand(3) == kWorkgroupSize) size_.variable = operand(1);
  }

  Id type(Operation operation, std::initializer_list<uint32_t> operands) {
    out_.add(static_cast<uint32_t>(operands.size() + 2) << 16 | operation);
    out_.add(next_);
    out_.append(operands.begin(), operands.size());
    return next_++;
  }

  Id value(Operation operation, Id of_type, std::initializer_list<uint32_t> operands) {
    out_.add(static_cast<uint32_t>(operands.size() + 3) << 16 | operation);
    out_.add(of_type);
    out_.add(next_);
    out_.append(operands.begin(), operands.size());
    return next_++;
  }

  void decorate() {
    for (Sides *sides : {&place_, &size_}) {
      sides->is_ours = !sides->variable;
      if (sides->is_ours) put(out_, kDecorate, {sides->variable = next_++, kBuiltIn, sides->built_in});
    }
  }

  void declare() {
    const auto flag = reinterpret_cast<uint64_t>(&is_broken);
    void_ = type(kTypeVoid, {});
    truth_ = type(kTypeBool, {});
    word_ = type(kTypeInt, {32, 0});
    index_ = type(kTypeInt, {64, 0});
    triple_ = type(kTypeVector, {index_, 3});
    local_pointer_ = type(kTypePointer, {kWorkgroup, word_});
    global_pointer_ = type(kTypePointer, {kCrossWorkgroup, word_});
    step_type_ = type(kTypeFunction, {void_});
    flag_ = value(kConstant, index_, {static_cast<uint32_t>(flag), static_cast<uint32_t>(flag >> 32)});
    first_ = value(kConstant, index_, {0, 0});
    one_ = value(kConstant, index_, {1, 0});
    blank_ = value(kConstant, word_, {0});
    mark_ = value(kConstant, word_, {kMark});
    const Id array = type(kTypeArray, {word_, value(kConstant, index_, {kMostItems, 0})});
    marks_ = value(kVariable, type(kTypePointer, {kWorkgroup, array}), {kWorkgroup});
    for (const Sides &sides : {place_, size_}) {
      if (sides.is_ours) put(out_, kVariable, {type(kTypePointer, {kInput, triple_}), sides.variable, kInput});
    }
  }

  Id side(const Sides &sides, uint32_t which) {
    return value(kCompositeExtract, index_, {value(kLoad, triple_, {sides.variable}), which});
  }

  Id item() {
    Id linear = side(place_, 2);
    for (const uint32_t which : {1U, 0U}) {
      linear = value(kIAdd, index_, {side(place_, which), value(kIMul, index_, {linear, side(size_, which)})});
    }
    return linear;
  }

  Id word_of(Id item) { return value(kInBoundsAccessChain, local_pointer_, {marks_, item}); }
  Id load(Id address) { return value(kLoad, word_, {address, kVolatile}); }
  void store(Id address, Id word) { put(out_, kStore, {address, word, kVolatile}); }

  void report_if(Id is_wrong) {
    const Id wrong = next_++, after = next_++;
    put(out_, kBranchConditional, {is_wrong, wrong, after});
    put(out_, kLabel, {wrong});
    store(value(kConvertUToPtr, global_pointer_, {flag_}), mark_);
    put(out_, kBranch, {after});
    put(out_, kLabel, {after});
  }

  void look_for_marks(Id entry) {
    const Id loop = next_++, again = next_++, end = next_++, other = next_++, following = next_++;
    const Id items = value(kIMul, index_, {value(kIMul, index_, {side(size_, 0), side(size_, 1)}), side(size_, 2)});
    put(out_, kBranchConditional, {value(kIEqual, truth_, {value(kIAdd, index_, {item(), one_}), items}), loop, end});
    put(out_, kLabel, {loop});
    put(out_, kPhi, {index_, other, first_, entry, following, again});
    report_if(value(kIEqual, truth_, {load(word_of(other)), mark_}));
    put(out_, kBranch, {again});
    put(out_, kLabel, {again});
    put(out_, kIAdd, {index_, following, other, one_});
    put(out_, kBranchConditional, {value(kIEqual, truth_, {following, items}), end, loop});
    put(out_, kLabel, {end});
  }

  // As functions, so that the module's own blocks stay whole.
  void define_steps() {
    for (const Id step : {begin_, arrive_, leave_, end_}) {
      const Id entry = next_++;
      put(out_, kFunction, {void_, step, kInline, step_type_});
      put(out_, kLabel, {entry});
      if (step == leave_) report_if(value(kINotEqual, truth_, {load(word_of(item())), mark_}));
      step == end_ ? look_for_marks(entry) : store(word_of(item()), step == arrive_ ? mark_ : blank_);
      put(out_, kReturn, {});
      put(out_, kFunctionEnd, {});
    }
  }

  void call(Id step) { value(kFunctionCall, void_, {step}); }

  void copy() {
    if (operation() == kFunction) {
      is_kernel_ = must_begin_ = std::any_of(barriers_.kernels.begin(), barriers_.kernels.end(),
                                             [&](const auto &kernel) { return kernel.body == operand(2); });
    }
    if (!is_preamble(operation()) && std::exchange(must_begin_, false)) call(begin_);
    const bool is_checked = std::binary_search(barriers_.places.begin(), barriers_.places.end(), at_);
    if (operation() == kReturn && is_kernel_) call(end_);
    if (is_checked) call(arrive_);
    const size_t start = out_.size();
    out_.append(&words_[at_], length());
    // Otherwise the runtime puts barriers of its own round each call, which no check would see.
    if (operation() == kFunction && length() > 3 &&
        std::count(barriers_.callees.begin(), barriers_.callees.end(), operand(2))) {
      out_[start + 3] = (operand(3) & ~kDontInline) | kInline;
    }
    if (is_checked) call(leave_);
  }

  const Words &words_;
  const MissableBarriers barriers_;
  Id next_;
  const Id begin_ = next_++, arrive_ = next_++, leave_ = next_++, end_ = next_++;
  size_t at_ = 0;
  Words out_;
  Sides place_ = {kLocalId}, size_ = {kWorkgroupSize};
  Id void_ = 0, truth_ = 0, word_ = 0, index_ = 0, triple_ = 0, local_pointer_ = 0, global_pointer_ = 0, step_type_ = 0;
  Id flag_ = 0, first_ = 0, one_ = 0, blank_ = 0, mark_ = 0, marks_ = 0;
  bool is_kernel_ = false, must_begin_ = false;  // of the function that is being copied
};

}  // namespace

Words with_barrier_checks(const Words &words) { return Checker(words).check(); }

uint32_t local_memory_of_checks(const Spirv &module, const EntryPoint &kernel) {
  const MissableBarriers barriers = find_missable_barriers(module.words);
  const bool is_checked = std::any_of(barriers.kernels.begin(), barriers.kernels.end(),
                                      [&](const auto &each) { return each.id == kernel.id; });
  return is_checked ? kMostItems * sizeof(uint32_t) : 0;
}

bool take_broken_barrier() { return is_broken.exchange(0) != 0; }

}  // namespace l0guard::mock
