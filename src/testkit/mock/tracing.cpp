#include "testkit/mock/tracing.hpp"

#include <atomic>

#include "testkit/mock/positions.hpp"
#include "testkit/os/os.hpp"

namespace l0guard::mock {
namespace {

constexpr size_t kCallbacks = 120;
constexpr size_t kMaxTracers = 8;

using Callback = void (*)(void *parameters, Result result, void *user, void **instance);

struct Tracer {
  std::atomic<Word> handle;
  std::atomic<bool> enabled;
  std::atomic<uint32_t> calls;  // under way
  void *user;                   // these three change only while it is disabled
  Callback prologues[kCallbacks];
  Callback epilogues[kCallbacks];
};

Tracer tracers[kMaxTracers];

// The threads in a traced call: what their callbacks call is not traced. A thread_local with mingw would
// leave a destructor behind in this library when it is unloaded.
std::atomic<uintptr_t> tracing_threads[256];

int callback_of(Id id) {
#define CALLBACK_OF(function, owner, index, callback) \
  if (id == k_##function) return callback;
  L0GUARD_MOCK_POSITIONS(CALLBACK_OF)
  return -1;
}

std::atomic<uintptr_t> *begin_tracing() {
  const uintptr_t self = os::thread_key();
  for (const auto &thread : tracing_threads) {
    if (thread.load() == self) return nullptr;
  }
  for (auto &thread : tracing_threads) {
    uintptr_t vacant = 0;
    if (thread.compare_exchange_strong(vacant, self)) return &thread;
  }
  return nullptr;
}

Result call_traced(Id id, int callback, Word *arguments, Result (*next)(Id, Word *)) {
  // A callback's parameters are a struct of pointers to the arguments.
  void *parameters[8];
  for (size_t i = 0; i < 8; ++i) parameters[i] = &arguments[i];
  void *instances[kMaxTracers] = {};
  bool active[kMaxTracers] = {};
  for (size_t i = 0; i < kMaxTracers; ++i) {
    Tracer &tracer = tracers[i];
    tracer.calls.fetch_add(1);
    active[i] = tracer.enabled.load();
    if (!active[i]) tracer.calls.fetch_sub(1);
    if (active[i] && tracer.prologues[callback]) {
      tracer.prologues[callback](static_cast<void *>(parameters), kSuccess, tracer.user, &instances[i]);
    }
  }
  const Result result = next(id, arguments);
  for (size_t i = 0; i < kMaxTracers; ++i) {
    if (!active[i]) continue;
    Tracer &tracer = tracers[i];
    if (tracer.epilogues[callback])
      tracer.epilogues[callback](static_cast<void *>(parameters), result, tracer.user, &instances[i]);
    tracer.calls.fetch_sub(1);
  }
  return result;
}

Result add_tracer(const Word *arguments) {
  for (Tracer &tracer : tracers) {
    Word vacant = 0;
    if (!tracer.handle.compare_exchange_strong(vacant, *as<Word>(arguments[1]))) continue;
    tracer.user = as<void *>(arguments[0])[2];  // zel_tracer_desc_t::pUserData
    std::memset(static_cast<void *>(tracer.prologues), 0, sizeof tracer.prologues);
    std::memset(static_cast<void *>(tracer.epilogues), 0, sizeof tracer.epilogues);
    return kSuccess;
  }
  return kOutOfHostMemory;
}

// The driver has accepted the call.
void update(Tracer &tracer, Id id, const Word *arguments) {
  if (id == k_zelTracerSetEnabled) tracer.enabled.store((arguments[1] & 0xff) != 0);
  if (id == k_zelTracerSetPrologues)
    std::memcpy(static_cast<void *>(tracer.prologues), as<void>(arguments[1]), sizeof tracer.prologues);
  if (id == k_zelTracerSetEpilogues)
    std::memcpy(static_cast<void *>(tracer.epilogues), as<void>(arguments[1]), sizeof tracer.epilogues);
  if (id != k_zelTracerDestroy) return;
  // As in the real layer, the wait has no bound.
  while (tracer.calls.load() > 0) os::sleep_us(100);
  tracer.handle.store(0);
}

}  // namespace

Result trace(Id id, Word *arguments, Result (*next)(Id, Word *)) {
  const int callback = callback_of(id);
  bool enabled = false;
  for (const Tracer &tracer : tracers) enabled = enabled || tracer.enabled.load();
  if (std::atomic<uintptr_t> *thread = enabled && callback >= 0 ? begin_tracing() : nullptr) {
    const Result result = call_traced(id, callback, arguments, next);
    thread->store(0);
    return result;
  }
  const Result result = next(id, arguments);
  if (result != kSuccess) return result;
  if (id == k_zelTracerCreate) return add_tracer(arguments);
  for (Tracer &tracer : tracers) {
    if (arguments[0] && tracer.handle.load() == arguments[0]) update(tracer, id, arguments);
  }
  return result;
}

}  // namespace l0guard::mock
