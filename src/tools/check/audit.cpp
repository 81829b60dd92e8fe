// The library of `l0guard check -- COMMAND`, for LD_AUDIT: the dynamic linker tells it of each module that comes or
// goes.
//
//   thunks    stand in for the loader's functions     life      knows when the runtime is dying
//   call      judges each call                        handles   knows which are from before a fork or a reload
//   report    writes findings, with their stacks      objects   listens to the mock driver
#include <l0guard/portability.h>

#include "tools/check/life.hpp"
#include "tools/check/thunks.hpp"

using namespace l0guard;

extern "C" {

L0GUARD_EXPORT unsigned la_version(unsigned) {
  check::find_report();
  return 1;
}

// NOLINTBEGIN(readability-non-const-parameter): the signatures are glibc's
L0GUARD_EXPORT unsigned la_objopen(link_map *map, Lmid_t space, uintptr_t *) {
  check::add_mapping(map);
  // Another namespace, such as another auditor's, has a libc of its own.
  if (space == LM_ID_BASE) {
    check::add_to_program(map);
    check::divert_dladdr(tools::Module::of(map));
  }
  if (check::part_opened(map)) check::divert_loader(tools::Module::of(map));
  return 0;
}

// The cookie is the link map, unless la_objopen changes it.
L0GUARD_EXPORT unsigned la_objclose(uintptr_t *cookie) {
  check::part_closed(reinterpret_cast<link_map *>(*cookie));
  return 0;
}
// NOLINTEND(readability-non-const-parameter)
}
