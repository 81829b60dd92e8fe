// Appending launches of kernels.
#include "mock/driver/commands.hpp"

namespace l0guard::mock {
namespace {

using Action = Command::Action;

void use_kernel(Command &command, Kernel &kernel) {
  command.uses.add(&kernel);
  for (const Kernel::Pointer &pointer : kernel.pointers) {
    if (Allocation *memory = find_memory(pointer.address)) command.uses.add(memory);
  }
}

}  // namespace

BEHAVIOUR(k_zeCommandListAppendLaunchKernel, k_zeCommandListAppendLaunchKernelWithParameters,
          k_zeCommandListAppendLaunchKernelWithArguments, k_zeCommandListAppendLaunchCooperativeKernel,
          k_zeCommandListAppendLaunchKernelIndirect) {
  Command command = command_to(Action::kLaunch);
  use_kernel(command, *call.object<Kernel>(1));
  return append(call, command);
}

BEHAVIOUR(k_zeCommandListAppendLaunchMultipleKernelsIndirect) {
  Command command = command_to(Action::kLaunch);
  for (Word n = 0; n < call[1]; ++n) use_kernel(command, *static_cast<Kernel *>(find(as<Word>(call[2])[n])));
  return append(call, command);
}

}  // namespace l0guard::mock
