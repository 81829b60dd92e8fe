// What the driver and its devices say of themselves.
#include "mock/driver/devices.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

// Runtimes choose their paths by the version of Intel's driver, so this is a recent one's: 1.15.38000.
constexpr uint32_t kDriverVersion = 1U << 24 | 15U << 16 | 38000U;

constexpr const char *kExtensions[] = {"ZE_experimental_bandwidth_properties",
                                       "ZE_experimental_event_pool_counter_based",
                                       "ZE_experimental_event_query_timestamps",
                                       "ZE_experimental_global_offset",
                                       "ZE_experimental_image_memory_properties",
                                       "ZE_experimental_immediate_command_list_append",
                                       "ZE_experimental_module_program",
                                       "ZE_experimental_relaxed_allocation_limits",
                                       "ZE_experimental_scheduling_hints",
                                       "ZE_extension_device_cache_line_size",
                                       "ZE_extension_device_ip_version",
                                       "ZE_extension_device_memory_properties",
                                       "ZE_extension_device_usablemem_size_properties",
                                       "ZE_extension_device_vector_sizes",
                                       "ZE_extension_eu_count",
                                       "ZE_extension_event_query_kernel_timestamps",
                                       "ZE_extension_external_memmap_sysmem",
                                       "ZE_extension_float_atomics",
                                       "ZE_extension_image_copy",
                                       "ZE_extension_image_format_support",
                                       "ZE_extension_image_query_alloc_properties",
                                       "ZE_extension_image_view",
                                       "ZE_extension_kernel_max_group_size_properties",
                                       "ZE_extension_memory_free_policies",
                                       "ZE_extension_pci_properties",
                                       "ZE_extension_relaxed_allocation_limits",
                                       "ZE_extension_virtual_mem_readonly_properties",
                                       "ZET_experimental_calculate_multiple_metrics",
                                       "ZET_experimental_global_metric_timestamps",
                                       "ZET_experimental_metrics_runtime_enable_disable"};

struct Extension {
  uint32_t stype;
  size_t size;
};

// These ask after what the mock lacks, and all zeros is how to say so.
constexpr Extension kAbsent[] = {
    {ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_DOTPRODUCT_EXT_PROPERTIES, ze_device_compute_dotproduct_ext_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_DEVICE_EVENT_PROPERTIES, ze_device_event_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_DEVICE_RAYTRACING_EXT_PROPERTIES, ze_device_raytracing_ext_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_DEVICE_READONLY_MEMORY_EXT_PROPERTIES, ze_device_readonly_memory_ext_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES, ze_driver_ddi_handles_ext_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES, ze_mutable_command_list_exp_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES, ze_record_replay_graph_ext_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_RTAS_DEVICE_EXP_PROPERTIES, ze_rtas_device_exp_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_RTAS_DEVICE_EXT_PROPERTIES, ze_rtas_device_ext_properties_t::kSize},
    {ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_PROPERTIES, ze_scheduling_hint_exp_properties_t::kSize}};

// The properties of the argument 1, zeroed, as is each of those that is chained to them.
View blank_properties(const Call &call, size_t size) {
  for (const Extension &absent : kAbsent) {
    if (const View more = call.extension(call.view(1), absent.stype)) more.cleared(absent.size);
  }
  return call.view(1).cleared(size);
}

void describe_extensions(const Call &call, const Device &device, View properties) {
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_EU_COUNT_EXT)) {
    more[ze_eu_count_ext_t::numTotalEUs] = device.scale() * kSubslices * kUnits;
  }
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT)) {
    // Xe-LPG, 12.70.4. For a data centre GPU, oneMKL chooses kernels in explicit SIMD, which no CPU runtime takes.
    more[ze_device_ip_version_ext_t::ipVersion] = 12U << 22 | 70U << 14 | 4U;
  }
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES)) {
    more[ze_device_usablemem_size_ext_properties_t::currUsableMemSize] = device.memory() - device.allocated;
  }
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES)) {
    more[ze_event_query_kernel_timestamps_ext_properties_t::flags] =
        ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL | ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED;
  }
}

}  // namespace

BEHAVIOUR(k_zeDriverGetProperties) {
  using namespace ze_driver_properties_t;
  const View properties = blank_properties(call, kSize);
  std::memcpy(as<char>(properties[uuid].address()), "l0guard mock drv", 16);
  properties[driverVersion] = kDriverVersion;
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES)) {
    more[ze_driver_memory_free_ext_properties_t::freePolicies] =
        ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE | ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDriverGetExtensionProperties) {
  using namespace ze_driver_extension_properties_t;
  return call.give_list(1, sizeof kExtensions / sizeof *kExtensions, kSize, [](uint32_t n, View extension) {
    put_text(extension[name], kExtensions[n]);
    extension[ze_driver_extension_properties_t::version] = ze::version(0);
  });
}

BEHAVIOUR(k_zeDriverGetLastErrorDescription, k_zerGetLastErrorDescription) {
  return call.give(call.function().count - 1U, static_cast<const char *>(""));
}

BEHAVIOUR(k_zeDeviceGetProperties) {
  describe_device(call.device(), blank_properties(call, ze_device_properties_t::kSize));
  describe_extensions(call, call.device(), call.view(1));
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetComputeProperties) {
  using namespace ze_device_compute_properties_t;
  const View properties = blank_properties(call, kSize);
  for (const auto field : {maxTotalGroupSize, maxGroupSizeX, maxGroupSizeY, maxGroupSizeZ}) {
    properties[field] = kMaxGroupSize;
  }
  for (const auto field : {maxGroupCountX, maxGroupCountY, maxGroupCountZ}) properties[field] = UINT32_MAX;
  properties[maxSharedLocalMemory] = kMaxLocalMemory;
  for (const uint32_t size : kSubgroupSizes) properties[subGroupSizes][properties[numSubGroupSizes]++] = size;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetModuleProperties) {
  using namespace ze_device_module_properties_t;
  const View properties = blank_properties(call, kSize);
  properties[spirvVersionSupported] = ze::version(4);
  properties[flags] = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  properties[fp16flags] = properties[fp32flags] = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                                  ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO |
                                                  ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
  properties[fp64flags] = properties[fp32flags] |= ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
  properties[maxArgumentsSize] = 2048;
  properties[printfBufferSize] = 4U << 20;
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)) {
    using namespace ze_float_atomic_ext_properties_t;
    more[fp16Flags] = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX |
                      ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    more[fp32Flags] = more[fp64Flags] =
        more[fp16Flags] | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetCommandQueueGroupProperties) {
  using namespace ze_command_queue_group_properties_t;
  constexpr uint32_t kComputes = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                                 ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS |
                                 ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS;
  return call.give_list(1, kCopyOrdinal + 1, kSize, [&](uint32_t ordinal, View group) {
    group[flags] = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | (ordinal == kComputeOrdinal ? kComputes : 0);
    group[maxMemoryFillPatternSize] = ordinal == kComputeOrdinal ? SIZE_MAX : kMaxPatternSize;
    group[numQueues] = kQueuesInGroup;
    if (const View more = call.extension(group, ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES)) {
      more[ze_copy_bandwidth_exp_properties_t::copyBandwidth] = kBytesPerNanosecond;
      more[ze_copy_bandwidth_exp_properties_t::copyBandwidthUnit] = ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC;
    }
  });
}

BEHAVIOUR(k_zeDeviceGetMemoryProperties) {
  using namespace ze_device_memory_properties_t;
  return call.give_list(1, 1, kSize, [&](uint32_t, View memory) {
    memory.cleared(kSize);
    memory[maxClockRate] = 1600;
    memory[maxBusWidth] = 256;
    memory[totalSize] = call.device().memory();
    put_text(memory[name], "HBM");
    if (const View more = call.extension(memory, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES)) {
      using namespace ze_device_memory_ext_properties_t;
      more[ze_device_memory_ext_properties_t::type] = ZE_DEVICE_MEMORY_EXT_TYPE_HBM;
      more[physicalSize] = call.device().memory();
      more[readBandwidth] = more[writeBandwidth] = kBytesPerNanosecond;
      more[bandwidthUnit] = ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC;
    }
  });
}

BEHAVIOUR(k_zeDeviceGetMemoryAccessProperties) {
  using namespace ze_device_memory_access_properties_t;
  const View properties = call.view(1).cleared(kSize);
  for (const auto field : {hostAllocCapabilities, deviceAllocCapabilities, sharedSingleDeviceAllocCapabilities}) {
    properties[field] = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  }
  if (shares_system_memory()) properties[sharedSystemAllocCapabilities] = properties[hostAllocCapabilities];
  if (cards().size() > 1 || call.device().card)
    properties[sharedCrossDeviceAllocCapabilities] = properties[hostAllocCapabilities];
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetCacheProperties) {
  using namespace ze_device_cache_properties_t;
  return call.give_list(1, 1, kSize, [&](uint32_t, View cache) {
    cache.cleared(kSize)[cacheSize] = 4U << 20;
    if (const View more = call.extension(cache, ZE_STRUCTURE_TYPE_DEVICE_CACHELINE_SIZE_EXT)) {
      more[ze_device_cache_line_size_ext_t::cacheLineSize] = 64;
    }
  });
}

BEHAVIOUR(k_zeDriverGetIpcProperties) {
  call.view(1)[ze_driver_ipc_properties_t::flags] =
      os::kCanShare ? ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL : 0;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetExternalMemoryProperties) {
  using namespace ze_device_external_memory_properties_t;
  const View properties = blank_properties(call, kSize);
  properties[memoryAllocationImportTypes] = properties[memoryAllocationExportTypes] = properties[imageImportTypes] =
      properties[imageExportTypes] =
          os::kCanShare ? ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF : 0;
  return ZE_RESULT_SUCCESS;
}

// It has no debugger.
BEHAVIOUR(k_zetDeviceGetDebugProperties) {
  call.view(1).cleared(zet_device_debug_properties_t::kSize);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetVectorWidthPropertiesExt) {
  using namespace ze_device_vector_width_properties_ext_t;
  return call.give_list(1, 1, kSize, [](uint32_t, View widths) {
    widths[vector_width_size] = 8;
    widths[preferred_vector_width_char] = widths[native_vector_width_char] = 16;
    widths[preferred_vector_width_short] = widths[native_vector_width_short] = 8;
    widths[preferred_vector_width_half] = widths[native_vector_width_half] = 8;
    widths[preferred_vector_width_int] = widths[native_vector_width_int] = 4;
    widths[preferred_vector_width_long] = widths[native_vector_width_long] = 1;
    widths[preferred_vector_width_float] = widths[native_vector_width_float] = 1;
    widths[preferred_vector_width_double] = widths[native_vector_width_double] = 0;  // as Intel's driver says
  });
}

BEHAVIOUR(k_zeDeviceCanAccessPeer) { return call.give(2, true); }

BEHAVIOUR(k_zeDeviceGetP2PProperties) {
  call.view(2)[ze_device_p2p_properties_t::flags] =
      ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
  if (const View more = call.extension(call.view(2), ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES)) {
    using namespace ze_device_p2p_bandwidth_exp_properties_t;
    more.cleared(kSize);
    more[logicalBandwidth] = more[physicalBandwidth] = kBytesPerNanosecond;
    more[bandwidthUnit] = ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetCounterBasedEventMaxValue) { return call.give(1, uint64_t{INT64_MAX}); }

BEHAVIOUR(k_zeDeviceGetGlobalTimestamps) {
  const uint64_t now = os::now();
  call.give(1, now);
  return call.give(2, ticks_at(now));
}

}  // namespace l0guard::mock
