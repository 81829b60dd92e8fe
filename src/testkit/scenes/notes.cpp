// Lets the Python stage write to the journal as the mocks do.
#include <l0guard/portability.h>

#include "testkit/mock/journal.hpp"

namespace {

struct Start {
  Start() { l0guard::mock::open_journal(); }
} const start;

}  // namespace

extern "C" L0GUARD_EXPORT void l0guard_scene_note(const char *what) { l0guard::mock::note(what); }
