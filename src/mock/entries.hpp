// Defines every function of Level Zero, to pass its arguments on to `dispatch`, and the getters of the dispatch
// tables. The includer defines `dispatch`, `fill_table`, and L0GUARD_MOCK_ENTRY as the functions' linkage.
#pragma once

#include <l0guard/portability.h>

#include "ze/api.hpp"

// clang-format off
// NOLINTBEGIN(misc-definitions-in-headers): each mock includes this once
namespace l0guard::mock {

#define L0GUARD_MOCK_DEFINE(prefix, stem, count, ...) \
  L0GUARD_MOCK_ENTRY ze::Word prefix##stem(L0GUARD_ZE_EACH(count, L0GUARD_ZE_PARAMETER, k_##prefix##stem)) { \
    void *pointers[(count) + 1] = {L0GUARD_ZE_EACH(count, L0GUARD_ZE_ADDRESS, k_##prefix##stem)}; \
    return dispatch({ze::k_##prefix##stem, pointers}); \
  }
L0GUARD_ZE_FUNCTIONS(L0GUARD_MOCK_DEFINE)

#define L0GUARD_MOCK_ADDRESS(prefix, stem, ...) reinterpret_cast<ze::Word>(prefix##stem),
static const ze::Word kEntries[] = {L0GUARD_ZE_FUNCTIONS(L0GUARD_MOCK_ADDRESS)};

// A caller's table ends where its version of the API does. Returns the number of entries.
static size_t fill_entries(ze::Table table, uint32_t version, ze::Word *entries) {
  size_t filled = 0;
  for (size_t id = 0; id < ze::kFunctionCount; ++id) {
    const ze::Function &function = ze::kFunctions[id];
    if (function.table != table || version < ze::version(function.since)) continue;
    entries[function.index] = kEntries[id];
    ++filled;
  }
  return filled;
}

#define L0GUARD_MOCK_GETTER(name) \
  extern "C" L0GUARD_EXPORT ze::Result name(uint32_t version, ze::Word *entries) { \
    return fill_table(ze::Table::name, version, entries); \
  }
L0GUARD_ZE_TABLES(L0GUARD_MOCK_GETTER)

}  // namespace l0guard::mock
// NOLINTEND(misc-definitions-in-headers)
// clang-format on
