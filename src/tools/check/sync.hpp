// What the checker's parts share: one lock, and a table. Neither uses malloc, since an auditor has a libc of its own,
// which knows nothing of the program's threads and forks.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

namespace l0guard::check {

pid_t this_thread();

// Held for a few instructions, and never across a call to the program, the runtime or the dynamic linker. A thread may
// take it again, as from a signal handler that calls exit.
class Lock {
 public:
  Lock();
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;
  ~Lock();

 private:
  bool outermost_;
};

// In a forked child, whose only thread has a new id, and where the lock's owner may be gone.
void reset_lock_and_thread();

// From a nonzero word to two numbers. It needs the lock. If memory runs out, it takes no more keys.
class Table {
 public:
  struct Entry {
    uintptr_t key;
    uint32_t first, second;
  };

  // An entry's address holds until the next change.
  Entry *find(uintptr_t key) const;
  void put(const Entry &entry);
  void erase(uintptr_t key);

 private:
  struct Block;

  Block *block_ = nullptr;
  size_t size_ = 0;
};

}  // namespace l0guard::check
