// stress SEED: up to 64 threads use a guard until it is shut down, at a moment and in a way that the seed
// picks. tests/guard/stress.py runs it and judges the journal.
#include <random>
#include <string>
#include <thread>

#include "support.hpp"

using namespace test;

namespace {

enum Way : uint8_t {
  kReturn,
  kExitOnWorker,
  kExitInSection,
  kDetach,
  kDetachAndExit,
  kUnload,
  kDetachAndUnload,
  kReload,
  kFork,
  kTeardown,
  kWays
};
constexpr const char *kWayNames[] = {"return", "exit-on-worker",    "exit-in-section", "detach", "detach-and-exit",
                                     "unload", "detach-and-unload", "reload",          "fork",   "teardown"};

l0guard_t *guard;
l0guard_run_t *run;
void *(*create)(l0guard_kind_t, void *);

// Handles are made and given to the guard in one section, so each one made must be accounted for. Fences
// are the exception: they go through a drop-in outside it.
void work(unsigned seed) {
  std::minstd_rand random(seed);
  l0guard_run_adopt(random() % 2 ? run : nullptr);
  for (int round = 0; round < 30; ++round) {
    l0guard_owned_t owned[4] = {};
    void *fence = nullptr;
    if (l0guard_enter(guard)) {
      void *pool = create(L0GUARD_KIND_EVENT_POOL, nullptr);
      l0guard_own(guard, L0GUARD_KIND_EVENT_POOL, pool, nullptr, &owned[0]);
      for (int i = 1; i < 4; ++i)
        l0guard_own(guard, L0GUARD_KIND_EVENT, create(L0GUARD_KIND_EVENT, pool), &owned[0], &owned[i]);
      fence = create(L0GUARD_KIND_FENCE, nullptr);
      l0guard_leave(guard);
    }
    l0guard_span_t span;
    l0guard_span_begin(&span, "round");
    for (int i = 0; i < 4; ++i) l0guard_release(owned[random() % 4]);
    l0guard_destroy(guard, L0GUARD_KIND_FENCE, fence, nullptr);
    l0guard_span_end(&span);
    os::sleep_us(static_cast<uint32_t>(random() % 200));
  }
}

// If exit kills a thread that is just ending, Wine may end the process there and then, with its DLLs half detached.
template <class Job>
void start(Job job) {
  std::thread([=] {
    job();
#ifdef _WIN32
    for (;;) os::sleep_us(1000000);
#endif
  }).detach();
}

void shut_down(Way way, const Runtime &runtime, uint32_t lead_us) {
  if (way == kDetachAndExit || way == kDetachAndUnload) start([] { l0guard_detach(guard); });
  os::sleep_us(lead_us);
  switch (way) {
    case kExitOnWorker:
      std::thread([] { std::exit(0); }).join();
      break;
    case kExitInSection:
      if (l0guard_enter(guard)) std::exit(0);
      break;
    case kDetach:
      l0guard_detach(guard);
      break;
    case kUnload:
    case kDetachAndUnload:
    case kReload:
      os::unload(runtime.loader);
      if (way == kReload) Runtime::load();
      os::sleep_us(lead_us);
      break;
    case kFork:
      CHECK(os::in_forked_child([] { work(1); }) <= 0);  // negative where there is no fork
      break;
    case kTeardown:
      runtime.tear_down();
      os::sleep_us(lead_us);
      break;
    default:
      break;
  }
}

}  // namespace

int main(int count, char **arguments) {
  CHECK(count == 2);
  std::mt19937 random(static_cast<unsigned>(std::stoul(arguments[1])));
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  const auto way = static_cast<Way>(below(kWays));
  say(kWayNames[way]);

  const Runtime runtime = Runtime::load();
  create = runtime.control<void *(l0guard_kind_t, void *)>("l0guard_mock_create");
  runtime.slow("zeEventDestroy", below(4) == 0 ? below(100) : 0);
  guard = attach(kForever, below(4) == 0 ? L0GUARD_POLICY_HOLD : L0GUARD_POLICY_WATCH);
  const l0guard_run_options_t options = {sizeof options, "run.json"};
  CHECK(l0guard_run_begin(&options, &run) == L0GUARD_OK);
  l0guard_on_drain(guard, [](void *) { say("finalised"); }, nullptr);

  for (uint32_t threads = 1U << below(7); threads > 0; --threads) start([seed = below(1U << 30)] { work(seed); });
  os::sleep_us(below(3000));
  shut_down(way, runtime, below(300));
}
