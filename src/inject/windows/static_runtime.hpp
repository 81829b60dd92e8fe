// A program that links Microsoft's C runtime statically imports no `exit` that could be hooked.
#pragma once

#include "inject/windows/images.hpp"

namespace l0guard::inject {

// What `exit` calls. With both modes 0 it runs the exit handlers that are left, and ends the process.
using StaticExit = void (*)(int status, int clean_up, int returns);

// From now on `on_exit` is called as that function begins in the program.
void hook_static_runtime(const Image &program, void (*on_exit)(StaticExit, int status));

}  // namespace l0guard::inject
