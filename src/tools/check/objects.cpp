#include "tools/check/objects.hpp"

#include <cstring>
#include <utility>

#include "tools/check/call.hpp"
#include "tools/check/life.hpp"
#include "tools/check/sync.hpp"
#include "ze/record.hpp"

namespace l0guard::check {
namespace {

// For each object, the records of the calls that made it and destroyed it. The first's count is of those still alive.
Table objects;
constexpr uint32_t kExcused = 1;  // in place of the second

// A destroyed object is forgotten when this many more have been.
constexpr size_t kRemembered = 1 << 16;
uintptr_t destroyed[kRemembered];
size_t destroyed_count;

bool is(const char *word, const char *other) { return std::strcmp(word, other) == 0; }

void end_object(uintptr_t handle, Reference end) {
  const Lock lock;
  Table::Entry *entry = objects.find(handle);
  if (!entry || entry->second > kExcused) return;
  if (!std::exchange(entry->second, end ? end : kExcused)) count_one_less(entry->first);
  const uintptr_t oldest = std::exchange(destroyed[destroyed_count++ % kRemembered], handle);
  if (const Table::Entry *old = objects.find(oldest); old && old->second) objects.erase(oldest);
}

void condemn(const ze::Record &record) {
  Event finding = {record.verdict, record.function, record.handle};
  {
    const Lock lock;
    if (const Table::Entry *entry = objects.find(record.handle)) {
      finding.origin = entry->first;
      if (entry->second > kExcused) finding.cause = entry->second;
    }
  }
  if (is(record.effect, "destroy") && !is(record.verdict, "inherited")) excuse_leak(record.handle);
  if (Call *call = Call::current()) return call->condemn(finding);
  report(finding, Stack::here().outside_runtime());
}

// The mock calls this on the thread of the call, before that returns.
void observe(const ze::Record *record) {
  if (is(record->function, "driver-died")) {
    driver_dies();
  } else if (is(record->verdict, "unsupported")) {
    report({"gap", record->function});
  } else if (!is(record->verdict, "ok")) {
    // The API defines the answer to a null handle, and programs use that to probe.
    if (!is(record->verdict, "null")) condemn(*record);
  } else if (!record->result && is(record->effect, "create")) {
    const Reference made = remember({"made", record->kind}, Stack::here().outside_runtime());
    const Lock lock;
    objects.put({record->handle, made, 0});
  } else if (!record->result && is(record->effect, "destroy")) {
    end_object(record->handle, remember({"destroyed"}, Stack::here().outside_runtime()));
  }
}

}  // namespace

bool observe_if_mock(const tools::Module &driver) {
  const Elf64_Sym *symbol = driver.definition("l0guard_mock_observe");
  if (symbol) reinterpret_cast<void (*)(decltype(&observe))>(driver.base + symbol->st_value)(observe);
  return symbol != nullptr;
}

Reference origin_of(uintptr_t handle) {
  const Lock lock;
  const Table::Entry *entry = objects.find(handle);
  return entry ? entry->first : 0;
}

void excuse_leak(uintptr_t handle) { end_object(handle, 0); }

}  // namespace l0guard::check
