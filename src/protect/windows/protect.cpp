// The library of `l0guard protect` on Windows. It hears the events of inject/windows/events.hpp.
//
//   kept      which DLLs are detached last
//   net       catches a crash or a hang, with watchdog, which is a program of its own
//   settings  the user's, and the names of --keep
#include "inject/pool.hpp"
#include "inject/schedule.hpp"
#include "inject/windows/events.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/python.hpp"
#include "protect/python.hpp"
#include "protect/watchdog.hpp"
#include "protect/windows/kept.hpp"
#include "protect/windows/net.hpp"
#include "protect/windows/settings.hpp"

namespace l0guard::inject {

using namespace protect;

static Pool<Handler> handlers;

bool on_attach() { return read_settings(), true; }

void on_attached() {
  follow_loads();
  if (rescue_seconds() > 0 && runs_pythons_main()) hear_python();
}

bool on_module_loaded(Module &module, const char *) {
  consider(static_cast<Image &>(module));
  if (rescue_seconds() > 0) excuse_mpi(module);
  return true;
}

void on_exit_called(Ending, int status) {
  python_is_over();
  note_exit(status);
  detach_before_exit_handlers();
}

void on_threads_end(int) {
  const LastErrorKept kept;
  if (const LoaderLock lock; lock) {
    if (put_kept_last()) begin_last_stretch();
  } else if (rescue_seconds() > 0) {
    // Another thread may never let go of that lock, and then no detach is going to flush them.
    flush_c_streams();
  }
  detach_before_threads_end();
  note_progress();
}

void on_exit_ends(Ending ending, int status) {
  if (ending != Ending::kAtOnce) return;
  fail_with(status);
  detach_overdue();
}

void on_lock_orphaned() { detach_overdue(); }
void on_thread_starts() { prepare_thread(); }

Handler *on_handler_added(const Handler &handler) {
  return rescue_seconds() > 0 || handler.kind == Handler::kThreadLocal ? handlers.make(handler) : nullptr;
}

void on_handler_due(Handler &handler) {
  const Handler copy = handler;
  handlers.free(handler);
  attempt(copy);
}

void on_handler_dropped(Handler &handler) { handlers.free(handler); }

void on_finalisers_due(const Finalisers &finalisers) {
  attempt({Handler::kFinaliser, finalisers.last, module_with_index(finalisers.module).begin});
}

// Only the watcher needs these.
void on_module_unwatched(const char *, Part) {}
void on_module_closed(Module &) {}
void on_module_unloaded(Module &) {}
void on_detach_begins(Module &) {}
void on_unload_begins(Module &) {}
void on_unload_ends() {}
void on_signal_sent(uint32_t) {}
void on_child_created(HANDLE, char *const *) {}
void on_child_started(uint32_t, const char *, char *const *) {}

}  // namespace l0guard::inject
