// The `l0guard` command on Linux. It notes how it was started, and becomes the Python script beside it.
//
// A user's command must start as it would have without us, and Python cannot find out how that is: it ignores SIGPIPE
// and SIGXFSZ before any of our code runs, and keeps no record of what they were. The script may also begin in /bin/sh,
// which adds some variables and drops others. l0guard/cli/start.py reads the note.
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

// The note has the ignored signals, the blocked signals, and then each variable. A NUL ends each of these.
bool write_note(int note) {
  sigset_t ignored, blocked;
  sigemptyset(&ignored);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) sigaddset(&ignored, number);
  }
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  // A limit on the size of files applies to the note too, and must not end this process.
  bool written = signal(SIGXFSZ, SIG_IGN) != SIG_ERR;
  const sigset_t *const sets[] = {&ignored, &blocked};
  for (const sigset_t *set : sets) {
    for (int number = 1; number < NSIG; ++number)
      if (sigismember(set, number) == 1) written = written && dprintf(note, "%d ", number) > 0;
    written = written && write(note, "", 1) == 1;
  }
  for (char **variable = environ; *variable; ++variable) written = written && dprintf(note, "%s%c", *variable, 0) > 0;
  return written;
}

// Where there can be no note, the script does as `python -m l0guard` does.
void leave_note() {
  const int first = memfd_create("l0guard", 0);
  if (first < 0) return;
  const int note = fcntl(first, F_DUPFD, 3);  // a standard stream may be closed
  close(first);
  char number[16];
  if (note >= 0 && write_note(note) && snprintf(number, sizeof number, "%d", note) > 0 &&
      setenv("L0GUARD_START", number, 1) == 0) {
    // Until Python is ready for it, Ctrl-C would print a traceback.
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, nullptr);
  } else if (note >= 0) {
    close(note);
  }
}

void become_script_beside(const char *file, char **arguments) {
  const char *const slash = strrchr(file, '/');
  char script[PATH_MAX];
  if (snprintf(script, sizeof script, "%.*sl0guard-python", slash ? int(slash + 1 - file) : 0, file) < PATH_MAX)
    execv(script, arguments);
}

}  // namespace

int main(int, char **arguments) {
  leave_note();
  // pipx puts a link to this file on the PATH, and none to the script. uv may install a link into its cache.
  const auto *const called = reinterpret_cast<const char *>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  char real[PATH_MAX];
  if (realpath(called, real)) become_script_beside(real, arguments);
  become_script_beside(called, arguments);
  dprintf(STDERR_FILENO, "l0guard: cannot run l0guard-python, the script beside %s: %s\n", called, strerror(errno));
  return 2;
}
