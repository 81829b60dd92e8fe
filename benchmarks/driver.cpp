// A real create and destroy on Intel's driver, with and without the drop-in.
#include <l0guard/ze.h>

#include "pool.hpp"
#include "timing.hpp"

namespace {

// The least that any guard must be: a frame that stays on the stack during the call.
[[gnu::noinline]] ze_result_t wrapper(ze_event_handle_t event) {
  const volatile ze_result_t result = zeEventDestroy(event);
  return result;
}

}  // namespace

int main() {
  l0guard_t *guard = nullptr;
  require(!zeInit(0) && !l0guard_attach(nullptr, &guard), "attached");
  ze_event_pool_handle_t pool = make_pool();
  const auto create = [pool] {
    const ze_event_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, 0, 0};
    ze_event_handle_t event = nullptr;
    zeEventCreate(pool, &description, &event);
    return event;
  };
  compare({entrant("unguarded", [=] { require(!zeEventDestroy(create()), "destroyed"); }),
           entrant("an empty wrapper", [=] { require(!wrapper(create()), "destroyed"); }),
           entrant("l0guard drop-in", [=] { require(!l0guard_zeEventDestroy(guard, create()), "destroyed"); })},
          1, 2000, 3001);
}
