#include "protect/kept.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "inject/linux/hooks.hpp"
#include "inject/linux/preload/link_maps.hpp"
#include "inject/linux/preload/loads.hpp"
#include "protect/names.hpp"
#include "protect/settings.hpp"
#include "protect/tracers.hpp"

namespace l0guard::protect {
namespace {

using namespace inject;

struct Kept {
  const link_map *map;
  const link_map *user;  // the one for whose sake it is kept, or null
  Tier tier;
  uintptr_t begin, end;
};

// As of a version of the loads.
Kept all[kMaxModules];
std::atomic<size_t> count;
uint32_t version = UINT32_MAX;

// Pinned where they would have been unloaded. It needs the dynamic linker's lock.
const link_map *released[kMaxModules];
std::atomic<size_t> released_count;
std::atomic<pid_t> releasing_process;  // the latest
bool has_pinned_loader;

uintptr_t owners[kMaxModules];
// The modules as the finalisers began. Some may have been unloaded since.
const link_map *finalised[kMaxModules];
std::atomic<size_t> finalised_count;

Range<Kept> kept() { return {all, count.load()}; }

Kept *find(const link_map *map) {
  Kept *found = std::find_if(all, kept().end(), [=](const Kept &each) { return each.map == map; });
  return found == kept().end() ? nullptr : found;
}

bool was_released(const link_map *map) { return std::count(released, released + released_count.load(), map); }

Tier own_tier(const link_map *map) {
  const bool named = is_named(ElfModule::of(map)) || was_released(map);
  const Runtime *runtime = runtime_of(map);
  return !runtime ? named ? kNamed : kNotKept : runtime->is_of_drivers ? kDrivers : kAboveDrivers;
}

void add(const link_map *map, const link_map *user, Tier tier) {
  Kept added = {map, user, tier, UINTPTR_MAX, 0};
  for (const Elf64_Phdr &segment : ElfModule::of(map).segments()) {
    if (segment.p_type != PT_LOAD) continue;
    added.begin = std::min(added.begin, map->l_addr + segment.p_vaddr);
    added.end = map->l_addr + segment.p_vaddr + segment.p_memsz;
  }
  if (count.load() == kMaxModules) return;
  all[count.load()] = added;
  count.fetch_add(1);
}

// What a module uses must last as long as it does.
void keep_what_is_used(const Kept &user) {  // NOLINT(misc-no-recursion)
  // NOLINTNEXTLINE(misc-no-recursion)
  each_module([&](const link_map *map) {
    Kept *known = find(map);
    if (known && known->tier >= user.tier) return;
    if (!links(ElfModule::of(user.map), ElfModule::of(map)) && !has_opened(user.map, map)) return;
    if (!known && !is_essential(ElfModule::of(map))) add(map, user.map, user.tier);
    known = find(map);
    if (!known) return;
    known->tier = user.tier;
    keep_what_is_used(*known);
  });
}

void refresh() {
  if (version == loads_version()) return;
  const UnloadsHeld held;
  version = loads_version();
  count.store(0);
  each_module([](const link_map *map) {
    if (const Tier tier = own_tier(map)) add(map, nullptr, tier);
  });
  for (const Kept &each : kept()) keep_what_is_used(each);
  if (!released_count.load() || releasing_process.load() == getpid()) return;
  for (Kept &each : kept()) {
    if ((each.user || was_released(each.map)) && is_released(each.map)) each.tier = kEnded;
  }
}

void warn(const link_map *map, const char *why) { say("%s is not protected: %s", map->l_name, why); }

// Whether the module has registered its exit handlers with libc directly. A slot that is bound lazily, and has not been
// used, still points into the module.
bool bypasses_this_library(const ElfModule &module) {
  void *const *slot = slot_of(module, "__cxa_atexit");
  const link_map *target = slot ? module_at(*slot) : nullptr;
  return target && is_libc(ElfModule::of(target));
}

// Whether a module that is not kept may have asked this loader for a call at its teardown.
bool is_awaited(const link_map *loader) {
  bool found = false;
  each_module([&](const link_map *map) {
    found = found || ((has_opened(map, loader) || links(ElfModule::of(map), ElfModule::of(loader))) && !own_tier(map) &&
                      may_await_teardown(ElfModule::of(map)));
  });
  return found;
}

// The callback may save a profile, and the program may count on that being done when `dlclose` returns. So such a
// loader goes as it would without us, with all that goes with it, unless it has been pinned before.
bool is_closing_awaited_loader(const link_map *closed) {
  bool found = false;
  each_module([&](const link_map *map) {
    found = found || (!has_pinned_loader && ElfModule::of(map).part() == Part::kLoader &&
                      (map == closed || is_released(map)) && is_awaited(map));
  });
  return found;
}

// The dynamic linker is about to take the module for finalised, so a `dlopen` would run its constructors again.
void strike_constructors(const ElfModule &module) {
  for (const Elf64_Sxword tag : {DT_INIT_ARRAYSZ, DT_INIT}) {
    Elf64_Dyn *entry = module.entry(tag);
    if (!entry) continue;
    if (const Writable writable(module, entry, sizeof *entry); writable)
      entry->d_un.d_val = tag == DT_INIT ? reinterpret_cast<uintptr_t>(+[] {}) - module.base : 0;
  }
}

}  // namespace

Tier tier_at(uintptr_t address) {
  refresh();
  for (const Kept &each : kept()) {
    if (each.begin <= address && address < each.end) return each.tier;
  }
  return kNotKept;
}

// What goes with a module was loaded with it or later, or else with an earlier handle, whose closing has pinned it.
bool pin_kept(const link_map *closed) {
  bool any = false;
  with_linker_lock([&] {
    const link_map *from = first_module();
    while (from && from != closed) from = from->l_next;
    // `dlopen` would run the constructors of one that has been finalised again. The kept ones are pinned by then.
    if (from == first_module() || (finalised_count.load() && !is_latecomer(closed))) return;
    if (is_closing_awaited_loader(closed)) return;
    bool loader_goes = false;
    const auto keep = [&](const link_map *map) {
      if (!pin(map)) return warn(map, dlerror());
      const bool is_loader = ElfModule::of(map).part() == Part::kLoader;
      has_pinned_loader |= is_loader;
      if (released_count.load() == kMaxModules || !is_released(map)) return;
      if (!was_released(map)) released[released_count.load()] = map, released_count.fetch_add(1);
      releasing_process.store(getpid());
      loader_goes |= is_loader;
      any = true;
    };
    bool is_later = false;
    each_module([&](const link_map *map) {
      is_later |= map == from;
      // The program's own may still be waiting for their constructors, which `dlopen` would run out of turn.
      if (!from || !(own_tier(map) || find(map)) || came_with_program(map)) return;
      if (is_later || links(ElfModule::of(from), ElfModule::of(map)) || has_opened(from, map)) keep(map);
    });
    // Without us the loader would call back while the modules that go with it are still mapped.
    const auto keep_if_awaiting = [&](const link_map *map) {
      if (!was_released(map) && is_released(map) && may_await_teardown(ElfModule::of(map))) keep(map);
    };
    if (loader_goes) each_module(keep_if_awaiting, from);
  });
  return any;
}

// Not sooner, since a guard needs the finalisers to be there when it attaches.
void hook_finalisers(bool of_all) {
  if (finalised_count.load()) return;
  version = UINT32_MAX;
  refresh();
  with_linker_lock([=] {
    size_t index = 0;
    each_module([&](const link_map *map) {
      if (finalised_count.load() < kMaxModules) finalised[finalised_count.fetch_add(1)] = map;
      const ElfModule module = ElfModule::of(map);
      const Kept *known = find(map);
      if (!(known || (of_all && (!*module.name || !is_essential(module)))) || index == kMaxModules) return;
      owners[index] = reinterpret_cast<uintptr_t>(module.dynamic);
      const bool is_hooked = inject::hook_finalisers(module, index++);
      if (known) strike_constructors(module);
      if (known && !came_with_program(map)) pin(map);
      if (!known) return;
      if (!is_hooked && !known->user) {
        warn(map, "the system refuses to make its list of finalisers writable");
      } else if (bypasses_this_library(module)) {
        warn(map, "its exit handlers went straight to libc");
      }
    });
  });
}

uintptr_t owner_of_finalisers(size_t index) { return owners[index]; }

bool is_reopened(const char *path) {
  return std::any_of(released, released + released_count.load(),
                     [=](const link_map *map) { return may_name(path, map); });
}

bool is_latecomer(const link_map *map) {
  return finalised_count.load() && !std::count(finalised, finalised + finalised_count.load(), map);
}

void each_released(void (*visit)(const ElfModule &), bool only_unfinalised) {
  refresh();
  const UnloadsHeld held;
  each_module([=](const link_map *map) {
    if (!find(map) || (only_unfinalised && finalised_count.load() && !is_latecomer(map))) return;
    if (was_released(map) || is_released(map)) visit(ElfModule::of(map));
  });
}

bool is_released_loader_awaited() {
  refresh();
  const UnloadsHeld held;
  return std::any_of(released, released + released_count.load(), [](const link_map *map) {
    return ElfModule::of(map).part() == Part::kLoader && is_released(map) && is_awaited(map);
  });
}

void note_released_ended() { releasing_process.store(0), version = UINT32_MAX; }

void adopt_released() { releasing_process.store(getpid()), version = UINT32_MAX; }

void list_kept() {
  refresh();
  const UnloadsHeld held;
  each_module([](const link_map *map) {
    const Runtime *look = looks_like(ElfModule::of(map));
    const Kept *known = find(map);
    if (known && known->user) {
      say("kept %s alive (used by %s)", map->l_name, file_name(known->user->l_name));
    } else if (known) {
      const char *why = is_named(ElfModule::of(map)) ? "named by --keep" : "the loader may call it back";
      say("kept %s alive (%s)", map->l_name, look ? look->what : why);
    } else if (look) {
      say("left %s alone (a tracer, though it looks like %s)", map->l_name, look->what);
    }
  });
  if (!count.load() && settings().job == getpid()) say("kept nothing alive in %s", program_invocation_name);
}

}  // namespace l0guard::protect
