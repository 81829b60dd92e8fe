"""`l0guard protect --rescue`. The generated programs cover the ways to exit, and the kinds of handler."""

import os
import re
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from builds import can_sanitize
from libraries import Folder
from support import cli, linux_only, run, run_tool

from l0guard.launch.linker import PROTECTOR

pytestmark = linux_only

# It does each of its arguments: those before "exit" in main, and the rest in an exit handler.
PROGRAM = r"""
#include <dirent.h>
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <thread>
static char **word, *page;
static sigjmp_buf back;
extern "C" void crash() { *(volatile int *)nullptr = 1; }
extern "C" void hang() { for (;;) pause(); }
extern "C" void corrupt() { void *volatile block = malloc(4000); malloc(1); free(block); free(block); }
static void handle(int number, void (*handler)(int), int flags = 0) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}
static void show_state() {
  int threads = 0;
  for (DIR *folder = opendir("/proc/self/task"); readdir(folder);) ++threads;
  stack_t stack;
  sigaltstack(nullptr, &stack);
  printf("%d %d\n", threads, stack.ss_flags);
  char line[256];
  for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
    if (!strncmp(line, "SigCgt", 6) || !strncmp(line, "SigBlk", 6)) fputs(line, stdout);
}
static void play() {
  while (*word) {
    const std::string step = *word++;
    if (step == "exit") return;
    if (step == "crash") crash();
    if (step == "hang") hang();
    if (step == "corrupt") corrupt();
    if (step == "abort") abort();
    if (step == "errx") errx(5, "giving up");
    if (step == "exit-0") atexit(play), exit(0);
    if (step == "_exit-3") _exit(3);
    if (step == "state") show_state();
    if (step == "thread") std::thread(hang).detach();
    if (step == "thread-crashes") std::thread(crash).join();
    if (step == "thread-crashes-in-stdio") std::thread([] { flockfile(stdout), crash(); }).join();
    if (step == "thread-holds-stdout") std::thread([] { flockfile(stdout); }).join();
    if (step == "block") { sigset_t all; sigfillset(&all); pthread_sigmask(SIG_BLOCK, &all, nullptr); }
    if (step == "cout") std::ios::sync_with_stdio(false), std::cout << "from C++\n";
    if (step == "file") fputs("saved", fopen("file", "w"));
    if (step == "flood") for (int line = 0; line < 30000; ++line) printf("%d\n", line);
    if (step == "ready") fflush(stdout), close(1);
    if (step == "reporter-exits") handle(SIGSEGV, [](int) { exit(99); });
    if (step == "reporter-_exits") handle(SIGSEGV, [](int) { _exit(99); });
    if (step == "reporter-aborts") handle(SIGSEGV, [](int) { abort(); });
    if (step == "reporter-raises") handle(SIGSEGV, [](int number) { signal(number, SIG_DFL), raise(number); });
    if (step == "reporter-crashes") handle(SIGSEGV, [](int) { crash(); });
    if (step == "reporter-returns") handle(SIGSEGV, [](int) {}, SA_RESETHAND), handle(SIGABRT, [](int) {});
    if (step == "ignored-trap") signal(SIGTRAP, SIG_IGN), raise(SIGTRAP);
    if (step == "default") signal(SIGSEGV, SIG_DFL);
    if (step == "pager") handle(SIGSEGV, [](int) { mprotect(page, 1, PROT_WRITE); });
    if (step == "page-fault") page = (char *)mmap(0, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *page = 1;
    if (step == "prober") handle(SIGSEGV, [](int) { siglongjmp(back, 1); });
    if (step == "probe" && !sigsetjmp(back, 1)) crash();
    if (int status = 0; step == "child-crashes") {
      if (!fork()) crash();
      wait(&status), printf("child: %d\n", WTERMSIG(status));
    }
  }
}
struct Saver { ~Saver() { if (getenv("SAVES")) puts("saved"); } } saver;
int main(int, char **words) { word = words + 1; puts("work done"); atexit(play); play(); return 7; }
"""
LINE = (
    r"l0guard protect: \S+\[\d+\] (crashed|hung) at exit \((.*?)\) (.*); "
    r"that (?:code was abandoned, and the rest of|thread was ended, and) the exit goes on\n"
)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rescue")
    (folder / "program.cpp").write_text(PROGRAM)
    run_tool("c++", "-std=c++17", "-w", "-pthread", "-rdynamic", "program.cpp", "-o", "program", cwd=folder)
    return folder / "program"


def rescue(seconds):
    return {"LD_PRELOAD": str(PROTECTOR), "L0GUARD_PROTECT_RESCUE": str(seconds)}


def rescued(command, seconds=50, **options):
    return run(command, **rescue(seconds), **options).ending


def words_of(ending):
    """What happened, its detail, and where."""
    assert ending.stderr.count("l0guard") == 1, ending
    return re.search(LINE, ending.stderr).groups()


@pytest.mark.parametrize(
    ("steps", "how", "where"),
    [
        ("exit crash", "SIGSEGV", "crash"),
        ("exit corrupt", "SIGABRT", "corrupt"),
        ("exit thread-crashes", "SIGSEGV", "crash"),
        ("exit thread-crashes-in-stdio", "SIGSEGV", "crash"),
        ("block exit crash", "SIGSEGV", "crash"),
        ("exit exit-0 crash", "SIGSEGV", "crash"),
        ("exit default crash", "SIGSEGV", "crash"),
        ("exit reporter-_exits crash", "SIGSEGV", "crash"),
        ("reporter-returns exit abort", "SIGABRT", None),
        *[
            (f"reporter-{then} exit crash", "SIGSEGV", "crash")
            for then in ("exits", "_exits", "aborts", "raises", "crashes", "returns")
        ],
    ],
)
def test_a_crash(program, steps, how, where):
    assert run([program, *steps.split()]).ending.code != 7
    ending = rescued([program, *steps.split()], SAVES="1")
    what, detail, place = words_of(ending)
    assert (ending.code, what, detail) == (7, "crashed", how)
    assert ending.stdout == "work done\nsaved\n"
    assert re.fullmatch(rf"in {program}\+0x\w+" + (rf" \({where}\)" if where else ""), place)


@pytest.mark.parametrize("steps", ["exit hang", "exit block hang"])
def test_a_hang(program, steps):
    ending = cli("protect", "--rescue", "0.5", "--", program, *steps.split(), SAVES="1")
    what, detail, place = words_of(ending)
    assert (ending.code, ending.stdout, what, detail) == (7, "work done\nsaved\n", "hung", "0.5 s")
    assert place.endswith("(hang)")


@pytest.mark.slow
@pytest.mark.parametrize("steps", ["thread exit corrupt", "thread-holds-stdout exit crash"])
def test_a_lock_that_nobody_will_release_is_not_waited_for(program, steps):
    ending = rescued([program, *steps.split()], 600, SAVES="1")
    assert (ending.code, ending.stdout.splitlines()[0]) == (7, "work done")


MPI = "#include <unistd.h>\nint MPI_Finalize(void) { for (int each = 0; each < 14; ++each) usleep(100000); return 0; }"
RANK = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int MPI_Finalize(void);
static void end(void) { MPI_Finalize(), usleep(250000), usleep(150000), puts("finalised"); for (;;) pause(); }
int main(void) { atexit(end); return 7; }
"""


@pytest.mark.slow
def test_a_wait_for_other_ranks_is_no_hang(tmp_path):
    folder = Folder(tmp_path)
    folder.build("libmpi.so", MPI, "-shared", "-fPIC")
    ending = rescued([folder.build("rank", RANK, "-lmpi")], 0.5)
    assert (ending.code, ending.stdout, words_of(ending)[0]) == (7, "finalised\n", "hung")


def test_libcs_own_call_of_exit(program):
    assert rescued([program, "errx", "crash"])[:2] == (5, "work done\n")


def test_all_buffered_output_is_written(program, tmp_path):
    ending = rescued([program, "cout", "file", "exit", "crash"], folder=tmp_path)
    assert (ending.code, ending.stdout, (tmp_path / "file").read_text()) == (7, "work done\nfrom C++\n", "saved")


@pytest.mark.parametrize(
    "steps",
    [
        "state exit",
        "crash",
        "abort",
        "reporter-_exits crash",
        "pager exit page-fault page-fault",
        "exit pager page-fault",
        "prober exit probe probe _exit-3",
        "exit child-crashes",
        "exit ignored-trap _exit-3",
    ],
)
def test_what_it_leaves_alone(program, steps):
    command = [program, *steps.split()]
    assert rescued(command)[:3] == run(command).ending[:3]


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_with_a_sanitizer(need, tmp_path, sanitizer):
    need(can_sanitize(sanitizer), f"programs built with -fsanitize={sanitizer} do not run here")
    (tmp_path / "main.c").write_text(
        "int usleep(); __attribute__((destructor)) void end() { usleep(99999); }\nint main() { return 7; }"
    )
    run_tool("cc", "-w", "-std=gnu11", f"-fsanitize={sanitizer}", "main.c", cwd=tmp_path)
    assert cli("protect", "--rescue", "60", "--", tmp_path / "a.out")[:3] == (7, "", "")


def start(command, seconds):
    return subprocess.Popen(command, env=rescue(seconds), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_slow_reader_is_no_hang(program):
    with start([program, "exit", "flood"], 0.7) as process:
        time.sleep(1.8)
        output = process.communicate(timeout=60)
    assert output == ("work done\n" + "".join(f"{line}\n" for line in range(30000)), "")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGABRT])
def test_a_signal_from_outside_still_kills(program, number):
    with start(["sh", "-c", 'ulimit -c 0; exec "$0" exit ready hang', program], 60) as process:
        process.stdout.read()
        process.send_signal(number)
        assert process.wait(60) == -number


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "1e9", "soon"])
def test_bad_seconds(program, seconds):
    ending = cli("protect", f"--rescue={seconds}", "--", "true")
    assert (ending.code, "must be a number of seconds" in ending.stderr) == (2, True)
    ending = rescued([program, "exit", "crash"], seconds)
    assert (ending.code, "there is no rescue" in ending.stderr) == (-signal.SIGSEGV, True)


PRELUDE = """
import atexit, ctypes, os, sys, threading, time
class Dies:
    def __del__(self, crash=ctypes.memset):
        crash(1, 0, 1)
print("work done")
"""


def python(tmp_path, script, form="file", *, options=(), seconds=50):
    (tmp_path / "job.py").write_text(source := PRELUDE + textwrap.dedent(script))
    words = {"file": ["job.py"], "module": ["-m", "job"], "command": ["-c", source]}[form]
    executable = os.environ.get("L0GUARD_TEST_PYTHON", sys.executable)
    command = [executable, "-E", "-S", *options, *words]
    return rescued(command, seconds, folder=tmp_path) if seconds else run(command, folder=tmp_path).ending


@pytest.mark.parametrize("form", ["file", "module", "command"])
@pytest.mark.parametrize(
    "ending",
    [
        "",
        "sys.exit(7)",
        "sys.exit()",
        "sys.exit('a message')",
        "raise type('Odd', (SystemExit,), {'code': property(lambda _: 9)})(0)",
        "1 / 0",
        "sys.excepthook = lambda *_: sys.exit(4); 1 / 0",
        "try: sys.exit(7)\nexcept SystemExit: pass",
    ],
)
def test_pythons_finalisation_has_the_status_that_python_would_give(tmp_path, form, ending):
    truth = python(tmp_path, ending, form, seconds=None)
    found = python(tmp_path, f"sys.dies = Dies()\n{ending}", form)
    assert (found.code, found.stdout, words_of(found)[:2]) == (truth.code, "work done\n", ("crashed", "SIGSEGV"))


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"], ["-X", "dev"]], ids=str)
def test_pythons_exit_callbacks(tmp_path, options):
    script = "atexit.register(ctypes.string_at, 1, 1); atexit.register(print, 'saved'); sys.exit(7)"
    assert python(tmp_path, script, options=options)[:2] == (7, "work done\nsaved\n")
    assert python(tmp_path, "sys.exit(7)", options=options)[:3] == (7, "work done\n", "")


@pytest.mark.parametrize("size", [10, 5000])
def test_python_still_fails_if_its_output_cannot_be_written(tmp_path, size):
    script = f"sys.stdout = open('/dev/full', 'w'); print('x' * {size})"
    rescued, plain = python(tmp_path, script, "module"), python(tmp_path, script, "module", seconds=None)
    assert (rescued.code, rescued.stderr) == (120, plain.stderr)


SAVERS = """
atexit.register(print, "oldest")
atexit.register(CALLBACK)
atexit.register(print, "newest")
class Saves:
    def __del__(self, open=open):
        open("object", "w").write("object")
saves, plain = Saves(), open("plain", "w")
plain.write("plain")
sys.exit(7)
"""


@pytest.mark.parametrize(
    ("before", "callback"),
    [
        ("", "os.abort"),
        ("", "ctypes.string_at, 1, 1"),
        ("", "lambda: ctypes.string_at(1, 1)"),
        ("", "time.sleep, 600"),
        ("dies = Dies()", "int"),
        ("sys.dies = Dies()", "int"),
    ],
)
def test_the_rest_of_pythons_exit_runs(tmp_path, before, callback):
    ending = python(tmp_path, before + SAVERS.replace("CALLBACK", callback), seconds=1 if "sleep" in callback else 50)
    assert (ending.code, ending.stdout, ending.stderr.count("l0guard")) == (7, "work done\nnewest\noldest\n", 1)
    assert [(tmp_path / name).read_text() for name in ("object", "plain")] == ["object", "plain"]


@pytest.mark.parametrize(
    "register",
    [
        "import weakref; register = lambda call: weakref.finalize(sys, call)",
        "from multiprocessing.util import Finalize; register = lambda call: Finalize(None, call, exitpriority=1)",
        "import logging; kept = []\ndef register(call): kept.append(logging.Handler()); kept[-1].close = call",
    ],
    ids=["weakref", "multiprocessing", "logging"],
)
def test_the_other_clean_ups_of_one_callback_run(tmp_path, register):
    script = "for each in ('print(1)', 'os.abort()', 'print(3)'): register(lambda code=each: exec(code))"
    ending = python(tmp_path, f"{register}\n{script}")
    assert (ending.code, ending.stdout, ending.stderr.count("\n")) == (0, "work done\n3\n1\n", 1)


def test_a_python_thread_that_crashes_with_the_gil(tmp_path):
    script = """
    go = threading.Event()
    threading.Thread(target=lambda: (go.wait(), ctypes.string_at(1, 1)), daemon=True).start()
    atexit.register(lambda: (go.set(), time.sleep(0.5), print("saved")))
    """
    ending = python(tmp_path, script)
    assert (ending.code, ending.stdout, words_of(ending)[0]) == (0, "work done\nsaved\n", "crashed")


@pytest.mark.parametrize("dies", ["", "sys.dies = Dies()"])
@pytest.mark.parametrize("size", [10, 5000, 50000])
def test_a_callback_that_prints_to_a_full_disk(tmp_path, size, dies):
    script = f"sys.stdout = open('/dev/full', 'w'); atexit.register(print, 'x' * {size})"
    assert python(tmp_path, f"{script}\n{dies}").code == python(tmp_path, script, seconds=None).code


def test_pythons_callbacks_look_as_ever(tmp_path):
    script = """
    def fails(*_, **keywords): raise ValueError(keywords)
    print(atexit.register(print, "never") is print, atexit.register(fails, 1, func=2) is fails, atexit._ncallbacks())
    atexit.unregister(print)
    """
    rescued, plain = python(tmp_path, script), python(tmp_path, script, seconds=None)
    assert rescued[:2] == plain[:2] == (0, "work done\nTrue True 2\n")
    assert re.sub("0x\\w+", "", rescued.stderr) == re.sub("0x\\w+", "", plain.stderr)


def test_under_check(tmp_path):
    (tmp_path / "job.py").write_text(PRELUDE + "ctypes.CDLL('libze_loader.so.1').zeInit(0); atexit.register(os.abort)")
    command = [sys.executable, tmp_path / "job.py"]
    assert cli("check", "--", *command).code == 1
    ending = cli("check", "--", sys.executable, "-m", "l0guard", "protect", "--rescue", "60", "--", *command)
    assert (ending.code, ending.stderr.count("l0guard protect: ")) == (0, 1), ending


def test_a_hang_in_pythons_finalisation(tmp_path):
    ending = python(tmp_path, "atexit.register(time.sleep, 600); sys.exit(7)", seconds=1)
    assert (ending.code, ending.stdout, words_of(ending)[0]) == (7, "work done\n", "hung")


@pytest.mark.parametrize(
    "script",
    [
        "threading.Thread(target=lambda: (time.sleep(1.5), print('more work'))).start()",
        "threading.Thread(target=lambda: (threading.main_thread().join(), ctypes.string_at(1, 1))).start()",
        "import multiprocessing; multiprocessing.get_context('fork').Process(target=time.sleep, args=[1.5]).start()",
        "atexit._run_exitfuncs(); ctypes.string_at(1, 1)",
        "sys.dies = Dies(); raise KeyboardInterrupt",
        "print(atexit._ncallbacks(), sorted(sys.modules), len(os.listdir('/proc/self/task')))",
    ],
)
@pytest.mark.slow
def test_a_python_program_that_has_not_begun_to_exit(tmp_path, script):
    assert python(tmp_path, script, seconds=1)[:3] == python(tmp_path, script, seconds=None)[:3]
