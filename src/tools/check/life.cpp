#include "tools/check/life.hpp"

#include <utility>

#include "tools/check/call.hpp"
#include "tools/check/handles.hpp"
#include "tools/check/objects.hpp"
#include "tools/check/sync.hpp"

namespace l0guard::check {
namespace {

using tools::Module;
using tools::Part;
using Function = void (*)();

// A finaliser gets no argument, so each watched module needs a hook of its own.
constexpr size_t kMaxParts = 32;

struct Watched {
  std::atomic<const link_map *> map;  // null if the place is free
  std::atomic<bool> is_new;
  std::atomic<uintptr_t> serial;
  Function displaced;
};

Life state;
Watched parts[kMaxParts];
std::atomic<const link_map *> loader;
std::atomic<bool> has_new_parts;
std::atomic<bool> prepared;
uintptr_t part_count;
__attribute__((tls_model("initial-exec"))) thread_local Reference fork_record;

void die(const Stack &stack, bool is_loader) {
  Reference record = 0;
  {
    const Lock lock;
    Death &death = is_loader ? state.loader : state.runtime;
    if (death.has_come) return;
    record = report({!stack.depth ? "end" : stack.is_in_unload() ? "unload" : "exit"}, stack.outside_runtime());
    death = {true, record};
    if (is_loader && state.runtime.has_come) return;
    state.runtime = death;
  }
  overtake_calls(record);
}

void run_hook(Watched &part) {
  part.map.load() == loader.load() ? die(Stack::here(), true) : driver_dies();
  part.displaced();
}

template <size_t... kIndex>
Function hook_for(const Watched &part, std::index_sequence<kIndex...>) {
  static constexpr Function kHooks[] = {[] { run_hook(parts[kIndex]); }...};
  return kHooks[&part - parts];
}

// DT_FINI_ARRAY runs from its last entry to its first. A guard attaches later and does the same, so its hook runs
// first.
void hook_first_finaliser(Watched &part, const Module &module) {
  const size_t size = module.value(DT_FINI_ARRAYSZ);
  if (!size) return;
  Function *entry = reinterpret_cast<Function *>(module.base + module.value(DT_FINI_ARRAY) + size) - 1;
  if (const tools::Writable writable(module, static_cast<void *>(entry), sizeof *entry); writable) {
    part.displaced = std::exchange(*entry, hook_for(part, std::make_index_sequence<kMaxParts>()));
  } else {
    report({"unwatched", module.name});
  }
}

// The handler is registered in the driver's name, so that `protect` drops it with the driver's own.
void mark_static_destructors(const Watched &part, const Module &driver) {
  using Handler = void (*)(void *);
  const Handler marker = [](void *serial) {
    for (const Watched &each : parts) {
      if (each.map.load() && each.serial.load() == reinterpret_cast<uintptr_t>(serial)) die(Stack::here(), false);
    }
  };
  const auto at_exit = reinterpret_cast<int (*)(Handler, void *, void *)>(programs_function("__cxa_atexit"));
  at_exit(marker, reinterpret_cast<void *>(part.serial.load()), driver.dynamic);
}

bool begin_instance(const link_map *map) {
  static const bool can_report = open_report();
  if (!can_report) return false;
  if (loader.load()) {
    report({"unwatched", map->l_name});
    return false;
  }
  const Lock lock;
  if (state.loader_closed) after_reload(state.loader.record);
  state.runtime = state.loader = {};
  state.loader_closed = state.loader_unloaded = false;
  loader.store(map);
  return true;
}

}  // namespace

const Life &life() { return state; }

bool part_opened(const link_map *map) {
  const Part part = Module::of(map).part();
  if (part == Part::kLoader ? !begin_instance(map) : part != Part::kDriver) return false;
  for (Watched &place : parts) {
    if (place.map.load()) continue;
    place.serial.store(++part_count);
    place.map.store(map);
    place.is_new.store(true);
    has_new_parts.store(true);
    break;
  }
  return part == Part::kLoader;
}

void part_closed(const link_map *map) {
  for (Watched &part : parts) {
    if (part.map.load() == map) part.map.store(nullptr);
  }
  if (map != loader.load()) return;
  const Stack stack = Stack::here();
  die(stack, true);
  state.loader_unloaded = stack.is_in_unload();
  state.loader_closed = true;
  loader.store(nullptr);
}

void prepare() {
  if (prepared.load(std::memory_order_relaxed) || prepared.exchange(true)) return;
  report({"used"});
  prepare_stacks();
  const Function before = [] { fork_record = remember({"fork"}, Stack::here()); };
  const Function in_child = [] {
    reset_lock_and_thread();
    forget_other_threads();
    after_fork(fork_record);
  };
  using Register = int (*)(Function, Function, Function, void *);
  reinterpret_cast<Register>(programs_function("__register_atfork"))(before, nullptr, in_child, nullptr);
}

void watch_new_parts() {
  if (!has_new_parts.load(std::memory_order_relaxed) || !has_new_parts.exchange(false)) return;
  for (Watched &part : parts) {
    if (!part.is_new.exchange(false)) continue;
    // This waits for another thread's `dlopen`, which may be relocating the module, or may yet fail.
    programs_function("exit");
    const link_map *map = part.map.load();
    if (!map || observe_if_mock(Module::of(map))) continue;
    hook_first_finaliser(part, Module::of(map));
    if (map != loader.load()) mark_static_destructors(part, Module::of(map));
  }
}

// Before exit, a driver goes either with the loader, whose hook has run by then, or because nobody uses it.
void driver_dies() {
  if (const Stack stack = Stack::here(); stack.is_in_exit() || !stack.is_in_unload()) die(stack, false);
}

}  // namespace l0guard::check
