#include "world.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct World state;
static HANDLE transcript;
static BOOLEAN(NTAPI *is_shutting_down)(void);

struct World *the_world(void) { return &state; }
bool is_alone(void) { return is_shutting_down(); }

void note(const char *format, ...) {
  char event[64], line[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(event, sizeof event, format, arguments);
  va_end(arguments);
  const char *phase = state.exiting || is_alone() ? "exiting" : state.detaching ? "unloading" : "running";
  const int depth = state.depth - state.base;
  const int size = snprintf(line, sizeof line, "%d %s %.*s %s\n", state.generation, phase, depth ? depth : 1,
                            depth ? state.chain + state.base : "-", event);
  DWORD written = 0;
  WriteFile(transcript, line, (DWORD)size, &written, NULL);
}

const char *after_step(const char *step) {
  for (int depth = 0; *step && (depth || (*step != ' ' && *step != '}')); ++step)
    depth += (*step == '{') - (*step == '}');
  return step + (*step == ' ');
}

const char *section(const char *name) {
  const size_t length = strlen(name);
  for (const char *step = state.script; *step; step = after_step(step)) {
    if (strncmp(step, name, length) == 0 && step[length] == '{') return step + length + 1;
  }
  return "";
}

// Not from the C runtime's copy, which may be older than the last change.
static const char *variable(const char *name, char *room, DWORD size) {
  return GetEnvironmentVariableA(name, room, size) ? room : "";
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  static char script[16384], text[1024];
  (void)self, (void)reserved;
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  *(FARPROC *)&is_shutting_down = GetProcAddress(GetModuleHandleA("ntdll.dll"), "RtlDllShutdownInProgress");
  state.script = variable("SCRIPT", script, sizeof script);
  const long body = strtol(variable("BODY", text, sizeof text), NULL, 10);
  state.generation = body != 0;
  state.body = body ? state.script + body : section("main");
  const char *witness = variable("WITNESS", text, sizeof text);
  state.is_witness = strstr(witness, "calls");
  state.skips_hangs_at_exit = strstr(witness, "exit");
  state.skips_other_hangs = strstr(witness, "unload");
  state.leaves_room = strstr(witness, "room");
  transcript = CreateFileA(variable("TRANSCRIPT", text, sizeof text), FILE_APPEND_DATA,
                           FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
  // Wine must have used the handle before the exit kills a thread.
  DWORD written = 0;
  WriteFile(transcript, "", 0, &written, NULL);
  // No dialog and no debugger.
  SetErrorMode(SEM_NOGPFAULTERRORBOX | SEM_FAILCRITICALERRORS);
  return TRUE;
}
