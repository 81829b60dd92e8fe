// The completion callback of l0guard.opencl. It never takes the GIL: its holder may be waiting for a command that the
// runtime runs only after this callback.
#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>

#include "python/bindings.hpp"
#include "python/gil.hpp"

namespace l0guard::python {
namespace {

// From OpenCL's specification.
using Callback = void (*)(void *event, int32_t status, void *user);
using SetEventCallback = int32_t (*)(void *event, int32_t status, Callback callback, void *user);
using GetEventProfilingInfo = int32_t (*)(void *event, uint32_t what, size_t size, void *value, size_t *written);
constexpr int32_t kComplete = 0;
constexpr uint32_t kQueued = 0x1280;
constexpr uint32_t kStart = 0x1282;
constexpr uint32_t kEnd = 0x1283;

constexpr int64_t kUnknown = INT64_MIN;

struct Queue {
  l0guard_run_t *run;
  SetEventCallback set_callback;
  GetEventProfilingInfo get_time;
  std::atomic<int64_t> offset{kUnknown};  // from the device's clock to the host's
};

struct Command {
  // The runtime calls it, and so does the run's end if that comes first. No call into the runtime is under the lock.
  void complete(int32_t status) {
    uint64_t queued = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    if (done.load()) return;
    if (!status) status = queue->get_time(event, kQueued, sizeof queued, &queued, nullptr);
    if (!status) status = queue->get_time(event, kStart, sizeof start, &start, nullptr);
    if (!status) status = queue->get_time(event, kEnd, sizeof end, &end, nullptr);
    const std::lock_guard lock(mutex);
    if (done.load()) return;
    if (!status) {
      // Each is an upper bound on the difference of the clocks. One offset for a queue keeps its spans in order.
      int64_t known = kUnknown;
      queue->offset.compare_exchange_strong(
          known, std::min(static_cast<int64_t>(enqueued_by - queued), static_cast<int64_t>(l0guard_now() - end)));
      const auto offset = static_cast<uint64_t>(queue->offset.load());
      l0guard_run_record(queue->run, name.data(), name.size(), start + offset, end + offset, track);
    }
    error.store(status);
    done.store(true);
  }

  std::shared_ptr<Queue> queue;
  void *event = nullptr;
  std::string name;
  uint32_t track = 0;
  uint64_t enqueued_by = l0guard_now();
  std::mutex mutex;  // held while the span is recorded, so that the run does not end meanwhile
  std::atomic<int32_t> error{0};
  std::atomic<bool> done{false};
};

// Python's shares. The callback has its own, and may outlive the interpreter.
struct QueueShare {
  QueueShare(uintptr_t run, uintptr_t set_callback, uintptr_t get_time)
      : queue(new Queue{pointer<l0guard_run_t>(run), reinterpret_cast<SetEventCallback>(set_callback),
                        reinterpret_cast<GetEventProfilingInfo>(get_time)}) {}

  std::shared_ptr<Queue> queue;
};

struct CommandShare {
  CommandShare(const QueueShare &of, uintptr_t event, const nb::bytes &name, uint32_t track) {
    command->queue = of.queue;
    command->event = pointer<void>(event);
    command->name.assign(name.c_str(), name.size());
    command->track = track;
  }

  int32_t watch() const {
    const Callback callback = [](void *, int32_t status, void *user) {
      const std::unique_ptr<CommandShare> share(static_cast<CommandShare *>(user));
      share->command->complete(status);
    };
    auto *share = new CommandShare(*this);
    const int32_t error =
        without_gil([&] { return command->queue->set_callback(command->event, kComplete, callback, share); });
    if (error) delete share;
    return error;
  }

  std::shared_ptr<Command> command = std::make_shared<Command>();
};

}  // namespace

void bind_opencl(nb::module_ &module) {
  nb::class_<QueueShare>(module, "OpenCLQueue").def(nb::init<uintptr_t, uintptr_t, uintptr_t>());
  nb::class_<CommandShare>(module, "OpenCLCommand")
      .def(nb::init<const QueueShare &, uintptr_t, const nb::bytes &, uint32_t>())
      .def("watch", &CommandShare::watch)
      .def("complete",
           [](const CommandShare &self) { without_gil([&] { return self.command->complete(kComplete), 0; }); })
      .def_prop_ro("done", [](const CommandShare &self) { return self.command->done.load(); })
      .def_prop_ro("error", [](const CommandShare &self) { return self.command->error.load(); });
}

}  // namespace l0guard::python
