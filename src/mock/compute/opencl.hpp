// The little of OpenCL that the mock uses, with the numbers of its specification, so that building needs no headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace l0guard::compute::cl {

using Handle = void *;
using Status = int32_t;

constexpr uint64_t kDeviceTypeCpu = 2;
constexpr uint32_t kProgramBuildLog = 0x1183;
constexpr uint32_t kKernelLocalMemorySize = 0x11b2;
constexpr uint32_t kKernelPrivateMemorySize = 0x11b4;
constexpr uint32_t kKernelMaxSubgroupSize = 0x2033;
constexpr uint64_t kQueueProperties = 0x1093;
constexpr uint64_t kOnCallingThread = 1U << 31;  // Intel's
constexpr Status kComplete = 0;
constexpr uint64_t kUseHostPointer = 8;

struct ImageFormat {
  uint32_t order;
  uint32_t type;
};

struct ImageShape {
  uint32_t type;
  size_t width, height, depth, layers, pitch, slice_pitch;
  uint32_t levels, samples;
  Handle buffer;
};

using Callback = void (*)(Handle, Status, void *);

// X(result, name without "cl", parameters)
// clang-format off
#define L0GUARD_CL_FUNCTIONS(X) \
  X(Status, GetPlatformIDs, uint32_t, Handle *, uint32_t *) \
  X(Status, GetDeviceIDs, Handle, uint64_t, uint32_t, Handle *, uint32_t *) \
  X(Handle, CreateContext, const intptr_t *, uint32_t, const Handle *, void *, void *, Status *) \
  X(Handle, CreateCommandQueueWithProperties, Handle, Handle, const uint64_t *, Status *) \
  X(Handle, CreateProgramWithIL, Handle, const void *, size_t, Status *) \
  X(Status, BuildProgram, Handle, uint32_t, const Handle *, const char *, void *, void *) \
  X(Status, CompileProgram, Handle, uint32_t, const Handle *, const char *, uint32_t, void *, void *, void *, void *) \
  X(Handle, LinkProgram, Handle, uint32_t, const Handle *, const char *, uint32_t, const Handle *, void *, void *, Status *) \
  X(Status, GetProgramBuildInfo, Handle, Handle, uint32_t, size_t, void *, size_t *) \
  X(Status, ReleaseProgram, Handle) \
  X(Status, GetDeviceGlobalVariablePointerINTEL, Handle, Handle, const char *, size_t *, void **) \
  X(Status, GetDeviceFunctionPointerINTEL, Handle, Handle, const char *, void **) \
  X(Handle, CreateKernel, Handle, const char *, Status *) \
  X(Status, ReleaseKernel, Handle) \
  X(Status, GetKernelWorkGroupInfo, Handle, Handle, uint32_t, size_t, void *, size_t *) \
  X(Status, GetKernelSubGroupInfo, Handle, Handle, uint32_t, size_t, const void *, size_t, void *, size_t *) \
  X(Status, SetKernelArg, Handle, uint32_t, size_t, const void *) \
  X(Status, SetKernelArgMemPointerINTEL, Handle, uint32_t, const void *) \
  X(Handle, CreateImage, Handle, uint64_t, const ImageFormat *, const ImageShape *, void *, Status *) \
  X(Status, ReleaseMemObject, Handle) \
  X(Handle, CreateSampler, Handle, uint32_t, uint32_t, uint32_t, Status *) \
  X(Status, EnqueueNDRangeKernel, Handle, Handle, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t, const Handle *, Handle *) \
  X(Status, Flush, Handle) \
  X(Status, Finish, Handle) \
  X(Status, SetEventCallback, Handle, Status, Callback, void *) \
  X(Status, ReleaseEvent, Handle)

#define L0GUARD_CL_DECLARE(Result, name, ...) inline Result (*name)(__VA_ARGS__);
L0GUARD_CL_FUNCTIONS(L0GUARD_CL_DECLARE)
// clang-format on

inline Handle device;
inline Handle context;

}  // namespace l0guard::compute::cl
