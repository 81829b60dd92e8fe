// For the watcher. Windows does not tell what a thread waits for, and any thread can be waited for, so the watcher
// delays threads only at its hooks and at the end of the exit handlers.
#include "inject/schedule.hpp"

#include "inject/windows/images.hpp"
#include "inject/windows/threads.hpp"

namespace l0guard::inject {
namespace {

class Opened {
 public:
  explicit Opened(uint32_t thread)
      : handle(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | SYNCHRONIZE, FALSE,
                          thread)) {}
  Opened(const Opened &) = delete;
  Opened &operator=(const Opened &) = delete;
  ~Opened() {
    if (handle) CloseHandle(handle);
  }

 private:
  LastErrorKept kept_;

 public:
  const HANDLE handle;
};

uint64_t microseconds(const FILETIME &time) { return (uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) / 10; }

}  // namespace

// It goes by the thread's clock, since two threads that each suspended the other would never wake. That clock moves in
// ticks of up to 16 ms.
Activity activity_of(uint32_t thread) {
  constexpr uint64_t kTwoTicks = 32000;
  struct Seen {
    std::atomic<uint32_t> thread;
    std::atomic<uint64_t> used, changed_at;
  };
  static Seen all[64];
  if (const Opened opened(thread); !opened.handle || WaitForSingleObject(opened.handle, 0) != WAIT_TIMEOUT)
    return Activity::kParked;
  Seen &seen = all[thread / 4 % 64];
  const uint64_t used = cpu_time_of(thread);
  const bool is_same = seen.thread.exchange(thread) == thread;
  if (seen.used.exchange(used) != used || !is_same) seen.changed_at.store(now());
  return now() - seen.changed_at.load() < kTwoTicks ? Activity::kRunning : Activity::kWaiting;
}

uint32_t find_other_thread(bool (*test)(uint32_t)) {
  struct Search {
    bool (*test)(uint32_t);
    uint32_t found;
  } search = {test, 0};
  const auto visit = [](HANDLE thread, uint32_t id, void *its) {
    constexpr int kStartAddress = 9;
    uintptr_t start = 0;
    nt("NtQueryInformationThread", thread, kStartAddress, &start, ULONG{sizeof start}, nullptr);
    // The system keeps a few idle threads of its own in every process.
    if (image_at(start) == image_at(ntdll_function("NtClose"))) return true;
    auto &self = *static_cast<Search *>(its);
    if (self.test(id)) self.found = id;
    return !self.found;
  };
  each_other_thread(visit, &search);
  return search.found;
}

bool is_detached() { return false; }

uint64_t now() {
  LARGE_INTEGER count, frequency;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return static_cast<uint64_t>(static_cast<double>(count.QuadPart) * 1e6 / static_cast<double>(frequency.QuadPart));
}

uint64_t cpu_time_of(uint32_t thread) {
  const Opened opened(thread);
  FILETIME created, ended, kernel = {}, user = {};
  if (opened.handle) GetThreadTimes(opened.handle, &created, &ended, &kernel, &user);
  return microseconds(kernel) + microseconds(user);
}

void nap(uint32_t duration) { Sleep((duration + 999) / 1000); }
void interrupt_while_computing(uint32_t) {}
bool can_follow_threads() { return false; }
bool follow_into_next_round(const void *) { return false; }

// Windows has no such signals.
Outstaying::Outstaying() = default;
Outstaying::~Outstaying() {}  // NOLINT(modernize-use-equals-default): on Linux it has work

}  // namespace l0guard::inject

#if defined(__GNUC__) && !defined(_MSC_VER)
extern "C"
    __attribute__((used)) EXCEPTION_DISPOSITION l0guard_personality(EXCEPTION_RECORD *, void *, CONTEXT *, void *) {
  l0guard::inject::on_unwound();
  return ExceptionContinueSearch;
}
#endif
