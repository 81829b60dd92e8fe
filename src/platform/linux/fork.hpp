#pragma once

#include "platform/platform.hpp"

namespace l0guard::platform {

// Installs the fork handlers. False if memory is short.
bool watch_forks();

// Keeps forks off while this thread uses a lock of glibc's that fork does not reset: the exit list's, or
// dl_iterate_phdr's. A child that inherited one of them locked would hang. No other lock of l0guard's is
// taken under it.
class ForkLock {
 public:
  ForkLock();
  ~ForkLock();
  ForkLock(const ForkLock &) = delete;
  ForkLock &operator=(const ForkLock &) = delete;

 private:
  bool held_;
};

}  // namespace l0guard::platform
