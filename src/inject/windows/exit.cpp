#include "inject/windows/exit.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "inject/process.hpp"
#include "inject/python.hpp"
#include "inject/schedule.hpp"
#include "inject/windows/events.hpp"
#include "inject/windows/faults.hpp"
#include "inject/windows/guarded.hpp"
#include "inject/windows/hooks.hpp"
#include "inject/windows/python.hpp"
#include "inject/windows/static_runtime.hpp"
#include "inject/windows/threads.hpp"

namespace l0guard::inject {
namespace {

using Callback = uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t);

// The call of a DllMain or of a TLS callback that this thread is passing on.
struct Detach {
  uintptr_t target, base, reserved;
};
L0GUARD_PER_THREAD const Detach *detach;
L0GUARD_PER_THREAD Landmark ending;

struct Calling : Guard {
  Callback function;
  uintptr_t base, reserved;
  const Calling *outer;
};
L0GUARD_PER_THREAD const Calling *innermost;

void end_call(Guard &guard, bool is_unwound) {
  innermost = static_cast<Calling &>(guard).outer;
  on_handler_ends(&guard, is_unwound);
}

// Exit handlers

uintptr_t run_handler(uintptr_t, uintptr_t, uintptr_t, Thunk &thunk) {
  // It may be called once more, by an `exit` within it.
  if (void *handler = std::exchange(thunk.data, nullptr)) on_handler_due(*static_cast<Handler *>(handler));
  return 0;
}

// What to register in its place.
uintptr_t follow(Handler::Kind kind, uintptr_t function) {
  const LastErrorKept kept;
  const uintptr_t own = function ? Thunk::behind(function) : 0;
  Handler *handler = own ? on_handler_added({kind, own, own, {0, function}}) : nullptr;
  const Thunk *thunk = handler ? Thunk::make(run_handler, function, handler) : nullptr;
  if (handler && !thunk) on_handler_dropped(*handler);
  return thunk ? word(thunk) : function;
}

// A process may have several C runtimes, each with an exit of its own.
struct CRuntime {
  const Image *image;
  uintptr_t base, abort;
  void (*exit)(int), (*quick_exit)(int);
  int (*atexit)(uintptr_t), (*crt_atexit)(uintptr_t), (*at_quick_exit)(uintptr_t);
  uintptr_t (*onexit)(uintptr_t);
  uintptr_t (*signal)(int, uintptr_t);

  bool is_loaded() const { return image && image->is_loaded.load() && image->base == base; }
};
CRuntime runtimes[4];
std::atomic<const CRuntime *> exiting_runtime;
std::atomic<StaticExit> static_exit;

void begin_exit(Ending how, int status) {
  report_fault_in_hand();
  ending = Landmark::kExit;
  on_exit_called(how, status);
}

void begin_static_exit(StaticExit function, int status) {
  static_exit.store(function);
  begin_exit(Ending::kExit, status);
}

template <size_t kIndex>
struct Hooks {
  static CRuntime &real() { return runtimes[kIndex]; }

  static void exit(int status) {
    exiting_runtime.store(&real());
    begin_exit(Ending::kExit, status);
    real().exit(status);
  }
  static void quick_exit(int status) {
    begin_exit(Ending::kQuickExit, status);
    real().quick_exit(status);
  }
  static int atexit(uintptr_t function) { return real().atexit(follow(Handler::kAtExit, function)); }
  static int crt_atexit(uintptr_t function) { return real().crt_atexit(follow(Handler::kAtExit, function)); }
  static int at_quick_exit(uintptr_t function) { return real().at_quick_exit(follow(Handler::kAtQuickExit, function)); }
  static uintptr_t onexit(uintptr_t function) {
    return real().onexit(follow(Handler::kAtExit, function)) ? function : 0;
  }
  static uintptr_t signal(int number, uintptr_t handler) {
    constexpr int kInterrupt = 2;
    if (is_python_heard()) python_uses_signal(number == kInterrupt, [] { return true; });
    return real().signal(number, handler);
  }

  static void set(const Image &image) {
    real() = {};
    real().base = image.base;
    real().abort = image.symbol("abort");
    hook(&image, {{"exit", exit, real().exit},
                  {"quick_exit", quick_exit, real().quick_exit},
                  {"atexit", atexit, real().atexit},
                  {"_crt_atexit", crt_atexit, real().crt_atexit},
                  {"_crt_at_quick_exit", at_quick_exit, real().at_quick_exit},
                  {"_onexit", onexit, real().onexit},
                  {"signal", signal, real().signal}});
    real().image = &image;
  }
};

// Detaches

struct Detaching : Guard {
  Detach call;
  Image *image;
  uintptr_t function;
  bool is_entry_point, is_unload;
  const Detach *outer;
  Landmark outer_ending;
};

void end_detach(Guard &guard) {
  const auto &self = static_cast<Detaching &>(guard);
  if (self.is_unload) on_unload_ends();
  if (self.is_entry_point && !self.is_unload) on_module_closed(*self.image);
  detach = self.outer;
  ending = self.outer_ending;
}

void run_detach(Guard &guard) {
  const auto &self = static_cast<Detaching &>(guard);
  if (self.is_entry_point) return on_finalisers_due({self.image->index(), {}, self.function});
  const Handler callback = {Handler::kThreadLocal, self.function, self.image->base};
  Handler *followed = on_handler_added(callback);
  followed ? on_handler_due(*followed) : callback.call();
}

void pass_on_detach(Image &image, const Thunk &thunk, uintptr_t reserved, bool is_entry_point) {
  image.is_detached = is_entry_point;
  const bool is_unload = !is_detaching();
  Detaching self = {{run_detach, [](Guard &, EXCEPTION_POINTERS &) {}, end_detach},
                    {thunk.target, image.base, image.ends_as_unloaded ? 0 : reserved},
                    &image,
                    Thunk::behind(thunk.target),
                    is_entry_point,
                    is_unload,
                    detach,
                    ending};
  detach = &self.call;
  ending = is_unload ? Landmark::kUnload : Landmark::kExit;
  is_unload ? on_unload_begins(image) : on_detach_begins(image);
  call_guarded(self);
  end_detach(self);
}

template <bool kIsEntryPoint>
uintptr_t hear_reason(uintptr_t base, uintptr_t reason, uintptr_t reserved, Thunk &thunk) {
  // After `detach_now` the system still tells it of threads.
  if (static_cast<Image *>(thunk.data)->is_detached) return TRUE;
  if (static_cast<DWORD>(reason) != DLL_PROCESS_DETACH)
    return reinterpret_cast<Callback>(thunk.target)(base, reason, reserved);
  pass_on_detach(*static_cast<Image *>(thunk.data), thunk, reserved, kIsEntryPoint);
  return TRUE;
}

// The tool that came first stays outermost, so that the watcher sees a detach return when `protect` has abandoned it.
bool wrap(uintptr_t &slot, Thunk::Function *function, Image &image) {
  uintptr_t *last = &slot;
  while (Thunk *other = Thunk::at(*last)) last = &other->target;
  const Thunk *thunk = Thunk::make(function, *last, &image);
  return thunk && overwrite(*last, word(thunk));
}

// These destroy the thread's thread-locals, just before the entry point is called. The list ends with 0.
uintptr_t *tls_callbacks(const Image &image) {
  const auto *tls = image.pe().directory<const IMAGE_TLS_DIRECTORY64>(IMAGE_DIRECTORY_ENTRY_TLS).first;
  return reinterpret_cast<uintptr_t *>(tls && !image.is_system ? tls->AddressOfCallBacks : 0);
}

// The process and its threads

void (*real_exit_process)(int);
void (*real_exit_thread)(int);
Status (*real_terminate)(HANDLE, int);

void prepare_for_kill(int status) {
  begin_exit(Ending::kExit, status);
  if (is_detaching()) return;
  on_threads_end(status);
  keep_others_from_lock();
}

void exit_process(int status) {
  prepare_for_kill(status);
  real_exit_process(status);
}

// The end of the last thread is that of the process.
void exit_thread(int status) {
  constexpr int kAmILastThread = 12;
  ULONG is_last = 0;
  nt("NtQueryInformationThread", GetCurrentThread(), kAmILastThread, &is_last, ULONG{sizeof is_last}, nullptr);
  if (is_last) prepare_for_kill(status);
  real_exit_thread(status);
}

Status terminate(HANDLE process, int status) {
  const DWORD id = process ? GetProcessId(process) : 0;
  if (id == this_process()) {
    report_fault_in_hand();
    on_exit_ends(Ending::kAtOnce, status);
  } else if (id) {
    on_signal_sent(id);
  }
  return real_terminate(process, status);
}

}  // namespace

void Handler::call() const {
  const auto run = [](Guard &guard) {
    const auto &self = static_cast<Calling &>(guard);
    self.function(self.base, DLL_PROCESS_DETACH, self.reserved);
  };
  // The system's loader catches what leaves a detach, so this is the last chance to hear of it. What leaves an exit
  // handler may yet be handled by the program.
  const auto swallowed = [](Guard &, EXCEPTION_POINTERS &exception) {
    report_exception(exception, Sequel::kSwallowed);
  };
  const auto passes = [](Guard &, EXCEPTION_POINTERS &) {};
  const bool is_detach = kind == kFinaliser || kind == kThreadLocal;
  Calling calling = {{run, is_detach ? +swallowed : +passes, [](Guard &self) { end_call(self, true); }},
                     reinterpret_cast<Callback>(is_detach ? detach->target : arguments[1]),
                     is_detach ? detach->base : 0,
                     is_detach ? detach->reserved : 0,
                     innermost};
  innermost = &calling;
  call_guarded(calling);
  end_call(calling, false);
}

bool has_handler_call(uintptr_t low, uintptr_t high) {
  const Calling *call = innermost;
  while (call && word(call) < low) call = call->outer;
  return call && word(call) < high;
}

Resumption::Resumption() : call_(innermost), detach_(detach), ending_(ending) {}

Resumption::~Resumption() {
  innermost = static_cast<const Calling *>(call_);
  detach = static_cast<const Detach *>(detach_);
  ending = ending_;
}

void hook_exit() {
  hook(image_named(L"ntdll.dll"), {{"RtlExitUserProcess", exit_process, real_exit_process},
                                   {"RtlExitUserThread", exit_thread, real_exit_thread},
                                   {"NtTerminateProcess", terminate, real_terminate}});
  hook_static_runtime(*image_at(thread_block().process->program), begin_static_exit);
}

void hook_c_runtime(const Image &runtime) {
  constexpr void (*kSetters[])(const Image &) = {Hooks<0>::set, Hooks<1>::set, Hooks<2>::set, Hooks<3>::set};
  const CRuntime *place = std::find_if(std::begin(runtimes), std::end(runtimes), [&](const CRuntime &each) {
    return !each.is_loaded() || each.image == &runtime;
  });
  if (place != std::end(runtimes)) kSetters[place - runtimes](runtime);
}

bool hook_detach(Image &image) {
  if (image.is_program || image.is_tools || !image.entry->entry_point) return true;
  bool is_whole = wrap(image.entry->entry_point, hear_reason<true>, image);
  for (uintptr_t *callback = tls_callbacks(image); callback && *callback; ++callback)
    is_whole &= wrap(*callback, hear_reason<false>, image);
  return is_whole;
}

bool is_hooked(const LoaderEntry &entry) { return Thunk::at(entry.entry_point); }

Landmark current_ending() { return ending; }

const Image *detaching_image() { return detach ? image_at(detach->base) : nullptr; }

bool is_abort(uintptr_t function) {
  return std::any_of(std::begin(runtimes), std::end(runtimes),
                     [=](const CRuntime &each) { return each.is_loaded() && each.abort == function; });
}

void detach_now(Image &image) {
  const auto entry_point = reinterpret_cast<Callback>(image.entry->entry_point);
  if (!entry_point) return;
  image.ends_as_unloaded |= !is_detaching();
  for (const uintptr_t *callback = tls_callbacks(image); callback && *callback; ++callback)
    reinterpret_cast<Callback>(*callback)(image.base, DLL_PROCESS_DETACH, 0);
  entry_point(image.base, DLL_PROCESS_DETACH, is_detaching());
}

void exit_again(int status) {
  if (const StaticExit function = static_exit.load(); function && !is_detaching()) function(status, 0, 0);
  const CRuntime *runtime = exiting_runtime.load();
  for (const CRuntime &each : runtimes) {
    if (!exiting_runtime.load() && each.is_loaded() && (!runtime || each.crt_atexit)) runtime = &each;
  }
  if (runtime && !is_detaching()) runtime->exit(status);
  for (;;) exit_process(status);
}

void end_at_once(int status) {
  for (;;) real_terminate(GetCurrentProcess(), status);
}

void flush_c_streams() {
  for (const CRuntime &each : runtimes) {
    const uintptr_t flush = each.is_loaded() && !each.image->is_detached ? each.image->symbol("fflush") : 0;
    if (flush) reinterpret_cast<int (*)(void *)>(flush)(nullptr);
  }
}

}  // namespace l0guard::inject
