// Writing JSON into a buffer that the caller has sized. Each function returns the new end.
#pragma once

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

// Up to 20 characters.
char *put_number(char *out, uint64_t number);

// Nanoseconds as microseconds with three decimals: up to 21 characters.
char *put_time(char *out, uint64_t nanoseconds);

// The inside of a string. Bytes that are not UTF-8 become U+FFFD.
char *put_text(char *out, const char *text, size_t length);

}  // namespace l0guard::profile
