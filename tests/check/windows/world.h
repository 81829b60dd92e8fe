// What the host shares with its modules and with the tests' runtime. It is a DLL that they all import, so it is
// detached after them. One thread at a time plays the script, so nothing here needs a lock. windows_scripts.py has the
// steps.
#pragma once

#include <stdbool.h>
#include <windows.h>

#ifdef world_EXPORTS
#define SHARED __declspec(dllexport)
#else
#define SHARED __declspec(dllimport)
#endif

enum { kMaxChain = 64, kLetters = 26 };

typedef void (*Player)(const char *steps);

struct World {
  const char *script;
  const char *body;  // of main, or of the step that has started this process
  int generation;    // of processes: the first is 0
  // On the tests' runtime, a call into a loader that is gone returns. A hang may end the process at once.
  bool is_witness, skips_hangs_at_exit, skips_other_hangs;
  bool leaves_room;  // at the end of the stack, for the handlers of an overflow
  bool exiting;
  int in_loader;  // calls of DllMain under way, whose lock no other thread can take
  int detaching;  // those of them that are a detach
  int loaders;    // instances so far
  bool has_loader;

  // The modules that are on the stack, outermost first: 'h' is the host. The one at `base` owns the running handler.
  char chain[kMaxChain];
  int depth, base;

  Player players[kLetters];  // of each module that is loaded, or was
  bool is_loaded[kLetters];
};

SHARED struct World *the_world(void);
#define world (*the_world())

// Whether the exit has killed the other threads.
SHARED bool is_alone(void);
// Appends a line to the transcript.
SHARED void note(const char *format, ...);
// What lies between the braces of the script's top-level step of this name, or "".
SHARED const char *section(const char *name);
SHARED const char *after_step(const char *step);
