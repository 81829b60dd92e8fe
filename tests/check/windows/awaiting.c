// A tracer that saves its trace when the loader calls it back. With LINKED it imports the loader. Otherwise it loads
// and frees that when it is called, or with PROGRAM as it runs, and has no trace left once it has ended.
#include <stdlib.h>

#include "world.h"

static bool has_ended;

static void save(void) { note(has_ended ? "too-late" : "saved:trace"); }

#ifdef LINKED

__declspec(dllimport) int zelRegisterTeardownCallback(void (*callback)(void));

static void start(void) { zelRegisterTeardownCallback(save); }

#else

static void end(void) { has_ended = true; }

static void use_loader(const char *unused) {
  const HMODULE loader = LoadLibraryA("ze_loader.dll");
  int (*call_back)(void (*)(void)) = NULL;
  (void)unused;
  atexit(end);
  *(FARPROC *)&call_back = GetProcAddress(loader, "zelRegisterTeardownCallback");
  call_back(save);
  FreeLibrary(loader);
}

#ifdef PROGRAM
int main(void) { return use_loader(""), 0; }
#else
static void start(void) { world.players['f' - 'a'] = use_loader, world.is_loaded['f' - 'a'] = true; }
#endif

#endif

#ifndef PROGRAM
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  (void)self, (void)reserved;
  if (reason == DLL_PROCESS_ATTACH) start();
  return TRUE;
}
#endif
