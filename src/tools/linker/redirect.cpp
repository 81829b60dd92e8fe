// An LD_AUDIT library that sends the dynamic linker to chosen files, however a library is asked for: by its name, by
// another version's name or by an absolute path. L0GUARD_REDIRECT has a line STEM=PATH for each, where the stem is the
// file's name up to ".so".
#include <l0guard/portability.h>
#include <link.h>

#include <cstdlib>
#include <cstring>

namespace {

// A copy, since the program may change its environment. Each line ends in a null, and an empty one ends them all.
char *rules;

}  // namespace

extern "C" L0GUARD_EXPORT unsigned la_version(unsigned) {
  const char *given = std::getenv("L0GUARD_REDIRECT");
  rules = given ? static_cast<char *>(std::calloc(std::strlen(given) + 2, 1)) : nullptr;
  for (size_t i = 0; rules && given[i]; ++i) rules[i] = given[i] == '\n' ? '\0' : given[i];
  return 1;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is glibc's
extern "C" L0GUARD_EXPORT char *la_objsearch(const char *name, uintptr_t *, unsigned step) {
  const char *slash = std::strrchr(name, '/');
  const char *stem = slash ? slash + 1 : name;
  const char *end = std::strstr(stem, ".so");
  for (char *rule = rules; step == LA_SER_ORIG && end && rule && *rule; rule += std::strlen(rule) + 1) {
    const auto length = static_cast<size_t>(end - stem);
    if (std::strncmp(rule, stem, length) == 0 && rule[length] == '=') return rule + length + 1;
  }
  return const_cast<char *>(name);
}
