#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "platform/platform.hpp"

namespace l0guard::platform {

int create_file(const char *path, File &file) {
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  struct stat info = {};
  int error = 0;
  if (fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode)) {
    // Lock before emptying, or a child that inherits a tracer's settings wipes its parent's trace.
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      error = EBUSY;
    } else if (info.st_size > 0 && ftruncate(descriptor, 0) != 0) {
      error = errno;
    }
  }
  if (error) {
    close(descriptor);
    return error;
  }
  file = descriptor;
  return 0;
}

int write_file(File file, const char *bytes, size_t size) {
  // Callers hold a lock, so the thread must not be cancelled in write.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  int error = 0;
  while (size > 0 && !error) {
    const ssize_t written = write(static_cast<int>(file), bytes, size);
    if (written >= 0) {
      bytes += written;
      size -= static_cast<size_t>(written);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  pthread_setcancelstate(cancel_state, &cancel_state);
  return error;
}

int close_file(File file) {
  // A child between its fork and its exec would keep the lock past the close.
  flock(static_cast<int>(file), LOCK_UN);
  return close(static_cast<int>(file)) == 0 ? 0 : errno;
}

void disown_file(File file) { close(static_cast<int>(file)); }

void write_stderr(const char *bytes, size_t size) { write_file(STDERR_FILENO, bytes, size); }

}  // namespace l0guard::platform
