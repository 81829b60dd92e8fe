#include "check/teardown_output.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "check/exit_handlers.hpp"
#include "check/exit_progress.hpp"
#include "check/provoke_python.hpp"
#include "check/stack.hpp"
#include "inject/stack.hpp"

namespace l0guard::check {
namespace {

// A step may write millions of lines.
constexpr uint32_t kMaxLooks = 64;

// In pairs: a library, and a place in another module, or in its own if it is unloaded before the exit. Only a thread
// that has the lock adds one.
Frame places[4 * kMaxModules];
std::atomic<size_t> count;

void note(const Frame &owner, const Frame &place) {
  const Lock lock;
  const size_t end = count.load();
  for (size_t at = end; at; at -= 2) {
    const Frame &known = places[at - 1];
    if (places[at - 2].module == owner.module && known.module == place.module && known.offset == place.offset) return;
  }
  if (end == std::size(places)) return;
  places[end] = owner, places[end + 1] = place;
  count.store(end + 2);
}

[[gnu::noinline]] void look(const Module &owner) {
  const Stack stack = Stack::top(Stack::kMaxDepth);
  for (const Frame &frame : Frames(stack)) {
    if (frame.state & kAroundStep) break;
    if (frame.module == owner.name ? !has_exit_begun() : !(frame.state & kFinalised))
      note(frame_in(owner, owner.base), frame);
  }
}

}  // namespace

void record_teardown_output(Reference death) {
  if (const size_t size = count.load()) append({"written-through", "", 0, death}, {places, size});
}

}  // namespace l0guard::check

namespace l0guard::inject {

using namespace check;

void on_output(uintptr_t caller) {
  before_writing();
  const Step *step = running_step();
  if (!step || !step->library || std::exchange(step->last_writer, caller) == caller || step->looks == kMaxLooks) return;
  ++step->looks;
  if (has_room_to_walk()) look(*step->library);
}

}  // namespace l0guard::inject
