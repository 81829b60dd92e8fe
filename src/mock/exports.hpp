// What the mock driver exports besides its dispatch tables.
#pragma once

#include <l0guard/l0guard.h>

#include "mock/journal.hpp"
#include "ze/api.hpp"

extern "C" {

// Every call comes through here, from the mock loader or from the dispatch tables. The journal has it under `name`.
L0GUARD_EXPORT uintptr_t l0guard_mock_call(l0guard::ze::Arguments arguments, const char *name);

// Adds a line to the driver's journal.
L0GUARD_EXPORT void l0guard_mock_journal(const l0guard::mock::Record *record);

// Has each line also given to `observer`, on the thread that made the call.
L0GUARD_EXPORT void l0guard_mock_observe(void (*observer)(const l0guard::mock::Record *record));

// While there is an observer, memory is guarded. On Linux, the observer must offer each fault to the first of these,
// and go on if that has mended it. The second gives a sentence on a fault, or null. A signal handler may call both.
L0GUARD_EXPORT int l0guard_mock_mend_fault(uintptr_t address);
L0GUARD_EXPORT const char *l0guard_mock_explain_fault(uintptr_t address);

// An object of any kind, or 0.
L0GUARD_EXPORT uintptr_t l0guard_mock_create(l0guard_kind_t kind, uintptr_t parent);

// These two return 0 for a function that Level Zero lacks. The next `times` calls answer `result`.
L0GUARD_EXPORT int l0guard_mock_fail(const char *function, uint32_t result, uint32_t times);
L0GUARD_EXPORT int l0guard_mock_slow(const char *function, uint32_t microseconds);

// While this is on, no command finishes.
L0GUARD_EXPORT void l0guard_mock_hold_work(int hold);

// Slows the next few releases of any kind: long enough for another thread to win a race on a busy machine,
// and few enough that a tracer with thousands of handles still ends.
L0GUARD_EXPORT void l0guard_mock_begin_race();

// For the next 1.5 s, those releases also wait while the main thread computes. An interpreter may need longer to
// reach its exit than they take, and its other threads end when they return to it.
L0GUARD_EXPORT void l0guard_mock_stretch_race();

// From now on every call answers UNINITIALIZED, and the mock loader says that it is in teardown.
L0GUARD_EXPORT void l0guard_mock_tear_down();
L0GUARD_EXPORT int l0guard_mock_in_teardown();
L0GUARD_EXPORT int l0guard_mock_is_dead();

// Undoes a death in a static destructor. The driver dies again in its destructor function.
L0GUARD_EXPORT void l0guard_mock_revive();

// How many slow calls are under way.
L0GUARD_EXPORT uint32_t l0guard_mock_inside();

// Clears the faults, and reads the environment again.
L0GUARD_EXPORT void l0guard_mock_reset();
}
