#include "protect/teardown.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "inject/linux/preload/link_maps.hpp"
#include "inject/linux/preload/loads.hpp"
#include "inject/pool.hpp"
#include "protect/kept.hpp"
#include "protect/net.hpp"
#include "protect/output.hpp"
#include "protect/settings.hpp"

namespace l0guard::protect {
namespace {

using namespace inject;

struct Queue {
  Handler *first, *last;
};

Pool<Handler> pool;
Queue queues[kTierCount];  // they need the lock
bool is_finalised[kMaxModules];
// The function that this thread is running for the last stretch is an exit handler.
L0GUARD_PER_THREAD bool runs_exit_handler;
// Which process has put something off, has kept something from being unloaded, has opened that again, and is tearing
// down. A child has an exit of its own.
std::atomic<uint32_t> queues_process, pinning_process, reopening_process, tearing_process;

void put_off(Handler &handler, Tier tier) {
  {
    const Lock lock;
    if (queues_process.exchange(this_process()) != this_process()) std::fill_n(queues, kTierCount, Queue{});
    Queue &queue = queues[tier];
    handler.next = nullptr;
    (queue.first ? queue.last->next : queue.first) = &handler;
    queue.last = &handler;
  }
  expect_crash();
}

// libc runs a handler that another has registered before any older one. The queue of those that are not kept is first.
bool put_first(const Handler &handler) {
  Handler *copy = pool.make(handler);
  if (!copy) return false;
  const Lock lock;
  Queue &queue = queues[kNotKept];
  copy->next = std::exchange(queue.first, copy);
  if (!copy->next) queue.last = copy;
  return true;
}

// The first that is wanted, or null.
template <class Wanted>
Handler *take(Wanted is_wanted) {
  if (!queues_process.load() || queues_process.load() != this_process()) return nullptr;
  const Lock lock;
  const size_t tiers = reopening_process.load() == this_process() ? kTierCount : kEnded;
  for (Queue &queue : Range<Queue>{queues, tiers}) {
    for (Handler *before = nullptr, *each = queue.first; each; before = each, each = each->next) {
      if (!is_wanted(*each)) continue;
      (before ? before->next : queue.first) = each->next;
      if (queue.last == each) queue.last = before;
      return each;
    }
  }
  return nullptr;
}

bool any(const Handler &) { return true; }

void run(Handler &handler) {
  const Handler copy = handler;
  pool.free(handler);
  attempt(copy);
}

void put_off(const Finalisers &finalisers, uintptr_t owner, Tier tier) {
  for (size_t index = 0; index < finalisers.size(); ++index) {
    const Handler finaliser = {Handler::kFinaliser, finalisers[index], owner};
    Handler *copy = tier ? pool.make(finaliser) : nullptr;
    copy ? put_off(*copy, tier) : attempt(finaliser);
  }
}

// Without us it would have ended at its `dlclose`, and now the dynamic linker is not going to end it.
void put_off_released(const ElfModule &module) {
  const uintptr_t last = module.value(DT_FINI), owner = reinterpret_cast<uintptr_t>(module.dynamic);
  const Range<uintptr_t> array = {reinterpret_cast<uintptr_t *>(module.base + module.value(DT_FINI_ARRAY)),
                                  module.value(DT_FINI_ARRAYSZ) / sizeof(uintptr_t)};
  put_off({0, array, last ? module.base + last : 0}, owner, tier_at(owner));
}

void owe_teardown() {
  pinning_process.store(this_process());
  expect_crash();
}

// They end once more only if they are opened after this.
void note_released_gone() {
  reopening_process.store(0);
  note_released_ended();
}

bool is_tearing_down() { return tearing_process.load() && tearing_process.load() == this_process(); }

// Whether `exec` is likely to succeed. A program often tries one folder after another.
bool is_runnable(const char *program) {
  if (access(program, X_OK) == 0) return true;
  const char *folders = std::getenv("PATH");
  if (!folders) folders = "/bin:/usr/bin";
  for (size_t length; *folders && !std::strchr(program, '/'); folders += length + (folders[length] == ':')) {
    char path[PATH_MAX];
    length = std::strcspn(folders, ":");
    std::snprintf(path, sizeof path, "%.*s/%s", static_cast<int>(length), folders, program);
    if (access(path, X_OK) == 0) return true;
  }
  return false;
}

}  // namespace

bool awaits_last_stretch() {
  return queues_process.load() && queues_process.load() == this_process() && !is_tearing_down();
}

void end_awaited_loader() {
  static std::atomic<uint32_t> asked;
  const uint32_t self = pinning_process.load();
  if (!self || self != this_process() || asked.exchange(self) == self || !is_released_loader_awaited()) return;
  pinning_process.store(0);
  each_released(put_off_released, false);
  const auto is_of_released = [](const Handler &each) {
    const link_map *map = module_at(reinterpret_cast<void *>(each.owner));
    return map && is_released(map);
  };
  while (Handler *handler = take(is_of_released)) run(*handler);
  note_released_gone();
}

void tear_down(Ending ending, int status) {
  if (pinning_process.load() == this_process() && pinning_process.exchange(0)) {
    note_exit(status);
    each_released(put_off_released, ending == Ending::kExit);
  }
  if (queues_process.load() != this_process()) return;
  const bool is_first = tearing_process.exchange(this_process()) != this_process();
  if (is_first) {
    begin_last_stretch(status);
  } else if (!is_exiting_thread()) {
    if (ending != Ending::kAtOnce) hear_kept_thread(status);
    // `_exit` must end the process, as a handler of SIGTERM expects.
    while (ending != Ending::kAtOnce) pause();
    return;
  }
  note_exit(status);
  // In case a kept library ends the process in its own way. A broken pipe ends it here, so no handler is taken yet.
  if (is_first && ending == Ending::kExit) attempt({Handler::kAtExit, reinterpret_cast<uintptr_t>(flush_c_streams), 0});
  Handler *handler = take(any);
  // A handler may call `exit`, and the rest must still run.
  if (handler && ending != Ending::kAtOnce) await_exit_end();
  // At its usual time, a handler would have loaded a library soon enough for that to be finalised.
  bool has_loaded = false;
  for (; handler; handler = take(any)) {
    const uint32_t loads = loads_version();
    const bool is_finaliser = handler->kind == Handler::kFinaliser;
    runs_exit_handler = handler->kind == Handler::kAtExit;
    run(*handler);
    runs_exit_handler = false;
    has_loaded |= !is_finaliser && loads != loads_version();
  }
  if (has_loaded && ending == Ending::kExit)
    attempt({Handler::kFinaliser, reinterpret_cast<uintptr_t>(finalise_modules), 0});
}

}  // namespace l0guard::protect

namespace l0guard::inject {

using namespace protect;

// Any module may yet turn out to be used by a kept one.
Handler *on_handler_added(const Handler &handler) {
  const int saved = errno;
  Handler *copy = handler.kind != Handler::kThreadLocal || has_options() ? pool.make(handler) : nullptr;
  // Only libc can give one of `on_exit`, which has no owner, its status.
  if (copy && runs_exit_handler && handler.kind == Handler::kAtExit && handler.owner && is_tearing_down() &&
      put_first(handler))
    copy->function = reinterpret_cast<uintptr_t>(+[] {});
  errno = saved;
  return copy;
}

void on_handler_due(Handler &handler) {
  const int saved = errno;
  Tier tier = kNotKept;
  if (handler.kind == Handler::kThreadLocal) {
    // A thread that ends while the program goes on must still clean up. The first thread's run only in exit. The
    // stack's own are not put off: that is where a runtime waits for the program's last tasks.
    if ((is_exiting_thread() || this_thread() == this_process()) && tier_at(handler.owner) == kNamed) tier = kNamed;
  } else if (!handler.is_in_finaliser) {
    note_handler_of_exit(handler.status);
    if (reopening_process.load() && !is_tearing_down()) owe_teardown();
    if (!is_tearing_down()) tier = tier_at(handler.owner ? handler.owner : handler.function);
    if (!tier && !is_tearing_down()) end_awaited_loader();
  }
  errno = saved;
  tier ? put_off(handler, tier) : run(handler);
}

// There is no net here, since the process goes on if the call fails.
void on_exec(const char *path, char *const *) {
  const uint32_t self = this_process();
  if (!path || (pinning_process.load() != self && queues_process.load() != self) || !is_runnable(path)) return;
  if (pinning_process.exchange(0) == self) each_released(put_off_released, false);
  while (Handler *handler = take(any)) run(*handler);
  note_released_gone();
}

void on_handler_dropped(Handler &handler) { pool.free(handler); }

// libc has given these to us since their finaliser was put off, or the module is being unloaded behind our back.
void on_handlers_flushed(uintptr_t owner) {
  const auto is_its = [=](const Handler &each) { return each.kind == Handler::kAtExit && each.owner == owner; };
  while (Handler *handler = owner ? take(is_its) : nullptr) run(*handler);
}

void on_finalisers_due(const Finalisers &finalisers) {
  const uintptr_t owner = owner_of_finalisers(finalisers.module);
  const Tier tier = tier_at(owner);
  if (tier && std::exchange(is_finalised[finalisers.module], true)) return;
  put_off(finalisers, owner, is_tearing_down() ? kNotKept : tier);
}

// Without us it would be a new instance, whose handlers would be among the first to run, in a forked child too.
void on_opening(const char *path) {
  if (!is_reopened(path) || is_tearing_down()) return;
  reopening_process.store(this_process());
  owe_teardown();
}

void on_succeeding(uint32_t parent) {
  if (pinning_process.load() != parent) return;
  adopt_released();
  owe_teardown();
}

bool on_closing(const link_map *handle) {
  // At its usual time, among the finalisers, the call would have unloaded nothing else.
  if (is_tearing_down()) return is_latecomer(handle);
  if (pin_kept(handle)) owe_teardown();
  return true;
}

}  // namespace l0guard::inject
