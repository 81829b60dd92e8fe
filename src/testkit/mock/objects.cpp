#include "testkit/mock/objects.hpp"

#include <cstdlib>

#include "core/kinds.hpp"
#include "testkit/os/os.hpp"

namespace l0guard::mock {
namespace {

using core::kKinds;
using core::Role;
using core::Shape;

// Objects are not recycled, so that a second destroy is always seen.
constexpr uint32_t kMaxObjects = 1U << 20;

Object objects[kMaxObjects];
std::atomic<uint32_t> object_count;
Word instance;  // the upper half of each handle, which is no valid address

Object *find(Word handle) {
  const uint32_t taken = object_count.load();
  uint32_t index = taken < kMaxObjects ? taken : kMaxObjects;
  if (handle >> 32 == instance) {
    const Word wanted = (handle & 0xffffffff) >> 4;
    return wanted < index && objects[wanted].handle.load() == handle ? &objects[wanted] : nullptr;
  }
  // Memory is known by its address, which a newer allocation may have again.
  while (handle && index-- > 0) {
    if (objects[index].handle.load() == handle) return &objects[index];
  }
  return nullptr;
}

Result refuse(Record &record, const char *verdict) {
  record.verdict = verdict;
  return kInvalidArgument;
}

// Kinds with the same handle are released by either's function.
l0guard_kind_t family(l0guard_kind_t kind) {
  return kind == L0GUARD_KIND_MEMORY_EXT ? l0guard_kind_t{L0GUARD_KIND_MEMORY} : kind;
}

}  // namespace

void begin_instance() { instance = 0x40000000 | ((os::now() / 100) & 0x3fffffff); }

Object *check(Word handle, Record &record) {
  record.handle = handle;
  Object *object = find(handle);
  const char *verdict = object ? nullptr : handle ? "stale" : "null";
  if (object) {
    record.kind = kKinds[object->kind].name;
    for (const Object *above = object->parent; above && !verdict; above = above->parent) {
      if (above->destroyed.load()) verdict = "parent-destroyed";
    }
    if (object->destroyed.load()) verdict = "already-destroyed";
    if (object->process != os::process_id()) verdict = "inherited";
  }
  if (verdict) record.verdict = verdict;
  return verdict ? nullptr : object;
}

Result create_object(l0guard_kind_t kind, Word parent_handle, Word *handle, Record &record, void *memory) {
  Object *parent = parent_handle ? check(parent_handle, record) : nullptr;
  if (parent_handle && !parent) return kInvalidArgument;
  if (!core::is_kind(kind)) return kInvalidArgument;
  const uint32_t index = object_count.fetch_add(1);
  if (index >= kMaxObjects) return kOutOfHostMemory;
  Object &object = objects[index];
  object.parent = parent;
  object.process = os::process_id();
  object.kind = kind;
  if (parent) parent->children.fetch_add(1);
  *handle = memory ? reinterpret_cast<Word>(memory) : instance << 32 | Word{index} << 4;
  object.handle.store(*handle);
  record.effect = "create";
  record.kind = kKinds[kind].name;
  record.handle = *handle;
  return kSuccess;
}

void describe_release(l0guard_kind_t kind, const Word *arguments, Record &record) {
  if (kKinds[kind].role != Role::kACTION) record.effect = "destroy";
  record.kind = kKinds[kind].name;
  record.handle = arguments[0];
  switch (kKinds[kind].shape) {
    case Shape::kHANDLE:
      break;
    case Shape::kSWITCH:
      record.value = arguments[1] & 0xff;
      break;
    case Shape::kIPC:
      record.value = arguments[1];
      break;
    case Shape::kCONTEXT:
      record.handle = arguments[1];
      break;
    case Shape::kRANGE:
      record.handle = arguments[1];
      record.value = arguments[2];
      break;
    case Shape::kDESCRIPTOR:
      record.handle = arguments[2];
      record.value = as<core::FreeDescriptor>(arguments[1])->policy;
      break;
  }
}

Result release_object(l0guard_kind_t kind, const Word *arguments, Record &record) {
  const Word handle = record.handle;
  if (kKinds[kind].needs_context() && !check(arguments[0], record)) return kInvalidArgument;
  Object *object = check(handle, record);
  if (!object) return kInvalidArgument;
  if (kKinds[kind].shape == Shape::kSWITCH) object->enabled.store(record.value != 0);
  if (kKinds[kind].role == Role::kACTION) return kSuccess;
  if (family(object->kind) != family(kind)) return refuse(record, "wrong-kind");
  if (object->enabled.load()) return refuse(record, "still-enabled");
  // An application may destroy its context under a tracer's pools. Using them afterwards is the fault.
  if (object->children.load() && kind != L0GUARD_KIND_CONTEXT) return refuse(record, "has-children");
  if (object->destroyed.exchange(true)) return refuse(record, "already-destroyed");
  if (object->parent) object->parent->children.fetch_sub(1);
  if (handle >> 32 != instance) std::free(as<void>(handle));
  return kSuccess;
}

}  // namespace l0guard::mock
