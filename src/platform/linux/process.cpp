#include <dlfcn.h>
#include <l0guard/l0guard.h>

#include "fork.hpp"
#include "hook.hpp"
#include "platform/listeners.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's side of the C++ ABI
extern "C" {
extern void *__dso_handle __attribute__((visibility("hidden")));
int __cxa_atexit(void (*handler)(void *), void *argument, void *module) noexcept;
int __cxa_thread_atexit_impl(void (*handler)(void *), void *argument, void *module) noexcept;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace l0guard::platform {
namespace {

std::atomic<bool> started;
std::atomic<bool> exit_seen;
std::atomic<bool> forks_watched;
std::atomic<Function> program_finaliser;

void note_exit(void *) { exit_seen.store(true); }

// Exit handlers, hooks and key destructors point into this module from now on.
void pin_this_module() {
  Dl_info info;
  link_map *self = nullptr;
  dladdr1(reinterpret_cast<void *>(&pin_this_module), &info, reinterpret_cast<void **>(&self), RTLD_DL_LINKMAP);
  if (self && self->l_name[0]) dlopen(self->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

// An exit handler cannot tell that exit has begun: one registered before main runs after libraries were
// finalised, and a first attach from a destructor has none. Two earlier signs can.
void watch_for_exit() {
  // exit destroys its thread's thread-locals before anything else, and nothing else destroys the main
  // thread's.
  if (thread_id() == process_id()) __cxa_thread_atexit_impl(note_exit, nullptr, static_cast<void *>(&__dso_handle));

  // Whichever thread exits, the program is finalised before any library.
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void *>(&program_module));
  const Function hook = [] {
    note_exit(nullptr);
    tell_libraries_end();
    program_finaliser.load()();
  };
  const ForkLock lock;
  place_hook(program_module, hook, program_finaliser);
}

// With a priority, so that in a static copy its fork handlers are older than the client's.
__attribute__((constructor(101))) void at_load() { start(); }

// With a priority, it runs after this module's exit handlers and after its plain destructors, which in a
// static copy are the client's.
__attribute__((destructor(101))) void at_finalisation() { tell_last_moment(); }

}  // namespace

void start() {
  if (started.load() || started.exchange(true)) return;
  pin_this_module();
  forks_watched.store(watch_forks());
  watch_for_exit();
}

bool exiting() { return exit_seen.load(); }

bool at_exit(Callback handler, void *argument) {
  void *self = static_cast<void *>(&__dso_handle);
  const ForkLock lock;
  const bool registered = __cxa_atexit(handler, argument, self) == 0;
  if (registered) __cxa_atexit(note_exit, nullptr, self);
  return registered;
}

bool at_module_exit(int (*module_at_exit)(void (*)()), void (*handler)()) {
  const ForkLock lock;
  return module_at_exit(handler) == 0;
}

uint32_t standing_signals() { return forks_watched.load() ? L0GUARD_SIGNAL_FORK : 0; }

}  // namespace l0guard::platform
