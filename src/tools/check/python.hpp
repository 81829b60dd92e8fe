// Python's frames, from CPython's own dumper of stacks.
#pragma once

#include "tools/check/report.hpp"

namespace l0guard::check {

// Notes the module if it is the interpreter.
void find_python(const tools::Module &module);

bool is_python_finalising();
bool is_python_thread();

// Adds what Python says of its threads to a record, if the process has an interpreter. It takes a fork, and no lock.
void add_python_stacks(Reference record);

}  // namespace l0guard::check
