// Creates and destroys on the mock, for commands.py to run with and without `l0guard check`.
#include <level_zero/ze_api.h>
#include <sys/resource.h>

#include "pool.hpp"

namespace {

constexpr long kRounds = 21, kPairs = 20000, kLiveHandles = 1000000;

double peak_bytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024;
}

}  // namespace

int main() {
  require(!zeInit(0), "initialised");
  ze_event_pool_handle_t pool = make_pool();
  const auto create = [pool] {
    const ze_event_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, 0, 0};
    ze_event_handle_t event = nullptr;
    require(!zeEventCreate(pool, &description, &event), "created");
    return event;
  };
  compare({entrant("pair", [&] { require(!zeEventDestroy(create()), "destroyed"); })}, 1, kPairs, kRounds);

  // The worst of several sizes, since tables grow in steps.
  const double before = peak_bytes();
  double most = 0;
  for (long count = 1; count <= 2 * kLiveHandles; ++count) {
    create();
    if (count >= kLiveHandles && count % 10000 == 0)
      most = std::max(most, (peak_bytes() - before) / static_cast<double>(count));
  }
  report("bytes", 1, most);
}
