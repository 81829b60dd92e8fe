#include <algorithm>
#include <cstring>

#include "mock/compute/os.hpp"
#include "mock/compute/runtime.hpp"
#include "mock/driver/containers.hpp"

namespace l0guard::compute {
namespace {

// Of Level Zero's flags, only one asks for more than is done anyway. The optimiser takes items to be independent.
// Before OpenCL 2.0, the runtime gives wrong results for a barrier that only one subgroup meets.
const char *options_for(const char *flags, bool needs_lockstep) {
  if (needs_lockstep) return "-cl-std=CL2.0 -cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt";
  const bool rounds = std::strstr(flags, "fp32-correctly-rounded-divide-sqrt");
  return rounds ? "-cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL2.0";
}

mock::Vector<char> log_of(cl::Handle program) {
  size_t size = 0;
  if (program) cl::GetProgramBuildInfo(program, cl::device, cl::kProgramBuildLog, 0, nullptr, &size);
  mock::Vector<char> log;
  log.add(0);
  for (size_t n = 0; n < size; ++n) log.add(0);
  if (size) cl::GetProgramBuildInfo(program, cl::device, cl::kProgramBuildLog, size, log.begin(), nullptr);
  return log;
}

// As one line. The optimiser's remarks are many, and would bury an error.
mock::Vector<char> without_remarks(const char *log) {
  mock::Vector<char> kept;
  for (size_t length = 0; *log; log += length + (log[length] == '\n')) {
    length = std::strcspn(log, "\n");
    if (!length || std::strncmp(log, "remark:", 7) == 0) continue;
    kept.append(log, length);
    kept.add(' ');
  }
  kept.add(0);
  return kept;
}

// With the end of the compiler's log, which is where its error is.
void explain(Error &error, cl::Handle program, cl::Status status) {
  constexpr size_t kMost = 800;
  const mock::Vector<char> log = without_remarks(log_of(program).begin());
  std::snprintf(error.text, sizeof error.text, "the CPU runtime cannot build its module (OpenCL error %d): %.800s",
                status, log.size() ? log.end() - std::min(log.size(), kMost) : "");
}

// Null, and the program is released, if the status is an error.
cl::Handle if_built(cl::Handle program, cl::Status status, Error &error) {
  if (!status && program) return program;
  explain(error, program, status);
  if (program) cl::ReleaseProgram(program);
  return nullptr;
}

cl::Handle compile(const Code &code, const char *options, bool whole, Error &error) {
  cl::Status status = 0;
  cl::Handle program = cl::CreateProgramWithIL(cl::context, code.bytes, code.size, &status);
  if (!status) {
    status = whole ? cl::BuildProgram(program, 1, &cl::device, options, nullptr, nullptr)
                   : cl::CompileProgram(program, 1, &cl::device, options, 0, nullptr, nullptr, nullptr, nullptr);
  }
  return if_built(program, status, error);
}

cl::Handle link(const Code *inputs, size_t count, const char *options, Error &error) {
  mock::Vector<cl::Handle> parts;
  while (parts.size() < count) {
    cl::Handle part = compile(inputs[parts.size()], options, false, error);
    if (!part) break;
    parts.add(part);
  }
  cl::Handle program = nullptr;
  if (parts.size() == count) {
    cl::Status status = 0;
    program = cl::LinkProgram(cl::context, 1, &cl::device, "", static_cast<uint32_t>(count), parts.begin(), nullptr,
                              nullptr, &status);
    program = if_built(program, status, error);
  }
  for (cl::Handle part : parts) cl::ReleaseProgram(part);
  return program;
}

uint32_t size_of(Kernel *kernel, uint32_t what) {
  uint64_t size = 0;
  cl::GetKernelWorkGroupInfo(kernel, cl::device, what, sizeof size, &size, nullptr);
  return static_cast<uint32_t>(size);
}

}  // namespace

Program *build(const Code *inputs, size_t count, const char *flags, Error &error) {
  const Containment containment;
  const bool needs_lockstep = std::any_of(inputs, inputs + count, [](const Code &code) { return code.needs_lockstep; });
  const char *options = options_for(flags, needs_lockstep);
  cl::Handle program = count == 1 ? compile(*inputs, options, true, error) : link(inputs, count, options, error);
  if (program && needs_lockstep && !std::strstr(log_of(program).begin(), "successfully vectorized")) {
    cl::ReleaseProgram(std::exchange(program, nullptr));
    error = {
        "its items must run in step, and the CPU runtime will not do that. If the program loads the runtime too, "
        "set CL_CONFIG_CPU_O0_VECTORIZATION=1"};
  }
  return static_cast<Program *>(program);
}

void release_program(Program *program) { cl::ReleaseProgram(program); }

void *find_variable(Program *program, const char *name, size_t &size) {
  void *address = nullptr;
  return cl::GetDeviceGlobalVariablePointerINTEL(cl::device, program, name, &size, &address) ? nullptr : address;
}

void *find_function(Program *program, const char *name) {
  void *address = nullptr;
  return cl::GetDeviceFunctionPointerINTEL(cl::device, program, name, &address) ? nullptr : address;
}

Kernel *make_kernel(Program *program, const char *name, Error &error) {
  cl::Status status = 0;
  cl::Handle kernel = cl::CreateKernel(program, name, &status);
  return kernel ? static_cast<Kernel *>(kernel) : fail(error, "the CPU runtime cannot make it", status);
}

void release_kernel(Kernel *kernel) { cl::ReleaseKernel(kernel); }

Needs needs_of(Kernel *kernel) {
  constexpr size_t kWideGroup = 64;
  size_t subgroup_size = 0;
  cl::GetKernelSubGroupInfo(kernel, cl::device, cl::kKernelMaxSubgroupSize, sizeof kWideGroup, &kWideGroup,
                            sizeof subgroup_size, &subgroup_size, nullptr);
  return {static_cast<uint32_t>(subgroup_size), size_of(kernel, cl::kKernelLocalMemorySize),
          size_of(kernel, cl::kKernelPrivateMemorySize)};
}

}  // namespace l0guard::compute
