// For an auditor: the points at which it may delay a thread, and what it can tell of the other threads.
// Nothing here is a cancellation point, or interrupts a system call of the program's.
#pragma once

#include <cstdint>

#ifdef __ELF__
// In a function of the tool's: `on_unwound` is called if an exception or a cancellation takes its frame away.
#define L0GUARD_HEAR_UNWINDING() asm volatile(".cfi_personality 0x1b, l0guard_personality")
#elif defined(_MSC_VER)
#include <exception>
#define L0GUARD_HEAR_UNWINDING() const l0guard::inject::Unwinding unwinding
#else
#define L0GUARD_HEAR_UNWINDING() asm volatile(".seh_handler l0guard_personality, @unwind")
#endif

namespace l0guard::inject {

// The tool defines these.

// The thread is about to sleep, or to wait with a time limit. The answer comes back with `on_wake`, and so does the
// mutex that a wait for a condition has taken again.
uint32_t on_sleep(bool has_mutex);
void on_wake(uint32_t answer, const void *mutex);
// It is about to lock a mutex.
void on_lock();
// In a signal handler: see `interrupt_while_computing` and `follow_into_next_round`.
void on_computing();
void on_next_round();
void on_unwound();
// It is about to send a signal to that process, or with 0 to a group.
void on_signal_sent(uint32_t process);

#ifdef _MSC_VER
// It hears only of the exceptions that the tool's own copy of the C++ runtime unwinds its frame for.
struct Unwinding {
  Unwinding() = default;
  Unwinding(const Unwinding &) = delete;
  ~Unwinding() {
    if (std::uncaught_exceptions() > before) on_unwound();
  }
  int before = std::uncaught_exceptions();
};
#endif

// It may ask these.

enum class Activity : uint8_t {
  kRunning,  // or ready to run
  kWaiting,  // for a time to pass, or for something outside the process
  kPatient,  // for another thread, with a time limit
  kParked    // only another thread can wake it, or it is gone
};
Activity activity_of(uint32_t thread);
// The first that passes the test, or 0.
uint32_t find_other_thread(bool (*test)(uint32_t thread));
// Of this thread. After many others have been detached, the answer may be wrong.
bool is_detached();

// All in microseconds.
uint64_t now();
uint64_t cpu_time_of(uint32_t thread);
void nap(uint32_t duration);

// Brings `on_computing` to the thread once it has computed for a moment, if the system can do that between its calls.
void interrupt_while_computing(uint32_t thread);
// Only if the first says so, the second may be the last thing in `on_wake`. It brings `on_next_round` once the thread
// has found that its loop is to go on, or cannot be followed any further. False if this thread cannot be followed.
bool can_follow_threads();
bool follow_into_next_round(const void *mutex);

// While one lives, a timer or another process's request to end does nothing, where by default it would end the process.
// It is for a process that would have been gone by now.
struct Outstaying {
  Outstaying();
  Outstaying(const Outstaying &) = delete;
  ~Outstaying();
};

}  // namespace l0guard::inject
