// What the mock driver's functions do. Commands complete as they are appended.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "testkit/mock/objects.hpp"
#include "testkit/os/os.hpp"

namespace l0guard::mock {

using Behaviour = Result (*)(const Word *arguments, Record &record);

constexpr int kNone = -1;
constexpr Word kDriver = 0xd1;
constexpr Word kDevice = 0xde;
constexpr uint64_t kCommandNanoseconds = 1000;

// Writes a field of one of Level Zero's structs.
template <class T>
void set(Word object, size_t offset, T value) {
  std::memcpy(as<char>(object) + offset, &value, sizeof value);
}

inline Result succeed(const Word *, Record &) { return kSuccess; }
inline Result unsupported(const Word *, Record &) { return kUnsupportedFeature; }
inline Result use(const Word *arguments, Record &record) {
  return check(arguments[0], record) ? kSuccess : kInvalidArgument;
}

// Discovery: a count at argument `kCount`, then an array. The list has `kItem`, unless that is 0.
template <int kCount, Word kItem>
Result list(const Word *arguments, Record &) {
  uint32_t &count = *as<uint32_t>(arguments[kCount]);
  if (kItem != 0 && count > 0 && arguments[kCount + 1]) set(arguments[kCount + 1], 0, kItem);
  count = kItem != 0 ? 1U : 0U;
  return kSuccess;
}

inline Result api_version(const Word *arguments, Record &) {
  set(arguments[1], 0, uint32_t{0x10003});
  return kSuccess;
}

inline Result driver_properties(const Word *arguments, Record &) {
  std::memset(as<char>(arguments[1]) + 16, 0, 16);  // uuid
  set(arguments[1], 32, uint32_t{1});               // driverVersion
  return kSuccess;
}

// The vendor stays 0, so that nothing takes this for Intel's hardware.
inline Result device_properties(const Word *arguments, Record &) {
  const Word properties = arguments[1];
  const bool in_hertz = *as<uint32_t>(properties) == 0x20006;  // DEVICE_PROPERTIES_1_2
  std::memset(as<char>(properties) + 16, 0, 368 - 16);
  set(properties, 16, uint32_t{1});                            // type: GPU
  set(properties, 40, uint64_t{1} << 30);                      // maxMemAllocSize
  set(properties, 80, uint64_t{in_hertz ? 1000000000U : 1U});  // timerResolution
  set(properties, 88, uint32_t{64});                           // timestampValidBits
  set(properties, 92, uint32_t{64});                           // kernelTimestampValidBits
  std::snprintf(as<char>(properties) + 112, 256, "l0guard mock device");
  return kSuccess;
}

inline Result queue_groups(const Word *arguments, Record &) {
  if (*as<uint32_t>(arguments[1]) > 0 && arguments[2]) {
    set(arguments[2], 16, uint32_t{3});  // flags: compute and copy
    set(arguments[2], 24, size_t{128});  // maxMemoryFillPatternSize
    set(arguments[2], 32, uint32_t{1});  // numQueues
  }
  set(arguments[1], 0, uint32_t{1});
  return kSuccess;
}

inline Result global_timestamps(const Word *arguments, Record &) {
  const uint64_t now = os::now();
  set(arguments[1], 0, now);
  set(arguments[2], 0, now);
  return kSuccess;
}

template <l0guard_kind_t kKind, int kParent, int kOut>
Result create(const Word *arguments, Record &record) {
  Word parent = 0;
  if constexpr (kParent != kNone) {
    parent = arguments[kParent];
    if (!check(parent, record)) return kInvalidArgument;
  }
  return create_object(kKind, parent, as<Word>(arguments[kOut]), record);
}

inline Result create_module(const Word *arguments, Record &record) {
  if (arguments[4]) {
    Record log = record;
    log.result = create<L0GUARD_KIND_MODULE_BUILD_LOG, kNone, 4>(arguments, log);
    journal(log);
  }
  return create<L0GUARD_KIND_MODULE, 0, 3>(arguments, record);
}

template <int kSize, int kOut>
Result allocate(const Word *arguments, Record &record) {
  void *memory = std::calloc(arguments[kSize], 1);
  if (!memory) return kOutOfHostMemory;
  const Result result = create_object(L0GUARD_KIND_MEMORY, arguments[0], as<Word>(arguments[kOut]), record, memory);
  if (result != kSuccess) std::free(memory);
  return result;
}

inline Result kernel_name(const Word *arguments, Record &record) {
  constexpr char kName[] = "mock_kernel";
  if (arguments[2]) std::snprintf(as<char>(arguments[2]), *as<size_t>(arguments[1]), "%s", kName);
  set(arguments[1], 0, sizeof kName);
  return use(arguments, record);
}

// A command, which signals the event at argument `kEvent` if there is one.
template <int kEvent>
Result append(const Word *arguments, Record &record) {
  if (!check(arguments[0], record)) return kInvalidArgument;
  if (!arguments[kEvent]) return kSuccess;
  Object *event = check(arguments[kEvent], record);
  if (event) event->signalled_at.store(os::now());
  return event ? kSuccess : kInvalidArgument;
}

inline Result copy(const Word *arguments, Record &record) {
  const Result result = append<4>(arguments, record);
  if (result == kSuccess) std::memmove(as<char>(arguments[1]), as<char>(arguments[2]), arguments[3]);
  return result;
}

inline Result fill(const Word *arguments, Record &record) {
  const Result result = arguments[3] ? append<5>(arguments, record) : kInvalidArgument;
  for (size_t i = 0; result == kSuccess && i < arguments[4]; ++i) {
    as<char>(arguments[1])[i] = as<char>(arguments[2])[i % arguments[3]];
  }
  return result;
}

inline Result query(const Word *arguments, Record &record) {
  const Object *event = check(arguments[0], record);
  return !event ? kInvalidArgument : event->signalled_at.load() ? kSuccess : kNotReady;
}

inline Result reset(const Word *arguments, Record &record) {
  Object *event = check(arguments[0], record);
  if (event) event->signalled_at.store(0);
  return event ? kSuccess : kInvalidArgument;
}

inline Result timestamps(const Word *arguments, Record &record) {
  const Object *event = check(arguments[0], record);
  const uint64_t end = event ? event->signalled_at.load() : 0;
  if (!end) return event ? kNotReady : kInvalidArgument;
  const uint64_t times[] = {end - kCommandNanoseconds, end, end - kCommandNanoseconds, end};  // global, context
  std::memcpy(as<char>(arguments[1]), times, sizeof times);
  return kSuccess;
}

}  // namespace l0guard::mock
