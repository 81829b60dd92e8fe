// The runtime's compiler installs handlers of its own for a dozen signals, SIGINT and SIGTERM among them.
#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "mock/compute/linux/load_runtime.hpp"
#include "mock/compute/os.hpp"
#include "mock/driver/containers.hpp"

namespace l0guard::compute {
namespace {

constexpr int kSignalCount = 32;

bool may_workers_block_faults;

bool is_the_runtimes(const struct sigaction &action) {
  Dl_info info = {};
  return dladdr(reinterpret_cast<void *>(action.sa_handler), &info) && is_runtimes_library(info.dli_fname);
}

// The path is that of a thread's status.
bool blocks_faults(const char *path) {
  constexpr char kField[] = "SigBlk:";
  std::FILE *status = std::fopen(path, "re");
  if (!status) return false;
  bool blocks = false;
  for (char line[256]; !blocks && std::fgets(line, sizeof line, status);) {
    blocks = std::strstr(line, kField) == line && std::strtoull(line + sizeof kField, nullptr, 16) >> (SIGSEGV - 1) & 1;
  }
  std::fclose(status);
  return blocks;
}

}  // namespace

void inspect_earlier_threads() {
  // The runtime would keep it loaded anyway.
  if (!dlopen("libtbb.so.12", RTLD_LAZY | RTLD_NOLOAD)) return;
  glob_t threads = {};
  may_workers_block_faults = glob("/proc/self/task/*/status", GLOB_NOSORT, nullptr, &threads) != 0 ||
                             std::any_of(threads.gl_pathv, threads.gl_pathv + threads.gl_pathc, blocks_faults);
  globfree(&threads);
}

bool can_take_faults() {
  struct sigaction action = {};
  sigaction(SIGSEGV, nullptr, &action);
  return !may_workers_block_faults && action.sa_handler != SIG_IGN;
}

bool FaultsAllowed::block_faults(bool blocks) {
  sigset_t faults;
  sigset_t before;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(blocks ? SIG_BLOCK : SIG_UNBLOCK, &faults, &before);
  return sigismember(&before, SIGSEGV) == 1;
}

struct Containment::State : mock::Allocated {
  struct sigaction before[kSignalCount] = {};
};

Containment::Containment() : state_(new State) {
  for (int signal = 1; signal < kSignalCount; ++signal) sigaction(signal, nullptr, &state_->before[signal]);
}

Containment::~Containment() {
  for (int signal = 1; signal < kSignalCount; ++signal) {
    struct sigaction now = {};
    sigaction(signal, nullptr, &now);
    const struct sigaction &before = state_->before[signal];
    if (now.sa_handler != before.sa_handler && is_the_runtimes(now)) sigaction(signal, &before, nullptr);
  }
  delete state_;
}

}  // namespace l0guard::compute
