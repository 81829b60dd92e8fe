// The file that this process runs.
#pragma once

#include <unistd.h>

#include <climits>
#include <cstring>

namespace l0guard::tools {

struct Program {
  Program() {
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) *path = '\0';
  }

  // Whether it is the interpreter itself, under any distribution's name. A program that only embeds Python goes on
  // after it, and has a status of its own.
  bool is_python() const {
    const char *slash = std::strrchr(path, '/');
    return slash && (!std::strncmp(slash, "/python", 7) || !std::strncmp(slash, "/platform-python", 16));
  }

  char path[PATH_MAX] = {};  // empty without /proc
};

}  // namespace l0guard::tools
