// Under `check`, what would fault on a discrete GPU faults here. An allocation has pages of its own, and after them one
// that cannot be touched. Device memory is closed, and a command opens only what it uses, so that the cost of a command
// does not grow with the program's memory.
//
// The functions on faults take no lock, and a signal handler may call them. The others need the driver's.
#pragma once

#include "mock/driver/model.hpp"

namespace l0guard::mock {

// Gives it `memory.size` zeroed bytes. False if there is no room, or too many allocations have guard pages already.
bool store_guarded(Allocation &memory, Word alignment, bool is_on_device);
// Takes its bytes away, if it has them from `store_guarded`. Its addresses stay out of use for a while.
void free_guarded(Allocation &memory);

// For device memory that is mapped in another way. To stop leaves the pages open, and does nothing if none were
// guarded.
void guard_mapping(Word start, Word size);
void stop_guarding_mapping(Word start);

// The device is about to touch these bytes, which need not be guarded.
void open_memory(Word start, Word size);
// Shuts the host out again, unless a kernel is running.
void close_memory();

void note_kernel_start(const char *name);
void note_kernel_end();

// A kernel may follow a pointer that is not among its arguments. True if that may be the cause of a fault at this
// address, which is then open.
bool mend_fault(Word address);
// For when a running kernel's faults may go unmended, as after the driver's death. Device memory stays open for good.
void forestall_faults();
// A sentence on a fault at this address, or null.
const char *explain_fault(Word address);

}  // namespace l0guard::mock
