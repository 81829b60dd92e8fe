// What the host shares with its modules and with the tests' runtime. One thread at a time plays the script, so nothing
// here needs a lock. scripts.py describes the steps.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { kMaxChain = 64, kMaxPlaces = 64, kLetters = 26 };

typedef void (*Player)(const char *steps);

struct World {
  const char *script;
  int transcript;
  bool is_witness;  // on the tests' runtime: a hang ends at once, and a call into unmapped code returns
  int generation;   // of processes: the first is 0
  bool in_main, exiting;
  bool is_last_thread;  // then glibc takes the end of any new thread for another exit
  int in_linker;        // calls of dlopen and dlclose under way, whose lock no other thread can take
  int closing;
  int lingering;  // threads that never end
  int loaders;    // instances so far

  // The modules that are on the stack, outermost first: 'h' is the host. Those before `base` are there only because
  // they began the exit.
  char chain[kMaxChain];
  int depth, base;

  Player players[kLetters];  // of each module that is loaded
  // Code that somebody may jump to after it was unmapped. The owner is 0 for the loader's.
  struct {
    void *address;
    char owner;
  } places[kMaxPlaces];
  int place_count;
};

extern struct World world;

#pragma GCC visibility push(hidden)
// Appends a line to the transcript. `who` is a module's letter, or 0 for the chain.
void note(const char *event, char who);
// What lies between the braces of the script's top-level step of this name, or "".
const char *section(const char *name);
const char *after_step(const char *step);
void remember_place(void *address, char owner);
// Makes sure that nothing else is mapped where such code was.
void reserve_places(void);
#pragma GCC visibility pop

// The callback that the host has given the loader.
void on_teardown(void);
void play_in_host(const char *steps);

#ifdef __cplusplus
}
#endif
