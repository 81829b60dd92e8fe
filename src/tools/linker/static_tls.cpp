// Undoes a side effect of LD_AUDIT. With an auditor, glibc sizes static TLS before it has loaded the program's
// libraries, so one with a large initial-exec block, such as ThreadSanitizer's runtime or jemalloc, does not fit.
//
// Room cannot simply be reserved for all programs: it comes out of every thread's stack, and a small stack would be
// refused. So a program that needs more is started again, with enough, before any of its code has run.
#include <l0guard/portability.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tools/linker/module.hpp"

using l0guard::tools::Module;

namespace {

constexpr char kTunable[] = "glibc.rtld.optional_static_tls=";
constexpr char kRoom[] = "L0GUARD_STATIC_TLS";  // how much of the tunable's value is for this
constexpr size_t kGlibcsDefault = 512;

size_t needed;
bool started;

// Not argv, from which ld.so takes its own arguments when it is run as a program.
char **original_arguments() {
  FILE *file = std::fopen("/proc/self/cmdline", "re");
  char **words = nullptr;
  for (size_t count = 0, size = 0; file; ++count) {
    words = static_cast<char **>(reallocarray(static_cast<void *>(words), count + 1, sizeof *words));
    if (!words) break;
    words[count] = nullptr;
    if (getdelim(&words[count], &size, '\0', file) >= 0) continue;
    words[count] = nullptr;
    break;
  }
  if (file) std::fclose(file);
  return words;
}

// If this fails, the dynamic linker will say what does not fit.
void start_again(size_t room, size_t more) {
  const char *tunables = std::getenv("GLIBC_TUNABLES");
  size_t optional = kGlibcsDefault;
  for (const char *at = std::strstr(tunables ? tunables : "", kTunable); at; at = std::strstr(at + 1, kTunable)) {
    optional = std::strtoul(at + sizeof kTunable - 1, nullptr, 0);
  }
  char program[PATH_MAX] = {}, number[24];
  char *changed = nullptr;
  std::snprintf(number, sizeof number, "%zu", room + more);
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return;
  if (asprintf(&changed, "%s%s%s%zu", tunables ? tunables : "", tunables ? ":" : "", kTunable, optional + more) < 0)
    return;
  char **arguments = original_arguments();
  if (arguments && setenv("GLIBC_TUNABLES", changed, 1) == 0 && setenv(kRoom, number, 1) == 0)
    execv(program, arguments);
  std::free(static_cast<void *>(arguments));
  std::free(changed);
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is glibc's
extern "C" L0GUARD_EXPORT unsigned la_objopen(link_map *map, Lmid_t space, uintptr_t *) {
  const Module module = Module::of(map);
  if (started || space != LM_ID_BASE || !map->l_prev || !(module.value(DT_FLAGS) & DF_STATIC_TLS)) return 0;
  for (const Elf64_Phdr &segment : module.segments()) {
    if (segment.p_type == PT_TLS) needed += segment.p_memsz + segment.p_align;
  }
  const char *given = std::getenv(kRoom);
  const size_t room = given ? std::strtoul(given, nullptr, 10) : 0;
  if (needed > room + kGlibcsDefault) start_again(room, needed - room);
  return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is glibc's
extern "C" L0GUARD_EXPORT void la_activity(uintptr_t *, unsigned activity) {
  if (activity == LA_ACT_CONSISTENT) started = true;
}
