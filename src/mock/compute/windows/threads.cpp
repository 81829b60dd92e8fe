#include "mock/compute/os.hpp"
#include "mock/compute/windows/system.hpp"
#include "mock/driver/containers.hpp"
#include "mock/os/os.hpp"

namespace l0guard::compute {
namespace {

struct Task {
  void *(*function)(void *);
  void *argument;
};

DWORD WINAPI run_task(void *memory) {
  const Task task = *static_cast<Task *>(memory);
  std::free(memory);
  task.function(task.argument);
  return 0;
}

struct Visit {
  void (*function)(void *);
  void *argument;
  void *home;
};

void WINAPI run_visit(void *memory) {
  const Visit &visit = *static_cast<Visit *>(memory);
  visit.function(visit.argument);
  SwitchToFiber(visit.home);
}

// GCC 12 takes GetCurrentFiber's read through the segment register for one of a null pointer.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Warray-bounds"
#endif
void *current_fiber() { return GetCurrentFiber(); }

}  // namespace

bool is_in_dll_main() {
  constexpr size_t kLoaderLockInPeb = 0x110;
  char *peb = platform::from_ntdll<char *(NTAPI *)()>("RtlGetCurrentPeb")();
  const CRITICAL_SECTION *lock = *reinterpret_cast<CRITICAL_SECTION **>(peb + kLoaderLockInPeb);
  return os::others_are_killed() || reinterpret_cast<uintptr_t>(lock->OwningThread) == GetCurrentThreadId();
}

void inspect_earlier_threads() {}
bool can_take_faults() { return true; }
bool FaultsAllowed::block_faults(bool) { return false; }

Semaphore *make_semaphore() {
  return static_cast<Semaphore *>(mock::or_abort(CreateSemaphoreW(nullptr, 0, MAXLONG, nullptr)));
}

void post(Semaphore *semaphore) { ReleaseSemaphore(semaphore, 1, nullptr); }

bool wait_for(Semaphore *semaphore, uint64_t timeout) {
  return WaitForSingleObject(semaphore, static_cast<DWORD>(timeout / 1000000)) == WAIT_OBJECT_0;
}

// A program's threads have 1 MiB, unless it asks for more.
bool has_stack_for_a_kernel() {
  MEMORY_BASIC_INFORMATION stack = {};
  VirtualQuery(&stack, &stack, sizeof stack);
  return reinterpret_cast<uintptr_t>(&stack) - reinterpret_cast<uintptr_t>(stack.AllocationBase) > kKernelsStack;
}

bool start_helper(void *(*function)(void *), void *argument) {
  if (is_in_dll_main()) return false;
  auto *task = static_cast<Task *>(mock::or_abort(std::malloc(sizeof(Task))));
  *task = {function, argument};
  const HANDLE thread =
      CreateThread(nullptr, 2 * kKernelsStack, run_task, task, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (!thread) std::free(task);
  return thread && CloseHandle(thread);
}

void with_stack_for_a_kernel(void (*function)(void *), void *argument) {
  if (has_stack_for_a_kernel()) return function(argument);
  void *converted = ConvertThreadToFiberEx(nullptr, FIBER_FLAG_FLOAT_SWITCH);
  const bool was_fiber = !converted && GetLastError() == ERROR_ALREADY_FIBER;
  Visit visit = {function, argument, was_fiber ? current_fiber() : mock::or_abort(converted)};
  void *fiber = mock::or_abort(CreateFiberEx(0, 2 * kKernelsStack, FIBER_FLAG_FLOAT_SWITCH, run_visit, &visit));
  SwitchToFiber(fiber);
  DeleteFiber(fiber);
  if (converted) ConvertFiberToThread();
}

}  // namespace l0guard::compute
