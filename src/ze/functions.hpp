// Written by derive.py. Do not edit.
// clang-format off
#pragma once

#define L0GUARD_ZE_TYPES(X) X(driver) X(device) X(context) X(command_queue) X(command_list) X(fence) X(event_pool) X(event) X(image) X(module) X(graph) X(module_build_log) X(kernel) X(sampler) X(physical_mem) X(fabric_vertex) X(fabric_edge) X(rtas_builder_exp) X(rtas_parallel_operation_exp) X(external_semaphore_ext) X(rtas_builder_ext) X(rtas_parallel_operation_ext) X(executable_graph) X(metric_group) X(metric) X(metric_streamer) X(metric_query_pool) X(metric_query) X(tracer_exp) X(debug_session) X(metric_programmable_exp) X(metric_tracer_exp) X(metric_decoder_exp) X(zes_sched) X(zes_perf) X(zes_pwr) X(zes_freq) X(zes_engine) X(zes_standby) X(zes_firmware) X(zes_mem) X(zes_fabric_port) X(zes_temp) X(zes_psu) X(zes_fan) X(zes_led) X(zes_ras) X(zes_diag) X(zes_overclock) X(zes_vf) X(zel_tracer)

#define L0GUARD_ZE_TABLES(X) \
  X(zeGetRTASBuilderProcAddrTable) \
  X(zeGetRTASBuilderExpProcAddrTable) \
  X(zeGetRTASParallelOperationProcAddrTable) \
  X(zeGetRTASParallelOperationExpProcAddrTable) \
  X(zeGetGlobalProcAddrTable) \
  X(zeGetDriverProcAddrTable) \
  X(zeGetDriverExpProcAddrTable) \
  X(zeGetDeviceProcAddrTable) \
  X(zeGetDeviceExpProcAddrTable) \
  X(zeGetContextProcAddrTable) \
  X(zeGetCommandQueueProcAddrTable) \
  X(zeGetCommandListProcAddrTable) \
  X(zeGetCommandListExpProcAddrTable) \
  X(zeGetImageProcAddrTable) \
  X(zeGetImageExpProcAddrTable) \
  X(zeGetMemProcAddrTable) \
  X(zeGetMemExpProcAddrTable) \
  X(zeGetFenceProcAddrTable) \
  X(zeGetEventPoolProcAddrTable) \
  X(zeGetEventProcAddrTable) \
  X(zeGetEventExpProcAddrTable) \
  X(zeGetModuleProcAddrTable) \
  X(zeGetModuleBuildLogProcAddrTable) \
  X(zeGetKernelProcAddrTable) \
  X(zeGetKernelExpProcAddrTable) \
  X(zeGetSamplerProcAddrTable) \
  X(zeGetPhysicalMemProcAddrTable) \
  X(zeGetVirtualMemProcAddrTable) \
  X(zeGetFabricVertexExpProcAddrTable) \
  X(zeGetFabricEdgeExpProcAddrTable) \
  X(zeGetGraphProcAddrTable) \
  X(zeGetExecutableGraphProcAddrTable) \
  X(zetGetMetricProgrammableExpProcAddrTable) \
  X(zetGetMetricTracerExpProcAddrTable) \
  X(zetGetMetricDecoderExpProcAddrTable) \
  X(zetGetDeviceProcAddrTable) \
  X(zetGetDeviceExpProcAddrTable) \
  X(zetGetContextProcAddrTable) \
  X(zetGetCommandListProcAddrTable) \
  X(zetGetCommandListExpProcAddrTable) \
  X(zetGetModuleProcAddrTable) \
  X(zetGetKernelProcAddrTable) \
  X(zetGetMetricProcAddrTable) \
  X(zetGetMetricExpProcAddrTable) \
  X(zetGetMetricGroupProcAddrTable) \
  X(zetGetMetricGroupExpProcAddrTable) \
  X(zetGetMetricStreamerProcAddrTable) \
  X(zetGetMetricQueryPoolProcAddrTable) \
  X(zetGetMetricQueryProcAddrTable) \
  X(zetGetTracerExpProcAddrTable) \
  X(zetGetDebugProcAddrTable) \
  X(zesGetGlobalProcAddrTable) \
  X(zesGetDeviceProcAddrTable) \
  X(zesGetDeviceExpProcAddrTable) \
  X(zesGetDriverProcAddrTable) \
  X(zesGetDriverExpProcAddrTable) \
  X(zesGetOverclockProcAddrTable) \
  X(zesGetSchedulerProcAddrTable) \
  X(zesGetPerformanceFactorProcAddrTable) \
  X(zesGetPowerProcAddrTable) \
  X(zesGetFrequencyProcAddrTable) \
  X(zesGetEngineProcAddrTable) \
  X(zesGetStandbyProcAddrTable) \
  X(zesGetFirmwareProcAddrTable) \
  X(zesGetFirmwareExpProcAddrTable) \
  X(zesGetMemoryProcAddrTable) \
  X(zesGetFabricPortProcAddrTable) \
  X(zesGetTemperatureProcAddrTable) \
  X(zesGetPsuProcAddrTable) \
  X(zesGetFanProcAddrTable) \
  X(zesGetLedProcAddrTable) \
  X(zesGetRasProcAddrTable) \
  X(zesGetRasExpProcAddrTable) \
  X(zesGetDiagnosticsProcAddrTable) \
  X(zesGetVFManagementExpProcAddrTable) \
  X(zerGetGlobalProcAddrTable) \
  X(zelGetTracerApiProcAddrTable)

// X(prefix, the rest of its name, number of arguments, its dispatch table, its place there,
//   the minor version that added it, its place in ze_callbacks_t or -1, its arguments)
#define L0GUARD_ZE_FUNCTIONS(X) \
  X(ze, RTASBuilderCreateExt, 3, zeGetRTASBuilderProcAddrTable, 0, 13, -1, (in(driver), chained, out(rtas_builder_ext))) \
  X(ze, RTASBuilderGetBuildPropertiesExt, 3, zeGetRTASBuilderProcAddrTable, 1, 13, -1, (in(rtas_builder_ext), chained, chained)) \
  X(ze, RTASBuilderBuildExt, 10, zeGetRTASBuilderProcAddrTable, 2, 13, -1, (in(rtas_builder_ext), chained, word, word, word, word, maybe(rtas_parallel_operation_ext), word, word, word)) \
  X(ze, RTASBuilderCommandListAppendCopyExt, 7, zeGetRTASBuilderProcAddrTable, 3, 13, -1, (in(command_list), word, word, word, maybe(event), u32, each(event, 5))) \
  X(ze, RTASBuilderDestroyExt, 1, zeGetRTASBuilderProcAddrTable, 4, 13, -1, (in(rtas_builder_ext))) \
  X(ze, RTASBuilderCreateExp, 3, zeGetRTASBuilderExpProcAddrTable, 0, 7, -1, (in(driver), chained, out(rtas_builder_exp))) \
  X(ze, RTASBuilderGetBuildPropertiesExp, 3, zeGetRTASBuilderExpProcAddrTable, 1, 7, -1, (in(rtas_builder_exp), chained, chained)) \
  X(ze, RTASBuilderBuildExp, 10, zeGetRTASBuilderExpProcAddrTable, 2, 7, -1, (in(rtas_builder_exp), chained, word, word, word, word, maybe(rtas_parallel_operation_exp), word, word, word)) \
  X(ze, RTASBuilderDestroyExp, 1, zeGetRTASBuilderExpProcAddrTable, 3, 7, -1, (in(rtas_builder_exp))) \
  X(ze, RTASParallelOperationCreateExt, 2, zeGetRTASParallelOperationProcAddrTable, 0, 13, -1, (in(driver), out(rtas_parallel_operation_ext))) \
  X(ze, RTASParallelOperationGetPropertiesExt, 2, zeGetRTASParallelOperationProcAddrTable, 1, 13, -1, (in(rtas_parallel_operation_ext), chained)) \
  X(ze, RTASParallelOperationJoinExt, 1, zeGetRTASParallelOperationProcAddrTable, 2, 13, -1, (in(rtas_parallel_operation_ext))) \
  X(ze, RTASParallelOperationDestroyExt, 1, zeGetRTASParallelOperationProcAddrTable, 3, 13, -1, (in(rtas_parallel_operation_ext))) \
  X(ze, RTASParallelOperationCreateExp, 2, zeGetRTASParallelOperationExpProcAddrTable, 0, 7, -1, (in(driver), out(rtas_parallel_operation_exp))) \
  X(ze, RTASParallelOperationGetPropertiesExp, 2, zeGetRTASParallelOperationExpProcAddrTable, 1, 7, -1, (in(rtas_parallel_operation_exp), chained)) \
  X(ze, RTASParallelOperationJoinExp, 1, zeGetRTASParallelOperationExpProcAddrTable, 2, 7, -1, (in(rtas_parallel_operation_exp))) \
  X(ze, RTASParallelOperationDestroyExp, 1, zeGetRTASParallelOperationExpProcAddrTable, 3, 7, -1, (in(rtas_parallel_operation_exp))) \
  X(ze, Init, 1, zeGetGlobalProcAddrTable, 0, 0, 0, (u32)) \
  X(ze, InitDrivers, 3, zeGetGlobalProcAddrTable, 1, 10, -1, (pointer, outs(driver, 0), chained)) \
  X(ze, DriverGet, 2, zeGetDriverProcAddrTable, 0, 0, 1, (pointer, outs(driver, 0))) \
  X(ze, DriverGetApiVersion, 2, zeGetDriverProcAddrTable, 1, 0, 2, (in(driver), pointer)) \
  X(ze, DriverGetProperties, 2, zeGetDriverProcAddrTable, 2, 0, 3, (in(driver), chained)) \
  X(ze, DriverGetIpcProperties, 2, zeGetDriverProcAddrTable, 3, 0, 4, (in(driver), chained)) \
  X(ze, DriverGetExtensionProperties, 3, zeGetDriverProcAddrTable, 4, 0, 5, (in(driver), pointer, word)) \
  X(ze, DriverGetExtensionFunctionAddress, 3, zeGetDriverProcAddrTable, 5, 1, -1, (in(driver), pointer, pointer)) \
  X(ze, DriverGetLastErrorDescription, 2, zeGetDriverProcAddrTable, 6, 6, -1, (in(driver), pointer)) \
  X(ze, DriverRTASFormatCompatibilityCheckExt, 3, zeGetDriverProcAddrTable, 7, 13, -1, (in(driver), u32, u32)) \
  X(ze, DriverGetDefaultContext, 1, zeGetDriverProcAddrTable, 8, 14, -1, (in(driver))) \
  X(ze, DriverRTASFormatCompatibilityCheckExp, 3, zeGetDriverExpProcAddrTable, 0, 7, -1, (in(driver), u32, u32)) \
  X(ze, DeviceGet, 3, zeGetDeviceProcAddrTable, 0, 0, 6, (in(driver), pointer, outs(device, 1))) \
  X(ze, DeviceGetSubDevices, 3, zeGetDeviceProcAddrTable, 1, 0, 7, (in(device), pointer, outs(device, 1))) \
  X(ze, DeviceGetProperties, 2, zeGetDeviceProcAddrTable, 2, 0, 8, (in(device), chained)) \
  X(ze, DeviceGetComputeProperties, 2, zeGetDeviceProcAddrTable, 3, 0, 9, (in(device), chained)) \
  X(ze, DeviceGetModuleProperties, 2, zeGetDeviceProcAddrTable, 4, 0, 10, (in(device), chained)) \
  X(ze, DeviceGetCommandQueueGroupProperties, 3, zeGetDeviceProcAddrTable, 5, 0, 11, (in(device), pointer, chained_items)) \
  X(ze, DeviceGetMemoryProperties, 3, zeGetDeviceProcAddrTable, 6, 0, 12, (in(device), pointer, chained_items)) \
  X(ze, DeviceGetMemoryAccessProperties, 2, zeGetDeviceProcAddrTable, 7, 0, 13, (in(device), chained)) \
  X(ze, DeviceGetCacheProperties, 3, zeGetDeviceProcAddrTable, 8, 0, 14, (in(device), pointer, chained_items)) \
  X(ze, DeviceGetImageProperties, 2, zeGetDeviceProcAddrTable, 9, 0, 15, (in(device), chained)) \
  X(ze, DeviceGetExternalMemoryProperties, 2, zeGetDeviceProcAddrTable, 10, 0, 16, (in(device), chained)) \
  X(ze, DeviceGetP2PProperties, 3, zeGetDeviceProcAddrTable, 11, 0, 17, (in(device), in(device), chained)) \
  X(ze, DeviceCanAccessPeer, 3, zeGetDeviceProcAddrTable, 12, 0, 18, (in(device), in(device), pointer)) \
  X(ze, DeviceGetStatus, 1, zeGetDeviceProcAddrTable, 13, 0, 19, (in(device))) \
  X(ze, DeviceGetGlobalTimestamps, 3, zeGetDeviceProcAddrTable, 14, 1, -1, (in(device), pointer, pointer)) \
  X(ze, DeviceReserveCacheExt, 3, zeGetDeviceProcAddrTable, 15, 2, -1, (in(device), word, word)) \
  X(ze, DeviceSetCacheAdviceExt, 4, zeGetDeviceProcAddrTable, 16, 2, -1, (in(device), word, word, u32)) \
  X(ze, DevicePciGetPropertiesExt, 2, zeGetDeviceProcAddrTable, 17, 3, -1, (in(device), chained)) \
  X(ze, DeviceGetRootDevice, 2, zeGetDeviceProcAddrTable, 18, 7, -1, (in(device), out(device))) \
  X(ze, DeviceImportExternalSemaphoreExt, 3, zeGetDeviceProcAddrTable, 19, 12, -1, (in(device), chained, out(external_semaphore_ext))) \
  X(ze, DeviceReleaseExternalSemaphoreExt, 1, zeGetDeviceProcAddrTable, 20, 12, -1, (in(external_semaphore_ext))) \
  X(ze, DeviceGetVectorWidthPropertiesExt, 3, zeGetDeviceProcAddrTable, 21, 13, -1, (in(device), pointer, chained_items)) \
  X(ze, DeviceSynchronize, 1, zeGetDeviceProcAddrTable, 22, 14, -1, (in(device))) \
  X(ze, DeviceGetAggregatedCopyOffloadIncrementValue, 2, zeGetDeviceProcAddrTable, 23, 15, -1, (in(device), pointer)) \
  X(ze, DeviceGetRuntimeRequirements, 4, zeGetDeviceProcAddrTable, 24, 16, -1, (in(device), word, pointer, word)) \
  X(ze, DeviceGetRuntimeRequirementsKey, 2, zeGetDeviceProcAddrTable, 25, 16, -1, (in(device), pointer)) \
  X(ze, DeviceValidateRuntimeRequirements, 3, zeGetDeviceProcAddrTable, 26, 16, -1, (in(device), pointer, chained)) \
  X(ze, DeviceGetCounterBasedEventMaxValue, 2, zeGetDeviceProcAddrTable, 27, 17, -1, (in(device), pointer)) \
  X(ze, DeviceGetCompilerInfo, 5, zeGetDeviceProcAddrTable, 28, 18, -1, (in(device), u32, word, pointer, word)) \
  X(ze, DeviceGetFabricVertexExp, 2, zeGetDeviceExpProcAddrTable, 0, 4, -1, (in(device), out(fabric_vertex))) \
  X(ze, ContextCreate, 3, zeGetContextProcAddrTable, 0, 0, 20, (in(driver), chained, out(context))) \
  X(ze, ContextDestroy, 1, zeGetContextProcAddrTable, 1, 0, 21, (in(context))) \
  X(ze, ContextGetStatus, 1, zeGetContextProcAddrTable, 2, 0, 22, (in(context))) \
  X(ze, ContextSystemBarrier, 2, zeGetContextProcAddrTable, 3, 0, 23, (in(context), in(device))) \
  X(ze, ContextMakeMemoryResident, 4, zeGetContextProcAddrTable, 4, 0, 24, (in(context), in(device), word, word)) \
  X(ze, ContextEvictMemory, 4, zeGetContextProcAddrTable, 5, 0, 25, (in(context), in(device), word, word)) \
  X(ze, ContextMakeImageResident, 3, zeGetContextProcAddrTable, 6, 0, 26, (in(context), in(device), in(image))) \
  X(ze, ContextEvictImage, 3, zeGetContextProcAddrTable, 7, 0, 27, (in(context), in(device), in(image))) \
  X(ze, ContextCreateEx, 5, zeGetContextProcAddrTable, 8, 1, -1, (in(driver), chained, u32, each(device, 2), out(context))) \
  X(ze, CommandQueueCreate, 4, zeGetCommandQueueProcAddrTable, 0, 0, 28, (in(context), in(device), chained, out(command_queue))) \
  X(ze, CommandQueueDestroy, 1, zeGetCommandQueueProcAddrTable, 1, 0, 29, (in(command_queue))) \
  X(ze, CommandQueueExecuteCommandLists, 4, zeGetCommandQueueProcAddrTable, 2, 0, 30, (in(command_queue), u32, each(command_list, 1), maybe(fence))) \
  X(ze, CommandQueueSynchronize, 2, zeGetCommandQueueProcAddrTable, 3, 0, 31, (in(command_queue), word)) \
  X(ze, CommandQueueGetOrdinal, 2, zeGetCommandQueueProcAddrTable, 4, 9, -1, (in(command_queue), pointer)) \
  X(ze, CommandQueueGetIndex, 2, zeGetCommandQueueProcAddrTable, 5, 9, -1, (in(command_queue), pointer)) \
  X(ze, CommandQueueGetFlags, 2, zeGetCommandQueueProcAddrTable, 6, 17, -1, (in(command_queue), pointer)) \
  X(ze, CommandQueueGetMode, 2, zeGetCommandQueueProcAddrTable, 7, 17, -1, (in(command_queue), pointer)) \
  X(ze, CommandQueueGetPriority, 2, zeGetCommandQueueProcAddrTable, 8, 17, -1, (in(command_queue), pointer)) \
  X(ze, CommandQueueSetPriorityExt, 2, zeGetCommandQueueProcAddrTable, 9, 18, -1, (in(command_queue), u32)) \
  X(ze, CommandListCreate, 4, zeGetCommandListProcAddrTable, 0, 0, 32, (in(context), in(device), chained, out(command_list))) \
  X(ze, CommandListCreateImmediate, 4, zeGetCommandListProcAddrTable, 1, 0, 33, (in(context), in(device), chained, out(command_list))) \
  X(ze, CommandListDestroy, 1, zeGetCommandListProcAddrTable, 2, 0, 34, (in(command_list))) \
  X(ze, CommandListClose, 1, zeGetCommandListProcAddrTable, 3, 0, 35, (in(command_list))) \
  X(ze, CommandListReset, 1, zeGetCommandListProcAddrTable, 4, 0, 36, (in(command_list))) \
  X(ze, CommandListAppendWriteGlobalTimestamp, 5, zeGetCommandListProcAddrTable, 5, 0, 37, (in(command_list), pointer, maybe(event), u32, each(event, 3))) \
  X(ze, CommandListAppendBarrier, 4, zeGetCommandListProcAddrTable, 6, 0, 38, (in(command_list), maybe(event), u32, each(event, 2))) \
  X(ze, CommandListAppendMemoryRangesBarrier, 7, zeGetCommandListProcAddrTable, 7, 0, 39, (in(command_list), u32, word, word, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendMemoryCopy, 7, zeGetCommandListProcAddrTable, 8, 0, 40, (in(command_list), word, word, word, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendMemoryFill, 8, zeGetCommandListProcAddrTable, 9, 0, 41, (in(command_list), word, word, word, word, maybe(event), u32, each(event, 6))) \
  X(ze, CommandListAppendMemoryCopyRegion, 12, zeGetCommandListProcAddrTable, 10, 0, 42, (in(command_list), word, pointer, u32, u32, word, pointer, u32, u32, maybe(event), u32, each(event, 10))) \
  X(ze, CommandListAppendMemoryCopyFromContext, 8, zeGetCommandListProcAddrTable, 11, 0, 43, (in(command_list), word, in(context), word, word, maybe(event), u32, each(event, 6))) \
  X(ze, CommandListAppendImageCopy, 6, zeGetCommandListProcAddrTable, 12, 0, 44, (in(command_list), in(image), in(image), maybe(event), u32, each(event, 4))) \
  X(ze, CommandListAppendImageCopyRegion, 8, zeGetCommandListProcAddrTable, 13, 0, 45, (in(command_list), in(image), in(image), word, word, maybe(event), u32, each(event, 6))) \
  X(ze, CommandListAppendImageCopyToMemory, 7, zeGetCommandListProcAddrTable, 14, 0, 46, (in(command_list), word, in(image), word, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendImageCopyFromMemory, 7, zeGetCommandListProcAddrTable, 15, 0, 47, (in(command_list), in(image), word, word, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendMemoryPrefetch, 3, zeGetCommandListProcAddrTable, 16, 0, 48, (in(command_list), word, word)) \
  X(ze, CommandListAppendMemAdvise, 5, zeGetCommandListProcAddrTable, 17, 0, 49, (in(command_list), in(device), word, word, u32)) \
  X(ze, CommandListAppendSignalEvent, 2, zeGetCommandListProcAddrTable, 18, 0, 50, (in(command_list), in(event))) \
  X(ze, CommandListAppendWaitOnEvents, 3, zeGetCommandListProcAddrTable, 19, 0, 51, (in(command_list), u32, each(event, 1))) \
  X(ze, CommandListAppendEventReset, 2, zeGetCommandListProcAddrTable, 20, 0, 52, (in(command_list), in(event))) \
  X(ze, CommandListAppendQueryKernelTimestamps, 8, zeGetCommandListProcAddrTable, 21, 0, 53, (in(command_list), u32, each(event, 1), word, word, maybe(event), u32, each(event, 6))) \
  X(ze, CommandListAppendLaunchKernel, 6, zeGetCommandListProcAddrTable, 22, 0, 54, (in(command_list), in(kernel), pointer, maybe(event), u32, each(event, 4))) \
  X(ze, CommandListAppendLaunchCooperativeKernel, 6, zeGetCommandListProcAddrTable, 23, 0, 55, (in(command_list), in(kernel), pointer, maybe(event), u32, each(event, 4))) \
  X(ze, CommandListAppendLaunchKernelIndirect, 6, zeGetCommandListProcAddrTable, 24, 0, 56, (in(command_list), in(kernel), pointer, maybe(event), u32, each(event, 4))) \
  X(ze, CommandListAppendLaunchMultipleKernelsIndirect, 8, zeGetCommandListProcAddrTable, 25, 0, 57, (in(command_list), u32, each(kernel, 1), pointer, word, maybe(event), u32, each(event, 6))) \
  X(ze, CommandListAppendImageCopyToMemoryExt, 9, zeGetCommandListProcAddrTable, 26, 3, -1, (in(command_list), word, in(image), word, u32, u32, maybe(event), u32, each(event, 7))) \
  X(ze, CommandListAppendImageCopyFromMemoryExt, 9, zeGetCommandListProcAddrTable, 27, 3, -1, (in(command_list), in(image), word, word, u32, u32, maybe(event), u32, each(event, 7))) \
  X(ze, CommandListHostSynchronize, 2, zeGetCommandListProcAddrTable, 28, 6, -1, (in(command_list), word)) \
  X(ze, CommandListGetDeviceHandle, 2, zeGetCommandListProcAddrTable, 29, 9, -1, (in(command_list), out(device))) \
  X(ze, CommandListGetContextHandle, 2, zeGetCommandListProcAddrTable, 30, 9, -1, (in(command_list), out(context))) \
  X(ze, CommandListGetOrdinal, 2, zeGetCommandListProcAddrTable, 31, 9, -1, (in(command_list), pointer)) \
  X(ze, CommandListImmediateGetIndex, 2, zeGetCommandListProcAddrTable, 32, 9, -1, (in(command_list), pointer)) \
  X(ze, CommandListIsImmediate, 2, zeGetCommandListProcAddrTable, 33, 9, -1, (in(command_list), pointer)) \
  X(ze, CommandListAppendSignalExternalSemaphoreExt, 7, zeGetCommandListProcAddrTable, 34, 12, -1, (in(command_list), u32, each(external_semaphore_ext, 1), chained_items, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendWaitExternalSemaphoreExt, 7, zeGetCommandListProcAddrTable, 35, 12, -1, (in(command_list), u32, each(external_semaphore_ext, 1), chained_items, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendLaunchKernelWithParameters, 7, zeGetCommandListProcAddrTable, 36, 14, -1, (in(command_list), in(kernel), pointer, chain, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendLaunchKernelWithArguments, 9, zeGetCommandListProcAddrTable, 37, 14, -1, (in(command_list), in(kernel), bytes(12), bytes(12), word, chain, maybe(event), u32, each(event, 7))) \
  X(ze, CommandListAppendMemoryCopyWithParameters, 8, zeGetCommandListProcAddrTable, 38, 16, -1, (in(command_list), word, word, word, chain, maybe(event), u32, each(event, 6))) \
  X(ze, CommandListAppendMemoryFillWithParameters, 9, zeGetCommandListProcAddrTable, 39, 16, -1, (in(command_list), word, word, word, word, chain, maybe(event), u32, each(event, 7))) \
  X(ze, CommandListImmediateAppendCommandListsWithParameters, 7, zeGetCommandListProcAddrTable, 40, 16, -1, (in(command_list), u32, each(command_list, 1), chain, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListGetFlags, 2, zeGetCommandListProcAddrTable, 41, 17, -1, (in(command_list), pointer)) \
  X(ze, CommandListImmediateGetFlags, 2, zeGetCommandListProcAddrTable, 42, 17, -1, (in(command_list), pointer)) \
  X(ze, CommandListImmediateGetMode, 2, zeGetCommandListProcAddrTable, 43, 17, -1, (in(command_list), pointer)) \
  X(ze, CommandListImmediateGetPriority, 2, zeGetCommandListProcAddrTable, 44, 17, -1, (in(command_list), pointer)) \
  X(ze, CommandListBeginGraphCaptureExt, 2, zeGetCommandListProcAddrTable, 45, 17, -1, (in(command_list), chain)) \
  X(ze, CommandListBeginCaptureIntoGraphExt, 3, zeGetCommandListProcAddrTable, 46, 17, -1, (in(command_list), in(graph), chain)) \
  X(ze, CommandListIsGraphCaptureEnabledExt, 1, zeGetCommandListProcAddrTable, 47, 17, -1, (in(command_list))) \
  X(ze, CommandListEndGraphCaptureExt, 3, zeGetCommandListProcAddrTable, 48, 17, -1, (in(command_list), chain, out(graph))) \
  X(ze, CommandListGetGraphExt, 2, zeGetCommandListProcAddrTable, 49, 17, -1, (in(command_list), out(graph))) \
  X(ze, CommandListAppendGraphExt, 6, zeGetCommandListProcAddrTable, 50, 17, -1, (in(command_list), in(executable_graph), chain, maybe(event), u32, each(event, 4))) \
  X(ze, CommandListAppendHostFunction, 7, zeGetCommandListProcAddrTable, 51, 17, -1, (in(command_list), word, word, chain, maybe(event), u32, each(event, 5))) \
  X(ze, CommandListAppendSignalEventWithParameters, 3, zeGetCommandListProcAddrTable, 52, 18, -1, (in(command_list), chain, in(event))) \
  X(ze, CommandListAppendWaitOnEventsWithParameters, 4, zeGetCommandListProcAddrTable, 53, 18, -1, (in(command_list), chain, u32, each(event, 2))) \
  X(ze, CommandListCreateCloneExp, 2, zeGetCommandListExpProcAddrTable, 0, 9, -1, (in(command_list), out(command_list))) \
  X(ze, CommandListImmediateAppendCommandListsExp, 6, zeGetCommandListExpProcAddrTable, 1, 9, -1, (in(command_list), u32, each(command_list, 1), maybe(event), u32, each(event, 4))) \
  X(ze, CommandListGetNextCommandIdExp, 3, zeGetCommandListExpProcAddrTable, 2, 9, -1, (in(command_list), chained, pointer)) \
  X(ze, CommandListUpdateMutableCommandsExp, 2, zeGetCommandListExpProcAddrTable, 3, 9, -1, (in(command_list), chained)) \
  X(ze, CommandListUpdateMutableCommandSignalEventExp, 3, zeGetCommandListExpProcAddrTable, 4, 9, -1, (in(command_list), word, maybe(event))) \
  X(ze, CommandListUpdateMutableCommandWaitEventsExp, 4, zeGetCommandListExpProcAddrTable, 5, 9, -1, (in(command_list), word, u32, each(event, 2))) \
  X(ze, CommandListGetNextCommandIdWithKernelsExp, 5, zeGetCommandListExpProcAddrTable, 6, 10, -1, (in(command_list), chained, u32, each(kernel, 2), pointer)) \
  X(ze, CommandListUpdateMutableCommandKernelsExp, 4, zeGetCommandListExpProcAddrTable, 7, 10, -1, (in(command_list), u32, word, each(kernel, 1))) \
  X(ze, CommandListIsMutableExp, 2, zeGetCommandListExpProcAddrTable, 8, 17, -1, (in(command_list), pointer)) \
  X(ze, ImageGetProperties, 3, zeGetImageProcAddrTable, 0, 0, 75, (in(device), chained, chained)) \
  X(ze, ImageCreate, 4, zeGetImageProcAddrTable, 1, 0, 76, (in(context), in(device), chained, out(image))) \
  X(ze, ImageDestroy, 1, zeGetImageProcAddrTable, 2, 0, 77, (in(image))) \
  X(ze, ImageGetAllocPropertiesExt, 3, zeGetImageProcAddrTable, 3, 3, -1, (in(context), in(image), chained)) \
  X(ze, ImageViewCreateExt, 5, zeGetImageProcAddrTable, 4, 5, -1, (in(context), in(device), chained, in(image), out(image))) \
  X(ze, ImageGetMemoryPropertiesExp, 2, zeGetImageExpProcAddrTable, 0, 2, -1, (in(image), chained)) \
  X(ze, ImageViewCreateExp, 5, zeGetImageExpProcAddrTable, 1, 2, -1, (in(context), in(device), chained, in(image), out(image))) \
  X(ze, ImageGetDeviceOffsetExp, 2, zeGetImageExpProcAddrTable, 2, 9, -1, (in(image), pointer)) \
  X(ze, MemAllocShared, 7, zeGetMemProcAddrTable, 0, 0, 104, (in(context), chained, chained, word, word, maybe(device), pointer)) \
  X(ze, MemAllocDevice, 6, zeGetMemProcAddrTable, 1, 0, 105, (in(context), chained, word, word, in(device), pointer)) \
  X(ze, MemAllocHost, 5, zeGetMemProcAddrTable, 2, 0, 106, (in(context), chained, word, word, pointer)) \
  X(ze, MemFree, 2, zeGetMemProcAddrTable, 3, 0, 107, (in(context), word)) \
  X(ze, MemGetAllocProperties, 4, zeGetMemProcAddrTable, 4, 0, 108, (in(context), word, chained, maybe_out(device))) \
  X(ze, MemGetAddressRange, 4, zeGetMemProcAddrTable, 5, 0, 109, (in(context), word, word, word)) \
  X(ze, MemGetIpcHandle, 3, zeGetMemProcAddrTable, 6, 0, 110, (in(context), word, pointer)) \
  X(ze, MemOpenIpcHandle, 5, zeGetMemProcAddrTable, 7, 0, 111, (in(context), in(device), bytes(64), u32, pointer)) \
  X(ze, MemCloseIpcHandle, 2, zeGetMemProcAddrTable, 8, 0, 112, (in(context), word)) \
  X(ze, MemFreeExt, 3, zeGetMemProcAddrTable, 9, 3, -1, (in(context), chained, word)) \
  X(ze, MemPutIpcHandle, 2, zeGetMemProcAddrTable, 10, 6, -1, (in(context), bytes(64))) \
  X(ze, MemGetPitchFor2dImage, 6, zeGetMemProcAddrTable, 11, 9, -1, (in(context), in(device), word, word, u32, pointer)) \
  X(ze, MemGetIpcHandleWithProperties, 4, zeGetMemProcAddrTable, 12, 15, -1, (in(context), word, chain, pointer)) \
  X(ze, MemGetIpcHandleFromFileDescriptorExp, 3, zeGetMemExpProcAddrTable, 0, 6, -1, (in(context), word, pointer)) \
  X(ze, MemGetFileDescriptorFromIpcHandleExp, 3, zeGetMemExpProcAddrTable, 1, 6, -1, (in(context), bytes(64), pointer)) \
  X(ze, MemSetAtomicAccessAttributeExp, 5, zeGetMemExpProcAddrTable, 2, 7, -1, (in(context), in(device), word, word, u32)) \
  X(ze, MemGetAtomicAccessAttributeExp, 5, zeGetMemExpProcAddrTable, 3, 7, -1, (in(context), in(device), word, word, pointer)) \
  X(ze, FenceCreate, 3, zeGetFenceProcAddrTable, 0, 0, 58, (in(command_queue), chained, out(fence))) \
  X(ze, FenceDestroy, 1, zeGetFenceProcAddrTable, 1, 0, 59, (in(fence))) \
  X(ze, FenceHostSynchronize, 2, zeGetFenceProcAddrTable, 2, 0, 60, (in(fence), word)) \
  X(ze, FenceQueryStatus, 1, zeGetFenceProcAddrTable, 3, 0, 61, (in(fence))) \
  X(ze, FenceReset, 1, zeGetFenceProcAddrTable, 4, 0, 62, (in(fence))) \
  X(ze, EventPoolCreate, 5, zeGetEventPoolProcAddrTable, 0, 0, 63, (in(context), chained, u32, each(device, 2), out(event_pool))) \
  X(ze, EventPoolDestroy, 1, zeGetEventPoolProcAddrTable, 1, 0, 64, (in(event_pool))) \
  X(ze, EventPoolGetIpcHandle, 2, zeGetEventPoolProcAddrTable, 2, 0, 65, (in(event_pool), pointer)) \
  X(ze, EventPoolOpenIpcHandle, 3, zeGetEventPoolProcAddrTable, 3, 0, 66, (in(context), bytes(64), out(event_pool))) \
  X(ze, EventPoolCloseIpcHandle, 1, zeGetEventPoolProcAddrTable, 4, 0, 67, (in(event_pool))) \
  X(ze, EventPoolPutIpcHandle, 2, zeGetEventPoolProcAddrTable, 5, 6, -1, (in(context), bytes(64))) \
  X(ze, EventPoolGetContextHandle, 2, zeGetEventPoolProcAddrTable, 6, 9, -1, (in(event_pool), out(context))) \
  X(ze, EventPoolGetFlags, 2, zeGetEventPoolProcAddrTable, 7, 9, -1, (in(event_pool), pointer)) \
  X(ze, EventCreate, 3, zeGetEventProcAddrTable, 0, 0, 68, (in(event_pool), chained, out(event))) \
  X(ze, EventDestroy, 1, zeGetEventProcAddrTable, 1, 0, 69, (in(event))) \
  X(ze, EventHostSignal, 1, zeGetEventProcAddrTable, 2, 0, 70, (in(event))) \
  X(ze, EventHostSynchronize, 2, zeGetEventProcAddrTable, 3, 0, 71, (in(event), word)) \
  X(ze, EventQueryStatus, 1, zeGetEventProcAddrTable, 4, 0, 72, (in(event))) \
  X(ze, EventHostReset, 1, zeGetEventProcAddrTable, 5, 0, 73, (in(event))) \
  X(ze, EventQueryKernelTimestamp, 2, zeGetEventProcAddrTable, 6, 0, 74, (in(event), pointer)) \
  X(ze, EventQueryKernelTimestampsExt, 4, zeGetEventProcAddrTable, 7, 6, -1, (in(event), in(device), pointer, chained_items)) \
  X(ze, EventGetEventPool, 2, zeGetEventProcAddrTable, 8, 9, -1, (in(event), out(event_pool))) \
  X(ze, EventGetSignalScope, 2, zeGetEventProcAddrTable, 9, 9, -1, (in(event), pointer)) \
  X(ze, EventGetWaitScope, 2, zeGetEventProcAddrTable, 10, 9, -1, (in(event), pointer)) \
  X(ze, EventCounterBasedCreate, 4, zeGetEventProcAddrTable, 11, 15, -1, (in(context), in(device), chained, out(event))) \
  X(ze, EventCounterBasedGetIpcHandle, 2, zeGetEventProcAddrTable, 12, 15, -1, (in(event), pointer)) \
  X(ze, EventCounterBasedOpenIpcHandle, 3, zeGetEventProcAddrTable, 13, 15, -1, (in(context), bytes(64), out(event))) \
  X(ze, EventCounterBasedCloseIpcHandle, 1, zeGetEventProcAddrTable, 14, 15, -1, (in(event))) \
  X(ze, EventCounterBasedGetDeviceAddress, 3, zeGetEventProcAddrTable, 15, 15, -1, (in(event), pointer, pointer)) \
  X(ze, EventGetCounterBasedFlags, 2, zeGetEventProcAddrTable, 16, 17, -1, (in(event), pointer)) \
  X(ze, EventQueryTimestampsExp, 4, zeGetEventExpProcAddrTable, 0, 2, -1, (in(event), in(device), pointer, word)) \
  X(ze, ModuleCreate, 5, zeGetModuleProcAddrTable, 0, 0, 78, (in(context), in(device), chained, out(module), maybe_out(module_build_log))) \
  X(ze, ModuleDestroy, 1, zeGetModuleProcAddrTable, 1, 0, 79, (in(module))) \
  X(ze, ModuleDynamicLink, 3, zeGetModuleProcAddrTable, 2, 0, 80, (u32, each(module, 0), maybe_out(module_build_log))) \
  X(ze, ModuleGetNativeBinary, 3, zeGetModuleProcAddrTable, 3, 0, 81, (in(module), pointer, word)) \
  X(ze, ModuleGetGlobalPointer, 4, zeGetModuleProcAddrTable, 4, 0, 82, (in(module), pointer, word, word)) \
  X(ze, ModuleGetKernelNames, 3, zeGetModuleProcAddrTable, 5, 0, 83, (in(module), pointer, word)) \
  X(ze, ModuleGetProperties, 2, zeGetModuleProcAddrTable, 6, 0, 84, (in(module), chained)) \
  X(ze, ModuleGetFunctionPointer, 3, zeGetModuleProcAddrTable, 7, 0, 85, (in(module), pointer, pointer)) \
  X(ze, ModuleInspectLinkageExt, 4, zeGetModuleProcAddrTable, 8, 3, -1, (chained, u32, each(module, 1), out(module_build_log))) \
  X(ze, ModuleGetDeviceHandle, 2, zeGetModuleProcAddrTable, 9, 18, -1, (in(module), out(device))) \
  X(ze, ModuleBuildLogDestroy, 1, zeGetModuleBuildLogProcAddrTable, 0, 0, 86, (in(module_build_log))) \
  X(ze, ModuleBuildLogGetString, 3, zeGetModuleBuildLogProcAddrTable, 1, 0, 87, (in(module_build_log), pointer, word)) \
  X(ze, KernelCreate, 3, zeGetKernelProcAddrTable, 0, 0, 88, (in(module), chained, out(kernel))) \
  X(ze, KernelDestroy, 1, zeGetKernelProcAddrTable, 1, 0, 89, (in(kernel))) \
  X(ze, KernelSetCacheConfig, 2, zeGetKernelProcAddrTable, 2, 0, 90, (in(kernel), u32)) \
  X(ze, KernelSetGroupSize, 4, zeGetKernelProcAddrTable, 3, 0, 91, (in(kernel), u32, u32, u32)) \
  X(ze, KernelSuggestGroupSize, 7, zeGetKernelProcAddrTable, 4, 0, 92, (in(kernel), u32, u32, u32, pointer, pointer, pointer)) \
  X(ze, KernelSuggestMaxCooperativeGroupCount, 2, zeGetKernelProcAddrTable, 5, 0, 93, (in(kernel), pointer)) \
  X(ze, KernelSetArgumentValue, 4, zeGetKernelProcAddrTable, 6, 0, 94, (in(kernel), u32, word, word)) \
  X(ze, KernelSetIndirectAccess, 2, zeGetKernelProcAddrTable, 7, 0, 95, (in(kernel), u32)) \
  X(ze, KernelGetIndirectAccess, 2, zeGetKernelProcAddrTable, 8, 0, 96, (in(kernel), pointer)) \
  X(ze, KernelGetSourceAttributes, 3, zeGetKernelProcAddrTable, 9, 0, 97, (in(kernel), pointer, word)) \
  X(ze, KernelGetProperties, 2, zeGetKernelProcAddrTable, 10, 0, 98, (in(kernel), chained)) \
  X(ze, KernelGetName, 3, zeGetKernelProcAddrTable, 11, 0, 99, (in(kernel), pointer, word)) \
  X(ze, KernelGetModuleHandle, 2, zeGetKernelProcAddrTable, 12, 18, -1, (in(kernel), out(module))) \
  X(ze, KernelSetGlobalOffsetExp, 4, zeGetKernelExpProcAddrTable, 0, 1, -1, (in(kernel), u32, u32, u32)) \
  X(ze, KernelSchedulingHintExp, 2, zeGetKernelExpProcAddrTable, 1, 2, -1, (in(kernel), chained)) \
  X(ze, KernelGetBinaryExp, 3, zeGetKernelExpProcAddrTable, 2, 11, -1, (in(kernel), pointer, word)) \
  X(ze, KernelGetAllocationPropertiesExp, 3, zeGetKernelExpProcAddrTable, 3, 14, -1, (in(kernel), pointer, chained_items)) \
  X(ze, SamplerCreate, 4, zeGetSamplerProcAddrTable, 0, 0, 100, (in(context), in(device), chained, out(sampler))) \
  X(ze, SamplerDestroy, 1, zeGetSamplerProcAddrTable, 1, 0, 101, (in(sampler))) \
  X(ze, PhysicalMemCreate, 4, zeGetPhysicalMemProcAddrTable, 0, 0, 102, (in(context), maybe(device), chained, out(physical_mem))) \
  X(ze, PhysicalMemDestroy, 2, zeGetPhysicalMemProcAddrTable, 1, 0, 103, (in(context), in(physical_mem))) \
  X(ze, PhysicalMemGetProperties, 3, zeGetPhysicalMemProcAddrTable, 2, 15, -1, (in(context), in(physical_mem), chained)) \
  X(ze, VirtualMemReserve, 4, zeGetVirtualMemProcAddrTable, 0, 0, 113, (in(context), word, word, pointer)) \
  X(ze, VirtualMemFree, 3, zeGetVirtualMemProcAddrTable, 1, 0, 114, (in(context), word, word)) \
  X(ze, VirtualMemQueryPageSize, 4, zeGetVirtualMemProcAddrTable, 2, 0, 115, (in(context), in(device), word, pointer)) \
  X(ze, VirtualMemMap, 6, zeGetVirtualMemProcAddrTable, 3, 0, 116, (in(context), word, word, in(physical_mem), word, u32)) \
  X(ze, VirtualMemUnmap, 3, zeGetVirtualMemProcAddrTable, 4, 0, 117, (in(context), word, word)) \
  X(ze, VirtualMemSetAccessAttribute, 4, zeGetVirtualMemProcAddrTable, 5, 0, 118, (in(context), word, word, u32)) \
  X(ze, VirtualMemGetAccessAttribute, 5, zeGetVirtualMemProcAddrTable, 6, 0, 119, (in(context), word, word, pointer, pointer)) \
  X(ze, FabricVertexGetExp, 3, zeGetFabricVertexExpProcAddrTable, 0, 4, -1, (in(driver), pointer, outs(fabric_vertex, 1))) \
  X(ze, FabricVertexGetSubVerticesExp, 3, zeGetFabricVertexExpProcAddrTable, 1, 4, -1, (in(fabric_vertex), pointer, outs(fabric_vertex, 1))) \
  X(ze, FabricVertexGetPropertiesExp, 2, zeGetFabricVertexExpProcAddrTable, 2, 4, -1, (in(fabric_vertex), chained)) \
  X(ze, FabricVertexGetDeviceExp, 2, zeGetFabricVertexExpProcAddrTable, 3, 4, -1, (in(fabric_vertex), out(device))) \
  X(ze, FabricEdgeGetExp, 4, zeGetFabricEdgeExpProcAddrTable, 0, 4, -1, (in(fabric_vertex), in(fabric_vertex), pointer, outs(fabric_edge, 2))) \
  X(ze, FabricEdgeGetVerticesExp, 3, zeGetFabricEdgeExpProcAddrTable, 1, 4, -1, (in(fabric_edge), out(fabric_vertex), out(fabric_vertex))) \
  X(ze, FabricEdgeGetPropertiesExp, 2, zeGetFabricEdgeExpProcAddrTable, 2, 4, -1, (in(fabric_edge), chained)) \
  X(ze, GraphCreateExt, 3, zeGetGraphProcAddrTable, 0, 17, -1, (in(context), chain, out(graph))) \
  X(ze, GraphGetPrimaryCommandListExt, 2, zeGetGraphProcAddrTable, 1, 17, -1, (in(graph), out(command_list))) \
  X(ze, GraphSetDestructionCallbackExt, 4, zeGetGraphProcAddrTable, 2, 17, -1, (in(graph), word, word, chain)) \
  X(ze, GraphInstantiateExt, 3, zeGetGraphProcAddrTable, 3, 17, -1, (in(graph), chain, out(executable_graph))) \
  X(ze, GraphIsEmptyExt, 1, zeGetGraphProcAddrTable, 4, 17, -1, (in(graph))) \
  X(ze, GraphDumpContentsExt, 3, zeGetGraphProcAddrTable, 5, 17, -1, (in(graph), pointer, chain)) \
  X(ze, GraphDestroyExt, 1, zeGetGraphProcAddrTable, 6, 17, -1, (in(graph))) \
  X(ze, GraphPauseCaptureExt, 1, zeGetGraphProcAddrTable, 7, 18, -1, (in(graph))) \
  X(ze, GraphResumeCaptureExt, 1, zeGetGraphProcAddrTable, 8, 18, -1, (in(graph))) \
  X(ze, GraphGetIdExt, 2, zeGetGraphProcAddrTable, 9, 18, -1, (in(graph), pointer)) \
  X(ze, ExecutableGraphGetSourceGraphExt, 2, zeGetExecutableGraphProcAddrTable, 0, 17, -1, (in(executable_graph), out(graph))) \
  X(ze, ExecutableGraphDestroyExt, 1, zeGetExecutableGraphProcAddrTable, 1, 17, -1, (in(executable_graph))) \
  X(zet, MetricProgrammableGetExp, 3, zetGetMetricProgrammableExpProcAddrTable, 0, 9, -1, (in(device), pointer, outs(metric_programmable_exp, 1))) \
  X(zet, MetricProgrammableGetPropertiesExp, 2, zetGetMetricProgrammableExpProcAddrTable, 1, 9, -1, (in(metric_programmable_exp), chained)) \
  X(zet, MetricProgrammableGetParamInfoExp, 3, zetGetMetricProgrammableExpProcAddrTable, 2, 9, -1, (in(metric_programmable_exp), pointer, chained_items)) \
  X(zet, MetricProgrammableGetParamValueInfoExp, 4, zetGetMetricProgrammableExpProcAddrTable, 3, 9, -1, (in(metric_programmable_exp), u32, pointer, chained_items)) \
  X(zet, MetricTracerCreateExp, 7, zetGetMetricTracerExpProcAddrTable, 0, 10, -1, (in(context), in(device), u32, word, chained, maybe(event), out(metric_tracer_exp))) \
  X(zet, MetricTracerDestroyExp, 1, zetGetMetricTracerExpProcAddrTable, 1, 10, -1, (in(metric_tracer_exp))) \
  X(zet, MetricTracerEnableExp, 2, zetGetMetricTracerExpProcAddrTable, 2, 10, -1, (in(metric_tracer_exp), u8)) \
  X(zet, MetricTracerDisableExp, 2, zetGetMetricTracerExpProcAddrTable, 3, 10, -1, (in(metric_tracer_exp), u8)) \
  X(zet, MetricTracerReadDataExp, 3, zetGetMetricTracerExpProcAddrTable, 4, 10, -1, (in(metric_tracer_exp), pointer, word)) \
  X(zet, MetricTracerDecodeExp, 9, zetGetMetricTracerExpProcAddrTable, 5, 10, -1, (in(metric_decoder_exp), pointer, word, u32, pointer, pointer, word, pointer, word)) \
  X(zet, MetricDecoderCreateExp, 2, zetGetMetricDecoderExpProcAddrTable, 0, 10, -1, (in(metric_tracer_exp), out(metric_decoder_exp))) \
  X(zet, MetricDecoderDestroyExp, 1, zetGetMetricDecoderExpProcAddrTable, 1, 10, -1, (in(metric_decoder_exp))) \
  X(zet, MetricDecoderGetDecodableMetricsExp, 3, zetGetMetricDecoderExpProcAddrTable, 2, 10, -1, (in(metric_decoder_exp), pointer, out(metric))) \
  X(zet, DeviceGetDebugProperties, 2, zetGetDeviceProcAddrTable, 0, 0, -1, (in(device), chained)) \
  X(zet, DeviceGetConcurrentMetricGroupsExp, 5, zetGetDeviceExpProcAddrTable, 0, 10, -1, (in(device), u32, out(metric_group), word, pointer)) \
  X(zet, DeviceCreateMetricGroupsFromMetricsExp, 7, zetGetDeviceExpProcAddrTable, 1, 10, -1, (in(device), u32, pointer, pointer, pointer, pointer, outs(metric_group, 5))) \
  X(zet, DeviceEnableMetricsExp, 1, zetGetDeviceExpProcAddrTable, 2, 13, -1, (in(device))) \
  X(zet, DeviceDisableMetricsExp, 1, zetGetDeviceExpProcAddrTable, 3, 13, -1, (in(device))) \
  X(zet, ContextActivateMetricGroups, 4, zetGetContextProcAddrTable, 0, 0, -1, (in(context), in(device), u32, each(metric_group, 2))) \
  X(zet, CommandListAppendMetricStreamerMarker, 3, zetGetCommandListProcAddrTable, 0, 0, -1, (in(command_list), in(metric_streamer), u32)) \
  X(zet, CommandListAppendMetricQueryBegin, 2, zetGetCommandListProcAddrTable, 1, 0, -1, (in(command_list), in(metric_query))) \
  X(zet, CommandListAppendMetricQueryEnd, 5, zetGetCommandListProcAddrTable, 2, 0, -1, (in(command_list), in(metric_query), maybe(event), u32, word)) \
  X(zet, CommandListAppendMetricMemoryBarrier, 1, zetGetCommandListProcAddrTable, 3, 0, -1, (in(command_list))) \
  X(zet, CommandListAppendMarkerExp, 3, zetGetCommandListExpProcAddrTable, 0, 13, -1, (in(command_list), in(metric_group), u32)) \
  X(zet, ModuleGetDebugInfo, 4, zetGetModuleProcAddrTable, 0, 0, -1, (in(module), u32, pointer, word)) \
  X(zet, KernelGetProfileInfo, 2, zetGetKernelProcAddrTable, 0, 0, -1, (in(kernel), chained)) \
  X(zet, MetricGet, 3, zetGetMetricProcAddrTable, 0, 0, -1, (in(metric_group), pointer, outs(metric, 1))) \
  X(zet, MetricGetProperties, 2, zetGetMetricProcAddrTable, 1, 0, -1, (in(metric), chained)) \
  X(zet, MetricCreateFromProgrammableExp, 7, zetGetMetricExpProcAddrTable, 0, 9, -1, (in(metric_programmable_exp), pointer, u32, pointer, pointer, pointer, outs(metric, 5))) \
  X(zet, MetricDestroyExp, 1, zetGetMetricExpProcAddrTable, 1, 9, -1, (in(metric))) \
  X(zet, MetricCreateFromProgrammableExp2, 7, zetGetMetricExpProcAddrTable, 2, 11, -1, (in(metric_programmable_exp), u32, pointer, pointer, pointer, pointer, outs(metric, 5))) \
  X(zet, MetricGroupGet, 3, zetGetMetricGroupProcAddrTable, 0, 0, -1, (in(device), pointer, outs(metric_group, 1))) \
  X(zet, MetricGroupGetProperties, 2, zetGetMetricGroupProcAddrTable, 1, 0, -1, (in(metric_group), chained)) \
  X(zet, MetricGroupCalculateMetricValues, 6, zetGetMetricGroupProcAddrTable, 2, 0, -1, (in(metric_group), u32, word, word, pointer, word)) \
  X(zet, MetricGroupCalculateMultipleMetricValuesExp, 8, zetGetMetricGroupExpProcAddrTable, 0, 2, -1, (in(metric_group), u32, word, word, pointer, pointer, word, word)) \
  X(zet, MetricGroupGetGlobalTimestampsExp, 4, zetGetMetricGroupExpProcAddrTable, 1, 5, -1, (in(metric_group), u8, pointer, pointer)) \
  X(zet, MetricGroupGetExportDataExp, 5, zetGetMetricGroupExpProcAddrTable, 2, 6, -1, (in(metric_group), pointer, word, pointer, word)) \
  X(zet, MetricGroupCalculateMetricExportDataExp, 9, zetGetMetricGroupExpProcAddrTable, 3, 6, -1, (in(driver), u32, word, word, chained, pointer, pointer, word, word)) \
  X(zet, MetricGroupCreateExp, 5, zetGetMetricGroupExpProcAddrTable, 4, 9, -1, (in(device), pointer, pointer, u32, out(metric_group))) \
  X(zet, MetricGroupAddMetricExp, 4, zetGetMetricGroupExpProcAddrTable, 5, 9, -1, (in(metric_group), in(metric), word, word)) \
  X(zet, MetricGroupRemoveMetricExp, 2, zetGetMetricGroupExpProcAddrTable, 6, 9, -1, (in(metric_group), in(metric))) \
  X(zet, MetricGroupCloseExp, 1, zetGetMetricGroupExpProcAddrTable, 7, 9, -1, (in(metric_group))) \
  X(zet, MetricGroupDestroyExp, 1, zetGetMetricGroupExpProcAddrTable, 8, 9, -1, (in(metric_group))) \
  X(zet, MetricStreamerOpen, 6, zetGetMetricStreamerProcAddrTable, 0, 0, -1, (in(context), in(device), in(metric_group), chained, maybe(event), out(metric_streamer))) \
  X(zet, MetricStreamerClose, 1, zetGetMetricStreamerProcAddrTable, 1, 0, -1, (in(metric_streamer))) \
  X(zet, MetricStreamerReadData, 4, zetGetMetricStreamerProcAddrTable, 2, 0, -1, (in(metric_streamer), u32, pointer, word)) \
  X(zet, MetricQueryPoolCreate, 5, zetGetMetricQueryPoolProcAddrTable, 0, 0, -1, (in(context), in(device), in(metric_group), chained, out(metric_query_pool))) \
  X(zet, MetricQueryPoolDestroy, 1, zetGetMetricQueryPoolProcAddrTable, 1, 0, -1, (in(metric_query_pool))) \
  X(zet, MetricQueryCreate, 3, zetGetMetricQueryProcAddrTable, 0, 0, -1, (in(metric_query_pool), u32, out(metric_query))) \
  X(zet, MetricQueryDestroy, 1, zetGetMetricQueryProcAddrTable, 1, 0, -1, (in(metric_query))) \
  X(zet, MetricQueryReset, 1, zetGetMetricQueryProcAddrTable, 2, 0, -1, (in(metric_query))) \
  X(zet, MetricQueryGetData, 3, zetGetMetricQueryProcAddrTable, 3, 0, -1, (in(metric_query), pointer, word)) \
  X(zet, TracerExpCreate, 3, zetGetTracerExpProcAddrTable, 0, 0, -1, (in(context), chained, out(tracer_exp))) \
  X(zet, TracerExpDestroy, 1, zetGetTracerExpProcAddrTable, 1, 0, -1, (in(tracer_exp))) \
  X(zet, TracerExpSetPrologues, 2, zetGetTracerExpProcAddrTable, 2, 0, -1, (in(tracer_exp), pointer)) \
  X(zet, TracerExpSetEpilogues, 2, zetGetTracerExpProcAddrTable, 3, 0, -1, (in(tracer_exp), pointer)) \
  X(zet, TracerExpSetEnabled, 2, zetGetTracerExpProcAddrTable, 4, 0, -1, (in(tracer_exp), u8)) \
  X(zet, DebugAttach, 3, zetGetDebugProcAddrTable, 0, 0, -1, (in(device), pointer, out(debug_session))) \
  X(zet, DebugDetach, 1, zetGetDebugProcAddrTable, 1, 0, -1, (in(debug_session))) \
  X(zet, DebugReadEvent, 3, zetGetDebugProcAddrTable, 2, 0, -1, (in(debug_session), word, pointer)) \
  X(zet, DebugAcknowledgeEvent, 2, zetGetDebugProcAddrTable, 3, 0, -1, (in(debug_session), pointer)) \
  X(zet, DebugInterrupt, 2, zetGetDebugProcAddrTable, 4, 0, -1, (in(debug_session), bytes(16))) \
  X(zet, DebugResume, 2, zetGetDebugProcAddrTable, 5, 0, -1, (in(debug_session), bytes(16))) \
  X(zet, DebugReadMemory, 5, zetGetDebugProcAddrTable, 6, 0, -1, (in(debug_session), bytes(16), chained, word, word)) \
  X(zet, DebugWriteMemory, 5, zetGetDebugProcAddrTable, 7, 0, -1, (in(debug_session), bytes(16), chained, word, word)) \
  X(zet, DebugGetRegisterSetProperties, 3, zetGetDebugProcAddrTable, 8, 0, -1, (in(device), pointer, chained_items)) \
  X(zet, DebugReadRegisters, 6, zetGetDebugProcAddrTable, 9, 0, -1, (in(debug_session), bytes(16), u32, u32, u32, word)) \
  X(zet, DebugWriteRegisters, 6, zetGetDebugProcAddrTable, 10, 0, -1, (in(debug_session), bytes(16), u32, u32, u32, word)) \
  X(zet, DebugGetThreadRegisterSetProperties, 4, zetGetDebugProcAddrTable, 11, 5, -1, (in(debug_session), bytes(16), pointer, chained_items)) \
  X(zes, Init, 1, zesGetGlobalProcAddrTable, 0, 5, -1, (u32)) \
  X(zes, DeviceGetProperties, 2, zesGetDeviceProcAddrTable, 0, 0, -1, (in(device), chained)) \
  X(zes, DeviceGetState, 2, zesGetDeviceProcAddrTable, 1, 0, -1, (in(device), chained)) \
  X(zes, DeviceReset, 2, zesGetDeviceProcAddrTable, 2, 0, -1, (in(device), u8)) \
  X(zes, DeviceProcessesGetState, 3, zesGetDeviceProcAddrTable, 3, 0, -1, (in(device), pointer, chained_items)) \
  X(zes, DevicePciGetProperties, 2, zesGetDeviceProcAddrTable, 4, 0, -1, (in(device), chained)) \
  X(zes, DevicePciGetState, 2, zesGetDeviceProcAddrTable, 5, 0, -1, (in(device), chained)) \
  X(zes, DevicePciGetBars, 3, zesGetDeviceProcAddrTable, 6, 0, -1, (in(device), pointer, chained_items)) \
  X(zes, DevicePciGetStats, 2, zesGetDeviceProcAddrTable, 7, 0, -1, (in(device), pointer)) \
  X(zes, DeviceEnumDiagnosticTestSuites, 3, zesGetDeviceProcAddrTable, 8, 0, -1, (in(device), pointer, outs(zes_diag, 1))) \
  X(zes, DeviceEnumEngineGroups, 3, zesGetDeviceProcAddrTable, 9, 0, -1, (in(device), pointer, outs(zes_engine, 1))) \
  X(zes, DeviceEventRegister, 2, zesGetDeviceProcAddrTable, 10, 0, -1, (in(device), u32)) \
  X(zes, DeviceEnumFabricPorts, 3, zesGetDeviceProcAddrTable, 11, 0, -1, (in(device), pointer, outs(zes_fabric_port, 1))) \
  X(zes, DeviceEnumFans, 3, zesGetDeviceProcAddrTable, 12, 0, -1, (in(device), pointer, outs(zes_fan, 1))) \
  X(zes, DeviceEnumFirmwares, 3, zesGetDeviceProcAddrTable, 13, 0, -1, (in(device), pointer, outs(zes_firmware, 1))) \
  X(zes, DeviceEnumFrequencyDomains, 3, zesGetDeviceProcAddrTable, 14, 0, -1, (in(device), pointer, outs(zes_freq, 1))) \
  X(zes, DeviceEnumLeds, 3, zesGetDeviceProcAddrTable, 15, 0, -1, (in(device), pointer, outs(zes_led, 1))) \
  X(zes, DeviceEnumMemoryModules, 3, zesGetDeviceProcAddrTable, 16, 0, -1, (in(device), pointer, outs(zes_mem, 1))) \
  X(zes, DeviceEnumPerformanceFactorDomains, 3, zesGetDeviceProcAddrTable, 17, 0, -1, (in(device), pointer, outs(zes_perf, 1))) \
  X(zes, DeviceEnumPowerDomains, 3, zesGetDeviceProcAddrTable, 18, 0, -1, (in(device), pointer, outs(zes_pwr, 1))) \
  X(zes, DeviceGetCardPowerDomain, 2, zesGetDeviceProcAddrTable, 19, 0, -1, (in(device), out(zes_pwr))) \
  X(zes, DeviceEnumPsus, 3, zesGetDeviceProcAddrTable, 20, 0, -1, (in(device), pointer, outs(zes_psu, 1))) \
  X(zes, DeviceEnumRasErrorSets, 3, zesGetDeviceProcAddrTable, 21, 0, -1, (in(device), pointer, outs(zes_ras, 1))) \
  X(zes, DeviceEnumSchedulers, 3, zesGetDeviceProcAddrTable, 22, 0, -1, (in(device), pointer, outs(zes_sched, 1))) \
  X(zes, DeviceEnumStandbyDomains, 3, zesGetDeviceProcAddrTable, 23, 0, -1, (in(device), pointer, outs(zes_standby, 1))) \
  X(zes, DeviceEnumTemperatureSensors, 3, zesGetDeviceProcAddrTable, 24, 0, -1, (in(device), pointer, outs(zes_temp, 1))) \
  X(zes, DeviceEccAvailable, 2, zesGetDeviceProcAddrTable, 25, 4, -1, (in(device), pointer)) \
  X(zes, DeviceEccConfigurable, 2, zesGetDeviceProcAddrTable, 26, 4, -1, (in(device), pointer)) \
  X(zes, DeviceGetEccState, 2, zesGetDeviceProcAddrTable, 27, 4, -1, (in(device), chained)) \
  X(zes, DeviceSetEccState, 3, zesGetDeviceProcAddrTable, 28, 4, -1, (in(device), chained, chained)) \
  X(zes, DeviceGet, 3, zesGetDeviceProcAddrTable, 29, 5, -1, (in(driver), pointer, outs(device, 1))) \
  X(zes, DeviceSetOverclockWaiver, 1, zesGetDeviceProcAddrTable, 30, 5, -1, (in(device))) \
  X(zes, DeviceGetOverclockDomains, 2, zesGetDeviceProcAddrTable, 31, 5, -1, (in(device), pointer)) \
  X(zes, DeviceGetOverclockControls, 3, zesGetDeviceProcAddrTable, 32, 5, -1, (in(device), u32, pointer)) \
  X(zes, DeviceResetOverclockSettings, 2, zesGetDeviceProcAddrTable, 33, 5, -1, (in(device), u8)) \
  X(zes, DeviceReadOverclockState, 6, zesGetDeviceProcAddrTable, 34, 5, -1, (in(device), pointer, pointer, pointer, pointer, pointer)) \
  X(zes, DeviceEnumOverclockDomains, 3, zesGetDeviceProcAddrTable, 35, 5, -1, (in(device), pointer, outs(zes_overclock, 1))) \
  X(zes, DeviceResetExt, 2, zesGetDeviceProcAddrTable, 36, 7, -1, (in(device), chained)) \
  X(zes, DevicePciLinkSpeedUpdateExt, 3, zesGetDeviceProcAddrTable, 37, 15, -1, (in(device), u8, pointer)) \
  X(zes, DeviceGetHealthStatusExt, 2, zesGetDeviceProcAddrTable, 38, 18, -1, (in(device), pointer)) \
  X(zes, DeviceSetHealthStatusExt, 2, zesGetDeviceProcAddrTable, 39, 18, -1, (in(device), u32)) \
  X(zes, DeviceGetSubDevicePropertiesExp, 3, zesGetDeviceExpProcAddrTable, 0, 9, -1, (in(device), pointer, chained_items)) \
  X(zes, DeviceEnumActiveVFExp, 3, zesGetDeviceExpProcAddrTable, 1, 9, -1, (in(device), pointer, outs(zes_vf, 1))) \
  X(zes, DeviceEnumEnabledVFExp, 3, zesGetDeviceExpProcAddrTable, 2, 10, -1, (in(device), pointer, outs(zes_vf, 1))) \
  X(zes, DriverEventListen, 6, zesGetDriverProcAddrTable, 0, 0, -1, (in(driver), u32, u32, each(device, 2), pointer, pointer)) \
  X(zes, DriverEventListenEx, 6, zesGetDriverProcAddrTable, 1, 1, -1, (in(driver), word, u32, each(device, 2), pointer, pointer)) \
  X(zes, DriverGet, 2, zesGetDriverProcAddrTable, 2, 5, -1, (pointer, outs(driver, 0))) \
  X(zes, DriverGetExtensionProperties, 3, zesGetDriverProcAddrTable, 3, 8, -1, (in(driver), pointer, word)) \
  X(zes, DriverGetExtensionFunctionAddress, 3, zesGetDriverProcAddrTable, 4, 8, -1, (in(driver), pointer, pointer)) \
  X(zes, DriverGetDeviceByUuidExp, 5, zesGetDriverExpProcAddrTable, 0, 9, -1, (in(driver), bytes(16), out(device), pointer, pointer)) \
  X(zes, OverclockGetDomainProperties, 2, zesGetOverclockProcAddrTable, 0, 5, -1, (in(zes_overclock), chained)) \
  X(zes, OverclockGetDomainVFProperties, 2, zesGetOverclockProcAddrTable, 1, 5, -1, (in(zes_overclock), pointer)) \
  X(zes, OverclockGetDomainControlProperties, 3, zesGetOverclockProcAddrTable, 2, 5, -1, (in(zes_overclock), u32, pointer)) \
  X(zes, OverclockGetControlCurrentValue, 3, zesGetOverclockProcAddrTable, 3, 5, -1, (in(zes_overclock), u32, pointer)) \
  X(zes, OverclockGetControlPendingValue, 3, zesGetOverclockProcAddrTable, 4, 5, -1, (in(zes_overclock), u32, pointer)) \
  X(zes, OverclockSetControlUserValue, 4, zesGetOverclockProcAddrTable, 5, 5, -1, (in(zes_overclock), u32, real, pointer)) \
  X(zes, OverclockGetControlState, 4, zesGetOverclockProcAddrTable, 6, 5, -1, (in(zes_overclock), u32, pointer, pointer)) \
  X(zes, OverclockGetVFPointValues, 5, zesGetOverclockProcAddrTable, 7, 5, -1, (in(zes_overclock), u32, u32, u32, pointer)) \
  X(zes, OverclockSetVFPointValues, 4, zesGetOverclockProcAddrTable, 8, 5, -1, (in(zes_overclock), u32, u32, u32)) \
  X(zes, SchedulerGetProperties, 2, zesGetSchedulerProcAddrTable, 0, 0, -1, (in(zes_sched), chained)) \
  X(zes, SchedulerGetCurrentMode, 2, zesGetSchedulerProcAddrTable, 1, 0, -1, (in(zes_sched), pointer)) \
  X(zes, SchedulerGetTimeoutModeProperties, 3, zesGetSchedulerProcAddrTable, 2, 0, -1, (in(zes_sched), u8, chained)) \
  X(zes, SchedulerGetTimesliceModeProperties, 3, zesGetSchedulerProcAddrTable, 3, 0, -1, (in(zes_sched), u8, chained)) \
  X(zes, SchedulerSetTimeoutMode, 3, zesGetSchedulerProcAddrTable, 4, 0, -1, (in(zes_sched), chained, pointer)) \
  X(zes, SchedulerSetTimesliceMode, 3, zesGetSchedulerProcAddrTable, 5, 0, -1, (in(zes_sched), chained, pointer)) \
  X(zes, SchedulerSetExclusiveMode, 2, zesGetSchedulerProcAddrTable, 6, 0, -1, (in(zes_sched), pointer)) \
  X(zes, SchedulerSetComputeUnitDebugMode, 2, zesGetSchedulerProcAddrTable, 7, 0, -1, (in(zes_sched), pointer)) \
  X(zes, PerformanceFactorGetProperties, 2, zesGetPerformanceFactorProcAddrTable, 0, 0, -1, (in(zes_perf), chained)) \
  X(zes, PerformanceFactorGetConfig, 2, zesGetPerformanceFactorProcAddrTable, 1, 0, -1, (in(zes_perf), pointer)) \
  X(zes, PerformanceFactorSetConfig, 2, zesGetPerformanceFactorProcAddrTable, 2, 0, -1, (in(zes_perf), real)) \
  X(zes, PowerGetProperties, 2, zesGetPowerProcAddrTable, 0, 0, -1, (in(zes_pwr), chained)) \
  X(zes, PowerGetEnergyCounter, 2, zesGetPowerProcAddrTable, 1, 0, -1, (in(zes_pwr), pointer)) \
  X(zes, PowerGetLimits, 4, zesGetPowerProcAddrTable, 2, 0, -1, (in(zes_pwr), word, word, word)) \
  X(zes, PowerSetLimits, 4, zesGetPowerProcAddrTable, 3, 0, -1, (in(zes_pwr), word, word, word)) \
  X(zes, PowerGetEnergyThreshold, 2, zesGetPowerProcAddrTable, 4, 0, -1, (in(zes_pwr), pointer)) \
  X(zes, PowerSetEnergyThreshold, 2, zesGetPowerProcAddrTable, 5, 0, -1, (in(zes_pwr), real)) \
  X(zes, PowerGetLimitsExt, 3, zesGetPowerProcAddrTable, 6, 0, -1, (in(zes_pwr), pointer, chained_items)) \
  X(zes, PowerSetLimitsExt, 3, zesGetPowerProcAddrTable, 7, 0, -1, (in(zes_pwr), pointer, chained_items)) \
  X(zes, PowerGetUsage, 3, zesGetPowerProcAddrTable, 8, 16, -1, (in(zes_pwr), pointer, pointer)) \
  X(zes, PowerGetLimitsExt2, 2, zesGetPowerProcAddrTable, 9, 16, -1, (in(zes_pwr), pointer)) \
  X(zes, PowerSetLimitsExt2, 2, zesGetPowerProcAddrTable, 10, 16, -1, (in(zes_pwr), u32)) \
  X(zes, FrequencyGetProperties, 2, zesGetFrequencyProcAddrTable, 0, 0, -1, (in(zes_freq), chained)) \
  X(zes, FrequencyGetAvailableClocks, 3, zesGetFrequencyProcAddrTable, 1, 0, -1, (in(zes_freq), pointer, word)) \
  X(zes, FrequencyGetRange, 2, zesGetFrequencyProcAddrTable, 2, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencySetRange, 2, zesGetFrequencyProcAddrTable, 3, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencyGetState, 2, zesGetFrequencyProcAddrTable, 4, 0, -1, (in(zes_freq), chained)) \
  X(zes, FrequencyGetThrottleTime, 2, zesGetFrequencyProcAddrTable, 5, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencyOcGetCapabilities, 2, zesGetFrequencyProcAddrTable, 6, 0, -1, (in(zes_freq), chained)) \
  X(zes, FrequencyOcGetFrequencyTarget, 2, zesGetFrequencyProcAddrTable, 7, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencyOcSetFrequencyTarget, 2, zesGetFrequencyProcAddrTable, 8, 0, -1, (in(zes_freq), real)) \
  X(zes, FrequencyOcGetVoltageTarget, 3, zesGetFrequencyProcAddrTable, 9, 0, -1, (in(zes_freq), pointer, pointer)) \
  X(zes, FrequencyOcSetVoltageTarget, 3, zesGetFrequencyProcAddrTable, 10, 0, -1, (in(zes_freq), real, real)) \
  X(zes, FrequencyOcSetMode, 2, zesGetFrequencyProcAddrTable, 11, 0, -1, (in(zes_freq), u32)) \
  X(zes, FrequencyOcGetMode, 2, zesGetFrequencyProcAddrTable, 12, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencyOcGetIccMax, 2, zesGetFrequencyProcAddrTable, 13, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencyOcSetIccMax, 2, zesGetFrequencyProcAddrTable, 14, 0, -1, (in(zes_freq), real)) \
  X(zes, FrequencyOcGetTjMax, 2, zesGetFrequencyProcAddrTable, 15, 0, -1, (in(zes_freq), pointer)) \
  X(zes, FrequencyOcSetTjMax, 2, zesGetFrequencyProcAddrTable, 16, 0, -1, (in(zes_freq), real)) \
  X(zes, EngineGetProperties, 2, zesGetEngineProcAddrTable, 0, 0, -1, (in(zes_engine), chained)) \
  X(zes, EngineGetActivity, 2, zesGetEngineProcAddrTable, 1, 0, -1, (in(zes_engine), pointer)) \
  X(zes, EngineGetActivityExt, 3, zesGetEngineProcAddrTable, 2, 7, -1, (in(zes_engine), pointer, word)) \
  X(zes, StandbyGetProperties, 2, zesGetStandbyProcAddrTable, 0, 0, -1, (in(zes_standby), chained)) \
  X(zes, StandbyGetMode, 2, zesGetStandbyProcAddrTable, 1, 0, -1, (in(zes_standby), pointer)) \
  X(zes, StandbySetMode, 2, zesGetStandbyProcAddrTable, 2, 0, -1, (in(zes_standby), u32)) \
  X(zes, FirmwareGetProperties, 2, zesGetFirmwareProcAddrTable, 0, 0, -1, (in(zes_firmware), chained)) \
  X(zes, FirmwareFlash, 3, zesGetFirmwareProcAddrTable, 1, 0, -1, (in(zes_firmware), word, u32)) \
  X(zes, FirmwareGetFlashProgress, 2, zesGetFirmwareProcAddrTable, 2, 8, -1, (in(zes_firmware), pointer)) \
  X(zes, FirmwareGetConsoleLogs, 3, zesGetFirmwareProcAddrTable, 3, 9, -1, (in(zes_firmware), pointer, word)) \
  X(zes, FirmwareGetSecurityVersionExp, 2, zesGetFirmwareExpProcAddrTable, 0, 9, -1, (in(zes_firmware), pointer)) \
  X(zes, FirmwareSetSecurityVersionExp, 1, zesGetFirmwareExpProcAddrTable, 1, 9, -1, (in(zes_firmware))) \
  X(zes, MemoryGetProperties, 2, zesGetMemoryProcAddrTable, 0, 0, -1, (in(zes_mem), chained)) \
  X(zes, MemoryGetState, 2, zesGetMemoryProcAddrTable, 1, 0, -1, (in(zes_mem), chained)) \
  X(zes, MemoryGetBandwidth, 2, zesGetMemoryProcAddrTable, 2, 0, -1, (in(zes_mem), pointer)) \
  X(zes, FabricPortGetProperties, 2, zesGetFabricPortProcAddrTable, 0, 0, -1, (in(zes_fabric_port), chained)) \
  X(zes, FabricPortGetLinkType, 2, zesGetFabricPortProcAddrTable, 1, 0, -1, (in(zes_fabric_port), pointer)) \
  X(zes, FabricPortGetConfig, 2, zesGetFabricPortProcAddrTable, 2, 0, -1, (in(zes_fabric_port), chained)) \
  X(zes, FabricPortSetConfig, 2, zesGetFabricPortProcAddrTable, 3, 0, -1, (in(zes_fabric_port), chained)) \
  X(zes, FabricPortGetState, 2, zesGetFabricPortProcAddrTable, 4, 0, -1, (in(zes_fabric_port), chained)) \
  X(zes, FabricPortGetThroughput, 2, zesGetFabricPortProcAddrTable, 5, 0, -1, (in(zes_fabric_port), pointer)) \
  X(zes, FabricPortGetFabricErrorCounters, 2, zesGetFabricPortProcAddrTable, 6, 7, -1, (in(zes_fabric_port), chained)) \
  X(zes, FabricPortGetMultiPortThroughput, 4, zesGetFabricPortProcAddrTable, 7, 7, -1, (in(device), u32, each(zes_fabric_port, 1), word)) \
  X(zes, TemperatureGetProperties, 2, zesGetTemperatureProcAddrTable, 0, 0, -1, (in(zes_temp), chained)) \
  X(zes, TemperatureGetConfig, 2, zesGetTemperatureProcAddrTable, 1, 0, -1, (in(zes_temp), chained)) \
  X(zes, TemperatureSetConfig, 2, zesGetTemperatureProcAddrTable, 2, 0, -1, (in(zes_temp), chained)) \
  X(zes, TemperatureGetState, 2, zesGetTemperatureProcAddrTable, 3, 0, -1, (in(zes_temp), pointer)) \
  X(zes, PsuGetProperties, 2, zesGetPsuProcAddrTable, 0, 0, -1, (in(zes_psu), chained)) \
  X(zes, PsuGetState, 2, zesGetPsuProcAddrTable, 1, 0, -1, (in(zes_psu), chained)) \
  X(zes, FanGetProperties, 2, zesGetFanProcAddrTable, 0, 0, -1, (in(zes_fan), chained)) \
  X(zes, FanGetConfig, 2, zesGetFanProcAddrTable, 1, 0, -1, (in(zes_fan), chained)) \
  X(zes, FanSetDefaultMode, 1, zesGetFanProcAddrTable, 2, 0, -1, (in(zes_fan))) \
  X(zes, FanSetFixedSpeedMode, 2, zesGetFanProcAddrTable, 3, 0, -1, (in(zes_fan), pointer)) \
  X(zes, FanSetSpeedTableMode, 2, zesGetFanProcAddrTable, 4, 0, -1, (in(zes_fan), pointer)) \
  X(zes, FanGetState, 3, zesGetFanProcAddrTable, 5, 0, -1, (in(zes_fan), u32, pointer)) \
  X(zes, LedGetProperties, 2, zesGetLedProcAddrTable, 0, 0, -1, (in(zes_led), chained)) \
  X(zes, LedGetState, 2, zesGetLedProcAddrTable, 1, 0, -1, (in(zes_led), chained)) \
  X(zes, LedSetState, 2, zesGetLedProcAddrTable, 2, 0, -1, (in(zes_led), u8)) \
  X(zes, LedSetColor, 2, zesGetLedProcAddrTable, 3, 0, -1, (in(zes_led), pointer)) \
  X(zes, RasGetProperties, 2, zesGetRasProcAddrTable, 0, 0, -1, (in(zes_ras), chained)) \
  X(zes, RasGetConfig, 2, zesGetRasProcAddrTable, 1, 0, -1, (in(zes_ras), chained)) \
  X(zes, RasSetConfig, 2, zesGetRasProcAddrTable, 2, 0, -1, (in(zes_ras), chained)) \
  X(zes, RasGetState, 3, zesGetRasProcAddrTable, 3, 0, -1, (in(zes_ras), u8, chained)) \
  X(zes, RasGetStateExp, 3, zesGetRasExpProcAddrTable, 0, 0, -1, (in(zes_ras), pointer, word)) \
  X(zes, RasClearStateExp, 2, zesGetRasExpProcAddrTable, 1, 0, -1, (in(zes_ras), u32)) \
  X(zes, RasGetSupportedCategoriesExp, 3, zesGetRasExpProcAddrTable, 2, 16, -1, (in(zes_ras), pointer, word)) \
  X(zes, RasGetStateExp2, 4, zesGetRasExpProcAddrTable, 3, 16, -1, (in(zes_ras), u32, word, chained_items)) \
  X(zes, RasGetConfigExp, 3, zesGetRasExpProcAddrTable, 4, 16, -1, (in(zes_ras), u32, chained_items)) \
  X(zes, RasSetConfigExp, 3, zesGetRasExpProcAddrTable, 5, 16, -1, (in(zes_ras), u32, chained_items)) \
  X(zes, DiagnosticsGetProperties, 2, zesGetDiagnosticsProcAddrTable, 0, 0, -1, (in(zes_diag), chained)) \
  X(zes, DiagnosticsGetTests, 3, zesGetDiagnosticsProcAddrTable, 1, 0, -1, (in(zes_diag), pointer, word)) \
  X(zes, DiagnosticsRunTests, 4, zesGetDiagnosticsProcAddrTable, 2, 0, -1, (in(zes_diag), u32, u32, pointer)) \
  X(zes, VFManagementGetVFPropertiesExp, 2, zesGetVFManagementExpProcAddrTable, 0, 9, -1, (in(zes_vf), chained)) \
  X(zes, VFManagementGetVFMemoryUtilizationExp, 3, zesGetVFManagementExpProcAddrTable, 1, 9, -1, (in(zes_vf), pointer, chained_items)) \
  X(zes, VFManagementGetVFEngineUtilizationExp, 3, zesGetVFManagementExpProcAddrTable, 2, 9, -1, (in(zes_vf), pointer, chained_items)) \
  X(zes, VFManagementSetVFTelemetryModeExp, 3, zesGetVFManagementExpProcAddrTable, 3, 9, -1, (in(zes_vf), u32, u8)) \
  X(zes, VFManagementSetVFTelemetrySamplingIntervalExp, 3, zesGetVFManagementExpProcAddrTable, 4, 9, -1, (in(zes_vf), u32, word)) \
  X(zes, VFManagementGetVFCapabilitiesExp, 2, zesGetVFManagementExpProcAddrTable, 5, 10, -1, (in(zes_vf), chained)) \
  X(zes, VFManagementGetVFMemoryUtilizationExp2, 3, zesGetVFManagementExpProcAddrTable, 6, 10, -1, (in(zes_vf), pointer, chained_items)) \
  X(zes, VFManagementGetVFEngineUtilizationExp2, 3, zesGetVFManagementExpProcAddrTable, 7, 10, -1, (in(zes_vf), pointer, chained_items)) \
  X(zes, VFManagementGetVFCapabilitiesExp2, 2, zesGetVFManagementExpProcAddrTable, 8, 12, -1, (in(zes_vf), chained)) \
  X(zer, GetLastErrorDescription, 1, zerGetGlobalProcAddrTable, 0, 14, -1, (pointer)) \
  X(zer, TranslateDeviceHandleToIdentifier, 1, zerGetGlobalProcAddrTable, 1, 14, -1, (in(device))) \
  X(zer, TranslateIdentifierToDeviceHandle, 1, zerGetGlobalProcAddrTable, 2, 14, -1, (u32)) \
  X(zer, GetDefaultContext, 0, zerGetGlobalProcAddrTable, 3, 14, -1, ()) \
  X(zel, TracerCreate, 2, zelGetTracerApiProcAddrTable, 0, 0, -1, (chained, out(zel_tracer))) \
  X(zel, TracerDestroy, 1, zelGetTracerApiProcAddrTable, 1, 0, -1, (in(zel_tracer))) \
  X(zel, TracerSetPrologues, 2, zelGetTracerApiProcAddrTable, 2, 0, -1, (in(zel_tracer), pointer)) \
  X(zel, TracerSetEpilogues, 2, zelGetTracerApiProcAddrTable, 3, 0, -1, (in(zel_tracer), pointer)) \
  X(zel, TracerSetEnabled, 2, zelGetTracerApiProcAddrTable, 4, 0, -1, (in(zel_tracer), u8))
