#include "mock/driver/adaptation.hpp"

#include <algorithm>
#include <cstring>

#include "mock/driver/spirv_numbers.hpp"

namespace l0guard::mock {
namespace {

using namespace spv;

class Adapter {
 public:
  Adapter(const Spirv &module, uint32_t imported) : module_(module) {
    for (const EntryPoint &kernel : module.entry_points) kernels_.add(linked(kernel, imported));
  }

  Vector<uint32_t> adapt(uint32_t subgroup_size) {
    const bool sets_sizes = std::any_of(kernels_.begin(), kernels_.end(),
                                        [](const EntryPoint &kernel) { return kernel.leaves_size_open(); });
    out_.append(module_.words.begin(), kHeaderWords);
    if (sets_sizes) put(kCapability, {kSubgroupDispatch});
    if (sets_sizes) out_[kVersionWord] = std::max(out_[kVersionWord], 0x10100U);  // that capability's
    size_t kernels = 0;
    for (at_ = kHeaderWords; at_ < module_.words.size(); at_ += length()) {
      if (!names_a_lock()) copy();
      if (operation() == kEntryPoint && ++kernels == kernels_.size()) require_size(subgroup_size);
    }
    return out_;
  }

 private:
  Operation operation() const { return static_cast<Operation>(module_.words[at_]); }
  size_t length() const { return module_.words[at_] >> 16; }
  uint32_t operand(size_t index) const { return index < length() ? module_.words[at_ + index] : 0; }

  void put(Operation operation, std::initializer_list<uint32_t> operands) {
    out_.add(static_cast<uint32_t>(operands.size() + 1) << 16 | operation);
    out_.append(operands.begin(), operands.size());
  }

  void require_size(uint32_t size) {
    for (const EntryPoint &kernel : kernels_) {
      if (kernel.leaves_size_open())
        put(kExecutionMode, {kernel.id, kSubgroupSize, kernel.broadcasts ? std::min(size, kWidestBroadcast) : size});
    }
  }

  // The runtime knows the lock of an OpenMP critical section by its name, and then insists on subgroups of one item,
  // with which the kernel's sums are wrong.
  bool names_a_lock() const {
    if (operation() != kName || length() < 3) return false;
    const Vector<char> name = text_of(reinterpret_cast<const char *>(&module_.words[at_ + 2]), 4 * (length() - 2));
    return std::strstr(name.begin(), "__kmpc_critical") || std::strstr(name.begin(), "__kmpc_end_critical");
  }

  void copy() {
    const size_t start = out_.size();
    out_.append(&module_.words[at_], length());
    // The runtime crashes or miscounts on subgroups in code that it may not optimise, such as that of a debug build.
    if (operation() == kFunction && operand(3) & kOptNone) out_[start + 3] &= ~(kOptNone | kDontInline);
  }

  const Spirv &module_;
  Vector<EntryPoint> kernels_;
  size_t at_ = 0;
  Vector<uint32_t> out_;
};

}  // namespace

Vector<uint32_t> adapted(const Spirv &module, uint32_t imported, uint32_t subgroup_size) {
  return Adapter(module, imported).adapt(subgroup_size);
}

}  // namespace l0guard::mock
