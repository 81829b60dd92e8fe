#include "check/exit_handlers.hpp"

#include <algorithm>
#include <utility>

#include "check/exit_progress.hpp"
#include "check/hash_table.hpp"
#include "check/provoke.hpp"
#include "check/runtime_life.hpp"
#include "check/stack.hpp"
#include "inject/pool.hpp"

namespace l0guard::check {
namespace {

L0GUARD_PER_THREAD Step *running;
Pool<Step> steps;
// For each static object whose destructor has run, the name of the module that had registered that. A handler that
// takes no object stands for itself.
Table destroyed;

uintptr_t object_of(const Handler &handler) {
  if (handler.kind != Handler::kAtExit || !handler.owner) return 0;
  return handler.arguments[0] ? handler.arguments[0] : handler.function;
}

// Null if memory has run out.
Step *make_step(const Handler &handler) {
  constexpr StepNote::Kind kKinds[] = {StepNote::kHandler, StepNote::kHandler, StepNote::kThreadLocal,
                                       StepNote::kFinaliser};
  // The program itself has no handle, unless it is position-independent, and on_exit takes none.
  const Frame owner = module_at(handler.owner) ? frame_at(handler.owner + 1) : frame_at(1);
  return steps.make({handler, nullptr, 0, 0, {kKinds[handler.kind], 2, {frame_at(handler.function + 1), owner}}});
}

void leave(Step &step) {
  running = step.outer;
  show_step(running ? &running->note : nullptr, !running);
  steps.free(step);
}

void run(Step &step) {
  if (!is_exiting_thread() && Stack::here().is_in_exit) begin_exit();
  Frame &function = step.note.frames[StepNote::kFunction];
  const Frame now = frame_at(step.function + 1);
  function.state = now.module == function.module ? now.state : kUnloaded;
  // Any thread's end destroys thread-locals, and leaves the module whole.
  Module *owner = module_at(step.note.frames[StepNote::kOwner].module ? step.owner : step.function);
  if (!running && is_exiting_thread() && step.kind != Handler::kThreadLocal) provoke_before_step(owner);
  step.object = object_of(step);
  if (step.object && owner) {
    const Lock lock;
    step.destroyed_by = destroyed.set(step.object, owner->name);
  }
  if (owner && step.kind != Handler::kThreadLocal) {
    reach(*owner, kTornDown);
    if (!owner->is_program) step.library = owner;
  }
  step.outer = std::exchange(running, &step);
  show_step(&step.note, !step.outer);
  step.call();
  leave(step);
}

}  // namespace

const Step *running_step() { return running; }

void leave_step() {
  if (running) leave(*running);
}

}  // namespace l0guard::check

namespace l0guard::inject {

using namespace check;

Handler *on_handler_added(const Handler &handler) {
  constexpr size_t kRoom = StepNote::kMaxDepth - StepNote::kRegistration;
  const Stack stack = Stack::top(kRoom);
  Step *step = make_step(handler);
  if (!step) return nullptr;
  if (const uintptr_t object = object_of(handler)) {
    const Lock lock;
    destroyed.set(object, 0);  // a module that is loaded again may get its old place
  }
  const size_t depth = std::min(stack.depth, kRoom);
  std::copy_n(stack.frames, depth, step->note.frames + StepNote::kRegistration);
  step->note.depth += static_cast<uint32_t>(depth);
  return step;
}

void on_handler_due(Handler &handler) { run(static_cast<Step &>(handler)); }
void on_handler_dropped(Handler &handler) { steps.free(static_cast<Step &>(handler)); }
void on_handlers_flushed(uintptr_t) {}

void on_finalisers_due(const Finalisers &finalisers) {
  Module &module = module_with_index(finalisers.module);
  if (!is_exiting_thread() && Stack::here().is_in_exit) begin_exit();
  part_is_finalised(module);
  for (size_t index = 0; index < finalisers.size(); ++index) {
    const Handler finaliser = {Handler::kFinaliser, finalisers[index], module.begin};
    Step *step = make_step(finaliser);
    step ? run(*step) : finaliser.call();
  }
  reach(module, kFinalised);
}

}  // namespace l0guard::inject
