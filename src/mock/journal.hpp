// The journal: a line for each call, appended to the file that L0GUARD_MOCK_JOURNAL names.
// l0guard/testing/journal.py reads it, and explains the verdicts.
#pragma once

#include "ze/record.hpp"

namespace l0guard::mock {

using ze::Record;

// Reads the variable again. No other thread may be in the module.
void open_journal();

void journal(const Record &record);

// A step of a scene, or of the mock's own life.
void note(const char *what);

}  // namespace l0guard::mock
