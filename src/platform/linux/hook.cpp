// The first-finaliser hook: the only place where l0guard writes to another module's memory.
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "internal.hpp"

namespace l0guard::platform {
namespace {

// DT_FINI_ARRAY runs from its last entry to its first.
Function *first_finaliser(const link_map *module) {
  uintptr_t array = 0;
  size_t size = 0;
  for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAY) array = entry->d_un.d_ptr;
    if (entry->d_tag == DT_FINI_ARRAYSZ) size = entry->d_un.d_val;
  }
  return array && size ? reinterpret_cast<Function *>(module->l_addr + array + size) - 1 : nullptr;
}

// The module's headers cannot say: another tool may have changed it. The kernel adds zero there, or reports a fault.
bool is_writable(void *address) {
  int unused = 0;
  return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, address,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

bool is_executable(uintptr_t address) {
  FILE *maps = std::fopen("/proc/self/maps", "rce");
  if (!maps) return false;
  unsigned long end = 0;
  char mode[5] = {};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them
  while (std::fscanf(maps, "%*x-%lx %4s%*[^\n]", &end, mode) == 2 && end <= address) {
  }
  std::fclose(maps);
  return mode[2] == 'x';
}

// Another copy of l0guard must not make the page read-only again between this copy's look and its write. The copies
// share no symbol, but they do share stderr, whose lock a fork resets. A thread that is blocked in a write has it for
// long, so the wait is short.
bool exclude_other_copies() {
  for (const uint64_t deadline = now() + 100000000; ftrylockfile(stderr) != 0; sleep_briefly()) {
    if (now() >= deadline) return false;
  }
  return true;
}

}  // namespace

bool place_hook(const link_map *module, Function hook, std::atomic<Function> &displaced) {
  const KeptErrno kept;
  Function *entry = first_finaliser(module);
  if (!entry) return false;
  const auto address = reinterpret_cast<uintptr_t>(entry);
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  void *page = reinterpret_cast<void *>(address & ~(page_size - 1));
  const int read_only = is_executable(address) ? PROT_READ | PROT_EXEC : PROT_READ;

  const bool excluding = exclude_other_copies();
  const bool was_writable = is_writable(static_cast<void *>(entry));
  // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): if someone made it executable, a thread may be running there
  const bool writable = was_writable || mprotect(page, page_size, read_only | PROT_WRITE) == 0;
  if (writable) {
    Function found = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    do {
      displaced.store(found);
    } while (!__atomic_compare_exchange_n(entry, &found, hook, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    if (!was_writable) mprotect(page, page_size, read_only);
  }
  if (excluding) funlockfile(stderr);
  return writable;
}

}  // namespace l0guard::platform
