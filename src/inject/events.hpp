// What a tool hears of the process that it is in. The tool defines each function whose name begins with `on_`, and the
// OS's folder calls it. The other headers here declare what the tool may ask in return.
//
// There are two ways into a process. A preloaded tool, as `protect` is, costs almost nothing and hears only the first
// group of events. An auditor, as the watcher of `check` is, sees each module before it runs, and hears both groups.
#pragma once

#include <cstdint>

#include "inject/modules.hpp"

namespace l0guard::inject {

// A function that runs as a module, a thread or the process ends. A static destructor is a kAtExit.
struct Handler {
  enum Kind : uint8_t { kAtExit, kAtQuickExit, kThreadLocal, kFinaliser };

  void call() const;

  Kind kind;
  uintptr_t function;
  uintptr_t owner;  // an address in the module that registered it, or 0 if that is not known
  uintptr_t arguments[2] = {};
  // Once it is due: whether its module's finaliser runs it, and otherwise the status that the process exits with.
  bool is_in_finaliser = false;
  int status = 0;
  Handler *next = nullptr;  // the tool's to use, once it is due or dropped
};

// A module's finalisers, in the order in which they run.
struct Finalisers {
  size_t size() const { return array.size + (last != 0); }
  uintptr_t operator[](size_t index) const { return index < array.size ? array.first[array.size - 1 - index] : last; }

  size_t module;  // the index with which they were hooked
  Range<uintptr_t> array;
  uintptr_t last;
};

// A signal or an exception of the sort that ends a process.
struct Fault {
  // Runs the program's handler, which may mend the fault, jump out, or end the process.
  void pass_on() const;
  // The fault ends the process, or is ignored, as it would be without the tool. Return from `on_fault` after this.
  void let_through() const;

  int number;
  uint32_t sender;    // the process, or 0 if an instruction has faulted
  bool is_own_doing;  // no other process sent it
  bool is_sent;       // to the whole process, so that no instruction is to blame
  bool is_abort;
  bool is_kill;                   // it is no crash, but a signal such as SIGPIPE. Only a preloaded tool hears of those
  bool is_question;               // it is the signal with which a process is asked where it is
  bool has_handler, is_ignored;   // on Windows it is ignored if the system hides it, and the process goes on
  bool may_nest;                  // the program's handler takes a fault of its own
  uintptr_t instruction, target;  // where the thread was, and the memory that it touched
  uintptr_t stack_pointer;
  void *info, *context;  // the OS's
};

enum class Ending : uint8_t { kExit, kQuickExit, kAtOnce };

// True if the return from `main` is to count as a call of `exit`.
bool on_main();
// The C library's own calls, as in `error` and at the last thread's end, are not heard.
void on_exit_called(Ending, int status);
// The modules' finalisers are next.
void on_finalisers_begin(int status);
// Every handler has run, or none is going to.
void on_exit_ends(Ending, int status);
// This process is about to become another program, or has failed to if `path` is null.
void on_exec(const char *path, char *const *environment);

// To follow a handler, return a copy that lasts until it is due or dropped. Otherwise return null.
Handler *on_handler_added(const Handler &);
// The tool calls it, now or later.
void on_handler_due(Handler &);
void on_handler_dropped(Handler &);
// A finaliser is about to run the handlers that this owner has left.
void on_handlers_flushed(uintptr_t owner);
// The tool calls them, now or later.
void on_finalisers_due(const Finalisers &);

// In the handler of the signal, once `take_faults` has been called.
void on_fault(const Fault &);
// In a signal handler too: `interrupt` has reached this thread, or another process has sent that signal.
void on_interrupt(const Fault &);

// The interpreter can run code, and has run none of the program's. This thread has the GIL.
void on_python_starts(bool has_signal_handlers);
// One of its `atexit` callbacks is next, once `hook_python_callbacks` has been called.
// It `has_frame` if Python code is on the stack, as when a program runs the callbacks by itself.
void on_python_callback(bool has_frame);
// Its `atexit` callbacks are over. It may come many times, or never if Python has no signal handlers.
void on_python_finalises();

// Only for an auditor.

// Before anything else. False if the tool cannot work, and then it hears only `on_module_unwatched`.
bool on_attach();
// Before the module is relocated, and before `module_at` finds it. False if the tool cannot watch it.
bool on_module_loaded(Module &, const char *path);
void on_module_unwatched(const char *path, Part);
// Its finalisers have run, and it has been unmapped.
void on_module_closed(Module &);
void on_module_unloaded(Module &);

void on_fork();
void on_forked();  // in the child
void on_thread_starts();
// `process` is 0 if it is not known.
void on_child_started(uint32_t process, const char *path, char *const *environment);

// The code at this address is about to write to a file or a stream. It may be in a signal handler.
void on_output(uintptr_t caller);

// The thread is about to `longjmp`, perhaps out of a fault's handler.
void on_jump();

// The function for which this code of the tool's stands in, so that the program can be told that one's name.
struct Original {
  const char *name;  // null for none
  uintptr_t address;
};
Original on_address_described(uintptr_t address);

}  // namespace l0guard::inject
