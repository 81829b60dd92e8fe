#include "check/windows/unloads.hpp"

#include "check/exit_progress.hpp"
#include "check/modules.hpp"
#include "inject/windows/faults.hpp"
#include "inject/windows/hooks.hpp"
#include "inject/windows/questions.hpp"

namespace l0guard::check {
namespace {

// Only the thread that has the loader lock unloads.
std::atomic<uint32_t> unloader;
uint32_t depth;
size_t place = Header::kExits;

}  // namespace

bool is_unloading() { return unloader.load() == this_thread(); }

void end_unload() {
  if (!is_unloading()) return;
  if (place != Header::kExits) header().exiting[place].store(0);
  place = Header::kExits;
  depth = 0;
  unloader.store(0);
  own_line().thread.store(exiting_thread());
}

}  // namespace l0guard::check

namespace l0guard::inject {

using namespace check;

void on_unload_begins(Module &module) {
  auto &image = static_cast<Image &>(module);
  trap_fast_fails(image);
  if (is_exiting_thread() || depth++) return;
  expect_overflow();
  unloader.store(this_thread());
  own_line().thread.store(this_thread());
  place = take_place();
  if (place == Header::kExits) return;
  static uint32_t unloads;
  const Frame function = frame_at(Thunk::behind(image.entry->entry_point) + 1);
  header().steps[place] = {StepNote::kUnload, 2, {function, frame_in(image, image.base + 1)}};
  header().progress[place].store(2 * ++unloads);
  header().finalizing[place].store(0);
}

void on_unload_ends() {
  if (is_unloading() && !--depth) end_unload();
}

}  // namespace l0guard::inject
