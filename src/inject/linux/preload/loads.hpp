// What a preloaded tool knows of the program's calls of `dlopen` and `dlclose`.
#pragma once

#include "inject/linux/elf.hpp"

namespace l0guard::inject {

// It changes with each such call.
uint32_t loads_version();

// Whether the module's code has asked for a library of that name.
bool has_opened(const link_map *module, const link_map *library);
// Whether the library would have been unloaded by now, if it had not been pinned.
bool is_released(const link_map *library);
// Keeps the library loaded for good. False if the dynamic linker refuses.
bool pin(const link_map *library);

// While this lives, no other thread is in `dlclose` or enters `dlopen`. The dynamic linker's lock would do that too,
// but a constructor that holds it may be waiting for this thread. So neither side waits for long.
struct UnloadsHeld {
  UnloadsHeld();
  UnloadsHeld(const UnloadsHeld &) = delete;
  ~UnloadsHeld();
};

// In a forked child.
void forget_other_loads();

// Whether a `dlopen` of this path may give the library.
bool may_name(const char *path, const link_map *library);

// The tool defines these events. Two come before the call.
void on_opening(const char *path);
// False if the handle is not to be closed at all.
bool on_closing(const link_map *handle);
// This one comes afterwards: the process goes on in place of its parent.
void on_succeeding(uint32_t parent);

}  // namespace l0guard::inject
