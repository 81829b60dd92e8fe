// Defines each function of the mocks, to pass its arguments as an array to `dispatch`. The includer
// defines that, and L0GUARD_MOCK_ENTRY as their linkage.
#pragma once

#include "testkit/mock/functions.hpp"

namespace l0guard::mock {

struct IpcHandle {
  Word words[8];
};

template <class... Words>
Result enter(Id id, Words... words) {
  Word arguments[8] = {words...};
  return dispatch(id, arguments);
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): they are lists
#define L0GUARD_MOCK_1(type) type a
#define L0GUARD_MOCK_2(type) L0GUARD_MOCK_1(type), type b
#define L0GUARD_MOCK_3(type) L0GUARD_MOCK_2(type), type c
#define L0GUARD_MOCK_4(type) L0GUARD_MOCK_3(type), type d
#define L0GUARD_MOCK_5(type) L0GUARD_MOCK_4(type), type e
#define L0GUARD_MOCK_6(type) L0GUARD_MOCK_5(type), type f
#define L0GUARD_MOCK_7(type) L0GUARD_MOCK_6(type), type g
#define L0GUARD_MOCK_8(type) L0GUARD_MOCK_7(type), type h
// NOLINTEND(bugprone-macro-parentheses)
#define L0GUARD_MOCK_DEFINE(function, count, behaviour) \
  L0GUARD_MOCK_ENTRY Result function(L0GUARD_MOCK_##count(Word)) { \
    return enter(k_##function, L0GUARD_MOCK_##count(+)); \
  }

#define L0GUARD_MOCK_HANDLE(function) L0GUARD_MOCK_DEFINE(function, 1, none)
#define L0GUARD_MOCK_SWITCH(function) L0GUARD_MOCK_DEFINE(function, 2, none)
#define L0GUARD_MOCK_CONTEXT(function) L0GUARD_MOCK_DEFINE(function, 2, none)
#define L0GUARD_MOCK_DESCRIPTOR(function) L0GUARD_MOCK_DEFINE(function, 3, none)
#define L0GUARD_MOCK_RANGE(function) L0GUARD_MOCK_DEFINE(function, 3, none)
#define L0GUARD_MOCK_IPC(function) \
  L0GUARD_MOCK_ENTRY Result function(Word context, IpcHandle handle) { \
    return enter(k_##function, context, handle.words[7]); \
  }
#define L0GUARD_MOCK_DEFINE_RELEASE(constant, name, function, shape, role, type) L0GUARD_MOCK_##shape(function)

// NOLINTBEGIN(misc-definitions-in-headers): each mock includes this once
L0GUARD_MOCK_FUNCTIONS(L0GUARD_MOCK_DEFINE)
L0GUARD_KINDS(L0GUARD_MOCK_DEFINE_RELEASE)
// NOLINTEND(misc-definitions-in-headers)
// clang-format on

}  // namespace l0guard::mock
