// What a guard knows of one instance of the loader. It is all looked up at attach: in an unload, another
// thread may hold the lock that a lookup needs.
#pragma once

#include "guard/kinds.hpp"

namespace l0guard::core {

struct Loader {
  platform::Module module;
  platform::Function functions[L0GUARD_KIND_COUNT];  // null where this loader lacks one
  bool (*check_teardown)();

  // OK or NOT_A_LOADER. Calls nothing in the module.
  l0guard_status_t bind(platform::Module opened);

  bool in_teardown() const { return check_teardown && check_teardown(); }
  bool is_initialised() const;
};

}  // namespace l0guard::core
