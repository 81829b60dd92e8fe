// The program. It plays the script that is its first argument, from "main" or from the offset that is its second.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "world.h"

struct World world;

void on_teardown(void) { note("saved:callback", 'h'); }

// A call into a loader that is gone is written down and returns an error, so that later faults are seen too.
static void on_fault(int number, siginfo_t *fault, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  for (int each = 0; each < world.place_count; ++each) {
    if (world.places[each].address != fault->si_addr) continue;
    if (world.places[each].owner) {
      note("!dangling", world.places[each].owner);
      break;
    }
    note("!unmapped", 0);
    registers[REG_RIP] = *(greg_t *)registers[REG_RSP];
    registers[REG_RSP] += 8;
    registers[REG_RAX] = 1;
    return;
  }
  signal(number, SIG_DFL);
}

// A process must not outlive a sweep that is killed.
static void limit_time(void) { alarm(150); }

// Before any library's constructor.
static void prepare(int count, char **words, char **variables) {
  limit_time();
  pthread_atfork(NULL, NULL, limit_time);
  world.script = words[1];
  world.generation = count > 2;
  for (; *variables; ++variables) {
    if (strncmp(*variables, "TRANSCRIPT=", 11) == 0) world.transcript = open(*variables + 11, O_WRONLY | O_APPEND);
    if (strcmp(*variables, "WITNESS=1") == 0) world.is_witness = true;
  }
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  if (world.is_witness) sigaction(SIGSEGV, &action, NULL);
}
__attribute__((section(".preinit_array"), used)) static void (*const first)(int, char **, char **) = prepare;

int main(int count, char **words) {
  const char *steps = count > 2 ? world.script + strtol(words[2], NULL, 10) : section("main");
  world.in_main = true;
  play_in_host(steps);
  world.exiting = true;
  const int status = count > 2 ? 0 : (int)strtol(section("returns"), NULL, 10);
  dprintf(world.transcript, "%d exiting h asks:%d\n", world.generation, status);
  return status;
}
