// The mock driver: its life and death, its faults, and the journal of each call.
#include "testkit/mock/driver.hpp"

#include "testkit/mock/behaviours.hpp"

using namespace l0guard;
using namespace l0guard::mock;

namespace {

#define BEHAVIOUR(function, count, behaviour) behaviour,
constexpr Behaviour kBehaviours[] = {L0GUARD_MOCK_FUNCTIONS(BEHAVIOUR)};

struct Fault {
  std::atomic<uint32_t> delay_us;
  std::atomic<Result> result;
  std::atomic<uint32_t> times;
};

Fault faults[kFunctionCount];
std::atomic<bool> dead;
std::atomic<bool> in_teardown;
std::atomic<bool> dies_lazily;
std::atomic<uint32_t> inside;  // slow calls of the process below
std::atomic<uint32_t> inside_process;
std::atomic<Id> slow_function;
std::atomic<uint32_t> racing_releases;

constexpr uint32_t kRacingReleases = 6;
constexpr uint32_t kRaceDelayUs = 100000;

void die() {
  if (dead.exchange(true)) return;
  // The process may end before that call wakes to find the driver dead.
  if (l0guard_mock_inside() > 0 && !os::others_are_killed()) {
    journal({kFunctionNames[slow_function.load()], "use", "-", "died-during"});
  }
  note("driver-died");
}

struct Mortal {
  ~Mortal() { die(); }
};

// Its destructor is registered at the first call.
void build_static_object() { static const Mortal mortal; }

// FUNCTION=NUMBER, separated by commas.
template <class Apply>
void read_settings(const char *variable, Apply apply) {
  os::Text text = os::environment(variable);
  for (char *item = text.bytes; *item;) {
    char *end = std::strchr(item, '=');
    if (end) *end++ = '\0';
    char *number = end;
    const auto value = static_cast<uint32_t>(number ? std::strtoul(number, &end, 0) : 0);
    if (end == number || (*end && *end != ',') || !apply(item, value)) {
      std::fprintf(stderr, "l0guard mock: %s: expected FUNCTION=NUMBER with a known function at '%s'\n", variable,
                   item);
      return;
    }
    item = *end ? end + 1 : end;
  }
}

struct Start {
  Start() {
    begin_instance();
    l0guard_mock_reset();
    os::at_unload(die);
    const os::Text death = os::environment("L0GUARD_MOCK_DEATH");
    if (std::strcmp(death.bytes, "static") == 0) build_static_object();
    dies_lazily.store(std::strcmp(death.bytes, "lazy") == 0);
    note("driver-loaded");
  }
} const start;

bool take_one(std::atomic<uint32_t> &count) {
  uint32_t times = count.load();
  while (times > 0 && !count.compare_exchange_weak(times, times - 1)) {
  }
  return times > 0;
}

void linger(Id id, bool is_release) {
  const uint32_t delay_us = is_release && take_one(racing_releases) ? kRaceDelayUs : faults[id].delay_us.load();
  if (!delay_us) return;
  slow_function.store(id);
  inside_process.store(os::process_id());
  inside.fetch_add(1);
  os::sleep_us(delay_us);
  inside.fetch_sub(1);
}

Result carry_out(Id id, const Word *arguments, Record &record) {
  const auto kind = static_cast<l0guard_kind_t>(id);
  const bool is_release = id != k_l0guard_mock_create && kind < L0GUARD_KIND_COUNT;
  if (is_release) describe_release(kind, arguments, record);
  const bool dead_before = dead.load();
  if (!dead_before) linger(id, is_release);
  if (dead.load()) {
    record.verdict = dead_before ? "after-death" : "died-during";
    return kUninitialized;
  }
  if (in_teardown.load()) return kUninitialized;
  if (take_one(faults[id].times)) return faults[id].result.load();
  if (id == k_zeEventCreate && dies_lazily.exchange(false)) build_static_object();
  if (is_release) return release_object(kind, arguments, record);
  if (id != k_l0guard_mock_create) return kBehaviours[kind - L0GUARD_KIND_COUNT](arguments, record);
  return create_object(static_cast<l0guard_kind_t>(arguments[0]), arguments[1], as<Word>(arguments[2]), record);
}

}  // namespace

uint32_t l0guard_mock_call(Id id, uintptr_t *arguments) {
  Record record = {kFunctionNames[id]};
  record.result = carry_out(id, arguments, record);
  journal(record);
  return record.result;
}

uintptr_t l0guard_mock_create(l0guard_kind_t kind, uintptr_t parent) {
  Word handle = 0;
  Word arguments[] = {static_cast<Word>(kind), parent, reinterpret_cast<Word>(&handle)};
  l0guard_mock_call(k_l0guard_mock_create, arguments);
  return handle;
}

int l0guard_mock_fail(const char *function, uint32_t result, uint32_t times) {
  const Id id = id_of(function);
  if (id == kFunctionCount) return 0;
  faults[id].result.store(result);
  faults[id].times.store(times);
  return 1;
}

int l0guard_mock_slow(const char *function, uint32_t microseconds) {
  const Id id = id_of(function);
  if (id == kFunctionCount) return 0;
  faults[id].delay_us.store(microseconds);
  return 1;
}

void l0guard_mock_begin_race() { racing_releases.store(kRacingReleases); }
void l0guard_mock_tear_down() { in_teardown.store(true); }
int l0guard_mock_in_teardown() { return in_teardown.load(); }
uint32_t l0guard_mock_inside() { return inside_process.load() == os::process_id() ? inside.load() : 0; }

void l0guard_mock_reset() {
  open_journal();
  in_teardown.store(false);
  racing_releases.store(0);
  for (Fault &fault : faults) {
    fault.delay_us.store(0);
    fault.times.store(0);
  }
  read_settings("L0GUARD_MOCK_SLOW", l0guard_mock_slow);
  read_settings("L0GUARD_MOCK_FAIL",
                [](const char *function, Result result) { return l0guard_mock_fail(function, result, UINT32_MAX); });
}
