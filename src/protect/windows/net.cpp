#include "protect/windows/net.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <utility>

#include "inject/process.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/faults.hpp"
#include "inject/windows/guarded.hpp"
#include "inject/windows/injection.hpp"
#include "inject/windows/questions.hpp"
#include "inject/windows/unwind.hpp"
#include "protect/python.hpp"
#include "protect/watchdog.hpp"
#include "protect/windows/kept.hpp"
#include "protect/windows/settings.hpp"

namespace l0guard::protect {
namespace {

using namespace inject;

constexpr int kMaxLines = 16, kMaxHangs = 16, kMaxRestarts = 3;
constexpr double kDefaultSeconds = 5;
constexpr int kDefaultComputing = 4;  // times as long

struct Attempt {
  Escape escape;
  const Handler &handler;
  Attempt *outer;
  bool has_overflowed;
};

std::atomic<uint32_t> exiter;
std::atomic<int> asked, lines, hangs;
std::atomic<bool> is_rescuing, is_in_last_stretch, is_program_over, expects_crashes;
L0GUARD_PER_THREAD Attempt *innermost;

void start_watchdog() {
  wchar_t path[1100] = {}, words[96], folder[MAX_PATH] = {};
  const wchar_t *name = own_path().end();
  while (name != own_path().first && name[-1] != L'\\') --name;
  std::copy(std::begin(kWatchdogProgram), std::end(kWatchdogProgram), std::copy(own_path().first, name, path));
  char text[std::size(words)];
  std::snprintf(text, sizeof text, "%s %u %.0f %d", kWatchdogProgram, this_process(), patience() * 1000,
                rescue_seconds() > 0 ? 1 : kDefaultComputing);
  widen(text, {words, std::size(words)});
  // So that it holds no folder of the program's open.
  GetSystemDirectoryW(folder, MAX_PATH);
  STARTUPINFOW startup = {};
  startup.cb = sizeof startup;
  PROCESS_INFORMATION started = {};
  if (!CreateProcessW(path, words, nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr, folder, &startup, &started))
    return;
  CloseHandle(started.hThread);
  CloseHandle(started.hProcess);
}

void begin_catching() {
  static std::atomic<bool> has_begun;
  if (has_begun.exchange(true)) return;
  const LastErrorKept kept;
  take_faults(true);
  if (!share_line("protect")) return;
  own_line().status.store(asked.load());
  if (const LoaderLock lock; lock) slice_waits();
  start_watchdog();
}

// The innermost module that is not the system's, with the handler's owner if that is another.
void tell(const char *what, const char *remedy) {
  const int line = ++lines;
  if (line > kMaxLines) return;
  const auto name_of = [](const Image *image) {
    return image && image->is_loaded.load() ? Text(image->entry->name) : Text({0, 0, L""});
  };
  const Image *place = calling_image(), *owner = innermost ? image_at(innermost->handler.owner) : nullptr;
  if (!place) place = owner;
  const bool has_owner = owner && owner != place && owner->is_loaded.load();
  say("%s[%u] %s %s%s%s%s; %s%s", name_of(images().first).bytes, this_process(), what,
      place && place->is_loaded.load() ? "in " : "where no library is loaded", name_of(place).bytes,
      has_owner ? ", called by " : "", name_of(has_owner ? owner : nullptr).bytes, remedy,
      line == kMaxLines ? ". Any more are not listed" : "");
}

// There is no handler to return from, so the exit begins again, on top of the code that failed.
void restart_exit() {
  static int restarts;
  const auto again = [](Guard &) {
    finish_python();
    if (++restarts > kMaxRestarts) give_up();
    exit_again(asked.load());
  };
  // No frame leads to the filter from here.
  Guard guard = {again,
                 [](Guard &, EXCEPTION_POINTERS &exception) { report_exception(exception, Sequel::kSwallowed); }};
  call_guarded(guard);
  give_up();
}

[[noreturn]] void recover(const char *what, bool is_hang) {
  const bool goes_on = innermost || is_exiting_thread();
  tell(what, goes_on ? "that code was abandoned, and the rest of the exit goes on"
                     : "that thread was ended, and the exit goes on");
  Viewpoint::forget();
  note_progress();
  if (is_hang && ++hangs == kMaxHangs) give_up();
  if (innermost) innermost->escape.jump();
  if (goes_on) continue_on_top(restart_exit);
  release_python();
  // None of the thread's code runs again, and whoever joins it need not wait.
  for (;;) TerminateThread(GetCurrentThread(), 0);
}

// Without its guard page, the next overflow would end the process.
void mend_stack() {
  const Image *runtime = std::find_if(images().begin(), images().end(), [](const Image &each) {
    return each.is_c_runtime && each.symbol("_resetstkoflw");
  });
  if (runtime != images().end()) reinterpret_cast<int (*)()>(runtime->symbol("_resetstkoflw"))();
  expect_overflow();
}

uintptr_t real_finalize;

int finalize() {
  Line &line = own_line();
  line.waits_outside.fetch_add(1);
  const int result = reinterpret_cast<int (*)()>(real_finalize)();
  line.waits_outside.fetch_sub(1);
  return result;
}

}  // namespace

double patience() { return rescue_seconds() > 0 ? rescue_seconds() : kDefaultSeconds; }
void note_progress() { own_line().steps.fetch_add(1); }
bool is_exiting_thread() { return exiter.load() == this_thread(); }

void note_exit(int status) {
  if (status) asked.store(status), own_line().status.store(status);
  exiter.store(this_thread());
  prepare_thread();
  if (rescue_seconds() <= 0) return;
  begin_catching();
  own_line().thread.store(this_thread());
  if (!is_rescuing.exchange(true)) expect_faults();
}

void fail_with(int status) {
  int success = 0;
  if (asked.compare_exchange_strong(success, status)) own_line().status.store(status);
}

void expect_crashes() {
  expects_crashes.store(true);
  take_faults(false);
  trap_all_fast_fails();
  prepare_thread();
}

void prepare_thread() {
  if (expects_crashes.load()) expect_overflow();
}

void begin_last_stretch() {
  begin_catching();
  expect_overflow();
  is_in_last_stretch.store(true);
  // In any module, since a teardown that has been put off must still run before such an end.
  trap_all_fast_fails();
}

void outlast_program() { exiter.store(this_thread()), is_program_over.store(true); }

void excuse_mpi(const Module &module) {
  if (real_finalize || !module.symbol("MPI_Finalize")) return;
  module.hook_exports([](const char *name, uintptr_t address) {
    return std::strcmp(name, "MPI_Finalize") == 0 ? (real_finalize = address, word(finalize)) : address;
  });
}

void attempt(const Handler &handler) {
  const Module *owner = module_at(handler.owner);
  const bool is_detach = handler.kind == Handler::kFinaliser || handler.kind == Handler::kThreadLocal;
  if (!is_rescuing.load() && !(is_in_last_stretch.load() && is_detach && owner && is_kept(*owner)))
    return handler.call();
  Line &line = own_line();
  Attempt mine = {{}, handler, innermost, false};
  const uint32_t asked_before = is_detach ? line.thread.exchange(this_thread()) : 0;
  note_progress();
  {
    const Resumption resumption;
    innermost = &mine;
    mine.escape.call([](void *its) { static_cast<Attempt *>(its)->handler.call(); }, &mine);
    innermost = mine.outer;
  }
  if (mine.has_overflowed) mend_stack();
  if (is_detach) line.thread.store(asked_before);
  note_progress();
}

void give_up() {
  static std::atomic<bool> has_tried;
  if (!has_tried.exchange(true)) try_to(flush_c_streams);
  say("%s[%u] cannot finish its exit; its remaining exit handlers did not run, and it ends with the status it asked "
      "for, %d",
      Text(images().first->entry->name).bytes, this_process(), asked.load());
  end_at_once(asked.load());
}

}  // namespace l0guard::protect

namespace l0guard::inject {

using namespace protect;

void on_fault(const Fault &fault) {
  if (!innermost && !is_rescuing.load() && !(is_program_over.load() && !is_exiting_thread())) {
    if (!fault.is_ignored && !fault.has_handler) Viewpoint::forget(), detach_overdue();
    return;
  }
  const auto code = static_cast<DWORD>(fault.number);
  char what[64];
  const char *name = fault.is_abort                                           ? "abort"
                     : fault.number == kFastFail                              ? "fast fail"
                     : code == static_cast<DWORD>(EXCEPTION_ACCESS_VIOLATION) ? "access violation"
                                                                              : nullptr;
  name ? std::snprintf(what, sizeof what, "crashed at exit (%s)", name)
       : std::snprintf(what, sizeof what, "crashed at exit (exception %#x)", static_cast<unsigned>(code));
  if (innermost) innermost->has_overflowed = code == static_cast<DWORD>(EXCEPTION_STACK_OVERFLOW);
  recover(what, false);
}

void on_interrupt(const Fault &fault) {
  // The handler has ended just as its time did, and this is a thread that the watchdog has started.
  if (!fault.is_question) return;
  char what[64];
  std::snprintf(what, sizeof what, "hung at exit (%g s)", patience());
  recover(what, true);
}

// The program has caught an exception from outside the exit. The escape is gone with its frame.
void on_handler_ends(const void *, bool is_unwound) {
  if (is_unwound && innermost) innermost = innermost->outer;
}

}  // namespace l0guard::inject
