// Level Zero's structs by the offsets of their fields, so that building needs none of its headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace l0guard::ze {

// A pointer, a handle or a 64-bit number.
using Word = uintptr_t;
using Result = uint32_t;

template <class T>
T *as(Word word) {
  return reinterpret_cast<T *>(word);
}

// A constant, in the tables of names.hpp.
struct Name {
  uint32_t number;
  const char *text;
};

// Null if it has none.
template <size_t kCount>
const char *name_in(const Name (&names)[kCount], uint32_t number) {
  for (const Name &name : names) {
    if (name.number == number) return name.text;
  }
  return nullptr;
}

// A struct inside another, or passed by value.
template <size_t kSize>
struct Bytes {
  unsigned char bytes[kSize];
};

template <class T>
struct Field {
  size_t offset;
};

// Someone else's struct:  view[ze_event_pool_desc_t::count]
class View {
 public:
  explicit View(Word address) : address_(address) {}

  explicit operator bool() const { return address_ != 0; }
  Word address() const { return address_; }

  template <class T>
  T &operator[](Field<T> field) const {
    return *as<T>(address_ + field.offset);
  }
  template <size_t kSize>
  View operator[](Field<Bytes<kSize>> field) const {
    return View(address_ + field.offset);
  }

  // The rest is for structs that begin with `stype` and `pNext`.
  uint32_t stype() const { return *as<uint32_t>(address_); }
  View next() const { return View(*as<Word>(address_ + sizeof(Word))); }

  // Zeroes all but those two.
  View cleared(size_t size) const {
    std::memset(as<char>(address_ + kHeader), 0, size - kHeader);
    return *this;
  }

 private:
  static constexpr size_t kHeader = 16;

  Word address_;
};

// A struct of one's own to pass to a function: zero but for its type.
class Descriptor {
 public:
  explicit Descriptor(uint32_t stype) { std::memcpy(bytes_, &stype, sizeof stype); }

  template <class T>
  Descriptor &with(Field<T> field, Word value) {
    const auto narrowed = static_cast<T>(value);
    std::memcpy(bytes_ + field.offset, &narrowed, sizeof narrowed);
    return *this;
  }
  const void *get() const { return bytes_; }

 private:
  alignas(8) unsigned char bytes_[64] = {};
};

}  // namespace l0guard::ze
