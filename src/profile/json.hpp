// Writing JSON into a buffer that the caller has sized. Each function returns the new end, and may
// scribble on up to 16 bytes past it.
#pragma once

#include <l0guard/portability.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace l0guard::profile {

// The most that one byte of text can become.
constexpr size_t kMaxEscaped = 6;

template <size_t kSize>
char *put(char *out, const char (&literal)[kSize]) {
  std::memcpy(out, literal, kSize - 1);
  return out + kSize - 1;
}

struct Triples {
  char digits[1000][4];
};

constexpr Triples make_triples() {
  Triples triples = {};
  for (int i = 0; i < 1000; ++i) {
    triples.digits[i][0] = static_cast<char>('0' + i / 100);
    triples.digits[i][1] = static_cast<char>('0' + i / 10 % 10);
    triples.digits[i][2] = static_cast<char>('0' + i % 10);
  }
  return triples;
}

inline constexpr Triples kTriples = make_triples();

inline char *put_triple(char *out, uint64_t triple) {
  std::memcpy(out, kTriples.digits[triple], 4);
  return out + 3;
}

// Up to 20 characters.
char *put_number(char *out, uint64_t number);

// Nanoseconds as microseconds with three decimals: up to 21 characters.
inline char *put_time(char *out, uint64_t nanoseconds) {
  if (nanoseconds < 1000) return put_triple(put(out, "0."), nanoseconds);
  out = put(put_number(out, nanoseconds / 1000), ".");
  return put_triple(out, nanoseconds % 1000);
}

// The same for a series of times on one clock, which mostly share their whole milliseconds.
class Clock {
 public:
  L0GUARD_INLINE char *put(char *out, uint64_t nanoseconds) {
    if (!L0GUARD_LIKELY(nanoseconds >= base_ && nanoseconds - base_ < kMillisecond)) {
      if (nanoseconds < kMillisecond) return put_time(out, nanoseconds);
      base_ = nanoseconds / kMillisecond * kMillisecond;
      length_ = static_cast<size_t>(put_number(digits_, nanoseconds / kMillisecond) - digits_);
    }
    const auto rest = static_cast<uint32_t>(nanoseconds - base_);
    const size_t length = length_;
    std::memcpy(out, digits_, sizeof digits_);
    out = put_triple(out + length, rest / 1000);
    *out++ = '.';
    return put_triple(out, rest % 1000);
  }

 private:
  static constexpr uint64_t kMillisecond = 1000000;

  uint64_t base_ = kMillisecond;
  size_t length_ = 1;
  char digits_[16] = {'1'};
};

// The inside of a string. Bytes that are not UTF-8 become U+FFFD.
char *put_any_text(char *out, const char *text, size_t length);

// The same, eight bytes at a time for as long as none needs escaping or decoding.
L0GUARD_INLINE char *put_text(char *out, const char *text, size_t length) {
  constexpr uint64_t kEach = 0x0101010101010101;
  for (size_t done = 0; length >= 8; done += 8) {
    const size_t at = done + 8 < length ? done : length - 8;  // the last word overlaps the one before
    uint64_t word = 0;
    std::memcpy(&word, text + at, 8);
    // A byte's top bit is set if it was set already, or the byte is below a space, a quote or a backslash.
    const uint64_t special =
        word | (word - kEach * ' ') | ((word ^ kEach * '"') - kEach) | ((word ^ kEach * '\\') - kEach);
    if (special & kEach * 0x80) return put_any_text(out + done, text + done, length - done);
    std::memcpy(out + at, &word, 8);
    if (at + 8 == length) return out + length;
  }
  return put_any_text(out, text, length);
}

}  // namespace l0guard::profile
