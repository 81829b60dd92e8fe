// The mock driver's objects, and its verdicts on their handles. There is no lock, so that a fork or a
// killed thread cannot leave one held.
#pragma once

#include <atomic>

#include "testkit/mock/functions.hpp"
#include "testkit/mock/journal.hpp"

namespace l0guard::mock {

struct Object {
  std::atomic<Word> handle;  // set last
  Object *parent;
  uint32_t process;
  l0guard_kind_t kind;
  std::atomic<uint32_t> children;
  std::atomic<bool> destroyed;
  std::atomic<bool> enabled;
  std::atomic<uint64_t> signalled_at;
};

// Makes this instance's handles differ from those of any instance before it.
void begin_instance();

// Each fills in the record. Null, or a result other than success, comes with a verdict or a full table.
Object *check(Word handle, Record &record);
Result create_object(l0guard_kind_t kind, Word parent, Word *handle, Record &record, void *memory = nullptr);
Result release_object(l0guard_kind_t kind, const Word *arguments, Record &record);

// Describes a release in the record, without carrying it out.
void describe_release(l0guard_kind_t kind, const Word *arguments, Record &record);

}  // namespace l0guard::mock
