// What the mocks say on stderr.
#pragma once

#include "ze/record.hpp"

namespace l0guard::mock {

// Writes "l0guard mock: " and the text, formatted as by printf, as a line.
void say(const char *format, ...);

// The same, unless something of this kind has been said in the process. True if it wrote.
bool say_once(const char *kind, const char *format, ...);

// Names a bad call or a gap, once for each function and verdict. Any other record is passed over.
void say_verdict(const ze::Record &record);

// The same for a call that failed though it has no verdict against it.
void say_error(const ze::Record &record);

}  // namespace l0guard::mock
