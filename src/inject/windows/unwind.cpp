#include "inject/windows/unwind.hpp"

#include <utility>

#include "inject/process.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/guarded.hpp"
#include "inject/windows/python.hpp"

namespace l0guard::inject {
namespace {

L0GUARD_PER_THREAD const Viewpoint *viewpoint;

// The compiler may split a function, and then each later part has a link to the first.
const RUNTIME_FUNCTION *first_part(uintptr_t base, const RUNTIME_FUNCTION *entry) {
  for (;;) {
    const auto *info = reinterpret_cast<const uint8_t *>(base + entry->UnwindData);
    if (!(info[0] >> 3 & UNW_FLAG_CHAININFO)) return entry;
    entry = reinterpret_cast<const RUNTIME_FUNCTION *>(info + 4 + size_t{2} * ((info[2] + 1U) & ~1U));
  }
}

uintptr_t top_of_stack(uintptr_t pointer, bool is_own) {
  const NT_TIB &own = thread_block().stack;
  if (is_own && word(own.StackLimit) <= pointer && pointer < word(own.StackBase)) return word(own.StackBase);
  // After an overflow the pointer is below what can be read.
  MEMORY_BASIC_INFORMATION info = {};
  if (!VirtualQuery(reinterpret_cast<void *>(pointer), &info, sizeof info)) return 0;
  const void *const allocation = info.AllocationBase;
  uintptr_t top = pointer;
  while (allocation && info.AllocationBase == allocation) {
    top = word(info.BaseAddress) + info.RegionSize;
    if (!VirtualQuery(reinterpret_cast<void *>(top), &info, sizeof info)) break;
  }
  return top;
}

void walk(const CONTEXT &start, bool is_own, bool (*visit)(const StackFrame &, void *), void *argument) {
  // What this thread is in is known without the system's frames, which differ from release to release.
  Landmark known[] = {is_own ? current_ending() : Landmark::kNone,
                      is_own && runs_pythons_main() ? Landmark::kPythonsMain : Landmark::kNone};
  Unwinder at(start, is_own);
  for (bool goes_on = true; goes_on;) {
    StackFrame frame = {at.is_lost ? StackFrame::kLost : StackFrame::kCode, at.context.Rip + at.is_exact, at.function,
                        at.image};
    const uintptr_t low = at.context.Rsp;
    if (!at.is_exact) frame.slot = reinterpret_cast<const uintptr_t *>(low) - 1;
    goes_on = at.step();
    if (frame.kind == StackFrame::kCode && frame.module->is_tools) {
      if (is_own && has_handler_call(low, at.context.Rsp)) frame.kind = StackFrame::kHandlerCall;
    } else if (frame.kind == StackFrame::kCode) {
      frame.landmark = std::exchange(known[known[0] == Landmark::kNone], Landmark::kNone);
    }
    if (!visit(frame, argument)) return;
  }
}

}  // namespace

Viewpoint::Viewpoint(const CONTEXT &start, bool is_this_thread)
    : context(start), is_own(is_this_thread), outer_(std::exchange(viewpoint, this)) {}
Viewpoint::~Viewpoint() { viewpoint = outer_; }
void Viewpoint::forget() { viewpoint = nullptr; }

Unwinder::Unwinder(const CONTEXT &start, bool is_own)
    : context(start), top_(top_of_stack(start.Rsp, is_own)), is_own_(is_own) {
  look_up();
}

void Unwinder::look_up() {
  const uintptr_t inside = context.Rip - !is_exact;
  image = image_at(inside);
  is_lost = !image || !image->is_mapped();
  base_ = image ? image->base : 0;
  entry_ = is_lost ? nullptr : image->pe().function_at(inside);
  // Code that a compiler has made in memory. The look-up takes a lock, which a suspended thread might hold.
  if (!image && is_own_) entry_ = RtlLookupFunctionEntry(inside, &base_, nullptr);
  function = entry_ ? base_ + first_part(base_, entry_)->BeginAddress : 0;
}

bool Unwinder::step() {
  const uintptr_t before = context.Rsp;
  if (before + sizeof(uintptr_t) > top_) return false;
  if (entry_) {
    void *data = nullptr;
    DWORD64 frame = 0;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base_, context.Rip, entry_, &context, &data, &frame, nullptr);
  } else if (is_exact) {
    // A function with no frame, or a call of code that is not there.
    context.Rip = *reinterpret_cast<const uintptr_t *>(before);  // NOLINT(clang-analyzer-optin.core.*)
    context.Rsp += sizeof(uintptr_t);
  } else {
    return false;
  }
  if (!context.Rip || context.Rsp <= before || context.Rsp > top_) return false;
  const bool was_guess = is_lost && !entry_;
  // Only a call leaves its return address there. Otherwise the thread was stopped by a fault.
  is_exact = reinterpret_cast<const uintptr_t *>(context.Rsp)[-1] != context.Rip;
  look_up();
  return entry_ || !was_guess;
}

void walk_stack(bool (*visit)(const StackFrame &, void *), void *argument) {
  const LastErrorKept kept;
  try_to([&] {
    if (viewpoint) return walk(viewpoint->context, viewpoint->is_own, visit, argument);
    CONTEXT here;
    RtlCaptureContext(&here);
    walk(here, true, visit, argument);
  });
}

bool has_room_to_walk() { return true; }

Image *calling_image() {
  Image *found = nullptr;
  const auto look = [](const StackFrame &frame, void *result) {
    Image *image = frame.kind == StackFrame::kCode ? image_at(frame.address - 1) : nullptr;
    if (!image || image->is_system || image->is_c_runtime || image->is_tools) return true;
    *static_cast<Image **>(result) = image;
    return false;
  };
  walk_stack(look, static_cast<void *>(&found));
  return found;
}

}  // namespace l0guard::inject
