// What this library asks of an OS. Each OS answers in a folder of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mock/compute/compute.hpp"

namespace l0guard::compute {

// In UTF-8.
constexpr size_t kPathSize = 4096;
using Path = char[kPathSize];

// The path in L0GUARD_MOCK_CPU_RUNTIME, or else that of Intel's runtime: the command's own before l0guard's, and that
// before the system's. False if there is none.
bool find_runtime(Path &path);

// Neither the library nor what it brings is ever unloaded or torn down. Only for open_runtime.
void *load_for_good(const char *path);

// Sees to it that open_runtime has run, once. Returns null, or why this process cannot use the runtime.
const char *open_once();

// Calls `function` with the environment variable set to 1.
void with_switch_on(const char *variable, void (*function)());

// The runtime shares its threads with the program's own use of TBB, so the program may have started them. Only for
// open_runtime, before it loads the runtime.
void inspect_earlier_threads();
// False if a fault in a kernel may end the process unheard: the program ignores the signal, or those threads block it.
bool can_take_faults();

// A scope in which this thread, and any that the runtime starts from it, can take a fault and go on. Under `check`,
// that is how a kernel opens device memory. The program may have blocked the signal.
class FaultsAllowed {
 public:
  FaultsAllowed() : was_blocked_(block_faults(false)) {}
  FaultsAllowed(const FaultsAllowed &) = delete;
  FaultsAllowed &operator=(const FaultsAllowed &) = delete;
  ~FaultsAllowed() {
    if (was_blocked_) block_faults(true);
  }

 private:
  // Returns whether they were blocked.
  static bool block_faults(bool blocks);

  const bool was_blocked_;
};

// A scope in which the runtime loads or compiles. What it does to the process meanwhile, such as taking the program's
// signals, is undone.
class Containment {
 public:
  Containment();
  Containment(const Containment &) = delete;
  Containment &operator=(const Containment &) = delete;
  ~Containment();

  struct State;

 private:
  const FaultsAllowed faults_;
  State *state_;
};

// It is never freed.
struct Semaphore;
Semaphore *make_semaphore();
void post(Semaphore *semaphore);
// False if this many nanoseconds have passed.
bool wait_for(Semaphore *semaphore, uint64_t timeout);

// The runtime takes up to 4 MiB of whichever stack it runs on.
constexpr uintptr_t kKernelsStack = 6 << 20;

bool has_stack_for_a_kernel();

// Starts a thread that has such a stack. False if it would not begin to run, as in DllMain.
bool start_helper(void *(*function)(void *), void *argument);

// Calls the function on this thread, with such a stack where the OS can lend one.
void with_stack_for_a_kernel(void (*function)(void *), void *argument);

}  // namespace l0guard::compute
