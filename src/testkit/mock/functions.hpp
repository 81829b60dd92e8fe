// The functions that the mocks have: those of the table of kinds, and the ones below.
#pragma once

#include <l0guard/l0guard.h>

#include <cstring>

// X(function, number of arguments, its behaviour in behaviours.hpp)
// clang-format off
#define L0GUARD_MOCK_FUNCTIONS(X) \
  X(zeInit, 1, succeed) \
  X(zeInitDrivers, 3, (list<0, kDriver>)) \
  X(zesInit, 1, succeed) \
  X(zeDriverGet, 2, (list<0, kDriver>)) \
  X(zesDriverGet, 2, (list<0, kDriver>)) \
  X(zeDriverGetApiVersion, 2, api_version) \
  X(zeDriverGetProperties, 2, driver_properties) \
  X(zeDriverGetExtensionProperties, 3, (list<1, 0>)) \
  X(zeDriverGetExtensionFunctionAddress, 3, unsupported) \
  X(zeDeviceGet, 3, (list<1, kDevice>)) \
  X(zeDeviceGetSubDevices, 3, (list<1, 0>)) \
  X(zeDeviceGetProperties, 2, device_properties) \
  X(zeDeviceGetComputeProperties, 2, succeed) \
  X(zeDeviceGetModuleProperties, 2, succeed) \
  X(zeDeviceGetCommandQueueGroupProperties, 3, queue_groups) \
  X(zeDeviceGetMemoryProperties, 3, (list<1, 0>)) \
  X(zeDeviceGetStatus, 1, succeed) \
  X(zeDeviceGetGlobalTimestamps, 3, global_timestamps) \
  X(zeContextCreate, 3, (create<L0GUARD_KIND_CONTEXT, kNone, 2>)) \
  X(zeContextCreateEx, 5, (create<L0GUARD_KIND_CONTEXT, kNone, 4>)) \
  X(zeContextGetStatus, 1, use) \
  X(zeCommandQueueCreate, 4, (create<L0GUARD_KIND_COMMAND_QUEUE, 0, 3>)) \
  X(zeCommandQueueExecuteCommandLists, 4, use) \
  X(zeCommandQueueSynchronize, 2, use) \
  X(zeCommandListCreate, 4, (create<L0GUARD_KIND_COMMAND_LIST, 0, 3>)) \
  X(zeCommandListCreateImmediate, 4, (create<L0GUARD_KIND_COMMAND_LIST, 0, 3>)) \
  X(zeCommandListClose, 1, use) \
  X(zeCommandListReset, 1, use) \
  X(zeCommandListAppendWriteGlobalTimestamp, 5, append<2>) \
  X(zeCommandListAppendBarrier, 4, append<1>) \
  X(zeCommandListAppendMemoryCopy, 7, copy) \
  X(zeCommandListAppendMemoryFill, 8, fill) \
  X(zeCommandListAppendSignalEvent, 2, append<1>) \
  X(zeCommandListAppendWaitOnEvents, 3, use) \
  X(zeCommandListAppendEventReset, 2, use) \
  X(zeCommandListAppendLaunchKernel, 6, append<3>) \
  X(zeFenceCreate, 3, (create<L0GUARD_KIND_FENCE, 0, 2>)) \
  X(zeFenceHostSynchronize, 2, use) \
  X(zeFenceQueryStatus, 1, use) \
  X(zeFenceReset, 1, use) \
  X(zeEventPoolCreate, 5, (create<L0GUARD_KIND_EVENT_POOL, 0, 4>)) \
  X(zeEventCreate, 3, (create<L0GUARD_KIND_EVENT, 0, 2>)) \
  X(zeEventHostSignal, 1, append<0>) \
  X(zeEventHostSynchronize, 2, query) \
  X(zeEventQueryStatus, 1, query) \
  X(zeEventHostReset, 1, reset) \
  X(zeEventQueryKernelTimestamp, 2, timestamps) \
  X(zeImageCreate, 4, (create<L0GUARD_KIND_IMAGE, 0, 3>)) \
  X(zeModuleCreate, 5, create_module) \
  X(zeKernelCreate, 3, (create<L0GUARD_KIND_KERNEL, 0, 2>)) \
  X(zeKernelSetGroupSize, 4, use) \
  X(zeKernelSetArgumentValue, 4, use) \
  X(zeKernelGetName, 3, kernel_name) \
  X(zeSamplerCreate, 4, (create<L0GUARD_KIND_SAMPLER, 0, 3>)) \
  X(zePhysicalMemCreate, 4, (create<L0GUARD_KIND_PHYSICAL_MEMORY, 0, 3>)) \
  X(zeMemAllocShared, 7, (allocate<3, 6>)) \
  X(zeMemAllocDevice, 6, (allocate<2, 5>)) \
  X(zeMemAllocHost, 5, (allocate<2, 4>)) \
  X(zeVirtualMemReserve, 4, (create<L0GUARD_KIND_VIRTUAL_MEMORY, 0, 3>)) \
  X(zetMetricGroupGet, 3, (list<1, 0>)) \
  X(zetContextActivateMetricGroups, 4, use) \
  X(zetMetricStreamerOpen, 6, (create<L0GUARD_KIND_METRIC_STREAMER, 0, 5>)) \
  X(zetMetricQueryPoolCreate, 5, (create<L0GUARD_KIND_METRIC_QUERY_POOL, 0, 4>)) \
  X(zetMetricQueryCreate, 3, (create<L0GUARD_KIND_METRIC_QUERY, 0, 2>)) \
  X(zetMetricQueryReset, 1, use) \
  X(zetTracerExpCreate, 3, (create<L0GUARD_KIND_TRACER_EXP, 0, 2>)) \
  X(zetTracerExpSetPrologues, 2, use) \
  X(zetTracerExpSetEpilogues, 2, use) \
  X(zelTracerCreate, 2, (create<L0GUARD_KIND_TRACER, kNone, 1>)) \
  X(zelTracerSetPrologues, 2, use) \
  X(zelTracerSetEpilogues, 2, use)
// clang-format on

namespace l0guard::mock {

// Every argument that the mocks take fits one, save an IPC handle. The upper half of a 32-bit one is junk.
using Word = uintptr_t;
using Result = uint32_t;

constexpr Result kSuccess = 0;
constexpr Result kNotReady = 1;
constexpr Result kOutOfHostMemory = 0x70000002;
constexpr Result kUninitialized = 0x78000001;
constexpr Result kUnsupportedFeature = 0x78000003;
constexpr Result kInvalidArgument = 0x78000004;

#define L0GUARD_MOCK_ID(function, ...) k_##function,
#define L0GUARD_MOCK_RELEASE_ID(constant, name, function, ...) k_##function,
#define L0GUARD_MOCK_NAME(function, ...) #function,
#define L0GUARD_MOCK_RELEASE_NAME(constant, name, function, ...) #function,

// A release function's id is its kind.
// clang-format off
enum Id : uint8_t {
  k_l0guard_mock_create,
  L0GUARD_KINDS(L0GUARD_MOCK_RELEASE_ID)
  L0GUARD_MOCK_FUNCTIONS(L0GUARD_MOCK_ID)
  kFunctionCount
};
constexpr const char *kFunctionNames[] = {
  "l0guard_mock_create",
  L0GUARD_KINDS(L0GUARD_MOCK_RELEASE_NAME)
  L0GUARD_MOCK_FUNCTIONS(L0GUARD_MOCK_NAME)
};
// clang-format on

// kFunctionCount if there is no such function.
inline Id id_of(const char *function) {
  uint8_t id = 0;
  while (id < kFunctionCount && std::strcmp(kFunctionNames[id], function) != 0) ++id;
  return static_cast<Id>(id);
}

template <class T>
T *as(Word word) {
  return reinterpret_cast<T *>(word);
}

}  // namespace l0guard::mock
