// The driver, its devices and their properties, and contexts.
#include "mock/driver/driver.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

constexpr uint32_t kSlices = 4;
constexpr uint32_t kSubslices = 4;
constexpr uint32_t kUnits = 8;

// Runtimes choose their paths by the version of Intel's driver, so this is a recent one's: 1.15.38000.
constexpr uint32_t kDriverVersion = 1U << 24 | 15U << 16 | 38000U;

constexpr const char *kExtensions[] = {"ZE_experimental_event_pool_counter_based",
                                       "ZE_experimental_event_query_timestamps",
                                       "ZE_experimental_global_offset",
                                       "ZE_experimental_immediate_command_list_append",
                                       "ZE_experimental_module_program",
                                       "ZE_experimental_relaxed_allocation_limits",
                                       "ZE_extension_device_cache_line_size",
                                       "ZE_extension_device_ip_version",
                                       "ZE_extension_device_memory_properties",
                                       "ZE_extension_device_usablemem_size_properties",
                                       "ZE_extension_eu_count",
                                       "ZE_extension_event_query_kernel_timestamps",
                                       "ZE_extension_float_atomics",
                                       "ZE_extension_kernel_max_group_size_properties",
                                       "ZE_extension_memory_free_policies",
                                       "ZE_extension_pci_properties"};

// Pointers, so that nothing here has a destructor.
Object *the_driver;
Object *default_context;
struct Devices : Allocated, Vector<Object *>{} * all_devices;

Object *make_permanent(Type type, Device *device = nullptr) {
  Object *object = make_object(type);
  object->device = type == type::device ? static_cast<Device *>(object) : device;
  enrol(*object, kPermanent, nullptr);
  return object;
}

void describe_extensions(const Device &device, View properties) {
  if (const View more = properties.extension(ZE_STRUCTURE_TYPE_EU_COUNT_EXT)) {
    more[ze_eu_count_ext_t::numTotalEUs] = kSlices * kSubslices * kUnits;
  }
  if (const View more = properties.extension(ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT)) {
    more[ze_device_ip_version_ext_t::ipVersion] = 12U << 22 | 60U << 14 | 7U;
  }
  if (const View more = properties.extension(ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES)) {
    more[ze_device_usablemem_size_ext_properties_t::currUsableMemSize] = kDeviceMemory - device.allocated;
  }
  if (const View more = properties.extension(ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES)) {
    more[ze_event_query_kernel_timestamps_ext_properties_t::flags] =
        ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL | ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED;
  }
}

}  // namespace

void make_devices() {
  the_driver = make_permanent(type::driver);
  default_context = make_permanent(type::context);
  all_devices = new Devices;
  for (uint32_t n = 0, count = setting("L0GUARD_MOCK_DEVICES", 1, 1, kMaxDevices); n < count; ++n) {
    all_devices->add(make_permanent(type::device));
    devices()[n]->device->number = n;
  }
}

const Vector<Object *> &devices() { return *all_devices; }

Vector<Object *> parts_of(Device &device, Type type, uint32_t count) {
  Vector<Object *> found;
  for (Object *part : device.parts) {
    if (part->type == type) found.add(part);
  }
  for (auto n = static_cast<uint32_t>(found.size()); n < count; ++n) {
    found.add(make_permanent(type, &device));
    found[n]->variant = n;
    device.parts.add(found[n]);
  }
  return found;
}

void put_uuid(const Device &device, View uuid) {
  std::memcpy(as<char>(uuid.address()), "l0guard mock gpu", 16);
  as<uint8_t>(uuid.address())[15] = static_cast<uint8_t>(device.number);
}

void describe_device(const Device &device, View properties) {
  using namespace ze_device_properties_t;
  const bool in_hertz = properties.stype() == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  properties.cleared(kSize);
  properties[ze_device_properties_t::type] = ZE_DEVICE_TYPE_GPU;
  properties[vendorId] = 0x8086;  // software looks for Intel's. The id below is of no real product
  properties[deviceId] = 0xffff;
  properties[flags] = ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING;
  properties[coreClockRate] = 1600;
  properties[maxMemAllocSize] = kMaxAllocation;
  properties[maxHardwareContexts] = 65536;
  properties[numThreadsPerEU] = 8;
  properties[physicalEUSimdWidth] = 16;
  properties[numEUsPerSubslice] = kUnits;
  properties[numSubslicesPerSlice] = kSubslices;
  properties[numSlices] = kSlices;
  properties[timerResolution] = in_hertz ? 1000000000 / kNanosecondsPerTick : kNanosecondsPerTick;
  properties[timestampValidBits] = properties[kernelTimestampValidBits] = 64;
  put_uuid(device, properties[uuid]);
  put_text(properties[name], "l0guard mock device");
}

// The driver answers to any type, so that copies of it can stand for a GPU's and an NPU's.
BEHAVIOUR(k_zeInit, k_zesInit, k_zeDeviceGetStatus, k_zeContextGetStatus) { return ZE_RESULT_SUCCESS; }

BEHAVIOUR(k_zeInitDrivers, k_zeDriverGet, k_zesDriverGet) {
  Vector<Object *> drivers;
  drivers.add(the_driver);
  return call.give_handles(0, drivers);
}

BEHAVIOUR(k_zeDriverGetApiVersion) { return call.give(1, api_version()); }

BEHAVIOUR(k_zeDriverGetProperties) {
  using namespace ze_driver_properties_t;
  const View properties = call.view(1).cleared(kSize);
  std::memcpy(as<char>(properties[uuid].address()), "l0guard mock drv", 16);
  properties[driverVersion] = kDriverVersion;
  if (const View more = properties.extension(ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES)) {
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

BEHAVIOUR(k_zeDriverGetExtensionFunctionAddress, k_zesDriverGetExtensionFunctionAddress) {
  const Id wanted = id_of(as<char>(call[1]));
  const bool has = wanted != kFunctionCount && behaviour_of(wanted);
  call.give(2, has ? entry_of(wanted) : 0);
  return has ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

BEHAVIOUR(k_zeDriverGetLastErrorDescription, k_zerGetLastErrorDescription) {
  return call.give(call.function().count - 1U, static_cast<const char *>(""));
}

BEHAVIOUR(k_zeDeviceGet, k_zesDeviceGet) { return call.give_handles(1, devices()); }
BEHAVIOUR(k_zeDeviceGetRootDevice) { return call.give_handle(1, nullptr); }
BEHAVIOUR(k_zeDeviceGetSubDevices, k_zeFabricVertexGetExp) { return call.give_handles(1, {}); }
BEHAVIOUR(k_zerTranslateDeviceHandleToIdentifier) { return call.answer(call.device().number); }

BEHAVIOUR(k_zerTranslateIdentifierToDeviceHandle) {
  return call[0] < devices().size() ? call.answer(devices()[call[0]]->handle) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

BEHAVIOUR(k_zeDeviceGetProperties) {
  describe_device(call.device(), call.view(1));
  describe_extensions(call.device(), call.view(1));
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetComputeProperties) {
  using namespace ze_device_compute_properties_t;
  const View properties = call.view(1).cleared(kSize);
  for (const auto field : {maxTotalGroupSize, maxGroupSizeX, maxGroupSizeY, maxGroupSizeZ}) {
    properties[field] = kMaxGroupSize;
  }
  for (const auto field : {maxGroupCountX, maxGroupCountY, maxGroupCountZ}) properties[field] = UINT32_MAX;
  properties[maxSharedLocalMemory] = 131072;
  properties[numSubGroupSizes] = 2;
  properties[subGroupSizes][0] = 16;
  properties[subGroupSizes][1] = 32;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetModuleProperties) {
  using namespace ze_device_module_properties_t;
  const View properties = call.view(1).cleared(kSize);
  properties[spirvVersionSupported] = ze::version(5);
  properties[flags] = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  properties[fp16flags] = properties[fp32flags] = properties[fp64flags] =
      ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
      ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO | ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
  properties[maxArgumentsSize] = 2048;
  properties[printfBufferSize] = 4U << 20;
  if (const View more = properties.extension(ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)) {
    using namespace ze_float_atomic_ext_properties_t;
    more[fp16Flags] = more[fp32Flags] = more[fp64Flags] = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE |
                                                          ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
                                                          ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetCommandQueueGroupProperties) {
  using namespace ze_command_queue_group_properties_t;
  constexpr uint32_t kComputes = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                                 ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS |
                                 ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS;
  return call.give_list(1, kCopyOrdinal + 1, kSize, [](uint32_t ordinal, View group) {
    group[flags] = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | (ordinal == kComputeOrdinal ? kComputes : 0);
    group[maxMemoryFillPatternSize] = kMaxPatternSize;
    group[numQueues] = 1;
  });
}

BEHAVIOUR(k_zeDeviceGetMemoryProperties) {
  using namespace ze_device_memory_properties_t;
  return call.give_list(1, 1, kSize, [](uint32_t, View memory) {
    memory.cleared(kSize);
    memory[maxClockRate] = 1600;
    memory[maxBusWidth] = 256;
    memory[totalSize] = kDeviceMemory;
    put_text(memory[name], "HBM");
    if (const View more = memory.extension(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES)) {
      using namespace ze_device_memory_ext_properties_t;
      more[ze_device_memory_ext_properties_t::type] = ZE_DEVICE_MEMORY_EXT_TYPE_HBM;
      more[physicalSize] = kDeviceMemory;
      more[readBandwidth] = more[writeBandwidth] = kBytesPerNanosecond;
      more[bandwidthUnit] = ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC;
    }
  });
}

BEHAVIOUR(k_zeDeviceGetMemoryAccessProperties) {
  using namespace ze_device_memory_access_properties_t;
  const View properties = call.view(1).cleared(kSize);
  for (const auto field : {hostAllocCapabilities, deviceAllocCapabilities, sharedSingleDeviceAllocCapabilities,
                           sharedCrossDeviceAllocCapabilities}) {
    properties[field] = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetCacheProperties) {
  using namespace ze_device_cache_properties_t;
  return call.give_list(1, 1, kSize, [](uint32_t, View cache) {
    cache.cleared(kSize)[cacheSize] = 16U << 20;
    if (const View more = cache.extension(ZE_STRUCTURE_TYPE_DEVICE_CACHELINE_SIZE_EXT)) {
      more[ze_device_cache_line_size_ext_t::cacheLineSize] = 64;
    }
  });
}

// All zero: it has no IPC, no images with contents, no external memory and no debugger.
BEHAVIOUR(k_zeDriverGetIpcProperties, k_zeDeviceGetImageProperties, k_zeDeviceGetExternalMemoryProperties,
          k_zetDeviceGetDebugProperties) {
  call.view(1).cleared(call.id == k_zeDriverGetIpcProperties      ? ze_driver_ipc_properties_t::kSize
                       : call.id == k_zeDeviceGetImageProperties  ? ze_device_image_properties_t::kSize
                       : call.id == k_zetDeviceGetDebugProperties ? zet_device_debug_properties_t::kSize
                                                                  : ze_device_external_memory_properties_t::kSize);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceCanAccessPeer) { return call.give(2, true); }

BEHAVIOUR(k_zeDeviceGetP2PProperties) {
  call.view(2)[ze_device_p2p_properties_t::flags] = ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDeviceGetCounterBasedEventMaxValue) { return call.give(1, uint64_t{INT64_MAX}); }

BEHAVIOUR(k_zeDeviceGetGlobalTimestamps) {
  const uint64_t now = os::now();
  call.give(1, now);
  return call.give(2, ticks_at(now));
}

BEHAVIOUR(k_zeContextCreate, k_zeContextCreateEx) {
  call.create(L0GUARD_KIND_CONTEXT, nullptr, call.function().count - 1U);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeDriverGetDefaultContext, k_zerGetDefaultContext) { return call.answer(default_context->handle); }

BEHAVIOUR(k_zeCommandListGetDeviceHandle, k_zeModuleGetDeviceHandle) { return call.give_handle(1, &call.device()); }

BEHAVIOUR(k_zeCommandListGetContextHandle, k_zeEventPoolGetContextHandle, k_zeKernelGetModuleHandle) {
  return call.give_handle(1, call.object(0)->parent);
}

}  // namespace l0guard::mock
