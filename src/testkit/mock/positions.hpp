// Where the mocks' functions go in Level Zero's tables. A test checks this against the installed headers.
#pragma once

// clang-format off

// X(function, what fills its dispatch table, its place there, its place in ze_callbacks_t or -1).
// A loader's tables end where its headers do, so only places that the 1.8 headers have are listed.
#define L0GUARD_MOCK_POSITIONS(X) \
  X(zeInit, zeGetGlobalProcAddrTable, 0, 0) \
  X(zeDriverGet, zeGetDriverProcAddrTable, 0, 1) \
  X(zeDriverGetApiVersion, zeGetDriverProcAddrTable, 1, 2) \
  X(zeDriverGetProperties, zeGetDriverProcAddrTable, 2, 3) \
  X(zeDriverGetExtensionProperties, zeGetDriverProcAddrTable, 4, 5) \
  X(zeDriverGetExtensionFunctionAddress, zeGetDriverProcAddrTable, 5, -1) \
  X(zeDeviceGet, zeGetDeviceProcAddrTable, 0, 6) \
  X(zeDeviceGetSubDevices, zeGetDeviceProcAddrTable, 1, 7) \
  X(zeDeviceGetProperties, zeGetDeviceProcAddrTable, 2, 8) \
  X(zeDeviceGetComputeProperties, zeGetDeviceProcAddrTable, 3, 9) \
  X(zeDeviceGetModuleProperties, zeGetDeviceProcAddrTable, 4, 10) \
  X(zeDeviceGetCommandQueueGroupProperties, zeGetDeviceProcAddrTable, 5, 11) \
  X(zeDeviceGetMemoryProperties, zeGetDeviceProcAddrTable, 6, 12) \
  X(zeDeviceGetStatus, zeGetDeviceProcAddrTable, 13, 19) \
  X(zeDeviceGetGlobalTimestamps, zeGetDeviceProcAddrTable, 14, -1) \
  X(zeContextCreate, zeGetContextProcAddrTable, 0, 20) \
  X(zeContextDestroy, zeGetContextProcAddrTable, 1, 21) \
  X(zeContextGetStatus, zeGetContextProcAddrTable, 2, 22) \
  X(zeContextCreateEx, zeGetContextProcAddrTable, 8, -1) \
  X(zeCommandQueueCreate, zeGetCommandQueueProcAddrTable, 0, 28) \
  X(zeCommandQueueDestroy, zeGetCommandQueueProcAddrTable, 1, 29) \
  X(zeCommandQueueExecuteCommandLists, zeGetCommandQueueProcAddrTable, 2, 30) \
  X(zeCommandQueueSynchronize, zeGetCommandQueueProcAddrTable, 3, 31) \
  X(zeCommandListCreate, zeGetCommandListProcAddrTable, 0, 32) \
  X(zeCommandListCreateImmediate, zeGetCommandListProcAddrTable, 1, 33) \
  X(zeCommandListDestroy, zeGetCommandListProcAddrTable, 2, 34) \
  X(zeCommandListClose, zeGetCommandListProcAddrTable, 3, 35) \
  X(zeCommandListReset, zeGetCommandListProcAddrTable, 4, 36) \
  X(zeCommandListAppendWriteGlobalTimestamp, zeGetCommandListProcAddrTable, 5, 37) \
  X(zeCommandListAppendBarrier, zeGetCommandListProcAddrTable, 6, 38) \
  X(zeCommandListAppendMemoryCopy, zeGetCommandListProcAddrTable, 8, 40) \
  X(zeCommandListAppendMemoryFill, zeGetCommandListProcAddrTable, 9, 41) \
  X(zeCommandListAppendSignalEvent, zeGetCommandListProcAddrTable, 18, 50) \
  X(zeCommandListAppendWaitOnEvents, zeGetCommandListProcAddrTable, 19, 51) \
  X(zeCommandListAppendEventReset, zeGetCommandListProcAddrTable, 20, 52) \
  X(zeCommandListAppendLaunchKernel, zeGetCommandListProcAddrTable, 22, 54) \
  X(zeImageCreate, zeGetImageProcAddrTable, 1, 76) \
  X(zeImageDestroy, zeGetImageProcAddrTable, 2, 77) \
  X(zeFenceCreate, zeGetFenceProcAddrTable, 0, 58) \
  X(zeFenceDestroy, zeGetFenceProcAddrTable, 1, 59) \
  X(zeFenceHostSynchronize, zeGetFenceProcAddrTable, 2, 60) \
  X(zeFenceQueryStatus, zeGetFenceProcAddrTable, 3, 61) \
  X(zeFenceReset, zeGetFenceProcAddrTable, 4, 62) \
  X(zeEventPoolCreate, zeGetEventPoolProcAddrTable, 0, 63) \
  X(zeEventPoolDestroy, zeGetEventPoolProcAddrTable, 1, 64) \
  X(zeEventPoolCloseIpcHandle, zeGetEventPoolProcAddrTable, 4, 67) \
  X(zeEventCreate, zeGetEventProcAddrTable, 0, 68) \
  X(zeEventDestroy, zeGetEventProcAddrTable, 1, 69) \
  X(zeEventHostSignal, zeGetEventProcAddrTable, 2, 70) \
  X(zeEventHostSynchronize, zeGetEventProcAddrTable, 3, 71) \
  X(zeEventQueryStatus, zeGetEventProcAddrTable, 4, 72) \
  X(zeEventHostReset, zeGetEventProcAddrTable, 5, 73) \
  X(zeEventQueryKernelTimestamp, zeGetEventProcAddrTable, 6, 74) \
  X(zeModuleCreate, zeGetModuleProcAddrTable, 0, 78) \
  X(zeModuleDestroy, zeGetModuleProcAddrTable, 1, 79) \
  X(zeModuleBuildLogDestroy, zeGetModuleBuildLogProcAddrTable, 0, 86) \
  X(zeKernelCreate, zeGetKernelProcAddrTable, 0, 88) \
  X(zeKernelDestroy, zeGetKernelProcAddrTable, 1, 89) \
  X(zeKernelSetGroupSize, zeGetKernelProcAddrTable, 3, 91) \
  X(zeKernelSetArgumentValue, zeGetKernelProcAddrTable, 6, 94) \
  X(zeKernelGetName, zeGetKernelProcAddrTable, 11, 99) \
  X(zeSamplerCreate, zeGetSamplerProcAddrTable, 0, 100) \
  X(zeSamplerDestroy, zeGetSamplerProcAddrTable, 1, 101) \
  X(zePhysicalMemCreate, zeGetPhysicalMemProcAddrTable, 0, 102) \
  X(zePhysicalMemDestroy, zeGetPhysicalMemProcAddrTable, 1, 103) \
  X(zeMemAllocShared, zeGetMemProcAddrTable, 0, 104) \
  X(zeMemAllocDevice, zeGetMemProcAddrTable, 1, 105) \
  X(zeMemAllocHost, zeGetMemProcAddrTable, 2, 106) \
  X(zeMemFree, zeGetMemProcAddrTable, 3, 107) \
  X(zeMemCloseIpcHandle, zeGetMemProcAddrTable, 8, 112) \
  X(zeMemFreeExt, zeGetMemProcAddrTable, 9, -1) \
  X(zeVirtualMemReserve, zeGetVirtualMemProcAddrTable, 0, 113) \
  X(zeVirtualMemFree, zeGetVirtualMemProcAddrTable, 1, 114) \
  X(zeVirtualMemUnmap, zeGetVirtualMemProcAddrTable, 4, 117) \
  X(zetContextActivateMetricGroups, zetGetContextProcAddrTable, 0, -1) \
  X(zetMetricGroupGet, zetGetMetricGroupProcAddrTable, 0, -1) \
  X(zetMetricStreamerOpen, zetGetMetricStreamerProcAddrTable, 0, -1) \
  X(zetMetricStreamerClose, zetGetMetricStreamerProcAddrTable, 1, -1) \
  X(zetMetricQueryPoolCreate, zetGetMetricQueryPoolProcAddrTable, 0, -1) \
  X(zetMetricQueryPoolDestroy, zetGetMetricQueryPoolProcAddrTable, 1, -1) \
  X(zetMetricQueryCreate, zetGetMetricQueryProcAddrTable, 0, -1) \
  X(zetMetricQueryDestroy, zetGetMetricQueryProcAddrTable, 1, -1) \
  X(zetMetricQueryReset, zetGetMetricQueryProcAddrTable, 2, -1) \
  X(zetTracerExpCreate, zetGetTracerExpProcAddrTable, 0, -1) \
  X(zetTracerExpDestroy, zetGetTracerExpProcAddrTable, 1, -1) \
  X(zetTracerExpSetPrologues, zetGetTracerExpProcAddrTable, 2, -1) \
  X(zetTracerExpSetEpilogues, zetGetTracerExpProcAddrTable, 3, -1) \
  X(zetTracerExpSetEnabled, zetGetTracerExpProcAddrTable, 4, -1) \
  X(zetDebugDetach, zetGetDebugProcAddrTable, 1, -1)

// A loader refuses a driver that lacks one of these, though most may stay empty.
#define L0GUARD_MOCK_TABLES(X) \
  X(zeGetCommandListExpProcAddrTable) X(zeGetCommandListProcAddrTable) X(zeGetCommandQueueProcAddrTable) \
  X(zeGetContextProcAddrTable) X(zeGetDeviceExpProcAddrTable) X(zeGetDeviceProcAddrTable) \
  X(zeGetDriverExpProcAddrTable) X(zeGetDriverProcAddrTable) X(zeGetEventExpProcAddrTable) \
  X(zeGetEventPoolProcAddrTable) X(zeGetEventProcAddrTable) X(zeGetExecutableGraphProcAddrTable) \
  X(zeGetFabricEdgeExpProcAddrTable) X(zeGetFabricVertexExpProcAddrTable) X(zeGetFenceProcAddrTable) \
  X(zeGetGlobalProcAddrTable) X(zeGetGraphProcAddrTable) X(zeGetImageExpProcAddrTable) \
  X(zeGetImageProcAddrTable) X(zeGetKernelExpProcAddrTable) X(zeGetKernelProcAddrTable) \
  X(zeGetMemExpProcAddrTable) X(zeGetMemProcAddrTable) X(zeGetModuleBuildLogProcAddrTable) \
  X(zeGetModuleProcAddrTable) X(zeGetPhysicalMemProcAddrTable) X(zeGetRTASBuilderExpProcAddrTable) \
  X(zeGetRTASBuilderProcAddrTable) X(zeGetRTASParallelOperationExpProcAddrTable) \
  X(zeGetRTASParallelOperationProcAddrTable) X(zeGetSamplerProcAddrTable) X(zeGetVirtualMemProcAddrTable) \
  X(zerGetGlobalProcAddrTable) X(zesGetDeviceExpProcAddrTable) X(zesGetDeviceProcAddrTable) \
  X(zesGetDiagnosticsProcAddrTable) X(zesGetDriverExpProcAddrTable) X(zesGetDriverProcAddrTable) \
  X(zesGetEngineProcAddrTable) X(zesGetFabricPortProcAddrTable) X(zesGetFanProcAddrTable) \
  X(zesGetFirmwareExpProcAddrTable) X(zesGetFirmwareProcAddrTable) X(zesGetFrequencyProcAddrTable) \
  X(zesGetGlobalProcAddrTable) X(zesGetLedProcAddrTable) X(zesGetMemoryProcAddrTable) \
  X(zesGetOverclockProcAddrTable) X(zesGetPerformanceFactorProcAddrTable) X(zesGetPowerProcAddrTable) \
  X(zesGetPsuProcAddrTable) X(zesGetRasExpProcAddrTable) X(zesGetRasProcAddrTable) \
  X(zesGetSchedulerProcAddrTable) X(zesGetStandbyProcAddrTable) X(zesGetTemperatureProcAddrTable) \
  X(zesGetVFManagementExpProcAddrTable) X(zetGetCommandListExpProcAddrTable) \
  X(zetGetCommandListProcAddrTable) X(zetGetContextProcAddrTable) X(zetGetDebugProcAddrTable) \
  X(zetGetDeviceExpProcAddrTable) X(zetGetDeviceProcAddrTable) X(zetGetKernelProcAddrTable) \
  X(zetGetMetricDecoderExpProcAddrTable) X(zetGetMetricExpProcAddrTable) \
  X(zetGetMetricGroupExpProcAddrTable) X(zetGetMetricGroupProcAddrTable) X(zetGetMetricProcAddrTable) \
  X(zetGetMetricProgrammableExpProcAddrTable) X(zetGetMetricQueryPoolProcAddrTable) \
  X(zetGetMetricQueryProcAddrTable) X(zetGetMetricStreamerProcAddrTable) \
  X(zetGetMetricTracerExpProcAddrTable) X(zetGetModuleProcAddrTable) X(zetGetTracerExpProcAddrTable)

// clang-format on
