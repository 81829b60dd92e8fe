#include "hook.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace l0guard::platform {
namespace {

struct Request {
  const link_map *module;
  Function hook;
  std::atomic<Function> *displaced;
  bool placed;
};

// DT_FINI_ARRAY runs from its last entry to its first.
Function *first_finaliser(const link_map *module) {
  const uintptr_t array = dynamic_entry(module, DT_FINI_ARRAY);
  const size_t size = dynamic_entry(module, DT_FINI_ARRAYSZ);
  return array && size ? reinterpret_cast<Function *>(module->l_addr + array + size) - 1 : nullptr;
}

int patch(dl_phdr_info *info, size_t, void *argument) {
  auto &request = *static_cast<Request *>(argument);
  Function *entry = first_finaliser(request.module);
  if (!entry) return 1;
  const auto address = reinterpret_cast<uintptr_t>(entry);
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  const uintptr_t page = address & ~(page_size - 1);
  int protection = -1;
  bool relro = false;
  for (int i = 0; i < info->dlpi_phnum; ++i) {
    const ElfW(Phdr) &segment = info->dlpi_phdr[i];
    const uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
    const uintptr_t end = begin + segment.p_memsz;
    if (address < begin || address >= end) continue;
    if (segment.p_type == PT_LOAD) protection = static_cast<int>(segment.p_flags);
    // glibc leaves the last, partial page of RELRO writable.
    if (segment.p_type == PT_GNU_RELRO) relro = page + page_size <= end;
  }
  if (protection < 0) return 0;  // another module
  if (!(protection & PF_W)) return 1;
  if (relro && mprotect(reinterpret_cast<void *>(page), page_size, PROT_READ | PROT_WRITE) != 0) return 1;
  request.displaced->store(*entry);
  __atomic_store_n(entry, request.hook, __ATOMIC_RELEASE);
  if (relro) mprotect(reinterpret_cast<void *>(page), page_size, PROT_READ);
  request.placed = true;
  return 1;
}

}  // namespace

link_map *program_module;

uintptr_t dynamic_entry(const link_map *module, int tag) {
  for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

bool place_hook(const link_map *module, Function hook, std::atomic<Function> &displaced) {
  // dl_iterate_phdr holds a process-wide lock during the callback. Without it, another copy of l0guard
  // could make the page read-only again between this copy's mprotect and its write.
  Request request = {module, hook, &displaced, false};
  dl_iterate_phdr(patch, &request);
  return request.placed;
}

}  // namespace l0guard::platform
