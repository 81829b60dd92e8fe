// The library of `l0guard protect`. It hears the events of inject/events.hpp, and this file has those of the exit.
//
//   kept      which modules end last, with names (the user's) and tracers (which are not the GPU stack)
//   teardown  puts their handlers off, and runs them in the last stretch, with streams
//   net       catches a crash or a hang, with watchdog, busy_threads, stacks, place and output
//   python    knows when a Python program's exit begins, and finishes one that has failed
#include <unistd.h>

#include <atomic>

#include "inject/events.hpp"
#include "inject/linux/preload/link_maps.hpp"
#include "protect/kept.hpp"
#include "protect/names.hpp"
#include "protect/net.hpp"
#include "protect/python.hpp"
#include "protect/settings.hpp"
#include "protect/teardown.hpp"

namespace l0guard::inject {

using namespace protect;

namespace {

// It cannot wait, since exit handlers may close stderr, or crash.
void report() {
  static std::atomic<pid_t> reported;
  if (!has_options() || reported.exchange(getpid()) == getpid()) return;
  if (settings().verbosity == Verbosity::kVerbose) list_kept();
  settle_names();
}

// A program may overwrite its environment.
__attribute__((constructor)) void read_settings() { settings(); }

// For a program that starts without __libc_start_main.
__attribute__((destructor)) void finalise() { protect::hook_finalisers(false); }

}  // namespace

bool on_main() {
  if (settings().rescue_seconds > 0) find_python();
  return has_options();
}

void on_exit_called(Ending ending, int status) {
  catch_exit(ending, status);
  python_is_over();
  note_exit(status);
  report();
}

void on_finalisers_begin(int status) {
  note_handler_of_exit(status);
  report();
  end_awaited_loader();
  protect::hook_finalisers(settings().rescue_seconds > 0);
}

void on_exit_ends(Ending ending, int status) {
  if (ending == Ending::kAtOnce) {
    catch_exit(ending, status);
    // Shells end this way.
    settle_names_at_once();
  }
  tear_down(ending, status);
  keep_failure(ending, status);
}

}  // namespace l0guard::inject
