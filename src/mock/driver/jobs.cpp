#include "mock/driver/jobs.hpp"

#include "mock/driver/barrier_checks.hpp"
#include "mock/driver/flat_groups.hpp"
#include "mock/driver/guard_pages.hpp"
#include "mock/driver/instance.hpp"
#include "mock/driver/programs.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

using compute::Outcome;

// How long the call that starts a kernel waits for it.
constexpr uint64_t kPatience = 1000000000;
// A kernel is expected to be brief if it is this small, and took no longer the last time.
constexpr double kBriefItems = 16384;
constexpr uint64_t kBriefTime = 1000000;

bool is_lost;

void lose_device(const Launch &launch, const compute::Error &error) {
  is_lost = true;
  say_once("failed-launch", "the kernel %.200s did not run, so the device is lost: %s",
           launch.kernel->entry_point.name.begin(), error.text);
  Record record = {"zeCommandListAppendLaunchKernel", "use", "kernel", "unsupported", launch.kernel->handle};
  record.result = ZE_RESULT_ERROR_DEVICE_LOST;
  record.detail = "failed-launch";
  publish(record);
}

// Any word of them may be a pointer. The rest of what the kernel touches opens when it faults.
void open_arguments(const Command &command, const Launch &launch) {
  open_memory(command.launch_count_at, sizeof(uint32_t));
  open_memory(launch.groups_at, sizeof launch.grid.groups);
  for (const Kernel::Value &value : launch.values) {
    for (size_t at = 0; at + sizeof(Word) <= value.bytes.size(); at += sizeof(Word)) {
      Word address = 0;
      std::memcpy(&address, &value.bytes[at], sizeof address);
      open_memory(address, 1);
    }
  }
}

// Null if there is nothing to run, or it cannot be.
compute::Job *start(const Command &command, const Launch &launch) {
  if (command.launch_count_at && launch.position >= *as<uint32_t>(command.launch_count_at)) return nullptr;
  compute::Grid grid = launch.grid;
  if (launch.groups_at) std::memcpy(grid.groups, as<void>(launch.groups_at), sizeof grid.groups);
  double items = 1;
  for (size_t side = 0; side < 3; ++side) items = items * grid.groups[side] * grid.group_size[side];
  if (items == 0) return nullptr;
  const Kernel &kernel = *launch.kernel;
  const bool is_brief = !kernel.may_wait && items <= kBriefItems && kernel.last_time <= kBriefTime;
  if (launch.is_flat) grid = flattened(grid);
  compute::Error error;
  compute::Job *job = runtime().start(launch.is_flat ? kernel.built_flat : kernel.built, launch.arguments.begin(),
                                      launch.arguments.size(), grid, is_brief, error);
  if (!job) lose_device(launch, error);
  return job;
}

}  // namespace

bool run_launches(Command &command) {
  for (; command.launched < command.launches.size(); ++command.launched) {
    const Launch &launch = *command.launches[command.launched];
    const uint64_t patience = command.job || launch.kernel->last_time >= kPatience ? 0 : kPatience;
    const uint64_t before = os::now();
    const bool starts = !command.job;
    if (starts) {
      open_arguments(command, launch);
      note_kernel_start(launch.kernel->entry_point.name.begin());
      if (observer.load() && !runtime().can_take_faults()) forestall_faults();
      command.job = start(command, launch);
    }
    if (!command.job) {
      note_kernel_end();
      continue;
    }
    compute::Error error;
    unlock();
    const Outcome outcome = runtime().await(command.job, patience, error);
    lock();
    if (starts) launch.kernel->last_time = outcome == Outcome::kRunning ? kPatience : os::now() - before;
    if (outcome == Outcome::kRunning) return false;
    command.job = nullptr;
    note_kernel_end();
    if (outcome == Outcome::kFailed) lose_device(launch, error);
    if (take_broken_barrier()) lose_device(launch, {"some items of a group missed a barrier that others met"});
  }
  return true;
}

bool has_lost_device() { return is_lost; }

}  // namespace l0guard::mock
