// Each thread gets an alternate stack for signals, unless the program gives it a roomy one, so that an overflow of its
// own can be recorded like any other crash. `sigaltstack` does not show it.
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iterator>

#include "inject/events.hpp"
#include "inject/linux/audit/mappings.hpp"
#include "inject/linux/hooks.hpp"
#include "inject/process.hpp"
#include "inject/schedule.hpp"
#include "inject/stack.hpp"

namespace l0guard::inject {
namespace {

using Routine = void *(*)(void *);

// The program's handlers run on it too, if they ask for an alternate stack. Untouched pages cost nothing.
constexpr size_t kSize = 1 << 18, kRoomToUnwind = 6 << 10;
// A handler that aborts on a smaller one, as Rust's does, would leave no room for the tool's. The kernel then starts
// again at the top of that stack, and the handler runs without end.
constexpr size_t kRoomy = 32 << 10;
constexpr int kLooks = 4;
constexpr uint32_t kNobody = 0, kStarting = UINT32_MAX;

// It lies just above its stack. They are in a ring, and one whose thread is gone is used again.
struct Alternate {
  stack_t stack() { return {reinterpret_cast<char *>(this) - kSize, 0, kSize}; }

  Alternate *next;
  std::atomic<uint32_t> thread;
  Routine routine;
  void *argument;
  bool starts_detached;
};

Alternate *ring;
std::atomic<bool> any_started;
L0GUARD_PER_THREAD Alternate *own;
L0GUARD_PER_THREAD stack_t replaced;  // the small one that the program believes in, if any

std::atomic<pthread_t> detached[251];
std::atomic<pthread_t> &place_of(pthread_t thread) { return detached[thread % std::size(detached)]; }

bool is_gone(uint32_t thread) { return thread == kNobody || (thread != kStarting && !thread_exists(thread)); }

// Null if memory has run out.
Alternate *reserve() {
  const Lock lock;
  for (int look = 0; ring && look < kLooks; ++look) {
    ring = ring->next;
    if (!is_gone(ring->thread.load())) continue;
    ring->thread.store(kStarting);
    return ring;
  }
  auto *pages = static_cast<char *>(fresh_pages(kSize + sizeof(Alternate)));
  if (!pages) return nullptr;
  auto *added = reinterpret_cast<Alternate *>(pages + kSize);
  added->thread.store(kStarting);
  added->next = ring ? ring->next : added;
  if (ring) ring->next = added;
  return ring = added;
}

[[gnu::noinline]] void take(Alternate *alternate) {
  own = alternate;
  keep_alternate_stack();
  const stack_t stack = own->stack();
  sigaltstack(&stack, nullptr);
}

// It ends in a jump, and so leaves no frame.
void *begin_thread(void *alternate) {
  take(static_cast<Alternate *>(alternate));
  if (own->starts_detached) place_of(pthread_self()).store(pthread_self());
  return own->routine(own->argument);
}

}  // namespace

L0GUARD_HOOK("pthread_create", int, create,
             (pthread_t * thread, const pthread_attr_t *attributes, Routine routine, void *argument)) {
  start_up();
  any_started.store(true);
  on_thread_starts();
  Alternate *alternate = reserve();
  if (!alternate) return real_create(thread, attributes, routine, argument);
  alternate->routine = routine;
  alternate->argument = argument;
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes) pthread_attr_getdetachstate(attributes, &state);
  alternate->starts_detached = state == PTHREAD_CREATE_DETACHED;
  const int error = real_create(thread, attributes, begin_thread, alternate);
  if (error) alternate->thread.store(kNobody);
  return error;
}

L0GUARD_HOOK("pthread_detach", int, detach, (pthread_t thread)) {
  place_of(thread).store(thread);
  return real_detach(thread);
}

bool is_detached() { return place_of(pthread_self()).load() == pthread_self(); }

L0GUARD_HOOK("sigaltstack", int, set_stack, (const stack_t *given, stack_t *before)) {
  const stack_t wanted = given ? *given : stack_t{};
  if (const int failed = real_set_stack(given, before)) return failed;
  if (before && own && before->ss_sp == own->stack().ss_sp)
    *before = {replaced.ss_sp, replaced.ss_sp ? before->ss_flags : SS_DISABLE, replaced.ss_size};
  if (!given) return 0;
  Alternate *roomy = wanted.ss_flags || wanted.ss_size >= kRoomy ? nullptr : own ? own : reserve();
  replaced = roomy ? wanted : stack_t{};
  if (roomy) take(roomy);
  return 0;
}

void give_alternate_stack() {
  stack_t now = {};
  if (sigaltstack(nullptr, &now) != 0 || !(now.ss_flags & SS_DISABLE)) return;
  if (Alternate *alternate = own ? own : reserve()) take(alternate);
}

void keep_alternate_stack() {
  if (own) own->thread.store(this_thread());
}

bool has_threads() { return any_started.load(); }

bool has_room_to_walk() {
  // The child of a bare `clone` has the thread-locals of the thread that made it, which may be walking too.
  if (syscall(SYS_gettid) != this_thread()) return false;
  stack_t now = {};
  sigaltstack(nullptr, &now);
  const auto left = reinterpret_cast<uintptr_t>(&now) - reinterpret_cast<uintptr_t>(now.ss_sp);
  return !(now.ss_flags & SS_ONSTACK) || left > kRoomToUnwind;
}

}  // namespace l0guard::inject
