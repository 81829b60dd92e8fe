// The mock driver: its life and death, its faults, and the way of each call.
#include <array>

#include "mock/driver/devices.hpp"
#include "mock/driver/guard_pages.hpp"
#include "mock/driver/instance.hpp"
#include "mock/driver/programs.hpp"
#include "mock/driver/work.hpp"
#include "mock/exports.hpp"
#include "mock/tracing.hpp"
#include "ze/releases.hpp"

using namespace l0guard;
using namespace l0guard::mock;

namespace {

struct Fault {
  std::atomic<uint32_t> delay_us;
  std::atomic<Result> result;
  std::atomic<uint32_t> times;
};

Fault faults[kFunctionCount];
std::atomic<bool> in_teardown;
std::atomic<bool> dies_lazily;
std::atomic<uint32_t> inside;  // slow calls of the process below
std::atomic<uint32_t> inside_process;
std::atomic<Id> slow_function;
std::atomic<uint32_t> racing_releases;
std::atomic<uint64_t> stretched_until;

constexpr uint32_t kRacingReleases = 6;
constexpr uint32_t kRaceDelayUs = 100000;
// With one delay on top, this is still less than a guard waits for a call.
constexpr uint64_t kMostStretch = uint64_t{L0GUARD_DEFAULT_TIMEOUT_MS} * 1000000 * 3 / 4;

void die() {
  if (dead.exchange(true)) return;
  end_background_work();
  forestall_faults();
  // The process may end before that call wakes to find the driver dead.
  if (l0guard_mock_inside() > 0 && !os::others_are_killed()) {
    journal({kFunctions[slow_function.load()].name, "use", "-", "died-during"});
  }
  publish({"driver-died", "note"});
}

// As Intel's newer drivers do on Windows.
void die_unless_at_exit() {
  if (!os::others_are_killed()) die();
}

struct Mortal {
  ~Mortal() { die(); }
};

// Its destructor is registered at the first call.
void build_static_object() { static const Mortal mortal; }

// FUNCTION=NUMBER, separated by commas.
template <class Apply>
void read_faults(const char *variable, Apply apply) {
  os::Text text = os::environment(variable);
  for (char *item = text.bytes; *item;) {
    char *end = std::strchr(item, '=');
    if (end) *end++ = '\0';
    char *number = end;
    const auto value = static_cast<uint32_t>(number ? std::strtoul(number, &end, 0) : 0);
    if (end == number || (*end && *end != ',') || !apply(item, value)) {
      say("%s: expected FUNCTION=NUMBER with a known function at '%s'", variable, item);
      return;
    }
    item = *end ? end + 1 : end;
  }
}

struct Start {
  Start() {
    begin_instance();
    make_devices();
    l0guard_mock_reset();
    os::around_fork(lock, [] {
      forget_work_in_child();
      unlock();
    });
    const os::Text death = os::environment("L0GUARD_MOCK_DEATH");
    os::at_unload(std::strcmp(death.bytes, "unload") == 0 ? die_unless_at_exit : die);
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

// Returns what is left of the delay. Only time in which the main thread waits is taken from it.
uint32_t stretch(uint32_t delay_us) {
  constexpr uint32_t kStepUs = 5000;
  while (delay_us > kStepUs && os::now() < stretched_until.load()) {
    os::sleep_us(kStepUs);
    if (!os::main_thread_is_busy_elsewhere()) delay_us -= kStepUs;
  }
  return delay_us;
}

void linger(Id id, bool is_release) {
  const bool races = is_release && take_one(racing_releases);
  const uint32_t delay_us = races ? kRaceDelayUs : faults[id].delay_us.load();
  if (!delay_us) return;
  slow_function.store(id);
  inside_process.store(os::process_id());
  inside.fetch_add(1);
  os::sleep_us(races ? stretch(delay_us) : delay_us);
  inside.fetch_sub(1);
}

// UNINITIALIZED, with a verdict if the driver is dead.
Result check_life(Record &record, bool dead_before) {
  const bool has_died = dead.load();
  if (has_died) record.verdict = dead_before ? "after-death" : "died-during";
  return has_died || in_teardown.load() ? ZE_RESULT_ERROR_UNINITIALIZED : ZE_RESULT_SUCCESS;
}

// Programs ask for what may not be there, and expect these.
bool is_an_answer(Id id, Result result) {
  return result < ZE_RESULT_ERROR_DEVICE_LOST || is_init(id) || id == k_zeDriverGetExtensionFunctionAddress ||
         id == k_zesDriverGetExtensionFunctionAddress || result == ZE_RESULT_ERROR_ADDRESS_NOT_FOUND ||
         result == ZE_RESULT_ERROR_INVALID_KERNEL_NAME || result == ZE_RESULT_ERROR_INVALID_GLOBAL_NAME ||
         result == ZE_RESULT_ERROR_INVALID_FUNCTION_NAME;
}

// Fills in the record of a function in the table of kinds, without carrying it out.
void describe_release(Call &call) {
  const l0guard_kind_t kind = kind_of(call.id);
  if (kind == L0GUARD_KIND_CUSTOM) return;
  const Release &row = kReleases[kind];
  if (row.destroys) call.record.effect = "destroy";
  call.record.kind = row.name;
  call.record.handle = call[row.subject];
  const size_t last = call.function().count - 1U;
  if (call.function().arguments[last].role == Argument::kStruct) {
    std::memcpy(&call.record.value, static_cast<char *>(call.pointers[last]) + 56, sizeof(Word));
  } else if (last > row.subject) {
    call.record.value = call[row.subject + 1U];
  } else if (kind == L0GUARD_KIND_MEMORY_EXT && call[1]) {
    call.record.value = call.view(1)[ze_memory_free_ext_desc_t::freePolicy];
  }
}

Result behave(Call &call) {
  advance_work();
  const bool good = call.for_each_handle([&](Word handle, const Argument &argument) {
    const Object *object = judge(handle, argument.type, call.record);
    if (object && handle == call.record.handle && *call.record.kind == '-') call.record.kind = kind_name(*object);
    return object != nullptr;
  });
  if (!good) return call.record.handle ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  if (!tools.sysman && std::strncmp(call.function().name, "zes", 3) == 0 && call.id != k_zesInit) {
    return call.reject("Sysman needs zesInit, or ZES_ENABLE_SYSMAN=1 at zeInit", ZE_RESULT_ERROR_UNINITIALIZED);
  }
  const Behaviour behaviour = behaviour_of(call.id);
  if (!behaviour) return call.unsupported();
  for (size_t i = 0; i < call.function().count; ++i) {
    if (call.function().arguments[i].required && !call[i]) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  }
  call.chains.follow(call);
  const Result result = behaviour(call);
  settle_work();
  return result;
}

bool is_wrong_order(const Record &record) {
  return std::strcmp(record.verdict, "parent-destroyed") == 0 || std::strcmp(record.verdict, "has-children") == 0;
}

// Only a wrong order is worth a look at the stack. A call that was refused has changed nothing, and is made again.
Result behave_or_excuse(Call &call) {
  const auto attempt = [&] {
    lock();
    const Result result = behave(call);
    unlock();
    return result;
  };
  const Record blank = call.record;
  Result result = attempt();
  if (call.record.is_ok() || !is_wrong_order(call.record) || !is_called_by_runtime()) return result;
  if (result != ZE_RESULT_SUCCESS && !is_lenient()) {
    call.record = blank;
    call.record.is_excused = true;
    call.chains = {};
    result = attempt();
  }
  if (result < ZE_RESULT_ERROR_DEVICE_LOST && is_wrong_order(call.record)) call.record.verdict = "tolerated";
  return result;
}

Result carry_out(Call &call) {
  if (call.function().arguments[0].role == Argument::kHandle) call.record.handle = call[0];
  describe_release(call);
  const l0guard_kind_t kind = kind_of(call.id);
  const bool dead_before = dead.load();
  if (!dead_before) linger(call.id, kind != L0GUARD_KIND_CUSTOM);
  if (const Result result = check_life(call.record, dead_before)) return result;
  if (take_one(faults[call.id].times)) return faults[call.id].result.load();
  if (call.id == k_zeEventCreate && dies_lazily.exchange(false)) build_static_object();
  const Result result = call.record.result = behave_or_excuse(call);
  if (!is_an_answer(call.id, result) && call.record.is_ok()) say_error(call.record);
  return result;
}

Word journalled(Arguments arguments, const char *name) {
  Call call = {arguments, {name}};
  const Result result = call.record.result = carry_out(call);
  call.chains.report(call.record);
  publish(call.record);
  return result == ZE_RESULT_SUCCESS ? call.returned : refusal(call.id, result);
}

}  // namespace

uintptr_t l0guard_mock_call(Arguments arguments, const char *name) {
  return trace(type::tracer_exp, tools.tracing && !dead.load(), arguments, name, journalled);
}

void l0guard_mock_journal(const Record *record) { publish(*record); }
void l0guard_mock_observe(void (*wanted)(const Record *)) {
  observer.store(wanted);
  report_missing_waits(true);
}

int l0guard_mock_mend_fault(uintptr_t address) { return mend_fault(address); }
const char *l0guard_mock_explain_fault(uintptr_t address) { return explain_fault(address); }

uintptr_t l0guard_mock_create(l0guard_kind_t kind, uintptr_t parent_handle) {
  Record record = {"l0guard_mock_create"};
  record.result = check_life(record, true);
  lock();
  Object *parent = find(parent_handle);
  if (!record.result && parent_handle) parent = judge(parent_handle, parent ? parent->type : type::context, record);
  if (kind < 0 || kind >= L0GUARD_KIND_COUNT || (parent_handle && !parent)) {
    record.result = ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  if (!record.result) {
    Object &object = *make_object(Call::type_of(kind));
    object.device = cards()[0]->device;
    if (kind == L0GUARD_KIND_COMMAND_LIST) static_cast<Queue &>(object).immediate = true;
    enrol(object, kind, parent);
    record = {record.function, "create", kind_name(object), "ok", object.handle};
  }
  unlock();
  publish(record);
  return record.result ? 0 : record.handle;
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

void l0guard_mock_hold_work(int hold) {
  lock();
  hold_work(hold != 0);
  unlock();
}

void l0guard_mock_begin_race() { racing_releases.store(kRacingReleases); }
void l0guard_mock_stretch_race() { stretched_until.store(os::now() + kMostStretch); }
void l0guard_mock_tear_down() { in_teardown.store(true); }
int l0guard_mock_in_teardown() { return in_teardown.load(); }
void l0guard_mock_revive() { dead.store(false); }
int l0guard_mock_is_dead() { return dead.load(); }
uint32_t l0guard_mock_inside() { return inside_process.load() == os::process_id() ? inside.load() : 0; }

void l0guard_mock_reset() {
  open_journal();
  in_teardown.store(false);
  racing_releases.store(0);
  stretched_until.store(0);
  for (Fault &fault : faults) {
    fault.delay_us.store(0);
    fault.times.store(0);
  }
  read_faults("L0GUARD_MOCK_SLOW", l0guard_mock_slow);
  read_faults("L0GUARD_MOCK_FAIL",
              [](const char *function, Result result) { return l0guard_mock_fail(function, result, UINT32_MAX); });
  report_missing_waits(observer.load() || setting("L0GUARD_MOCK_MISSING_WAITS", 0, 0, 1));
  set_lenient(setting("L0GUARD_MOCK_LENIENT", 0, 0, 1) != 0);
  read_kernel_setting();
  read_tool_variables();
  set_work_time(uint64_t{1000} * setting("L0GUARD_MOCK_WORK_US", 0, 0, UINT32_MAX));
  l0guard_mock_hold_work(0);
}
