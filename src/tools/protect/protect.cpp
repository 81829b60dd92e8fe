// The library of `l0guard protect`. Preloaded, it keeps Level Zero's loader, layers and drivers alive until the process
// is gone. A module can die in three ways, and each has its answer here:
//
//   its exit handlers, and with them its static destructors    __cxa_atexit does not register them
//   dlclose                                                    the module is pinned first
//   its finalisers, which the dynamic linker runs at exit      they are struck from its dynamic section first
//
// Other libraries' constructors may call in here before this one's would run, so it has none.
#include <l0guard/portability.h>

#include <atomic>
#include <cstdio>
#include <cstring>

#include "tools/linker/module.hpp"

using namespace l0guard::tools;

namespace {

using Function = void (*)();

constexpr size_t kMaxParts = 64;

// Pinned modules never go, so an address is enough to know one.
std::atomic<Elf64_Dyn *> pinned[kMaxParts];
Function finalise_all;

void warn(const Module &module, const char *why) {
  std::fprintf(stderr, "l0guard protect: %s is not protected: %s\n", module.name, why);
}

// The definition that a program would have had without this library, or null.
template <class Signature>
class Next {
 public:
  constexpr explicit Next(const char *name) : name_(name) {}

  operator Signature *() {
    if (!known_.load()) {
      address_.store(dlsym(RTLD_NEXT, name_));
      if (!address_.load()) dlerror();  // the program must not find this error
      known_.store(true);
    }
    return reinterpret_cast<Signature *>(address_.load());
  }

 private:
  const char *name_;
  std::atomic<void *> address_{};
  std::atomic<bool> known_{};
};

Module module_of(const dl_phdr_info &info) {
  Module module = {info.dlpi_addr, nullptr, info.dlpi_name};
  for (const Elf64_Phdr &segment : Range<const Elf64_Phdr>{info.dlpi_phdr, info.dlpi_phnum}) {
    if (segment.p_type == PT_DYNAMIC) module.dynamic = reinterpret_cast<Elf64_Dyn *>(module.base + segment.p_vaddr);
  }
  return module;
}

// The list of modules holds still during a visit, which must not call the dynamic linker.
template <class Visit>
void each_module(Visit visit) {
  const auto call = [](dl_phdr_info *info, size_t, void *visitor) {
    (*static_cast<Visit *>(visitor))(*info);
    return 0;
  };
  dl_iterate_phdr(call, &visit);
}

// glibc's dl_find_object.
struct FoundObject {
  uint64_t flags, begin, end;
  link_map *map;
  uint64_t reserved[16];
};

Module module_at(void *address) {
  Module found = {0, nullptr, ""};
  // It is in glibc from 2.35. Unlike dl_iterate_phdr it takes no lock, which a forked child could find taken for good.
  static Next<int(void *, FoundObject *)> find_object("_dl_find_object");
  if (FoundObject object = {}; find_object) return find_object(address, &object) == 0 ? Module::of(object.map) : found;
  each_module([&](const dl_phdr_info &info) {
    for (const Elf64_Phdr &segment : Range<const Elf64_Phdr>{info.dlpi_phdr, info.dlpi_phnum}) {
      const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - info.dlpi_addr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && offset < segment.p_memsz) found = module_of(info);
    }
  });
  return found;
}

bool is_pinned(const Module &module) {
  for (const auto &each : pinned) {
    if (each.load() == module.dynamic) return true;
  }
  return false;
}

bool pin(const Module &module) {
  if (is_pinned(module)) return true;
  if (!dlopen(module.name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
    warn(module, dlerror());
    return false;
  }
  for (auto &place : pinned) {
    if (Elf64_Dyn *vacant = nullptr; place.compare_exchange_strong(vacant, module.dynamic)) break;
  }
  return true;
}

template <class Act>
void each_part(Act act) {
  Module parts[kMaxParts];
  size_t count = 0;
  each_module([&](const dl_phdr_info &info) {
    const Module module = module_of(info);
    if (count < kMaxParts && module.part() != Part::kNone) parts[count++] = module;
  });
  for (const Module &module : Range<Module>{parts, count}) act(module);
}

// Whether the module has registered its exit handlers with libc directly. A slot that is bound lazily, and has not been
// used, still points into the module.
bool bypasses_this_library(const Module &module) {
  static constexpr Elf64_Sxword kTables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
  for (const auto &[table, size] : kTables) {
    for (const auto &slot :
         Range<Elf64_Rela>{module.table<Elf64_Rela>(table), module.value(size) / sizeof(Elf64_Rela)}) {
      const size_t symbol = ELF64_R_SYM(slot.r_info);
      if (!symbol || std::strcmp(module.name_of(module.table<Elf64_Sym>(DT_SYMTAB)[symbol]), "__cxa_atexit") != 0)
        continue;
      const Module target = module_at(*reinterpret_cast<void **>(module.base + slot.r_offset));
      return target.dynamic && target.definition("gnu_get_libc_version");
    }
  }
  return false;
}

void nothing() {}

void strike_finalisers(const Module &module) {
  const auto set = [&](Elf64_Sxword tag, uint64_t value) {
    Elf64_Dyn *entry = module.entry(tag);
    if (!entry) return true;
    const Writable writable(module, entry, sizeof *entry);
    if (writable) entry->d_un.d_val = value;
    return static_cast<bool>(writable);
  };
  if (!set(DT_FINI_ARRAYSZ, 0) || !set(DT_FINI, reinterpret_cast<uintptr_t>(nothing) - module.base)) {
    warn(module, "the system refuses to make its list of finalisers writable");
  } else if (bypasses_this_library(module)) {
    warn(module, "its exit handlers went straight to libc, as they do under RTLD_DEEPBIND");
  }
}

// Not sooner, since a guard needs the finalisers to be there when it attaches. This is a destructor as well, for a
// program that starts without __libc_start_main.
__attribute__((destructor)) void before_finalisers() {
  static std::atomic<bool> done;
  if (!done.exchange(true)) each_part(strike_finalisers);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): these stand in for glibc's
extern "C" {

L0GUARD_EXPORT int __cxa_atexit(void (*handler)(void *), void *argument, void *owner) {
  static Next<decltype(__cxa_atexit)> next(__func__);
  const Module module = module_at(owner ? owner : reinterpret_cast<void *>(handler));
  // A module that could still be unloaded must keep its handlers, which may have threads to stop.
  if (module.part() != Part::kNone && pin(module)) return 0;
  return next(handler, argument, owner);
}

// Whatever is closed may hold the last reference to a part of the runtime.
L0GUARD_EXPORT int dlclose(void *handle) noexcept {
  static Next<int(void *)> next(__func__);
  each_part(pin);
  return next(handle);
}

// `finalise` is the dynamic linker's exit handler, which runs every module's finalisers.
L0GUARD_EXPORT int __libc_start_main(Function main, int count, char **words, Function init, Function fini,
                                     Function finalise, void *stack) {
  static Next<decltype(__libc_start_main)> next(__func__);
  finalise_all = finalise;
  const Function instead = [] {
    before_finalisers();
    if (finalise_all) finalise_all();
  };
  return next(main, count, words, init, fini, instead, stack);
}
}
// NOLINTEND(bugprone-reserved-identifier)
