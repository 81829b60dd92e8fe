#include "profile/json.hpp"

namespace l0guard::profile {
namespace {

char *put_escape(char *out, unsigned code) {
  out = put(out, "\\u");
  for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[(code >> shift) & 15];
  return out;
}

// The length of the UTF-8 sequence at `bytes`, and its code point; 0 if it is malformed.
size_t decode(const unsigned char *bytes, size_t available, unsigned &code) {
  constexpr unsigned kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const size_t size = bytes[0] >= 0xf8 ? 0 : bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc0 ? 2 : 0;
  if (size == 0 || size > available) return 0;
  code = bytes[0] & (0x7fU >> size);
  for (size_t i = 1; i < size; ++i) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  return code >= kLeast[size] && code <= 0x10ffff ? size : 0;
}

}  // namespace

char *put_number(char *out, uint64_t number) {
  uint16_t triples[6];
  int count = 0;
  for (; number >= 1000; number /= 1000) triples[count++] = static_cast<uint16_t>(number % 1000);
  const char *first = kTriples.digits[number];
  if (number >= 100) *out++ = first[0];
  if (number >= 10) *out++ = first[1];
  *out++ = first[2];
  while (count > 0) out = put_triple(out, triples[--count]);
  return out;
}

char *put_any_text(char *out, const char *text, size_t length) {
  const auto *bytes = reinterpret_cast<const unsigned char *>(text);
  for (size_t i = 0; i < length;) {
    const unsigned char byte = bytes[i];
    if (byte < 0x80) {
      if (byte >= 0x20 && byte != '"' && byte != '\\') {
        *out++ = text[i];
      } else {
        out = put_escape(out, byte);
      }
      ++i;
      continue;
    }
    unsigned code = 0;
    const size_t size = decode(bytes + i, length - i, code);
    if (size == 0) {
      out = put_escape(out, 0xfffd);
    } else if (code >= 0xd800 && code <= 0xdfff) {
      out = put_escape(out, code);  // a lone surrogate, which a Python str or a Windows name may have
    } else {
      std::memcpy(out, text + i, size);
      out += size;
    }
    i += size ? size : 1;
  }
  return out;
}

}  // namespace l0guard::profile
