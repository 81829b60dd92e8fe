// The runtime's compiler installs handlers of its own for a dozen signals, SIGINT and SIGTERM among them.
#include <dlfcn.h>

#include <csignal>

#include "mock/compute/linux/load_runtime.hpp"
#include "mock/compute/os.hpp"
#include "mock/driver/containers.hpp"

namespace l0guard::compute {
namespace {

constexpr int kSignalCount = 32;

bool is_the_runtimes(const struct sigaction &action) {
  Dl_info info = {};
  return dladdr(reinterpret_cast<void *>(action.sa_handler), &info) && is_runtimes_library(info.dli_fname);
}

}  // namespace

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
