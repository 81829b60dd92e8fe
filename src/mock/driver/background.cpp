// The thread that keeps the device at work between calls. Only another process can set work going with no call of this
// one's, so it starts with the first command that has an event which they share.
#include "mock/driver/driver.hpp"
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

constexpr uint32_t kPeriodUs = 500;

os::Thread thread;
std::atomic<uint32_t> its_process;  // a fork does not copy it

void work() {
  while (!is_dead()) {
    os::sleep_us(kPeriodUs);
    if (!try_lock()) continue;  // whoever has it may be waiting for this thread to end
    if (!is_dead()) advance_work();
    unlock();
  }
}

}  // namespace

void work_in_background() {
  if (its_process.load() == os::process_id()) return;
  thread = os::start_thread(work);
  its_process.store(os::process_id());
}

void end_background_work() {
  if (its_process.exchange(0) == os::process_id()) os::join(thread);
}

}  // namespace l0guard::mock
