// The functions that stand in for the loader's. They are put in its symbol table before anything is bound to it, so
// they get a call however it is linked.
#pragma once

#include "tools/linker/module.hpp"

namespace l0guard::check {

void divert_loader(const tools::Module &loader);

// Has `dladdr` take a thunk for the function that it stands in for, if this is the module that defines `dladdr`.
// Programs use that to find the loader, or to tell it from a library that only links it.
void divert_dladdr(const tools::Module &module);

}  // namespace l0guard::check
