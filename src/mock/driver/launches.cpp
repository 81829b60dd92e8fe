// Appending launches of kernels.
#include <algorithm>

#include "mock/driver/addresses.hpp"
#include "mock/driver/commands.hpp"
#include "mock/driver/kernels.hpp"
#include "mock/driver/memory.hpp"
#include "mock/driver/programs.hpp"

namespace l0guard::mock {
namespace {

using compute::Passing;

constexpr size_t kGroupCountSize = sizeof compute::Grid::groups;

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

// It broadcasts in wide subgroups, or its subgroups span rows.
bool needs_flat_copy(const Kernel &kernel, const uint32_t *size) {
  if (kernel.entry_point.broadcasts && kernel.entry_point.required_subgroup_size > kWidestBroadcast) return true;
  return kernel.entry_point.sees_subgroups && size[1] * size[2] > 1 &&
         size[0] % std::max(kernel.needs.subgroup_size, 1U);
}

// Takes what is set on the kernel now. An argument that was never set is zero, as it is on Intel's driver.
void take_arguments(Launch &launch) {
  const Vector<EntryPoint::Parameter> &parameters = launch.kernel->entry_point.parameters;
  launch.values = launch.kernel->arguments;
  while (launch.values.size() < parameters.size()) launch.values.add({});
  for (size_t n = 0; n < parameters.size(); ++n) {
    Kernel::Value &value = launch.values[n];
    if (value.object) describe(value);
    if (parameters[n].passing == Passing::kLocal) {
      // Kernels that run past the end of their local memory get away with that much on a GPU.
      value.size = in_local_steps(value.size);
    } else {
      value.size = value.size ? value.size : parameters[n].size;
      const size_t least = parameters[n].passing >= Passing::kImage ? sizeof(compute::Image) : value.size;
      while (value.bytes.size() < least) value.bytes.add(0);
    }
    launch.arguments.add({parameters[n].passing, value.bytes.begin(), value.size});
  }
}

// Intel's driver takes any address, and the GPU faults when the kernel follows it.
bool follows_a_hosts_pointer(const Kernel &kernel) {
  const Vector<FollowedPointer> &followed = kernel.entry_point.followed;
  return std::any_of(followed.begin(), followed.end(), [&](const FollowedPointer &pointer) {
    if (pointer.parameter >= kernel.arguments.size()) return false;
    const EntryPoint::Parameter &parameter = kernel.entry_point.parameters[pointer.parameter];
    const Vector<unsigned char> &bytes = kernel.arguments[pointer.parameter].bytes;
    const bool is_struct = parameter.passing == Passing::kValue && !parameter.is_number;
    if (pointer.is_inside != is_struct || pointer.offset + sizeof(Word) > bytes.size()) return false;
    Word address = 0;
    std::memcpy(&address, &bytes[pointer.offset], sizeof address);
    // It may be the end of an array.
    return !is_among_allocations(address) && is_hosts_own(address) && is_hosts_own(address - 1) &&
           os::is_readable(address & ~Word{7});
  });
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
  if (follows_a_hosts_pointer(*kernel)) {
    if (const Result result = call.refuse_unless_lenient("unreachable-memory")) return result;
  }
  if (const Result result = check_local_memory(call, *kernel)) return result;
  if (kernel->entry_point.is_empty) {
    // Whoever sets arguments expects results, and may have failed to read the module's file.
    if (kernel->entry_point.is_described || !kernel->arguments.size()) return ZE_RESULT_SUCCESS;
    return skip_or_refuse(call, *kernel, {"empty-module", {"its module is empty"}});
  }
  if (parameters.size() && !kernel->arguments.size()) {
    return skip_or_refuse(call, *kernel, {"unset-arguments", {"none of its arguments is set"}});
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
    if (const Result result = check_local_memory(call, *kernel)) return result;
  }
  launch->is_flat = needs_flat_copy(*kernel, launch->grid.group_size);
  if (launch->is_flat) {
    const Obstacle obstacle = build_flat(*kernel);
    if (const Result result = judge_again(call)) return result;
    if (obstacle.word) return skip_or_refuse(call, *kernel, obstacle);
  }
  command.launches.add(launch);
  return ZE_RESULT_SUCCESS;
}

bool is_cooperative(const Call &call) {
  const View wanted = call.extension(ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
  return call.id == k_zeCommandListAppendLaunchCooperativeKernel ||
         (wanted && wanted[ze_command_list_append_launch_kernel_param_cooperative_desc_t::isCooperative]);
}

Result append_launch(Call &call, Word groups, bool is_indirect = false) {
  if (is_cooperative(call) && *std::max_element(as<uint32_t>(groups), as<uint32_t>(groups) + 3) > 1) {
    return call.reject("it has more groups than zeKernelSuggestMaxCooperativeGroupCount allows");
  }
  Command command = command_to(Command::Action::kLaunch);
  const Result result = add_launch(call, command, call[1], groups, is_indirect);
  return result ? result : append(call, command);
}

}  // namespace

BEHAVIOUR(k_zeCommandListAppendLaunchKernel, k_zeCommandListAppendLaunchCooperativeKernel,
          k_zeCommandListAppendLaunchKernelWithParameters) {
  return append_launch(call, call[2]);
}

BEHAVIOUR(k_zeCommandListAppendLaunchKernelIndirect) { return append_launch(call, call[2], true); }

BEHAVIOUR(k_zeCommandListAppendLaunchKernelWithArguments) {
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
