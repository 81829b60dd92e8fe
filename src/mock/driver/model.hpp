// What the mock driver knows of each type of object. The driver's lock protects all of it.
#pragma once

#include <l0guard/l0guard.h>

#include <atomic>

#include "mock/driver/containers.hpp"
#include "mock/driver/spirv.hpp"
#include "mock/os/memory.hpp"
#include "ze/api.hpp"
#include "ze/layouts.hpp"

namespace l0guard::mock {

using namespace ze;

constexpr l0guard_kind_t kPermanent = -1;
constexpr uint64_t kTicksPerSecond = 12000000;
constexpr uint32_t kClockBits = 36;
constexpr uint32_t kKernelClockBits = 32;  // an event has only these of the clock
constexpr uint64_t kBytesPerNanosecond = 64;
constexpr uint64_t kDeviceMemory = uint64_t{16} << 30;
constexpr uint64_t kMaxAllocation = (uint64_t{4} << 30) - 8192;
constexpr uint64_t kPageSize = 65536;
constexpr uint32_t kMaxDevices = 64;
constexpr uint32_t kMaxSubDevices = 4;
constexpr uint32_t kSubslices = 4;
constexpr uint32_t kUnits = 16;
constexpr uint32_t kMaxGroupSize = 1024;
constexpr uint32_t kMaxLocalMemory = 65536;
constexpr uint32_t kLocalMemoryStep = 1024;
constexpr uint32_t kSubgroupSizes[] = {8, 16, 32};
constexpr uint32_t kMaxPatternSize = 128;  // of a fill by the copy engine
constexpr uint32_t kQueuesInGroup = 1;
constexpr uint32_t kComputeOrdinal = 0;
constexpr uint32_t kCopyOrdinal = 1;

// The device's clock at a time of the host's. The two have different origins, as on hardware.
constexpr uint64_t ticks_at(uint64_t time, uint32_t bits = kClockBits) {
  return (time * (kTicksPerSecond / 1000000) / 1000 + (uint64_t{5} << 30)) & ((uint64_t{1} << bits) - 1);
}

inline Word in_whole_pages(Word size) { return (size + os::page_size() - 1) & ~(os::page_size() - 1); }

struct Device;
struct Progress;

// A command's place on its queue. A counter-based event stands for one.
struct Point {
  bool is_reached() const;

  Ref<Progress> progress;
  uint64_t number = 0;
};

// How far a queue has come.
struct Progress : Allocated {
  // The command with this number waited for a point on another queue.
  struct Dependency {
    uint64_t number;
    Point on;
  };

  uint32_t references = 0;
  uint64_t submitted = 0;
  uint64_t finished = 0;
  uint64_t waited = 0;  // how far the program knows that it has come
  uint64_t free_at = 0;
  bool polled = false;  // the program has the address of `finished`
  Vector<Dependency> dependencies;
  size_t dependencies_waited = 0;
};

inline bool Point::is_reached() const { return !progress || progress->finished >= number; }

struct Object : Allocated {
  virtual ~Object() = default;

  Word handle = 0;
  Ref<Object> parent;
  Device *device = nullptr;
  Vector<Point> last_uses;  // by finished work
  uint32_t process = 0;
  uint32_t references = 0;
  uint32_t children = 0;
  uint32_t in_flight = 0;     // unfinished commands that use it
  int16_t kind = kPermanent;  // the driver, devices and their parts are never destroyed
  Type type = type::memory;
  uint8_t variant = 0;  // which of its device's parts of this type it is
  bool destroyed = false;
  bool enabled = false;
};

// A card, or a sub-device of one. A card is as large as its sub-devices together.
struct Device : Object {
  uint32_t scale() const { return sub_devices.size() ? static_cast<uint32_t>(sub_devices.size()) : 1; }
  uint64_t memory() const { return kDeviceMemory * scale(); }

  uint32_t number = 0;     // of its card
  Device *card = nullptr;  // of a sub-device, whose `variant` says which it is
  Vector<Object *> sub_devices;
  uint64_t allocated = 0;  // a card's includes its sub-devices'
  uint64_t copied = 0;
  uint64_t busy[2] = {};  // nanoseconds, by ordinal
  double frequency_range[2] = {};
  int32_t power_limit = 0;
  const Object *active_group = nullptr;  // of metrics
  bool has_metrics_disabled = false;
  Vector<Object *> parts;
};

struct Block {
  Word start = 0;
  Word size = 0;
};

// Memory of any sort. Its handle is its address, unless it is physical.
struct Allocation : Object {
  ~Allocation() override;

  enum class Storage : uint8_t { kNone, kHeap, kPage, kGuarded, kReserved, kMapped };

  // Once it is exported or imported.
  struct Files : Allocated {
    os::File own;
    os::File given;  // the same file, for the program, which may close it
  };

  Block block;  // that has its bytes, if they are on the mock's heap
  Word bytes = 0;
  Word size = 0;
  Word id = 0;
  Files *files = nullptr;
  uint32_t memory_type = 0;
  uint32_t atomic_access = 0;
  Storage storage = Storage::kNone;
  bool has_atomic_access = false;
  bool counted = false;  // against its device's memory
};

// Physical memory at reserved addresses. It has no handle, and is an object so that commands can use it.
struct Mapping : Object {
  Word address = 0;
  Word size = 0;
  Ref<Allocation> physical;
  Word offset = 0;
  uint32_t access = 0;
  bool copied = false;  // the OS could not show the pages twice, so their bytes move back at the unmap
};

struct Image : Object {
  Word pitch() const { return extent[0] * pixel_size; }
  Word slice_pitch() const { return pitch() * extent[1]; }

  Ref<Allocation> pixels;
  Word extent[3] = {0, 1, 1};  // in pixels
  uint32_t pixel_size = 0;     // 0 if the mock does not know its layout
  uint32_t sort = 0;
  uint32_t layout = 0;
  uint32_t number_type = 0;
  bool swizzled = false;
};

// Of an event that processes share.
struct SharedState {
  std::atomic<uint64_t> signalled;
  std::atomic<uint64_t> began;
  std::atomic<uint64_t> ended;
};

struct EventState : Allocated {
  uint32_t references = 0;
  uint32_t index = 0;
  bool signalled = false;
  Point point;
  Vector<Point> signallers;  // the commands that signalled it, unless it is counter-based
  uint64_t began = 0;        // the host's times of its command
  uint64_t ended = 0;
  uint64_t due = 0;  // if not 0, when a metric streamer signals it
};

struct EventPool : Object {
  ~EventPool() override;

  Tree<EventState> places;  // by index, once they are used. It has a reference to each
  uint32_t count = 0;
  uint32_t flags = 0;
  uint32_t counter_flags = 0;
  Ref<Allocation> states;  // of its events, if other processes may open it
};

// Or a fence, or a metric query. Tracers make these by the million, so it is kept small.
struct Event final : Object, Pooled<Event> {
  using Pooled::operator new;
  using Pooled::operator delete;

  // Events at one index of a pool have the same.
  EventState &state() const;
  // The times are current once this is true.
  bool is_signalled() const;
  void signal(uint64_t from, uint64_t to);
  void reset();

  uint8_t counter_flags = 0;  // nonzero if it is counter-based
  uint8_t scopes = 0;         // of its signal, and in the upper half of its wait
  // Intel's driver does not look again at an event that it has seen signalled, until that very event is reset.
  mutable bool was_seen = false;
  bool is_timed = true;
  bool is_shared = false;  // with other processes
  uint32_t index = 0;

 private:
  mutable Ref<EventState> state_;
};

struct Wait {
  Ref<Event> event;
  Point point;  // where a counter-based event stood when the command was submitted
};

// The code that a module runs: its own, and that of the modules that it is linked to.
struct Program : Allocated {
  ~Program();

  uint32_t references = 0;
  Vector<Ref<Spirv>> inputs;
  Vector<unsigned char> foreign;  // what is not SPIR-V
  Vector<char> flags;
  compute::Program *built = nullptr;
  Ref<Program> flat;               // a copy for launches whose subgroups span rows, once there is one
  uint32_t subgroup_size = 0;      // of the kernels that leave it open, once it is built
  Vector<compute::Error> failure;  // one, once a build has failed
};

struct Module : Object {
  Vector<Ref<Spirv>> inputs;  // with none, it has a kernel of any name
  Ref<Program> program = new Program;
};

struct BuildLog : Object {
  const char *text = "";
};

struct Sampler : Object {
  compute::Sampler description = {};
};

struct Kernel : Object {
  struct Value {
    // 0 unless it may be an address or a handle.
    Word word() const {
      Word value = 0;
      if (bytes.size() == sizeof value) std::memcpy(&value, bytes.begin(), sizeof value);
      return value;
    }

    Vector<unsigned char> bytes;  // none for local memory
    size_t size = 0;
    Ref<Object> object;  // an image or a sampler
  };

  ~Kernel() override;

  EntryPoint entry_point;
  Vector<Value> arguments;
  compute::Grid grid = {{}, {1, 1, 1}, {}};
  uint32_t indirect_access = 0;
  compute::Kernel *built = nullptr;
  compute::Kernel *built_flat = nullptr;
  compute::Needs needs = {};  // once it is built
  bool may_wait = false;
  uint64_t last_time = 0;  // how long it ran
};

// A kernel that is to run, with what was set on it when it was appended.
struct Launch : Allocated {
  uint32_t references = 0;
  Ref<Kernel> kernel;
  Vector<Kernel::Value> values;
  Vector<compute::Argument> arguments;  // which point into the values
  compute::Grid grid = {};
  bool is_flat = false;
  Word groups_at = 0;     // of an indirect launch
  uint32_t position = 0;  // among the kernels that were appended together
};

// Rows of bytes, in slices.
struct Region {
  Word start = 0;
  Word pitch = 0;
  Word slice_pitch = 0;
};

struct Streamer : Object {
  struct Marker {
    uint64_t time;
    uint32_t value;
  };

  uint64_t period = 0;
  uint64_t read_until = 0;
  Ref<Event> notice;
  uint64_t reports_in_notice = 0;
  Vector<Marker> markers;  // that have not been read
};

struct Command : Allocated {
  enum class Action : uint8_t {
    kNothing,
    kLaunch,
    kCopy,
    kFill,
    kReset,
    kWriteTime,
    kWriteEventTimes,
    kCallHost,
    kMark
  };

  Word bytes() const { return extent[0] * extent[1] * extent[2]; }
  // From its first byte in that region to its last.
  Word span(const Region &region) const {
    return bytes() ? (extent[2] - 1) * region.slice_pitch + (extent[1] - 1) * region.pitch + extent[0] : 0;
  }

  Action action = Action::kNothing;
  Vector<Wait> waits;
  Ref<Event> signal;
  Ref<Event> subject;        // the event that it resets, or whose times it writes
  Vector<Ref<Object>> uses;  // what may not be destroyed until it has finished
  Region to;
  Region from;
  Word extent[3] = {0, 1, 1};  // bytes, rows and slices
  Vector<unsigned char> pattern;
  Vector<Ref<Launch>> launches;  // without kernels that are skipped
  Word launch_count_at = 0;      // where it may say how many of them run
  Ref<Streamer> streamer;
  uint32_t marker = 0;

  // Once it is submitted.
  Command *next = nullptr;
  uint64_t submitted_at = 0;
  uint64_t began = 0;
  uint64_t ends = 0;
  size_t launched = 0;
  compute::Job *job = nullptr;
};

// A command queue, or a command list. An immediate list is both.
struct Queue : Object {
  uint32_t ordinal = 0;
  uint32_t index = 0;
  uint32_t flags = 0;
  uint32_t mode = 0;
  uint32_t priority = 0;
  bool immediate = false;
  bool closed = false;
  Vector<Command> recorded;

  Ref<Progress> progress = new Progress;
  Command *oldest = nullptr;
  Command *newest = nullptr;
  Queue *next_busy = nullptr;
  bool attended = false;  // a thread is carrying out its oldest command, without the lock
};

struct QueryPool : Object {
  uint32_t count = UINT32_MAX;
};

}  // namespace l0guard::mock
