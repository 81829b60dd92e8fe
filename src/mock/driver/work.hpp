// The mock device at work. As a rule it has no thread: each call to the driver brings it up to the present.
//
// By default a call returns only when the commands that it set going have taken their few microseconds, so results do
// not depend on timing. With a work time, or while work is held, commands stay in flight after the call.
#pragma once

#include "mock/driver/call.hpp"
#include "mock/driver/jobs.hpp"
#include "mock/driver/missing_waits.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {

// The least time that a launch, a copy or a fill takes. 0 for the default.
void set_work_time(uint64_t nanoseconds);
void hold_work(bool hold);
bool is_work_held();

// Runs a copy of the command after those that the queue has. `list` is where it came from.
void submit(Queue &queue, Queue &list, const Command &command);

// Keeps the memory until the kernels that have been submitted end, since any of them may find a pointer to it.
void keep_for_kernels(Object &memory);

// Starts and finishes whatever can by now.
void advance_work();
void settle_work();

// After a fork: a child's memory must not be written by its parent's commands.
void forget_work_in_child();

bool is_idle(const Device &device);
// Whether one is writing to memory just now, on a thread that does not have the lock.
bool is_running_kernel();

// Once the driver is dead, waits for the end of its thread, if it has one.
void end_background_work();

// Lets time pass without the lock. False, with a verdict, if the driver has died meanwhile.
bool pause(Call &call, uint64_t waited);

// SUCCESS once the condition holds, or NOT_READY after the timeout, in nanoseconds. Any object that the condition
// reads needs a Ref.
template <class Condition>
Result await(Call &call, uint64_t timeout, Condition condition) {
  for (const uint64_t start = os::now(); !condition();) {
    const uint64_t waited = os::now() - start;
    if (waited >= timeout) return ZE_RESULT_NOT_READY;
    if (!pause(call, waited)) return ZE_RESULT_ERROR_UNINITIALIZED;
  }
  return has_lost_device() ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

// These tell the program that work has finished, so it counts as waited for.
Result await_queue(Call &call, uint64_t timeout, const Queue &queue);
bool is_seen_signalled(const Event &event);
bool is_seen_unused(const Object &object);

// As a ze_kernel_timestamp_result_t.
void put_times(const Event &event, Word address);

}  // namespace l0guard::mock
