// Appending launches of kernels, and running them.
#include "mock/driver/launches.hpp"

#include <algorithm>

#include "mock/driver/commands.hpp"
#include "mock/driver/driver.hpp"
#include "mock/driver/kernels.hpp"
#include "mock/driver/programs.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

using compute::Outcome;
using compute::Passing;

// How long the call that starts a kernel waits for it.
constexpr uint64_t kPatience = 1000000000;
// A kernel is expected to be brief if it is this small, and took no longer the last time.
constexpr double kBriefItems = 16384;
constexpr uint64_t kBriefTime = 1000000;
constexpr size_t kGroupCountSize = sizeof compute::Grid::groups;

bool is_lost;

void use_address(Command &command, Word address) {
  if (Allocation *memory = find_memory(address)) command.uses.add(memory);
}

// Puts an image or a sampler in the place of its handle.
void describe(Kernel::Value &value) {
  const auto put = [&](const auto &description) {
    value.bytes = {};
    value.bytes.append(reinterpret_cast<const unsigned char *>(&description), sizeof description);
  };
  if (value.object->type == type::sampler) return put(static_cast<const Sampler &>(*value.object).description);
  const auto &image = static_cast<const Image &>(*value.object);
  put(compute::Image{image.pixels ? as<void>(image.pixels->bytes) : nullptr,
                     image.sort,
                     image.layout,
                     image.number_type,
                     image.swizzled,
                     {image.extent[0], image.extent[1], image.extent[2]}});
}

// Takes what is set on the kernel now. An argument that was never set is zero, as it is on Intel's driver.
void take_arguments(Launch &launch) {
  const Vector<EntryPoint::Parameter> &parameters = launch.kernel->entry_point.parameters;
  launch.values = launch.kernel->arguments;
  while (launch.values.size() < parameters.size()) launch.values.add({});
  for (size_t n = 0; n < parameters.size(); ++n) {
    Kernel::Value &value = launch.values[n];
    if (value.object) describe(value);
    if (parameters[n].passing != Passing::kLocal) {
      value.size = value.size ? value.size : parameters[n].size;
      const size_t least = parameters[n].passing >= Passing::kImage ? sizeof(compute::Image) : value.size;
      while (value.bytes.size() < least) value.bytes.add(0);
    }
    launch.arguments.add({parameters[n].passing, value.bytes.begin(), value.size});
  }
}

// `groups` is read now, or when the kernel starts if the launch is indirect.
Result add_launch(Call &call, Command &command, Word handle, Word groups, bool is_indirect) {
  const Ref<Kernel> kernel = static_cast<Kernel *>(find(handle));
  command.uses.add(static_cast<Kernel *>(kernel));
  if (is_indirect) use_address(command, groups);
  const Vector<EntryPoint::Parameter> &parameters = kernel->entry_point.parameters;
  for (size_t n = 0; n < kernel->arguments.size(); ++n) {
    const Kernel::Value &value = kernel->arguments[n];
    if (value.object) command.uses.add(value.object);
    if (n >= parameters.size() || !parameters[n].is_number) use_address(command, value.word());
  }
  if (kernel->entry_point.is_empty) {
    // Whoever sets arguments expects results, and may have failed to read the module's file.
    if (kernel->entry_point.is_described || !kernel->arguments.size()) return ZE_RESULT_SUCCESS;
    return skip_or_refuse(call, *kernel, {"empty-module", false, {"its module is empty"}});
  }
  // Tracers' tests launch kernels so, and it would crash here.
  if (parameters.size() && !kernel->arguments.size()) {
    return skip_or_refuse(call, *kernel, {"unset-arguments", false, {"none of its arguments is set"}});
  }

  const Ref<Launch> launch = new Launch;
  launch->kernel = kernel;
  launch->grid = kernel->grid;
  launch->groups_at = is_indirect ? groups : 0;
  if (!is_indirect) std::memcpy(launch->grid.groups, as<void>(groups), kGroupCountSize);
  take_arguments(*launch);
  if (!kernel->built) {
    const Obstacle obstacle = build(*kernel);
    if (const Result result = judge_again(call)) return result;
    if (obstacle.word) return skip_or_refuse(call, *kernel, obstacle);
  }
  command.launches.add(launch);
  return ZE_RESULT_SUCCESS;
}

Result append_launch(Call &call, Word groups, bool is_indirect = false) {
  Command command = command_to(Command::Action::kLaunch);
  const Result result = add_launch(call, command, call[1], groups, is_indirect);
  return result ? result : append(call, command);
}

void lose_device(const Launch &launch, const compute::Error &error) {
  is_lost = true;
  say_once("failed-launch", "the kernel %.200s did not run, so the device is lost: %s",
           launch.kernel->entry_point.name.begin(), error.text);
  Record record = {"zeCommandListAppendLaunchKernel", "use", "kernel", "unsupported", launch.kernel->handle};
  record.result = ZE_RESULT_ERROR_DEVICE_LOST;
  record.detail = "failed-launch";
  publish(record);
}

// Null if there is nothing to run, or it cannot be.
compute::Job *start(const Command &command, const Launch &launch) {
  if (command.launch_count_at && launch.position >= *as<uint32_t>(command.launch_count_at)) return nullptr;
  compute::Grid grid = launch.grid;
  if (launch.groups_at) std::memcpy(grid.groups, as<void>(launch.groups_at), kGroupCountSize);
  double items = 1;
  for (size_t side = 0; side < 3; ++side) items = items * grid.groups[side] * grid.group_size[side];
  if (items == 0) return nullptr;
  const Kernel &kernel = *launch.kernel;
  const bool is_brief = !kernel.may_wait && items <= kBriefItems && kernel.last_time <= kBriefTime;
  compute::Error error;
  compute::Job *job =
      runtime().start(kernel.built, launch.arguments.begin(), launch.arguments.size(), grid, is_brief, error);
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
    if (starts) command.job = start(command, launch);
    if (!command.job) continue;
    compute::Error error;
    unlock();
    const Outcome outcome = runtime().await(command.job, patience, error);
    lock();
    if (starts) launch.kernel->last_time = outcome == Outcome::kRunning ? kPatience : os::now() - before;
    if (outcome == Outcome::kRunning) return false;
    command.job = nullptr;
    if (outcome == Outcome::kFailed) lose_device(launch, error);
  }
  return true;
}

bool has_lost_device() { return is_lost; }

BEHAVIOUR(k_zeCommandListAppendLaunchKernel, k_zeCommandListAppendLaunchCooperativeKernel) {
  return append_launch(call, call[2]);
}

BEHAVIOUR(k_zeCommandListAppendLaunchKernelWithParameters) {
  call.extension(ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
  return append_launch(call, call[2]);
}

BEHAVIOUR(k_zeCommandListAppendLaunchKernelIndirect) { return append_launch(call, call[2], true); }

BEHAVIOUR(k_zeCommandListAppendLaunchKernelWithArguments) {
  call.extension(ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
  Kernel &kernel = *call.object<Kernel>(1);
  if (kernel.entry_point.parameters.size() && !call[4]) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  uint32_t group_size[3];
  std::memcpy(group_size, call.pointers[3], sizeof group_size);
  if (const Result result = set_group_size(call, kernel, group_size)) return result;
  for (uint32_t n = 0; n < kernel.entry_point.parameters.size(); ++n) {
    const EntryPoint::Parameter &parameter = kernel.entry_point.parameters[n];
    const void *value = as<const void *>(call[4])[n];
    const bool is_local = parameter.passing == Passing::kLocal && value;
    const size_t size = is_local ? *static_cast<const size_t *>(value) : parameter.size;
    if (const Result result = set_argument(call, kernel, n, size, value)) return result;
  }
  return append_launch(call, reinterpret_cast<Word>(call.pointers[2]));
}

BEHAVIOUR(k_zeCommandListAppendLaunchMultipleKernelsIndirect) {
  if (call[1] && !call[4]) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  Command command = command_to(Command::Action::kLaunch);
  command.launch_count_at = call[3];
  use_address(command, call[3]);
  for (uint32_t n = 0; n < call[1]; ++n) {
    const size_t before = command.launches.size();
    const Result result = add_launch(call, command, as<Word>(call[2])[n], call[4] + n * kGroupCountSize, true);
    if (result) return result;
    if (command.launches.size() > before) command.launches[before]->position = n;
  }
  return append(call, command);
}

}  // namespace l0guard::mock
