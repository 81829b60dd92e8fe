#include "fork.hpp"

#include "platform/listeners.hpp"

namespace l0guard::platform {
namespace {

Mutex mutex;

void in_child() {
  mutex.unlock();
  tell_forked_child();
}

}  // namespace

bool watch_forks() {
  return pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, in_child) == 0;
}

// The wait is bounded: an older fork handler may be waiting, with the mutex held, for a lock of the
// caller's, or may be the caller. Going on without the mutex risks only the child.
ForkLock::ForkLock() : held_(mutex.try_lock()) {
  for (const uint64_t deadline = now() + 1000000000; !held_ && now() < deadline; held_ = mutex.try_lock()) {
    sleep_briefly();
  }
}

ForkLock::~ForkLock() {
  if (held_) mutex.unlock();
}

}  // namespace l0guard::platform
