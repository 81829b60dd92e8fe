// A tracer that imports the loader, and saves its trace when that calls it back.
#include "world.h"

__declspec(dllimport) int zelRegisterTeardownCallback(void (*callback)(void));

static void save(void) { note("saved:trace"); }

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  (void)self, (void)reserved;
  if (reason == DLL_PROCESS_ATTACH) zelRegisterTeardownCallback(save);
  return TRUE;
}
