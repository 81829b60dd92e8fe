#include "check/death.hpp"

#include <utility>

#include "check/call.hpp"
#include "check/exit_handlers.hpp"
#include "check/exit_progress.hpp"
#include "check/mock_verdicts.hpp"
#include "check/provoke.hpp"
#include "check/teardown_output.hpp"
#include "inject/python.hpp"
#include "inject/schedule.hpp"
#include "inject/stack.hpp"

namespace l0guard::check {
namespace {

constexpr int kPatienceMs = 3000, kUntilKilledSeconds = 60;
constexpr uint32_t kMaxFaults = 256;
// In the words of Python's own dump, which does not say which threads are daemons.
constexpr char kListAwaitedThreads[] = R"(
import posix, sys
frames, text = sys._current_frames(), ''
for thread in sys.modules['threading'].enumerate():
    frame = None if thread.daemon else frames.get(thread.ident)
    text += 'Thread %#x (most recent call first):\n' % thread.ident if frame else ''
    while frame:
        text += '  File "%s", line %d in %s\n' % (frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
        frame = frame.f_back
posix.write(2, text.encode(errors='replace'))
)";

std::atomic<uint32_t> dying;  // not a flag, since the child of a vfork shares it
// The latest of a thread's. Its record is for the signal alone, once there have been too many for each to have a stack.
struct NotedFault {
  int number;
  bool is_sent;
  uintptr_t target;
  Reference record;
  bool in_exit, stands, has_stack;
};

L0GUARD_PER_THREAD NotedFault fault;
std::atomic<Reference> death;
std::atomic<uint32_t> answers, faults, standing_faults;
std::atomic<bool> is_exit_over;

Reference begin_record(const char *what, const NotedFault *info) {
  const uint32_t flags = ((info ? info->in_exit : has_exit_begun()) ? uint32_t{kExiting} : 0) |
                         (is_python_finalising() ? uint32_t{kFinalising} : 0) |
                         (was_provoked() ? uint32_t{kProvoked} : 0) | (info && info->is_sent ? uint32_t{kSent} : 0);
  const char *explanation = info && !info->is_sent ? explain_fault(info->target) : "";
  return append({what, explanation, info ? static_cast<uintptr_t>(info->number) : 0, 0, 0, 0, flags});
}

void record_thread(Reference whole, const Stack &stack, uint32_t flags) {
  const ThreadName name;
  const Step *step = running_step();
  const Reference in = step ? append({"step", "", step->note.kind}, {step->note.frames, step->note.depth}) : 0;
  if (step && step->destroyed_by) {
    const Frame object_and_owner[] = {frame_at(step->object + 1), {step->destroyed_by, 0, 0}};
    append({"twice", "", step->object == step->function, in}, {object_and_owner, 2});
  }
  if (stack.is_in_exit || is_exiting_thread()) flags |= kExiting;
  if (stack.is_under_pythons_main) flags |= kIsPythons;
  append({"thread", name.text, name.number, whole, in, 0, flags}, stack);
}

// In place of an offset, each has its place in the order of ending.
void record_modules(Reference whole) {
  static Frame ended[kMaxModules];
  size_t count = 0;
  for (size_t index = 0; index < module_count(); ++index) {
    const Module &module = module_with_index(index);
    if (const uint32_t at = module.ended_at.load()) ended[count++] = {module.name, module.state.load(), at};
  }
  append({"modules", "", 0, whole}, {ended, count});
  record_teardown_output(whole);
}

void add_python_text(const char *what, Reference record, const char *code) {
  constexpr size_t kMaxText = 1 << 18;
  auto *text = static_cast<char *>(record ? fresh_pages(kMaxText) : nullptr);
  if (!text) return;
  if (python_stacks({text, kMaxText}, code)) append({what, text, ThreadName().number, record});
  free_pages(text, kMaxText);
}

void withdraw_fault() {
  if (!std::exchange(fault.stands, false)) return;
  add_to_count(fault.record, -1);
  standing_faults.fetch_sub(1);
}

// In long naps, since thousands of threads may be here.
[[noreturn]] void stay() {
  for (int second = 0; second < kUntilKilledSeconds; ++second) nap(1000000);
  kill_this_process();
}

void record_death(const char *what, const NotedFault *info) {
  if (dying.exchange(this_process()) == this_process()) stay();
  withdraw_fault();
  const Reference whole = begin_record(what, info);
  answers.store(0);
  death.store(whole);
  // First, since another thread may be about to end the process.
  const uint32_t others = interrupt_other_threads();
  info ? record_thread(whole, Stack::of_fault(), kFaulted) : record_thread(whole, Stack::here(), 0);
  record_modules(whole);
  wait_while(kPatienceMs, [=] { return answers.load() < others; });
  add_python_stacks(whole);
  if (!info && !has_exit_begun() && others) add_python_text("python-awaits", whole, kListAwaitedThreads);
  append({"recorded", "", others - answers.load(), whole});
}

[[gnu::noinline]] void record_stack_of_fault() {
  record_thread(fault.record, Stack::of_fault(), kFaulted);
  record_modules(fault.record);
}

void record_fault(bool with_stack) {
  withdraw_fault();
  standing_faults.fetch_add(1);
  if (with_stack || fault.has_stack || !fault.record) {
    fault.record = begin_record("crash", &fault);
  } else {
    add_to_count(fault.record, 1);
  }
  fault.stands = true;
  fault.has_stack = with_stack;
  if (with_stack) record_stack_of_fault();
}

// Apart, since the program's alternate stack may have little room.
[[gnu::noinline]] bool is_in_abort() { return Stack::here().is_in_abort; }
[[gnu::noinline]] bool is_in_fault() { return Stack::top(Stack::kMaxDepth).is_in_fault; }

bool is_from_judge(const Fault &given) { return given.is_sent && given.sender && given.sender == header().judge; }

// The judge will kill the process. This returns only if a death is being recorded already.
void record_hang() {
  if (is_dying()) return;
  record_death("hang", nullptr);
  stay();
}

// It goes to the program's own handler. During an exit it stands as a crash, with this thread alone, until it is
// withdrawn: as the handler returns or jumps out.
void note_fault(const Fault &given) {
  fault.number = given.number;
  fault.is_sent = given.is_sent;
  fault.target = given.target;
  fault.in_exit = has_exit_begun();
  // This is counted before the flag is read, and the exiting thread sets the flag before it reads the count.
  standing_faults.fetch_add(1);
  if (fault.in_exit && !is_exit_over.load()) record_fault(faults.fetch_add(1) < kMaxFaults && has_room_to_walk());
  standing_faults.fetch_sub(1);
}

}  // namespace

void add_python_stacks(Reference record) { add_python_text("python", record, nullptr); }

bool is_dying() { return dying.load() == this_process(); }

void wait_for_handled_faults() {
  is_exit_over.store(true);
  const uint32_t own = fault.stands;
  for (int waited = 0; waited < kPatienceMs && standing_faults.load() > own; ++waited) nap(1000);
}

void forget_faults() {
  is_exit_over.store(false);
  standing_faults.store(fault.stands);
}

void settle_fault() {
  if (!fault.number || !has_room_to_walk()) return;
  if (!is_in_fault()) return withdraw_fault();
  // Where the handler has called `exit`, that is not what the fault came in.
  if (fault.in_exit != has_exit_begun()) return;
  if (!fault.stands || !fault.has_stack) record_fault(true);
}

}  // namespace l0guard::check

namespace l0guard::inject {

using namespace check;

void on_fault(const Fault &given) {
  if (given.is_question && is_from_judge(given)) return record_hang();
  if (given.target && mend_fault(given.target)) return;
  if (given.is_own_doing) abandon_walk(given);
  if (given.has_handler) {
    // The handler may mend the fault, as a JVM's does, or end the process in a way that nobody hears of.
    if (given.is_own_doing) note_fault(given);
    given.pass_on();
    withdraw_fault();
    // `abort` would go on, and take the handler away unseen.
    if (!given.is_abort || !is_in_abort()) return;
  }
  const NotedFault fatal = {given.number, given.is_sent, given.target, 0, has_exit_begun(), false, false};
  if (given.is_own_doing) record_death("crash", &fatal);
  given.let_through();
}

void on_jump() {
  withdraw_fault();
  // Where it lands is not known. To forget a call that goes on is better than to blame one that is over.
  while (Call::current()) Call::current()->abandon();
}

// The other threads of a process that dies never go on.
void on_interrupt(const Fault &given) {
  if (is_from_judge(given)) return record_hang();
  if (!is_dying()) return;
  record_thread(death.load(), Stack::here(), 0);
  answers.fetch_add(1);
  stay();
}

}  // namespace l0guard::inject
