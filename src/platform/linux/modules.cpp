#include <dlfcn.h>

#include <cstring>
#include <utility>

#include "fork.hpp"
#include "hook.hpp"

namespace l0guard::platform {
namespace {

// A hook gets no argument, so each watched module needs a function of its own.
constexpr size_t kMaxWatched = 16;

struct Watched {
  std::atomic<Module> module;  // null if the entry is free
  std::atomic<Function> displaced;
  std::atomic<bool> dying;
};

Watched watched[kMaxWatched];
std::atomic<Callback> on_unloading;

void run_hook(Watched &entry) {
  entry.dying.store(true);
  on_unloading.load()(entry.module.load());
  entry.displaced.load()();
  entry.module.store(nullptr);
  entry.dying.store(false);
}

template <size_t... kIndex>
Function hook_for(size_t index, std::index_sequence<kIndex...>) {
  static constexpr Function kHooks[] = {[] { run_hook(watched[kIndex]); }...};
  return kHooks[index];
}

const link_map *link_map_of(Module module) {
  link_map *map = nullptr;
  dlinfo(module, RTLD_DI_LINKMAP, static_cast<void *>(&map));
  return map;
}

Watch watch_locked(Module module, const link_map *map) {
  for (const Watched &entry : watched) {
    if (entry.module.load() == module) return entry.dying.load() ? Watch::kDying : Watch::kArmed;
  }
  for (size_t i = 0; i < kMaxWatched; ++i) {
    Watched &entry = watched[i];
    if (Module vacant = nullptr; !entry.module.compare_exchange_strong(vacant, module)) continue;
    if (place_hook(map, hook_for(i, std::make_index_sequence<kMaxWatched>()), entry.displaced)) {
      return Watch::kArmed;
    }
    entry.module.store(nullptr);
    break;
  }
  return Watch::kRefused;
}

// Reads the string table, since dlsym would need each module opened. One that only imports the name is
// found too, which costs no more than an earlier drain.
bool mentions(const link_map *module, const char *symbol) {
  uintptr_t strings = dynamic_entry(module, DT_STRTAB);
  if (!strings) return false;
  if (strings < module->l_addr) strings += module->l_addr;  // glibc relocates the entry only where it is writable
  return memmem(reinterpret_cast<void *>(strings), dynamic_entry(module, DT_STRSZ), symbol, std::strlen(symbol) + 1);
}

}  // namespace

Module open_module(const char *name) {
  Module module = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (!module) dlerror();  // the host must not find this error
  return module;
}

// The hook drains before the loader goes, so calls take no reference here.
bool retain_module(Module) { return false; }

void close_module(Module module) { dlclose(module); }

Function find_function(Module module, const char *name) {
  void *address = dlsym(module, name);
  if (!address) {
    dlerror();
    return nullptr;
  }
  // dlsym also searches dependencies: a library that links the loader is not the loader.
  Dl_info info;
  link_map *definer = nullptr;
  dladdr1(address, &info, reinterpret_cast<void **>(&definer), RTLD_DL_LINKMAP);
  return definer == link_map_of(module) ? reinterpret_cast<Function>(address) : nullptr;
}

Watch watch_module(Module module, Callback unloading) {
  on_unloading.store(unloading);
  const link_map *map = link_map_of(module);
  const ForkLock lock;
  return watch_locked(module, map);
}

bool watch_modules_with(const char *symbol) {
  // The list of modules holds still during a callback. A module's handle is its link_map.
  const auto watch_all = [](dl_phdr_info *, size_t, void *name) {
    for (link_map *map = program_module->l_next; map; map = map->l_next) {
      if (mentions(map, static_cast<const char *>(name)) && watch_locked(map, map) == Watch::kRefused) return -1;
    }
    return 1;
  };
  const ForkLock lock;
  return dl_iterate_phdr(watch_all, const_cast<char *>(symbol)) > 0;
}

}  // namespace l0guard::platform
