// What the mock says on stderr.
#include <cstdarg>

#include "mock/driver/driver.hpp"

namespace l0guard::mock {
namespace {

Tree<const char> said;  // by the hash of the kind

bool is_new(const char *kind) {
  uint64_t hash = 0xcbf29ce484222325;
  for (; *kind; ++kind) hash = (hash ^ static_cast<unsigned char>(*kind)) * 0x100000001b3;
  lock();
  const bool found = said.find(hash) != nullptr;
  if (!found) said.insert(hash, "");
  unlock();
  return !found;
}

}  // namespace

bool say_once(const char *kind, const char *format, ...) {
  if (!is_new(kind)) return false;
  char text[2048];
  va_list values;
  va_start(values, format);
  std::vsnprintf(text, sizeof text, format, values);
  va_end(values);
  std::fprintf(stderr, "l0guard mock: %s\n", text);
  return true;
}

}  // namespace l0guard::mock
