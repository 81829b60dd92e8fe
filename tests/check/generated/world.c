// Each module has a copy of these, so that it calls another module only where the script says so.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include "world.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

void note(const char *event, char who) {
  const char *chain = who ? &who : world.chain + world.base;
  const int length = who ? 1 : world.depth - world.base;
  dprintf(world.transcript, "%d %s %.*s %s\n", world.generation, world.exiting ? "exiting" : "running", length, chain,
          event);
}

const char *after_step(const char *step) {
  for (int open = 0; *step && (open || (*step != ' ' && *step != '}')); ++step) open += (*step == '{') - (*step == '}');
  return step + (*step == ' ');
}

const char *section(const char *name) {
  const size_t length = strlen(name);
  for (const char *step = world.script; *step; step = after_step(step)) {
    if (strncmp(step, name, length) == 0 && step[length] == '{') return step + length + 1;
  }
  return "";
}

void remember_place(void *address, char owner) {
  if (world.place_count == kMaxPlaces) return;
  world.places[world.place_count].address = address;
  world.places[world.place_count++].owner = owner;
}

void reserve_places(void) {
  for (int each = 0; each < world.place_count; ++each) {
    void *page = (void *)((uintptr_t)world.places[each].address & ~(uintptr_t)4095);
    // NOLINTNEXTLINE(bugprone-unused-return-value): it fails where the code is still there
    mmap(page, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  }
}
