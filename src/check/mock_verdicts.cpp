#include "check/mock_verdicts.hpp"

#include <cstring>
#include <utility>

#include "check/call.hpp"
#include "check/call_sites.hpp"
#include "check/handles.hpp"
#include "check/hash_table.hpp"
#include "check/runtime_life.hpp"
#include "check/stack.hpp"
#include "inject/process.hpp"
#include "ze/record.hpp"

namespace l0guard::check {
namespace {

constexpr char kObserve[] = "l0guard_mock_observe";

struct Destroyed {
  uintptr_t handle;
  Reference made, destroyed;
};

// A destroyed object is forgotten when this many more have been. A context is not, since its children can outlive it.
constexpr uint32_t kRemembered = 1 << 16;
Destroyed destroyed[kRemembered];
uint32_t destroyed_count;
Table destroyed_at;  // 1 more than the index
Table destroyed_contexts;

// Children whose parent was destroyed under them, each with that finding, until the program uses them again.
Table orphans;
std::atomic<bool> has_orphans;

std::atomic<const Module *> observed;

bool is(const char *word, const char *other) { return *word == *other && std::strcmp(word, other) == 0; }

Destroyed end_of(uintptr_t handle) {
  const uint32_t place = destroyed_at.get(handle);
  return place ? destroyed[place - 1] : Destroyed{handle, 0, destroyed_contexts.get(handle)};
}

void note_effect(const ze::Record &record) {
  const bool creates = is(record.effect, "create");
  if (!creates && !is(record.effect, "destroy")) return;
  const uintptr_t caller = Call::current() ? Call::current()->caller() : 0;
  const Reference site = remember_here({creates ? "made" : "destroyed", record.kind}, caller);
  const Lock lock;
  if (creates) return note_made(record.handle, site);
  const uint32_t index = destroyed_count++ % kRemembered;
  const Destroyed oldest = std::exchange(destroyed[index], {record.handle, note_destroyed(record.handle), site});
  if (const uint32_t place = destroyed_at.set(oldest.handle, 0); place && place != index + 1)
    destroyed_at.set(oldest.handle, place);
  destroyed_at.set(record.handle, index + 1);
  if (is(record.kind, "context")) destroyed_contexts.set(record.handle, site);
}

[[gnu::noinline]] void condemn(const ze::Record &record) {
  Event finding = {record.verdict, record.function, record.handle};
  {
    const Lock lock;
    finding.origin = origin_of(record.handle);
    finding.other = origin_of(record.other);
    if (is(record.verdict, "parent-destroyed")) finding.cause = end_of(record.other).destroyed;
    if (is(record.verdict, "already-destroyed")) {
      finding.origin = end_of(record.handle).made;
      finding.cause = end_of(record.handle).destroyed;
    }
    if (is(record.effect, "destroy") && !is(record.verdict, "inherited")) excuse_leak(record.handle);
  }
  if (Call::current() && Call::current()->condemn(finding)) return;
  const Reference reported = report_call(finding, Stack::here().outside_runtime());
  if (!is(record.verdict, "has-children")) return;
  const Lock lock;
  orphans.set(record.other, reported);
  has_orphans.store(true);
}

[[gnu::noinline]] void note_use_of_orphan(const ze::Record &record) {
  Reference finding = 0;
  {
    const Lock lock;
    finding = orphans.set(record.handle, 0);
  }
  if (finding) append({"used-later", record.function, 0, finding}, Stack::here().outside_runtime());
}

// The mock calls this on the thread of the call, before that returns.
void hear(const ze::Record *record) {
  if (is_teardown_protected() && (is(record->verdict, "after-death") || is(record->verdict, "died-during"))) return;
  if (is(record->function, "driver-died")) return driver_dies();
  if (has_orphans.load(std::memory_order_relaxed)) note_use_of_orphan(*record);
  if (is(record->verdict, "unsupported")) {
    const Reference gap = report({"gap", record->function});
    if (record->detail) report({"gap-detail", record->detail, 0, gap});
  } else if (is(record->verdict, "kernel-skipped")) {
    report({record->verdict});
  } else if (is(record->verdict, "tolerated")) {
    report({record->verdict, record->function});
  } else if (!is(record->verdict, "ok") && !is(record->verdict, "null")) {
    // The API defines the answer to a null handle, and programs use that to probe.
    condemn(*record);
  }
  // The mock carries out some calls that it finds fault with.
  if (!record->result) note_effect(*record);
}

// 0 unless the mock is loaded.
uintptr_t function_of_mock(const char *name) {
  const Module *mock = observed.load();
  return mock && !(mock->state.load() & kUnloaded) ? mock->symbol(name) : 0;
}

}  // namespace

bool is_mock(const Module &driver) { return driver.symbol(kObserve); }

void observe(const Module &mock) {
  reinterpret_cast<void (*)(decltype(&hear))>(mock.symbol(kObserve))(hear);
  observed.store(&mock);
}

void revive_mock() {
  const Module *mock = observed.load();
  if (const uintptr_t revive = mock ? mock->symbol("l0guard_mock_revive") : 0) reinterpret_cast<void (*)()>(revive)();
}

bool mend_fault(uintptr_t address) {
  const uintptr_t mend = function_of_mock("l0guard_mock_mend_fault");
  return mend && reinterpret_cast<int (*)(uintptr_t)>(mend)(address);
}

const char *explain_fault(uintptr_t address) {
  const uintptr_t explain = function_of_mock("l0guard_mock_explain_fault");
  const char *sentence = explain ? reinterpret_cast<const char *(*)(uintptr_t)>(explain)(address) : nullptr;
  return sentence ? sentence : "";
}

}  // namespace l0guard::check
