#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <initializer_list>

#include "inject/events.hpp"

namespace l0guard::inject {

constexpr int kFatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

Fault fault_of(int number, siginfo_t *info, void *context);
void change_mask(int how, std::initializer_list<int> numbers);
// Whether the program has left the signal's action at the default.
bool has_default_action(int number);
// For an auditor. True if the signal comes from `follow_into_next_round`, and has been dealt with.
bool take_step(const siginfo_t &info, void *context);

// With their ids. It neither locks nor allocates.
template <class Visit>
void each_other_thread(Visit visit) {
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const long self = syscall(SYS_gettid);
  alignas(dirent64) char entries[512];
  for (long size = 0; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < size;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(entries + at);
      int thread = 0;
      for (const char *digit = entry->d_name; *digit >= '0'; ++digit) thread = thread * 10 + *digit - '0';
      if (thread && thread != self) visit(static_cast<uint32_t>(thread));
      at += entry->d_reclen;
    }
  }
  close(folder);
}

}  // namespace l0guard::inject
