// Which of a kernel's arguments are pointers that its code reads or writes through. It may miss some, such as one that
// the kernel has put in an array, but names none that the kernel only passes on, stores or compares.
#pragma once

#include "mock/driver/containers.hpp"

namespace l0guard::mock {

struct FollowedPointer {
  bool operator==(const FollowedPointer &other) const {
    return parameter == other.parameter && is_inside == other.is_inside && offset == other.offset;
  }

  uint32_t parameter;
  bool is_inside;  // it is not the parameter itself, but is at `offset` in what that points to, as in a lambda
  uint32_t offset;
};

// It is told of a module's types and instructions, in their order. It trusts no id and no length.
class PointerTracer {
 public:
  explicit PointerTracer(uint32_t bound);
  PointerTracer(const PointerTracer &) = delete;
  PointerTracer &operator=(const PointerTracer &) = delete;
  ~PointerTracer() { std::free(ids_); }

  void note_size(uint32_t type, uint32_t size) const { about(type).size = size; }
  void note_member(uint32_t type, uint32_t member, uint32_t offset);
  void read(const uint32_t *words, size_t length);
  // After the last instruction.
  void follow_calls();

  Vector<FollowedPointer> followed_by(uint32_t function) const;

 private:
  // What a value was computed from. Unless `from.is_inside`, its offset is how far the value is past the parameter.
  struct Origin {
    bool is_known;
    FollowedPointer from;
  };

  struct Id {
    uint32_t type;     // of a value; or the one that a type points to, or has an array of
    uint32_t size;     // of a type
    uint32_t members;  // of a struct: how many, and where they begin in `members_`
    uint32_t first_member;
    uint32_t variable;  // that the value is the address of
    uint32_t function;  // 1 more than its index in `functions_`
    uint32_t constant;
    bool is_constant;
    Origin origin;
    Origin other;  // of a pointer that is chosen from two
    Origin held;   // by a variable
  };

  struct Member {
    uint32_t type;
    uint32_t offset;
  };

  struct Passed {
    uint32_t caller;  // an index
    uint32_t callee;  // an id
    uint32_t parameter;
    Origin origin;
  };

  Id &about(uint32_t id) const { return ids_[id < bound_ ? id : bound_]; }
  uint32_t operand(size_t index) const { return index < length_ ? words_[index] : 0; }
  Id &at(size_t index) const { return about(operand(index)); }
  static Origin loaded_from(Origin address, uint32_t more = 0);
  bool follow(size_t function, Origin origin);
  void follow(size_t index) {
    for (const Origin origin : {at(index).origin, at(index).other}) follow(functions_.size() - 1, origin);
  }
  uint32_t offset_of_chain(bool has_element) const;
  void read_value();
  void read_access();

  const uint32_t bound_;
  Id *const ids_;  // with a last one for every id that is out of bounds
  Vector<Member> members_;
  Vector<Vector<FollowedPointer>> functions_;
  Vector<Passed> passed_;
  const uint32_t *words_ = nullptr;
  size_t length_ = 0;
  uint32_t parameters_ = 0;
};

}  // namespace l0guard::mock
