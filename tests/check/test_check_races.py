"""Races at exit that `l0guard check` must provoke, in the forms that compilers and Python give them."""

import platform
import sys

import pytest
from small_programs import check, outcome, python
from support import cli, linux_only

pytestmark = [linux_only, pytest.mark.slow]

LOOPS = """
#include <string.h>
#include <sys/epoll.h>
#include <condition_variable>
#include <thread>
using namespace std::chrono_literals;
volatile bool is_stopped;
struct Owner { int *volatile count = new int; ~Owner() { is_stopped = true, count = 0; } } owner;
auto &mutex = *new std::mutex;
auto &condition = *new std::condition_variable;
template <class F> void loop(F rest) { std::thread([=] { while (!is_stopped) ++*owner.count, rest(); }).detach(); }
int main(int, char **words) {
  const auto is = [=](const char *word) { return !strcmp(words[1], word); };
  if (is("sleep")) loop([] { std::this_thread::sleep_for(20ms); });
  if (is("wait")) loop([] { std::unique_lock lock(mutex); condition.wait_for(lock, 20ms, [] { return is_stopped; }); });
  if (is("select")) loop([] { timeval limit = {0, 20000}; select(0, 0, 0, 0, &limit); });
  if (is("epoll")) loop([set = epoll_create(1)] { epoll_event event; epoll_wait(set, &event, 1, 20); });
  if (is("beside another")) {
    loop([] { usleep(20000); });
    std::thread([] { for (;;) mutex.lock(), mutex.unlock(), usleep(500); }).detach();
  }
  usleep(210000);
}"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs the trap flag")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_loop_that_only_tests_a_flag(build, level):
    """Several runs, since a busy machine may not let the thread run in time."""
    program = build(LOOPS, "-std=c++17", level)
    for rest in ("sleep", "wait", "select", "epoll", "beside another"):
        assert outcome(check("--any-program", "--repeat", 4, "--", program, rest)) == [("crash", "running-thread")], (
            rest
        )


EXTENSION = """
extern "C" { void *PyEval_SaveThread(), PyEval_RestoreThread(void *); }
struct Table { int *volatile count = new int; ~Table() { count = 0; } } table;
extern "C" void work() noexcept { PyEval_RestoreThread(PyEval_SaveThread()); }
extern "C" void count() { void *own = PyEval_SaveThread(); ++*table.count; PyEval_RestoreThread(own); }
"""


@pytest.mark.skipif(sys.version_info >= (3, 13, 8), reason="this Python parks such a thread")
@pytest.mark.parametrize("work", ["library.work()", "library.count()", "print(flush=True)"])
def test_a_daemon_thread_that_mostly_sleeps(build, tmp_path, work):
    script = f"""import ctypes, threading, time
library = ctypes.PyDLL({str(build(EXTENSION, name="extension.so"))!r})
def loop():
    while True: {work}, time.sleep(0.04)
threading.Thread(target=loop, daemon=True).start()
time.sleep(0.1)"""
    report = check("--any-program", "--repeat", 4, "--env", "PYTHONUNBUFFERED=", "--", *python(tmp_path, script))
    assert [each["what"] for each in report["findings"]] == ["crash"]


def test_a_thread_is_let_go_if_the_exit_waits_for_it_with_a_limit(build):
    """The run of `--repeat` that has the longest delays would hold it for longer than that."""
    program = build("""#include <semaphore.h>
        volatile bool is_stopped; sem_t ended;
        void *loop(void *) { while (!is_stopped) usleep(1000); return sem_post(&ended), nullptr; }
        int main() {
          pthread_t thread;
          sem_init(&ended, 0, 0), pthread_create(&thread, 0, loop, 0), pthread_detach(thread), usleep(20000);
          atexit([] {
            timespec limit;
            clock_gettime(CLOCK_REALTIME, &limit), ++limit.tv_sec, is_stopped = true;
            if (sem_timedwait(&ended, &limit)) puts("gave up");
          });
        }""")
    assert cli("check", "--any-program", "--repeat", 4, "--", program)[:2] == (0, "")
