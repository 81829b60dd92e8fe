#include <l0guard/portability.h>

#include <type_traits>

#include "mock/compute/os.hpp"
#include "mock/compute/runtime.hpp"
#include "mock/os/os.hpp"

namespace l0guard::compute {
namespace {

constexpr Runtime kRuntime = {build,          release_program, find_variable, find_function, make_kernel,
                              release_kernel, needs_of,        start,         await,         can_take_faults};

bool is_missing;
Error failure;

// The name of the first that it lacks, or null.
const char *bind_functions(void *library) {
#define L0GUARD_CL_BIND(Result, name, ...)                                             \
  cl::name = os::find<std::remove_pointer_t<decltype(cl::name)>>(library, "cl" #name); \
  if (!cl::name) return "cl" #name;
  L0GUARD_CL_FUNCTIONS(L0GUARD_CL_BIND)
  return nullptr;
}

void make_context() {
  cl::Handle platform = nullptr;
  cl::Status status = cl::GetPlatformIDs(1, &platform, nullptr);
  if (!status) status = cl::GetDeviceIDs(platform, cl::kDeviceTypeCpu, 1, &cl::device, nullptr);
  if (!status) cl::context = cl::CreateContext(nullptr, 1, &cl::device, nullptr, nullptr, &status);
  if (!cl::context) fail(failure, "the CPU runtime has no device that works here", status);
}

}  // namespace

void open_runtime() {
  Path path;
  is_missing = !find_runtime(path);
  if (is_missing) return;
  const Containment containment;
  inspect_earlier_threads();
  void *library = load_for_good(path);
  if (!library) {
    std::snprintf(failure.text, sizeof failure.text, "the CPU runtime does not load: %.900s", os::load_error().bytes);
  } else if (const char *missing = bind_functions(library)) {
    std::snprintf(failure.text, sizeof failure.text, "%.900s is not Intel's CPU runtime: it has no %s", path, missing);
  } else {
    with_switch_on(kLockstepSwitch, make_context);
  }
}

extern "C" L0GUARD_EXPORT const Runtime *l0guard_compute_open(bool &found, Error &error) {
  const char *obstacle = open_once();
  found = !is_missing;
  std::snprintf(error.text, sizeof error.text, "%s", obstacle ? obstacle : failure.text);
  return !obstacle && cl::context ? &kRuntime : nullptr;
}

}  // namespace l0guard::compute
