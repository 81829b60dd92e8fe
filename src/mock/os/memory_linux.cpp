#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "mock/os/memory.hpp"

namespace l0guard::os {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr int kSeals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW;
constexpr size_t kReservationAlignment = 65536;

char *pointer(uintptr_t address) { return reinterpret_cast<char *>(address); }

uintptr_t map(uintptr_t address, size_t size, int protection, int flags, int descriptor = -1, uint64_t offset = 0) {
  void *pages = mmap(pointer(address), size, protection, flags, descriptor, static_cast<off_t>(offset));
  return pages == MAP_FAILED ? 0 : reinterpret_cast<uintptr_t>(pages);
}

// A page of zeros is left out, so that memory which was never used takes no room.
void copy_pages(char *to, const char *from, size_t size) {
  const size_t page = page_size();
  for (size_t at = 0; at < size; at += page) {
    if (from[at] || std::memcmp(from + at, from + at + 1, page - 1) != 0) std::memcpy(to + at, from + at, page);
  }
}

}  // namespace

bool is_readable(uintptr_t address) {
  // This compares the word and moves no waiter. Unlike process_vm_readv, no sandbox forbids it.
  const int before = errno;
  const bool readable =
      syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, address, 0) >= 0 || errno == EAGAIN;
  errno = before;
  return readable;
}

size_t page_size() { return static_cast<size_t>(getpagesize()); }

uintptr_t reserve(uintptr_t hint, size_t size) {
  if (const uintptr_t got = hint ? map(hint, size, PROT_NONE, kPrivate) : 0) {
    if (got == hint) return got;
    release(got, size);
  }
  const uintptr_t wide = map(0, size + kReservationAlignment, PROT_NONE, kPrivate);
  if (!wide) return 0;
  const size_t before = -wide % kReservationAlignment;
  if (before) release(wide, before);
  release(wide + before + size, kReservationAlignment - before);
  return wide + before;
}

uintptr_t map_aliasable(size_t size) { return map(0, size, kReadWrite, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE); }
void release(uintptr_t address, size_t size) { munmap(pointer(address), size); }
bool commit(uintptr_t address, size_t size) { return map(address, size, kReadWrite, kPrivate | MAP_FIXED) != 0; }
void decommit(uintptr_t address, size_t size) { map(address, size, PROT_NONE, kPrivate | MAP_FIXED); }

bool set_accessible(uintptr_t address, size_t size, bool is_accessible) {
  return mprotect(pointer(address), size, is_accessible ? kReadWrite : PROT_NONE) == 0;
}

void on_access_fault(bool (*)(uintptr_t)) {}

void prefer_large_pages(uintptr_t address, size_t size) {
  madvise(reinterpret_cast<void *>(address), size, MADV_HUGEPAGE);
}

bool alias(uintptr_t from, uintptr_t address, size_t size) {
  // An old size of 0 asks for a second mapping of shared pages.
  return mremap(pointer(from), 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, pointer(address)) != MAP_FAILED;
}

const bool kCanShare = true;

File share(uintptr_t address, size_t size, size_t file_size) {
  const int descriptor = memfd_create("l0guard-mock", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (descriptor < 0) return {};
  const bool sized =
      ftruncate(descriptor, static_cast<off_t>(file_size)) == 0 && fcntl(descriptor, F_ADD_SEALS, kSeals) == 0;
  if (const uintptr_t copy = sized ? map_file(descriptor, 0, size) : 0) {
    copy_pages(pointer(copy), pointer(address), size);
    release(copy, size);
    if (map(address, size, kReadWrite, MAP_SHARED | MAP_FIXED, descriptor)) return describe_file(descriptor);
  }
  close(descriptor);
  return {};
}

File describe_file(int descriptor) {
  struct stat status = {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) return {};
  return {descriptor, status.st_ino, static_cast<uint64_t>(status.st_size)};
}

bool is_shared_memory(int descriptor) {
  const int seals = fcntl(descriptor, F_GET_SEALS);
  return seals >= 0 && (seals & kSeals) == kSeals;
}

File duplicate(int descriptor) { return describe_file(fcntl(descriptor, F_DUPFD_CLOEXEC, 3)); }

File open_in_process(uint32_t process, int descriptor) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/%u/fd/%d", process, descriptor);
  // The number may be another file's by now, and to open a pipe or a device has effects.
  constexpr char kOurs[] = "/memfd:l0guard-mock";
  char target[sizeof kOurs] = {};
  if (readlink(path, target, sizeof target - 1) < 0 || std::strcmp(target, kOurs) != 0) return {};
  return describe_file(open(path, O_RDWR | O_CLOEXEC));
}

void close_file(const File &file) {
  if (file.identity && describe_file(file.descriptor).identity == file.identity) close(file.descriptor);
}

uintptr_t map_file(int descriptor, uint64_t offset, size_t size) {
  return map(0, size, kReadWrite, MAP_SHARED, descriptor, offset);
}

}  // namespace l0guard::os
