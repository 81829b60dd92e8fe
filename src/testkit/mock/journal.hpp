// The journal: a line for each call, appended to the file that L0GUARD_MOCK_JOURNAL names.
// l0guard/testing/journal.py reads it, and explains the verdicts.
#pragma once

#include <cstdint>

namespace l0guard::mock {

struct Record {
  const char *function = "-";
  const char *effect = "use";  // or create, destroy, ask (about the loader itself), note, application
  const char *kind = "-";
  const char *verdict = "ok";
  uintptr_t handle = 0;
  uintptr_t value = 0;  // the size, policy, switch or last word of an IPC handle that a release was given
  uint32_t result = 0;
};

// Reads the variable again. No other thread may be in the module.
void open_journal();

void journal(const Record &record);

// A step of a scene, or of the mock's own life.
void note(const char *what);

}  // namespace l0guard::mock
