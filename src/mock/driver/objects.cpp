#include "mock/driver/objects.hpp"

#include "mock/driver/memory.hpp"
#include "mock/os/os.hpp"
#include "ze/releases.hpp"

namespace l0guard::mock {
namespace {

// A handle is a serial number, in a form that is no valid address. The first is the time at which the instance began,
// and none is given twice, so a dead handle needs no record to be known for what it is.
constexpr Word kHandleBit = Word{1} << 62;
constexpr Word kStep = 16;

bool lenient;
Word first_handle;
Word next_handle;
Pages<Object> numbered;
Tree<Object> by_address;

const char *verdict_on_unknown(Word handle) {
  if (!handle) return "null";
  const bool given = handle >= first_handle && handle < next_handle && handle % kStep == 0;
  return given || was_freed(handle) ? "already-destroyed" : "stale";
}

const Object *destroyed_ancestor(const Object &object) {
  const Object *above = object.parent;
  while (above && !above->destroyed) above = above->parent;
  return above;
}

const char *verdict_on(const Object &object, Type type, Record &record) {
  if (object.type != type) return "wrong-kind";
  if (object.kind != kPermanent && object.process != os::process_id()) return "inherited";
  const Object *gone = destroyed_ancestor(object);
  if (!gone) return nullptr;
  record.other = gone->handle;
  return "parent-destroyed";
}

// In Intel's driver nothing depends on a context. What depends on a pool, a module or a queue can only be destroyed
// without it.
bool outlives_parent(const Object &object, const Record &record) {
  return destroyed_ancestor(object)->type == type::context || std::strcmp(record.effect, "destroy") == 0;
}

}  // namespace

void begin_instance() { first_handle = next_handle = kHandleBit | os::now() * kStep; }

void set_lenient(bool wanted) { lenient = wanted; }
bool is_lenient() { return lenient; }

Object *find(Word handle) {
  if (!(handle & kHandleBit)) return by_address.find(handle);
  return handle % kStep ? nullptr : numbered.find(handle / kStep);
}

Allocation *find_memory(Word address) {
  Object *object = by_address.at_or_below(address);
  auto *memory = object && object->type == type::memory ? static_cast<Allocation *>(object) : nullptr;
  return memory && address - memory->handle < memory->size ? memory : nullptr;
}

Object *judge(Word handle, Type type, Record &record) {
  Object *object = find(handle);
  const char *verdict = object ? verdict_on(*object, type, record) : verdict_on_unknown(handle);
  if (!verdict) return object;
  record.verdict = verdict;
  record.handle = handle;
  record.kind = object ? kind_name(*object) : kTypeNames[type];
  return (lenient || record.is_excused) && std::strcmp(verdict, "parent-destroyed") == 0 &&
                 outlives_parent(*object, record)
             ? object
             : nullptr;
}

Object *make_object(Type type) {
  Object *object = nullptr;
  switch (type) {
    case type::device:
      object = new Device;
      break;
    case type::memory:
    case type::physical_mem:
      object = new Allocation;
      break;
    case type::image:
      object = new Image;
      break;
    case type::sampler:
      object = new Sampler;
      break;
    case type::event_pool:
      object = new EventPool;
      break;
    case type::event:
    case type::fence:
    case type::metric_query:
      object = new Event;
      break;
    case type::command_queue:
    case type::command_list:
      object = new Queue;
      break;
    case type::module:
      object = new Module;
      break;
    case type::module_build_log:
      object = new BuildLog;
      break;
    case type::kernel:
      object = new Kernel;
      break;
    case type::metric_streamer:
      object = new Streamer;
      break;
    case type::metric_query_pool:
      object = new QueryPool;
      break;
    default:
      object = new Object;
  }
  object->type = type;
  return object;
}

void enrol(Object &object, l0guard_kind_t kind, Object *parent) {
  if (object.handle) {
    by_address.insert(object.handle, &object);
  } else {
    object.handle = std::exchange(next_handle, next_handle + kStep);
    numbered.insert(object.handle / kStep, &object);
  }
  object.kind = static_cast<int16_t>(kind);
  object.process = os::process_id();
  object.parent = parent;
  if (parent) ++parent->children;
  if (parent && !object.device) object.device = parent->device;
  ++object.references;
}

void retire(Object &object) {
  const Ref<Object> last(&object);
  --object.references;
  object.destroyed = true;
  if (object.parent) --object.parent->children;
  if (object.handle & kHandleBit) return numbered.erase(object.handle / kStep);
  by_address.erase(object.handle);
  note_freed(static_cast<Allocation &>(object));
  uncharge(static_cast<Allocation &>(object));
  drop_freed_bytes(object);
}

const Object *child_of(const Object &parent) {
  const auto is_child = [&](const Object &object) { return object.parent == &parent; };
  const Object *child = numbered.first(is_child);
  return child ? child : by_address.first(is_child);
}

const char *kind_name(const Object &object) {
  return object.kind == kPermanent ? kTypeNames[object.type] : kReleases[object.kind].name;
}

}  // namespace l0guard::mock
