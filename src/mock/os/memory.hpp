// What the mock driver needs of an OS's memory. Addresses and sizes are of whole pages, and 0 is a failure.
#pragma once

#include <cstddef>
#include <cstdint>

namespace l0guard::os {

// Whether the aligned word at this address can be read. It never faults.
bool is_readable(uintptr_t address);

size_t page_size();

// Addresses with nothing behind them, at `hint` if that is free, and otherwise aligned to 64 KiB.
uintptr_t reserve(uintptr_t hint, size_t size);
// New zeroed pages, which `alias` can show elsewhere too.
uintptr_t map_aliasable(size_t size);
// Gives back all of what one of those two, or `map_file`, returned.
void release(uintptr_t address, size_t size);

// These replace whatever is at the address: with zeroed pages of this process alone, with nothing, or with the very
// pages that are at `from`. Not every OS can do the last.
bool commit(uintptr_t address, size_t size);
void decommit(uintptr_t address, size_t size);
bool alias(uintptr_t from, uintptr_t address, size_t size);

// For committed pages, whose bytes stay.
bool set_accessible(uintptr_t address, size_t size, bool is_accessible);
// Has a forbidden access tried again if the function returns true for its address. On Linux this does nothing: a signal
// has one handler, which is the watcher's.
void on_access_fault(bool (*mend)(uintptr_t address));

// A hint, for whole pages that are about to be filled.
void prefer_large_pages(uintptr_t address, size_t size);

// Memory that processes share is a file with no name. Only Linux has these.
extern const bool kCanShare;

struct File {
  int descriptor = -1;
  uint64_t identity = 0;  // 0 if it is not open
  uint64_t size = 0;
};

// Moves the pages into a new file of `file_size`, which stays mapped at their address. No other thread may be writing
// to them.
File share(uintptr_t address, size_t size, size_t file_size);

// What this descriptor is now: programs close and reuse those that they are given.
File describe_file(int descriptor);
// Whether it came from `share`, in any process.
bool is_shared_memory(int descriptor);
File duplicate(int descriptor);
File open_in_process(uint32_t process, int descriptor);
// Does nothing if the descriptor has become another file's.
void close_file(const File &file);
uintptr_t map_file(int descriptor, uint64_t offset, size_t size);

}  // namespace l0guard::os
