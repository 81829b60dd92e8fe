/* The table of kinds. It drives the drop-ins, the C++ handles, the Python names and the mock.
 *
 * X(CONSTANT, name, function, shape, role, type of the handle)
 *
 * Shapes, the arguments of the function:
 *   HANDLE      (handle)                        RANGE   (context, handle, size)
 *   CONTEXT     (context, handle)               IPC     (context, 64 bytes by value)
 *   DESCRIPTOR  (context, descriptor, handle)   SWITCH  (handle, enable)
 *   MEMBER      (metric group, handle)          FLAG    (handle, synchronous)
 *   NONE        ()                              LIST    (context, handle, count, metric groups)
 *
 * Roles:
 *   OBJECT  can be owned                        TRACER  owned; disabled first, left to the OS at exit
 *   MEMORY  owned; left to the OS at exit       ACTION  ends no object's life, so it cannot be owned
 *
 * A function that the loader lacks is UNSUPPORTED when it is used. An action that only switches something is not
 * counted when it succeeds. The kind CUSTOM has no function, and needs a release function.
 *
 * A row's position is its number in the ABI: add rows at the end.
 */
#ifndef L0GUARD_KINDS_H
#define L0GUARD_KINDS_H

/* clang-format off */
#define L0GUARD_KINDS(X) \
  X(COMMAND_LIST, command_list, zeCommandListDestroy, HANDLE, OBJECT, struct _ze_command_list_handle_t *) \
  X(COMMAND_QUEUE, command_queue, zeCommandQueueDestroy, HANDLE, OBJECT, struct _ze_command_queue_handle_t *) \
  X(CONTEXT, context, zeContextDestroy, HANDLE, OBJECT, struct _ze_context_handle_t *) \
  X(EXTERNAL_SEMAPHORE, external_semaphore, zeDeviceReleaseExternalSemaphoreExt, HANDLE, OBJECT, struct _ze_external_semaphore_ext_handle_t *) \
  X(IPC_EVENT, ipc_event, zeEventCounterBasedCloseIpcHandle, HANDLE, OBJECT, struct _ze_event_handle_t *) \
  X(EVENT, event, zeEventDestroy, HANDLE, OBJECT, struct _ze_event_handle_t *) \
  X(IPC_EVENT_POOL, ipc_event_pool, zeEventPoolCloseIpcHandle, HANDLE, OBJECT, struct _ze_event_pool_handle_t *) \
  X(EVENT_POOL, event_pool, zeEventPoolDestroy, HANDLE, OBJECT, struct _ze_event_pool_handle_t *) \
  X(EVENT_POOL_IPC_HANDLE, event_pool_ipc_handle, zeEventPoolPutIpcHandle, IPC, ACTION, ze_ipc_event_pool_handle_t) \
  X(EXECUTABLE_GRAPH, executable_graph, zeExecutableGraphDestroyExt, HANDLE, OBJECT, struct _ze_executable_graph_handle_t *) \
  X(FENCE, fence, zeFenceDestroy, HANDLE, OBJECT, struct _ze_fence_handle_t *) \
  X(GRAPH, graph, zeGraphDestroyExt, HANDLE, OBJECT, struct _ze_graph_handle_t *) \
  X(IMAGE, image, zeImageDestroy, HANDLE, OBJECT, struct _ze_image_handle_t *) \
  X(KERNEL, kernel, zeKernelDestroy, HANDLE, OBJECT, struct _ze_kernel_handle_t *) \
  X(IPC_MEMORY, ipc_memory, zeMemCloseIpcHandle, CONTEXT, MEMORY, const void *) \
  X(MEMORY, memory, zeMemFree, CONTEXT, MEMORY, void *) \
  X(MEMORY_EXT, memory_ext, zeMemFreeExt, DESCRIPTOR, MEMORY, void *) \
  X(MEMORY_IPC_HANDLE, memory_ipc_handle, zeMemPutIpcHandle, IPC, ACTION, ze_ipc_mem_handle_t) \
  X(MODULE_BUILD_LOG, module_build_log, zeModuleBuildLogDestroy, HANDLE, OBJECT, struct _ze_module_build_log_handle_t *) \
  X(MODULE, module, zeModuleDestroy, HANDLE, OBJECT, struct _ze_module_handle_t *) \
  X(PHYSICAL_MEMORY, physical_memory, zePhysicalMemDestroy, CONTEXT, MEMORY, struct _ze_physical_mem_handle_t *) \
  X(RTAS_BUILDER_EXP, rtas_builder_exp, zeRTASBuilderDestroyExp, HANDLE, OBJECT, struct _ze_rtas_builder_exp_handle_t *) \
  X(RTAS_BUILDER, rtas_builder, zeRTASBuilderDestroyExt, HANDLE, OBJECT, struct _ze_rtas_builder_ext_handle_t *) \
  X(RTAS_OPERATION_EXP, rtas_operation_exp, zeRTASParallelOperationDestroyExp, HANDLE, OBJECT, struct _ze_rtas_parallel_operation_exp_handle_t *) \
  X(RTAS_OPERATION, rtas_operation, zeRTASParallelOperationDestroyExt, HANDLE, OBJECT, struct _ze_rtas_parallel_operation_ext_handle_t *) \
  X(SAMPLER, sampler, zeSamplerDestroy, HANDLE, OBJECT, struct _ze_sampler_handle_t *) \
  X(VIRTUAL_MEMORY, virtual_memory, zeVirtualMemFree, RANGE, MEMORY, const void *) \
  X(VIRTUAL_MAPPING, virtual_mapping, zeVirtualMemUnmap, RANGE, ACTION, const void *) \
  X(TRACER, tracer, zelTracerDestroy, HANDLE, TRACER, struct _zel_tracer_handle_t *) \
  X(DEBUG_SESSION, debug_session, zetDebugDetach, HANDLE, OBJECT, struct _zet_debug_session_handle_t *) \
  X(METRIC_DECODER, metric_decoder, zetMetricDecoderDestroyExp, HANDLE, OBJECT, struct _zet_metric_decoder_exp_handle_t *) \
  X(METRIC, metric, zetMetricDestroyExp, HANDLE, OBJECT, struct _zet_metric_handle_t *) \
  X(METRIC_GROUP, metric_group, zetMetricGroupDestroyExp, HANDLE, OBJECT, struct _zet_metric_group_handle_t *) \
  X(METRIC_QUERY, metric_query, zetMetricQueryDestroy, HANDLE, OBJECT, struct _zet_metric_query_handle_t *) \
  X(METRIC_QUERY_POOL, metric_query_pool, zetMetricQueryPoolDestroy, HANDLE, OBJECT, struct _zet_metric_query_pool_handle_t *) \
  X(METRIC_STREAMER, metric_streamer, zetMetricStreamerClose, HANDLE, OBJECT, struct _zet_metric_streamer_handle_t *) \
  X(METRIC_TRACER, metric_tracer, zetMetricTracerDestroyExp, HANDLE, OBJECT, struct _zet_metric_tracer_exp_handle_t *) \
  X(TRACER_EXP, tracer_exp, zetTracerExpDestroy, HANDLE, TRACER, struct _zet_tracer_exp_handle_t *) \
  X(TRACER_SWITCH, tracer_switch, zelTracerSetEnabled, SWITCH, ACTION, struct _zel_tracer_handle_t *) \
  X(TRACER_EXP_SWITCH, tracer_exp_switch, zetTracerExpSetEnabled, SWITCH, ACTION, struct _zet_tracer_exp_handle_t *) \
  X(TRACING_LAYER, tracing_layer, zelDisableTracingLayer, NONE, ACTION, void *) \
  X(DEVICE_METRICS, device_metrics, zetDeviceDisableMetricsExp, HANDLE, ACTION, struct _ze_device_handle_t *) \
  X(METRIC_TRACING, metric_tracing, zetMetricTracerDisableExp, FLAG, ACTION, struct _zet_metric_tracer_exp_handle_t *) \
  X(ACTIVE_METRIC_GROUPS, active_metric_groups, zetContextActivateMetricGroups, LIST, ACTION, struct _ze_device_handle_t *) \
  X(METRIC_MEMBERSHIP, metric_membership, zetMetricGroupRemoveMetricExp, MEMBER, ACTION, struct _zet_metric_handle_t *)
/* clang-format on */

#endif
