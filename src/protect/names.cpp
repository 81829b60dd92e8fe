#include "protect/names.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "inject/linux/preload/link_maps.hpp"
#include "inject/linux/preload/loads.hpp"
#include "protect/settings.hpp"

namespace l0guard::protect {
namespace {

using namespace inject;

std::atomic<uint64_t> matched;  // a bit for each name

// libccl.so, libccl.so.1 and libccl.so.1.0 are all one library's names.
bool is_more_exact(const char *name, const char *than) {
  const size_t length = std::strlen(than);
  return std::strncmp(name, than, length) == 0 && name[length] == '.' &&
         name[length + std::strspn(name + length, ".0123456789")] == '\0';
}

bool fits(const char *pattern, const char *name) {
  if (std::strcmp(pattern, name) == 0 || is_more_exact(name, pattern) || is_more_exact(pattern, name)) return true;
  if (!std::strpbrk(pattern, "*?[")) return false;
  char shorter[PATH_MAX];
  std::snprintf(shorter, sizeof shorter, "%s", name);
  while (fnmatch(pattern, shorter, 0) != 0) {
    char *dot = std::strrchr(shorter, '.');
    if (!dot || dot[std::strspn(dot, ".0123456789")] != '\0') return false;
    *dot = '\0';
  }
  return true;
}

bool is_same_file(const char *one, const char *other) {
  struct stat first = {}, second = {};
  return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool matches(const char *pattern, const ElfModule &module) {
  const char *last = file_name(pattern);
  if (!fits(last, file_name(module.name)) && !fits(last, soname_of(module))) return false;
  return last == pattern || fits(pattern, module.name) || is_same_file(pattern, module.name);
}

struct Token {
  explicit Token(size_t index) { std::snprintf(path, sizeof path, "%s-%zu", settings().job_path, index); }
  char path[PATH_MAX];
};

// At once, since this process may yet be killed.
void note_match(size_t index) {
  const Settings &given = settings();
  if (matched.fetch_or(uint64_t{1} << index) >> index & 1) return;
  if (given.job_path && given.job != getpid() && kill(given.job, 0) == 0) mknod(Token(index).path, S_IFREG | 0600, 0);
}

void match_all() {
  each_module([](const link_map *map) { is_named(ElfModule::of(map)); });
}

void conclude(bool has_seen_all) {
  static std::atomic<bool> done;
  const Settings &given = settings();
  if (given.job != getpid() || done.exchange(true)) return;
  for (size_t index = 0; index < given.name_count; ++index) {
    const bool elsewhere = given.job_path && unlink(Token(index).path) == 0;
    if (has_seen_all && !elsewhere && !(matched.load() >> index & 1) && given.verbosity != Verbosity::kQuiet)
      say("--keep %s matched no library that was loaded before the exit", given.names[index]);
  }
}

}  // namespace

bool is_essential(const ElfModule &module) {
  return !*module.name || is_libc(module) || module.definition("_rtld_global") || module.definition("__vdso_time") ||
         module.definition("__kernel_clock_gettime") || module.definition("l0guard_protect_locked");
}

bool is_named(const ElfModule &module) {
  const Settings &given = settings();
  bool found = false;
  for (size_t index = 0; index < given.name_count; ++index) {
    if (!matches(given.names[index], module) || is_essential(module)) continue;
    note_match(index);
    found = true;
  }
  return found;
}

void settle_names() {
  if (!settings().name_count) return;
  const UnloadsHeld held;
  match_all();
  conclude(true);
}

void settle_names_at_once() {
  if (!settings().name_count || settings().job != getpid()) return;
  struct stat threads = {};
  const bool is_alone = stat("/proc/self/task", &threads) == 0 && threads.st_nlink <= 3;
  if (is_alone) match_all();
  conclude(is_alone);
}

}  // namespace l0guard::protect
