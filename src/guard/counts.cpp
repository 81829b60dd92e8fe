#include "guard/counts.hpp"

#include <cstdio>

#include "gate/recorder.hpp"
#include "guard/guard.hpp"
#include "log/log.hpp"

using namespace l0guard::core;

namespace {

void mark(const Slot *slot, const char *category, l0guard_kind_t kind, const char *detail) {
  if (!slot || !slot->recorder) return;
  const char *name = kind == L0GUARD_KIND_CUSTOM ? kKinds[kind].name : kKinds[kind].function;
  slot->recorder->mark(*slot->recorder, category, name, detail);
}

void add_kind(const Guard &guard, l0guard_kind_t kind, l0guard_counts_t &sum) {
  const Counts &counts = guard.counts;
  sum.destroyed += counts.destroyed[kind].load();
  for (const Tally *tally = counts.tallies.load(); tally; tally = tally->next) {
    sum.destroyed += tally->destroyed[kind].load();
  }
  sum.failed += counts.failed[kind].load();
  for (int reason = 0; reason < L0GUARD_REASON_COUNT; ++reason) {
    sum.skipped_by[reason] += counts.skipped[kind][reason].load();
  }
  // What is owned behind a sealed gate will never be destroyed. Counting it here spares a forked child
  // or a dying process a walk of the table, for which it could not take the lock.
  (guard.gate.is_sealed() ? sum.skipped_by[guard.leftover_reason()] : sum.owned) += counts.owned[kind].load();
}

}  // namespace

namespace l0guard::core {

void count_destroyed(Guard &guard, Slot &slot, l0guard_kind_t kind) {
  if (slot.tally_guard != &guard) {
    slot.tally = find_or_add(guard.counts.tallies, slot);
    slot.tally_guard = slot.tally ? &guard : nullptr;
    choose_quick_path(slot);
  }
  if (slot.tally) {
    add_alone(slot.tally->destroyed[kind], 1);
  } else {
    guard.counts.destroyed[kind].fetch_add(1, kRelaxed);
  }
  mark(&slot, "destroyed", kind, kKinds[kind].name);
}

void count_failed(Guard &guard, l0guard_kind_t kind, uint32_t result) {
  guard.counts.failed[kind].fetch_add(1, kRelaxed);
  guard.last_failure.store(result, kRelaxed);
  char detail[16];
  std::snprintf(detail, sizeof detail, "0x%x", result);
  mark(find_slot(), "failed", kind, detail);
}

void count_skipped(Guard &guard, l0guard_kind_t kind, l0guard_reason_t reason) {
  guard.counts.skipped[kind][reason].fetch_add(1, kRelaxed);
  mark(find_slot(), "skipped", kind, l0guard_reason_name(reason));
}

void summarise(Guard &guard) {
  if (l0guard_get_log_level() < L0GUARD_LOG_INFO || guard.summarised.exchange(true)) return;
  l0guard_counts_t counts = {};
  counts.size = sizeof counts;
  l0guard_get_counts(&guard, L0GUARD_KIND_ALL, &counts);

  char line[768];  // room for every reason, at twenty digits each
  size_t used = 0;
  const auto add = [&](const char *format, const char *word, unsigned long long number) {
    used += static_cast<size_t>(std::snprintf(line + used, sizeof line - used, format, word, number));
  };
  add("guard closed (%s): destroyed=%llu", l0guard_reason_name(guard.reason.load()), counts.destroyed);
  add(" %s=%llu", "skipped", counts.skipped);
  add(" %s=%llu", "failed", counts.failed);
  for (int reason = 0; reason < L0GUARD_REASON_COUNT; ++reason) {
    if (counts.skipped_by[reason]) add(" skipped.%s=%llu", l0guard_reason_name(reason), counts.skipped_by[reason]);
  }
  if (counts.failed) add(" %s=0x%llx", "last_failure", guard.last_failure.load());
  l0guard_log(L0GUARD_LOG_INFO, line);
}

}  // namespace l0guard::core

l0guard_status_t l0guard_get_counts(l0guard_t *guard, l0guard_kind_t kind, l0guard_counts_t *counts) {
  if (!guard || !is_whole(counts)) return L0GUARD_INVALID_ARGUMENT;
  if (kind != L0GUARD_KIND_ALL && !is_kind(kind)) return L0GUARD_UNKNOWN_KIND;
  guard->notice_process_detach();
  l0guard_counts_t sum = {};
  sum.size = counts->size;
  for (l0guard_kind_t each = 0; each < L0GUARD_KIND_COUNT; ++each) {
    if (kind == L0GUARD_KIND_ALL || kind == each) add_kind(*guard, each, sum);
  }
  for (const uint64_t skipped : sum.skipped_by) sum.skipped += skipped;
  *counts = sum;
  return L0GUARD_OK;
}
