// The program's modules and stacks, as they can be told without the dynamic linker's lock, which an unload holds.
#pragma once

#include "tools/linker/module.hpp"

namespace l0guard::check {

// A module that is loaded, or was. One stays until another takes its place, since code still runs in a module that
// exit has finalised.
struct Mapping {
  uintptr_t begin, end, base;
  tools::Part part;
  uint32_t record;  // of its path in the report, once a stack has needed that
  char path[1024];
};

void add_mapping(const link_map *map);
// For each module of the program's own namespace, of which the program is the first.
void add_to_program(const link_map *map);

// Null if there is none. It needs the lock.
Mapping *mapping_at(uintptr_t address);

// The definition that the program itself would call. It takes the dynamic linker's lock.
void *programs_function(const char *name);

// Loads the unwinder. Call it before anything is dying.
void prepare_stacks();

bool is_own(uintptr_t address);

struct Stack {
  static constexpr size_t kMaxDepth = 48;

  // This thread's, without the checker's own frames. Do not hold the lock.
  static Stack here();

  bool begins_in_runtime() const;
  // From where the program entered the runtime.
  Stack outside_runtime() const;
  bool is_in_exit() const;
  // Whether the innermost of `exit` and `dlclose` is `dlclose`.
  bool is_in_unload() const;

  size_t depth = 0;
  uintptr_t frames[kMaxDepth];  // return addresses
};

}  // namespace l0guard::check
