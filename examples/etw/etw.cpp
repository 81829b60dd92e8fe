// An ETW provider's enable callback that outlives the logger it adjusts. One thread plays the trace
// sessions, and keeps sending enable, level and stop callbacks; the other destroys the logger.
// With the argument "ungated" the callback uses the logger after it is freed.
#include <atomic>
#include <cstdio>
#include <l0guard/l0guard.hpp>
#include <string_view>
#include <thread>

#ifdef _WIN32
#include <windows.h>
// After windows.h.
#include <evntprov.h>
#else
// ETW's types, for trying this elsewhere.
#define NTAPI
using LPCGUID = const struct GUID *;
using ULONG = uint32_t;
using UCHAR = uint8_t;
using ULONGLONG = uint64_t;
using PEVENT_FILTER_DESCRIPTOR = struct EVENT_FILTER_DESCRIPTOR *;
using PVOID = void *;
using PENABLECALLBACK = void (*)(LPCGUID, ULONG, UCHAR, ULONGLONG, ULONGLONG, PEVENT_FILTER_DESCRIPTOR, PVOID);
#endif

namespace {

constexpr ULONG kStop = 0;    // EVENT_CONTROL_CODE_DISABLE_PROVIDER
constexpr ULONG kEnable = 1;  // EVENT_CONTROL_CODE_ENABLE_PROVIDER
constexpr int kDefaultLevel = 3;

struct Logger {
  std::atomic<int> level{kDefaultLevel};
};

// The owner lives for as long as it is registered. Its logger does not.
struct Provider {
  Logger *logger = new Logger;
  l0guard::Gate gate;
  bool gated = true;
  std::atomic<int> ran{0};
  std::atomic<int> refused{0};
};

void set_level(Provider &provider, ULONG code, UCHAR level) {
  provider.logger->level = code == kStop ? kDefaultLevel : level;
  l0guard_set_log_level(code == kStop ? L0GUARD_LOG_OFF : L0GUARD_LOG_WARNING);  // safe at any time
  ++provider.ran;
}

void NTAPI on_enable(LPCGUID, ULONG code, UCHAR level, ULONGLONG, ULONGLONG, PEVENT_FILTER_DESCRIPTOR, PVOID context) {
  auto &provider = *static_cast<Provider *>(context);
  if (!provider.gated) return set_level(provider, code, level);
  if (const l0guard::Section section{provider.gate}) {
    set_level(provider, code, level);
  } else {
    ++provider.refused;
  }
}

}  // namespace

int main(int count, char **arguments) {
  Provider provider;
  provider.gated = count < 2 || std::string_view(arguments[1]) != "ungated";

  // As in EventRegister, the first callback may come at once, on the registering thread.
  const PENABLECALLBACK callback = on_enable;
  callback(nullptr, kEnable, 4, 0, 0, nullptr, &provider);

  std::atomic<bool> destroyed{false};
  std::thread sessions([&] {
    for (int rounds_after = 0; rounds_after < 100; rounds_after += destroyed ? 1 : 0) {
      callback(nullptr, kEnable, 4, 0, 0, nullptr, &provider);
      callback(nullptr, kEnable, 5, 0, 0, nullptr, &provider);
      callback(nullptr, kStop, 0, 0, 0, nullptr, &provider);
    }
  });

  while (provider.ran < 100) std::this_thread::yield();
  // After a timeout a callback is still using the logger, so it is leaked.
  if (provider.gate.close()) delete provider.logger;
  const int ran_before = provider.ran;
  destroyed = true;

  sessions.join();
  std::printf("after the logger went: %d ran, %d refused\n", provider.ran - ran_before, provider.refused.load());
}
