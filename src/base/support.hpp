// The little that the core would otherwise take from the C++ runtime, which it must not link.
#pragma once

#include <l0guard/l0guard.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "platform/platform.hpp"

namespace l0guard::core {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

// Null if memory is short. Released with free.
template <class T>
T *make() {
  void *memory = std::malloc(sizeof(T));
  return memory ? new (memory) T() : nullptr;
}

// Adds to a list that is read without a lock, and from which nothing is removed.
template <class T>
void push(std::atomic<T *> &head, T *item) {
  item->next = head.load();
  while (!head.compare_exchange_weak(item->next, item)) {
  }
}

// Whether a caller's struct has every field that this version knows. A newer, longer one is fine.
template <class T>
bool is_whole(const T *value) {
  return value && value->size >= sizeof(T);
}

// One bound for a series of waits.
class Deadline {
 public:
  explicit Deadline(uint64_t milliseconds) : end_(platform::now() + milliseconds * 1000000) {}

  bool has_passed() const { return platform::now() >= end_; }

  // Lets other threads run. False once the time is up.
  bool pause() {
    if (has_passed()) return false;
    if (++pauses_ < 20) {
      platform::yield();
    } else {
      platform::sleep_briefly();
    }
    return true;
  }

 private:
  uint64_t end_;
  uint64_t pauses_ = 0;
};

}  // namespace l0guard::core
