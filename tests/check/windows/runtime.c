// The tests' own Level Zero: a loader, and with DRIVER its driver. It writes down each call that comes too late.
#include <stdint.h>
#include <string.h>

#include "world.h"

#define EXPORT __declspec(dllexport)

// By these it is known for what it is.
EXPORT int zeGetGlobalProcAddrTable(void) { return 1; }

static bool is_dead;

#ifdef DRIVER

EXPORT bool is_alive(void) { return !is_dead; }

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  (void)self, (void)reserved;
  if (reason == DLL_PROCESS_DETACH) is_dead = true, note("saved:driver");
  return TRUE;
}

#else

EXPORT int zelLoaderGetVersions(void) { return 2; }

static HMODULE own, driver;
static bool (*is_driver_alive)(void);
static void (*on_teardown)(void);

EXPORT int zelRegisterTeardownCallback(void (*callback)(void)) { return on_teardown = callback, 0; }

static int serve(void) {
  const bool is_late = is_dead || (driver && !is_driver_alive());
  note(is_late ? "!late" : "served");
  return is_late;
}

EXPORT int zeInit(uint32_t flags) {
  char path[MAX_PATH + 16];
  if (!driver && !flags) {
    GetModuleFileNameA(own, path, MAX_PATH);
    memcpy(strrchr(path, '\\'), "\\driver.dll", sizeof "\\driver.dll");
    driver = LoadLibraryA(path);
    *(FARPROC *)&is_driver_alive = GetProcAddress(driver, "is_alive");
  }
  return serve();
}

EXPORT int zeDriverGet(uint32_t *count, void **drivers) { return *count = 1, *drivers = &driver, serve(); }

EXPORT int zeContextCreate(void *parent, const void *description, void **context) {
  return *context = description ? parent : NULL, serve();
}

EXPORT int zeContextDestroy(void *context) { return serve() || !context; }

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  if (reason == DLL_PROCESS_ATTACH) own = self, world.has_loader = true, ++world.loaders;
  if (reason != DLL_PROCESS_DETACH) return TRUE;
  if (on_teardown) on_teardown();
  is_dead = true;
  note("saved:loader");
  if (!reserved && !is_alone()) world.has_loader = false;
  if (!reserved && driver) FreeLibrary(driver);
  return TRUE;
}

#endif
