// The mock loader. Like the real one it loads its driver at the first init and frees it when it dies.
#include <atomic>
#include <cstdio>

#include "testkit/mock/driver.hpp"
#include "testkit/mock/journal.hpp"
#include "testkit/mock/tracing.hpp"
#include "testkit/os/os.hpp"

namespace l0guard::mock {
namespace {

std::atomic<void *> driver;
std::atomic<decltype(&l0guard_mock_in_teardown)> driver_in_teardown;
std::atomic<decltype(&l0guard_mock_call)> call_driver;  // set last
std::atomic<bool> dead;

void die() {
  dead.store(true);
  note("loader-died");
  if (driver.load() && !os::others_are_killed()) os::unload(driver.load());
}

struct Start {
  Start() {
    open_journal();
    os::at_unload(die);
  }
} const start;

void load_driver() {
  void *library = os::load(os::library_beside("l0guard_mock_driver").bytes);
  if (!library) return;
  driver_in_teardown.store(os::find<decltype(l0guard_mock_in_teardown)>(library, "l0guard_mock_in_teardown"));
  call_driver.store(os::find<decltype(l0guard_mock_call)>(library, "l0guard_mock_call"));
  if (driver.exchange(library)) os::unload(library);
}

Result dispatch(Id id, Word *arguments) {
  if (dead.load()) {
    journal({kFunctionNames[id], "use", "-", "after-death", arguments[0], 0, kUninitialized});
    return kUninitialized;
  }
  if (!call_driver.load() && (id == k_zeInit || id == k_zeInitDrivers || id == k_zesInit)) load_driver();
  if (const auto call = call_driver.load()) return trace(id, arguments, call);
  // Before init there are no handles, so one that is released here is from an earlier instance.
  if (static_cast<l0guard_kind_t>(id) < L0GUARD_KIND_COUNT) {
    journal({kFunctionNames[id], "destroy", "-", "stale", arguments[0], 0, kUninitialized});
  }
  return kUninitialized;
}

}  // namespace
}  // namespace l0guard::mock

#define L0GUARD_MOCK_ENTRY extern "C" L0GUARD_EXPORT
#include "testkit/mock/entries.hpp"

using namespace l0guard::mock;

L0GUARD_MOCK_ENTRY bool zelCheckIsLoaderInTearDown() {
  return dead.load() || (call_driver.load() && driver_in_teardown.load()());
}

L0GUARD_MOCK_ENTRY Result zelLoaderGetVersions(size_t *count, void *versions) {
  // zel_component_version_t
  struct Version {
    char name[64];
    uint32_t specification;
    int major, minor, patch;
  };
  if (dead.load()) journal({"zelLoaderGetVersions", "use", "-", "after-death"});
  const bool initialised = call_driver.load() != nullptr;
  if (versions && *count > 0 && initialised) *static_cast<Version *>(versions) = {"loader", 0x10003, 0, 0, 0};
  *count = initialised ? 1 : 0;
  return kSuccess;
}
