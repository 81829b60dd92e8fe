#include "tools/check/handles.hpp"

#include "tools/check/sync.hpp"
#include "ze/layouts.hpp"
#include "ze/releases.hpp"

namespace l0guard::check {
namespace {

using namespace ze;

// What would take too long to work out in each call.
struct Facts {
  uint8_t kinds[kFunctionCount];
  bool gives_handles[kFunctionCount];
  bool is_object[256];  // by type. Drivers, devices and their parts are not, and a forked child may use them
};

constexpr Facts kFacts = [] {
  Facts facts = {};
  for (uint8_t kind = L0GUARD_KIND_CUSTOM + 1; kind < L0GUARD_KIND_COUNT; ++kind) {
    const ze::Release &row = ze::kReleases[kind];
    if (row.function == kFunctionCount) continue;
    facts.kinds[row.function] = kind;
    if (row.destroys) facts.is_object[kFunctions[row.function].arguments[row.subject].type] = true;
  }
  for (size_t id = 0; id < kFunctionCount; ++id) {
    for (const Argument &argument : kFunctions[id].arguments) {
      if (argument.role == Argument::kHandleOut || argument.role == Argument::kHandlesOut)
        facts.gives_handles[id] = true;
    }
  }
  return facts;
}();

// For each handle, how many reloads and how many forks there had been when it was given out.
Table handles;
uint32_t reloads, forks;
Reference last_unload, last_fork;

}  // namespace

bool releases(Id function) { return kFacts.kinds[function] != L0GUARD_KIND_CUSTOM; }
bool destroys(Id function) { return ze::kReleases[kFacts.kinds[function]].destroys; }

Word subject_of(const Arguments &arguments) {
  if (releases(arguments.id)) return arguments[ze::kReleases[kFacts.kinds[arguments.id]].subject];
  return arguments.function().arguments[0].role == Argument::kHandle ? arguments[0] : 0;
}

Event admit_handles(const Arguments &arguments) {
  Event finding = {nullptr};
  const auto is_current = [&](Word handle, const Argument &argument) {
    const Table::Entry *entry = handles.find(handle);
    if (entry && entry->first != reloads) {
      finding = {"stale", arguments.function().name, handle, last_unload};
    } else if (entry && entry->second != forks && kFacts.is_object[argument.type]) {
      finding = {"inherited", arguments.function().name, handle, last_fork};
    }
    return !finding.what;
  };
  if (reloads || forks) arguments.for_each_handle(is_current);
  // Afterwards would be too late: by then another thread may have been given the same address.
  if (!finding.what && destroys(arguments.id)) handles.erase(subject_of(arguments));
  return finding;
}

void note_handles(const Arguments &arguments, Word answer) {
  const bool returns_handle = refusal(arguments.id, 1) == 0;
  if (returns_handle) handles.erase(answer);
  if (!kFacts.gives_handles[arguments.id] || static_cast<Result>(answer) != ZE_RESULT_SUCCESS) return;
  for (size_t i = 0; i < arguments.function().count; ++i) {
    const Argument &argument = arguments.function().arguments[i];
    if (argument.role != Argument::kHandleOut && argument.role != Argument::kHandlesOut) continue;
    const Word *given = as<Word>(arguments[i]);
    const uint32_t count = !given                                  ? 0
                           : argument.role == Argument::kHandleOut ? 1
                                                                   : *as<uint32_t>(arguments[argument.count]);
    for (uint32_t n = 0; n < count; ++n) handles.put({given[n], reloads, forks});
  }
}

void after_fork(Reference fork) {
  ++forks;
  last_fork = fork;
}

void after_reload(Reference unload) {
  ++reloads;
  last_unload = unload;
}

}  // namespace l0guard::check
