#include "platform/files.hpp"

#include <cerrno>

#include "platform/platform.hpp"
#include "system.hpp"

namespace l0guard::platform {
namespace {

// Files go through the system and not the C runtime, whose locks a killed thread may hold.
int last_error() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
      return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
      return EACCES;
    case ERROR_INVALID_NAME:
      return EINVAL;
    case ERROR_SHARING_VIOLATION:
      return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    default:
      return EIO;
  }
}

}  // namespace

int create_file(const char *path, File &file) {
  const Wide wide(path);
  if (!wide.get()) return ENOMEM;
  const HANDLE handle =
      CreateFileW(wide.get(), GENERIC_WRITE, FILE_SHARE_READ, nullptr, CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (handle == INVALID_HANDLE_VALUE) return last_error();
  file = reinterpret_cast<File>(handle);
  return 0;
}

int write_file(File file, const char *bytes, size_t size) {
  while (size > 0) {
    DWORD written = 0;
    const auto part = static_cast<DWORD>(size < MAXLONG ? size : MAXLONG);
    if (!WriteFile(reinterpret_cast<HANDLE>(file), bytes, part, &written, nullptr)) return last_error();
    bytes += written;
    size -= written;
  }
  return 0;
}

int close_file(File file) { return CloseHandle(reinterpret_cast<HANDLE>(file)) ? 0 : last_error(); }

void disown_file(File file) { close_file(file); }

void write_stderr(const char *bytes, size_t size) {
  write_file(reinterpret_cast<File>(GetStdHandle(STD_ERROR_HANDLE)), bytes, size);
}

}  // namespace l0guard::platform
