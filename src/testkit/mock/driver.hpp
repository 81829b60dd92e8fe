// What the mock driver exports besides its dispatch tables.
#pragma once

#include "testkit/mock/functions.hpp"

extern "C" {

// Every call comes through here, from the mock loader or from the dispatch tables.
L0GUARD_EXPORT uint32_t l0guard_mock_call(l0guard::mock::Id id, uintptr_t *arguments);

// An object of any kind, or 0.
L0GUARD_EXPORT uintptr_t l0guard_mock_create(l0guard_kind_t kind, uintptr_t parent);

// These two return 0 for a function that the mock lacks. The next `times` calls answer `result`.
L0GUARD_EXPORT int l0guard_mock_fail(const char *function, uint32_t result, uint32_t times);
L0GUARD_EXPORT int l0guard_mock_slow(const char *function, uint32_t microseconds);

// Slows the next few releases of any kind: long enough for another thread to win a race on a busy machine,
// and few enough that a tracer with thousands of handles still ends.
L0GUARD_EXPORT void l0guard_mock_begin_race();

// From now on every call answers UNINITIALIZED, and the mock loader says that it is in teardown.
L0GUARD_EXPORT void l0guard_mock_tear_down();
L0GUARD_EXPORT int l0guard_mock_in_teardown();

// How many slow calls are under way.
L0GUARD_EXPORT uint32_t l0guard_mock_inside();

// Clears the faults, and reads the environment again.
L0GUARD_EXPORT void l0guard_mock_reset();
}
