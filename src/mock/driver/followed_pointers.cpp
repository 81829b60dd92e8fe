#include "mock/driver/followed_pointers.hpp"

#include <algorithm>

#include "mock/driver/spirv_numbers.hpp"

namespace l0guard::mock {
namespace {

using namespace spv;

// No argument is this large, so an offset from here on stands for one that is not known.
constexpr uint32_t kUnknown = 4096;

uint32_t sum(uint64_t offset, uint64_t more) {
  return static_cast<uint32_t>(std::min(offset + more, uint64_t{kUnknown}));
}

bool is_atomic(Operation operation) {
  return (operation >= kAtomicLoad && operation <= kAtomicXor) || operation == kAtomicFMin ||
         operation == kAtomicFMax || operation == kAtomicFAdd;
}

}  // namespace

PointerTracer::PointerTracer(uint32_t bound)
    : bound_(bound), ids_(static_cast<Id *>(or_abort(std::calloc(bound + 1, sizeof(Id))))) {}

void PointerTracer::note_member(uint32_t type, uint32_t member, uint32_t offset) {
  if (!about(type).members++) about(type).first_member = static_cast<uint32_t>(members_.size());
  members_.add({member, offset});
}

PointerTracer::Origin PointerTracer::loaded_from(Origin address, uint32_t more) {
  const uint32_t offset = sum(address.from.offset, more);
  return {address.is_known && !address.from.is_inside && offset < kUnknown, {address.from.parameter, true, offset}};
}

// False if that is no news.
bool PointerTracer::follow(size_t function, Origin origin) {
  if (!origin.from.is_inside) origin.from.offset = 0;
  Vector<FollowedPointer> &followed = functions_[function];
  if (!origin.is_known || std::count(followed.begin(), followed.end(), origin.from)) return false;
  followed.add(origin.from);
  return true;
}

uint32_t PointerTracer::offset_of_chain(bool has_element) const {
  uint32_t offset = 0;
  // A first index that chooses among elements takes the pointer's type for that of an array.
  const Id *type = has_element ? &about(at(3).type) : &about(about(at(3).type).type);
  for (size_t n = 4; n < length_; ++n) {
    const uint32_t index = at(n).constant;
    if (!at(n).is_constant || (type->members && index >= type->members)) return kUnknown;
    const Member member = type->members ? members_[type->first_member + index] : Member{type->type, 0};
    const uint64_t elements = type->members ? 0 : index;
    type = &about(member.type);
    offset = elements && !type->size ? kUnknown : sum(offset, member.offset + elements * type->size);
  }
  return offset;
}

// An instruction that computes a pointer.
void PointerTracer::read_value() {
  const auto operation = static_cast<Operation>(*words_);
  Id &result = at(2);
  if (operation == kFunctionParameter) {
    result.origin = {true, {parameters_++, false, 0}};
  } else if (operation == kVariable) {
    result.variable = operand(2);
  } else if (operation == kLoad) {
    const Origin held = about(at(3).variable).held;
    result.origin = at(3).variable && held.is_known ? held : loaded_from(at(3).origin);
  } else if (operation == kCopyObject || (operation >= kConvertPtrToU && operation <= kBitcast)) {
    result.origin = at(3).origin;
    result.other = at(3).other;
    result.variable = at(3).variable;
  } else if (const bool has_element = operation == kPtrAccessChain || operation == kInBoundsPtrAccessChain;
             has_element || operation == kAccessChain || operation == kInBoundsAccessChain) {
    const uint32_t offset = offset_of_chain(has_element);
    result.origin = at(3).origin;
    result.other = at(3).other;
    if (!result.origin.from.is_inside) result.origin.from.offset = sum(result.origin.from.offset, offset);
  } else if (operation == kPhi || operation == kSelect) {
    // A loop's pointer begins as its first value.
    const Origin first = at(operation == kPhi ? 3 : 4).origin;
    result.other = at(5).origin;
    result.origin = first.is_known ? first : result.other;
    if (!result.origin.from.is_inside) result.origin.from.offset = kUnknown;
  } else {
    return;
  }
  result.type = operand(1);
}

// An instruction that may follow one.
void PointerTracer::read_access() {
  const auto operation = static_cast<Operation>(*words_);
  if (operation == kStore || operation == kAtomicStore || operation == kSubgroupBlockWrite) {
    follow(1);
    if (operation == kStore) about(at(1).variable).held = at(2).origin;
  } else if (operation == kLoad || operation == kSubgroupBlockRead || is_atomic(operation)) {
    follow(3);
  } else if (operation == kCopyMemory || operation == kCopyMemorySized) {
    follow(1);
    follow(2);
    // A copy of a struct stands for the struct.
    if (at(1).variable && !at(2).origin.from.is_inside) about(at(1).variable).origin = at(1).origin = at(2).origin;
  } else if (operation == kExtInst && operand(4) >= kFirstVectorAccess && operand(4) <= kLastVectorAccess) {
    // The pointer is the second operand of a load, and the third of a store. No number has a type that has a type.
    for (const size_t index : {6U, 7U}) {
      if (about(at(index).type).type) follow(index);
    }
  } else if (operation == kFunctionCall) {
    for (uint32_t n = 0; n + 4 < length_; ++n) {
      const Origin origin = at(n + 4).origin;
      if (origin.is_known) passed_.add({static_cast<uint32_t>(functions_.size() - 1), operand(3), n, origin});
    }
  }
}

void PointerTracer::read(const uint32_t *words, size_t length) {
  words_ = words;
  length_ = length;
  const auto operation = static_cast<Operation>(*words_);
  if (operation == kTypePointer) at(1).type = operand(3);
  if (operation == kTypeArray || operation == kTypeVector) at(1).type = operand(2);
  if (operation == kConstant || operation == kConstantNull) {
    at(2).is_constant = true;
    at(2).constant = operand(3);
  }
  if (operation == kFunction) {
    functions_.add({});
    at(2).function = static_cast<uint32_t>(functions_.size());
    parameters_ = 0;
  }
  if (!functions_.size()) return;
  read_access();
  read_value();
}

void PointerTracer::follow_calls() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Passed &passed : passed_) {
      for (const FollowedPointer &followed : followed_by(passed.callee)) {
        if (followed.parameter != passed.parameter) continue;
        const Origin origin = followed.is_inside ? loaded_from(passed.origin, followed.offset) : passed.origin;
        changed = follow(passed.caller, origin) || changed;
      }
    }
  }
}

Vector<FollowedPointer> PointerTracer::followed_by(uint32_t function) const {
  return about(function).function ? functions_[about(function).function - 1] : Vector<FollowedPointer>();
}

}  // namespace l0guard::mock
