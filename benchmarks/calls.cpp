// One destroy into an empty driver, behind each kind of check.
#include <dlfcn.h>
#include <l0guard/ze.h>

#define _LGPL_SOURCE  // NOLINT(bugprone-reserved-identifier): makes liburcu's read side inline
#include <urcu/urcu-memb.h>

#include <l0guard/l0guard.hpp>
#include <shared_mutex>

#include "timing.hpp"

extern "C" bool zelCheckIsLoaderInTearDown();

namespace {

l0guard_t *guard;
std::atomic<bool> closed;
std::shared_mutex mutex;
auto *const event = reinterpret_cast<ze_event_handle_t>(16);

// Lambdas, so that each is inlined into its loop.
constexpr auto behind_teardown_check = [] {
  if (!zelCheckIsLoaderInTearDown()) zeEventDestroy(event);
};

constexpr auto behind_section = [] {
  if (const l0guard::Section section{guard}) zeEventDestroy(event);
};

constexpr auto behind_shared_mutex = [] {
  const std::shared_lock lock(mutex);
  if (!closed.load(std::memory_order_relaxed)) zeEventDestroy(event);
};

void behind_module_check() {
  if (void *loader = dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    zeEventDestroy(event);
    dlclose(loader);
  }
}

void behind_liburcu(long times) {
  urcu_memb_register_thread();
  for (long i = 0; i < times; ++i) {
    urcu_memb_read_lock();
    if (!closed.load(std::memory_order_relaxed)) zeEventDestroy(event);
    urcu_memb_read_unlock();
  }
  urcu_memb_unregister_thread();
}

}  // namespace

int main() {
  require(zeInit(0) == ZE_RESULT_SUCCESS && l0guard_attach(nullptr, &guard) == L0GUARD_OK, "attached");
  for (const int threads : {1, 2}) {
    compare({entrant("zelCheckIsLoaderInTearDown", behind_teardown_check),
             entrant("l0guard drop-in", [] { l0guard_zeEventDestroy(guard, event); }),
             entrant("unguarded", [] { zeEventDestroy(event); }),
             entrant("l0guard section", behind_section),
             entrant("two empty calls", [] { l0guard_abi_version(), zeEventDestroy(event), l0guard_abi_version(); }),
             {"liburcu", behind_liburcu},
             entrant("std::shared_mutex", behind_shared_mutex)},
            threads, 100000, 501);
    compare({entrant("module check", behind_module_check)}, threads, 50000, 9);
  }
  const l0guard_counts_t counts = l0guard::Guard(guard).counts();
  require(counts.destroyed > 0 && counts.skipped + counts.failed == 0, "every drop-in reached the driver");
}
