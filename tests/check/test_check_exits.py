"""`l0guard check` harms no job, passes nothing that it has not seen end, and says why an exit died."""

import signal
import subprocess
import sys
import time

import pytest
from small_programs import ANY, check, outcome, python
from support import cli, linux_only

from l0guard._files import LOADER_NAME, MOCKS

pytestmark = linux_only


WAITS_AT_EXIT = """
#include <poll.h>
#include <semaphore.h>
int ends[2]; char byte; sem_t none;
int main(int, char **words) {
  pipe(ends);
  if (!fork()) {
    close(ends[1]);
    if (*words[1] == 'c') for (time_t until = time(0) + 4; time(0) < until;) {}
    if (*words[1] == 'w') poll(0, 0, 3000);
    if (timespec until = {time(0) + 4}; *words[1] == 't') sem_init(&none, 0, 0), sem_timedwait(&none, &until);
    *words[1] == 's' ? sleep(3) : *words[1] == 'p' ? read(ends[0], &byte, 1), 0 : 0;
    _exit(0);
  }
  close(ends[0]);
  atexit([] { wait(0); });
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("child", "expected"),
    [("computes", []), ("sleeps", []), ("watches", []), ("times", []), ("parks", [("hang", "child")])],
)
def test_a_wait_for_a_process_is_a_hang_only_if_that_stands_still(build, child, expected):
    program = build(WAITS_AT_EXIT)
    report = check(*ANY, "--", program, child)
    assert outcome(report) == expected
    # The child has the reason.
    assert len(report["failures"]) == len(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "ranks", "expected"),
    [
        ("MPI_Finalize()", 2, []),
        ("MPI_Finalize()", 1, [("hang", "hang")]),
        ("MPI_Gather(1, 2, 3, 4, 5, 6, 7, 8)", 2, []),
    ],
)
def test_a_rank_may_wait_for_one_that_check_cannot_see(build, call, ranks, expected):
    names = ['extern "C" int MPI_Finalize()', 'extern "C" int MPI_Gather(int, int, int, int, int, int, int, int last)']
    library = build(
        f"{names[0]} {{ return sleep(3); }} {names[1]} {{ return sleep(3 / (last == 8)); }}", name="libmpi.so"
    )
    program = build(f"{names[0]}; {names[1]}; int main() {{ atexit([] {{ {call}; }}); }}", library)
    assert outcome(check(*ANY, "--env", f"PMI_SIZE={ranks}", "--", program)) == expected


@pytest.mark.slow
def test_the_last_flush_may_wait_for_a_reader_but_not_for_ever(build):
    program = build("""
        static char buffer[1 << 20];
        int main(int count, char **) {
          int ends[2];
          FILE *file = count > 1 && !pipe(ends) ? fdopen(ends[1], "w") : stdout;
          setvbuf(file, buffer, _IOFBF, sizeof buffer);
          for (int i = 0; i < 500000; ++i) fputc('x', file);
        }""")
    assert outcome(check(*ANY, "--", "sh", "-c", '"$0" | (sleep 2.5; cat >/dev/null)', program)) == []
    assert [what for what, _ in outcome(check(*ANY, "--", program, "to-itself"))] == ["hang"]


def test_a_job_that_deletes_the_record_file_still_ends():
    script = 'rm "$L0GUARD_REPORT"; i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; echo ended'
    assert cli("check", *ANY, "--", "sh", "-c", script)[:2] == (0, "ended\n")


def test_a_run_that_is_cut_short_takes_nothing_from_the_accepted_findings(tmp_path):
    (known := tmp_path / "known").write_text(text := "clean_up after-death zeContextDestroy  # reviewed\n")
    assert (cli("check", "--write-accepted", known, "--", "false").code, known.read_text()) == (2, text)
    assert cli("check", *ANY, "--write-accepted", known, "--", "true").code == 0
    assert "clean_up" not in known.read_text()


def test_a_fault_that_another_thread_mends_is_no_crash(build):
    program = build("""
        char *page = (char *)mmap(0, 4096, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        int main() {
          pthread_t thread;
          signal(SIGSEGV, [](int) { usleep(20000), mprotect(page, 4096, PROT_WRITE); });
          atexit([] { usleep(50000); });
          pthread_create(&thread, 0, [](void *) -> void * { for (;;) mprotect(page, 4096, 0), *page = 1; }, 0);
        }""")
    assert outcome(check("--any-program", "--", program)) == []


@pytest.mark.parametrize("leave", ["throw 1", "longjmp(place, 1)"])
def test_a_call_that_a_callback_has_left_is_over(build, leave):
    source = """
        extern "C" int zeInit(int), zeDriverGet(int *, void **), zeDeviceGet(void *, int *, void *),
            zelTracerCreate(void *, void **), zelTracerSetEnabled(void *, bool),
            zelTracerDeviceGetRegisterCallback(void *, int, void (*)());
        jmp_buf place; volatile bool has_left; void *driver, *tracer; int count = 1;
        void *work(void *) {
          try { if (!setjmp(place)) zeDeviceGet(driver, &(count = 0), 0), abort(); } catch (int) {}
          for (has_left = true;;) pause();
        }
        int main() {
          struct { int type; void *next, *user; } description = {1, 0, &count};
          if (zeInit(0) || zeDriverGet(&count, &driver) || zelTracerCreate(&description, &tracer)) return 3;
          zelTracerDeviceGetRegisterCallback(tracer, 0, [] { LEAVE; }), zelTracerSetEnabled(tracer, true);
          pthread_t thread;
          for (pthread_create(&thread, 0, work, 0); !has_left;) usleep(1000);
        }"""
    program = build(source, f"-DLEAVE={leave}", MOCKS / LOADER_NAME)
    assert outcome(check("--", program, ZE_ENABLE_TRACING_LAYER="1")) == []


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "LD_LIBRARY_PATH"])
def test_a_tracer_with_the_loaders_name_is_not_replaced(build, tmp_path, variable):
    source = """
        int (*real)(int);
        extern "C" int zeInit(int) {
          atexit([] { real(0); });
          return (real = (int (*)(int))dlsym(dlopen(REAL, RTLD_NOW), "zeInit"))(0);
        }"""
    tracer = build(source, f'-DREAL="{MOCKS / LOADER_NAME}"', f"-Wl,-soname,{LOADER_NAME}", name=LOADER_NAME)
    program = build('extern "C" int zeInit(int); int main() { return zeInit(0); }', tracer)
    report = check("--env", f"{variable}={tracer if variable == 'LD_PRELOAD' else tmp_path}", "--", program)
    assert [(each["what"], each["culprit"]) for each in report["findings"]] == [("after-death", str(tracer))]


def test_a_process_that_cannot_map_the_record_file_is_no_pass():
    report = check(*ANY, "--", "sh", "-c", "(ulimit -v 30000; exec env true); true")
    assert "could not open the record file" in outcome(report)


def test_a_check_inside_another_is_no_blind_spot():
    inner = [sys.executable, "-m", "l0guard", "check", "--any-program", "--", "true"]
    assert outcome(check("--any-program", "--", *inner)) == []


def test_a_handler_that_sigset_has_reset_hides_no_crash(build):
    program = build("int main() { sigset(SIGSEGV, SIG_DFL); atexit([] { *(volatile int *)0 = 1; }); }")
    assert outcome(check(*ANY, "--", "sh", "-c", '"$0"; true', program)) == [("crash", "crash")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("atexit.register(lambda: print(flush=True) or time.sleep(600))", 1),
        ("threading.Thread(target=lambda: print(flush=True) or time.sleep(600)).start()", 2),
        ("try: print(flush=True); time.sleep(600)\nexcept KeyboardInterrupt: pass", 0),
    ],
)
def test_an_exit_that_had_to_be_interrupted_is_no_pass(tmp_path, script, code):
    command = python(tmp_path, f"import atexit, threading, time\n{script}")
    words = ["env", "--default-signal", sys.executable, "-m", "l0guard", "check", "--any-program", "--", *command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        time.sleep(3 if code == 1 else 0.5)
        child.send_signal(signal.SIGINT)
        report = child.communicate(timeout=60)[1]
    assert child.returncode == code, report


# The thread acts once the last handler has run, while `check` keeps the process alive.
OUTSTAYS = """
#include <fcntl.h>
#include <string.h>
volatile bool is_over;
[[gnu::destructor]] void last() { is_over = true; }
bool main_sleeps() {
  char text[64] = {};
  int file = open("/proc/self/wchan", O_RDONLY);
  return read(file, text, 63), close(file), strstr(text, "nanosleep");
}
int main(int, char **words) {
  static int ends[2]; int status; pthread_t thread; char byte;
  pipe(ends);
  if (int child = fork()) {
    close(ends[1]);
    if (read(ends[0], &byte, 1)) kill(child, atoi(words[1]));
    return wait(&status), printf("status %d\\n", status), 0;
  }
  printf("the result\\n");
  pthread_create(&thread, 0, [](void *) -> void * {
    while (!is_over) usleep(1000);
    for (int seen = 0; seen < 30; seen += main_sleeps()) usleep(1000);  // more than the turns between handlers
    for (write(ends[1], "", 1);;) usleep(1000);
  }, 0);
}"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGALRM"])
def test_a_signal_does_not_end_a_process_that_would_have_been_gone(build, name):
    ending = cli("check", "--any-program", "--", build(OUTSTAYS), int(signal.Signals[name]))
    assert (ending.code, ending.stdout) == (0, "the result\nstatus 0\n"), ending.stderr


def test_a_program_may_kill_a_child_that_is_exiting(build):
    assert outcome(check("--any-program", "--", build(OUTSTAYS), int(signal.SIGKILL))) == []


@pytest.mark.slow
def test_a_child_that_its_parent_kills_in_a_hang_is_no_pass(build):
    program = build("int main() { atexit([] { pause(); }); }")
    assert "during its exit" in outcome(check("--any-program", "--", "sh", "-c", 'timeout 3 "$0"; true', program))


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        "atexit.register(lambda: threading.Event().wait())",
        "atexit.register(threading.Event().wait)",
        "signal.signal(2, signal.SIG_DFL)\nsys.kept = type('', (), {'__del__': lambda _, f=time.sleep: f(600)})()",
    ],
)
def test_a_hang_in_pythons_exit_is_the_scripts(tmp_path, script):
    command = python(tmp_path, f"import atexit, signal, sys, threading, time\n{script}")
    (finding,) = check(*ANY, "--", *command)["findings"]
    assert (finding["what"], finding["culprit"]) == ("hang", str(command[1]))


@pytest.mark.slow
def test_each_of_pythons_callbacks_is_a_step(tmp_path):
    command = python(tmp_path, "import atexit, time\nfor _ in range(8): atexit.register(time.sleep, 0.3)")
    assert outcome(check(*ANY, "--", *command)) == []


@pytest.mark.slow
def test_the_thread_that_python_waits_for_comes_first(tmp_path):
    script = """import threading
def bystander(): threading.Event().wait()
def awaited(): threading.Event().wait()
for target in (bystander, bystander, awaited, bystander):
    threading.Thread(target=target, daemon=target is bystander).start()"""
    ending = cli("check", "--timeout", 3, "--", *python(tmp_path, script))
    assert ending.code == 2
    assert f"not a daemon.\nIt happened in awaited {tmp_path}/script.py:3.\n" in ending.stderr


EXTENSION = """
extern "C" { void *PyEval_SaveThread(), PyEval_RestoreThread(void *), PyGILState_Release(int), *PyList_New(long); }
extern "C" int PyGILState_Ensure();
extern "C" void poll_device() noexcept { void *own = PyEval_SaveThread(); usleep(40000); PyEval_RestoreThread(own); }
struct Release { ~Release() { PyGILState_Release(PyGILState_Ensure()); } };
volatile bool is_done;
extern "C" void run_task() {
  pthread_t thread;
  pthread_create(&thread, 0, [](void *) -> void * { Release release; is_done = true; return 0; }, 0);
  while (!is_done) usleep(100);
}
extern "C" void keep_object() { atexit([] { for (;;) PyList_New(1); }); }
"""


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (
            "def poll():\n  while True: ctypes.PyDLL(PATH).poll_device()\n"
            "threading.Thread(target=poll, daemon=True).start(); time.sleep(0.1)",
            "daemon-thread",
        ),
        ("ctypes.CDLL(PATH).run_task()", "late-gil"),
        ("ctypes.CDLL(PATH).keep_object()", "late-python"),
    ],
    ids=["daemon", "gil", "static"],
)
def test_an_extension_that_outlives_python(build, tmp_path, script, cause):
    library = build(EXTENSION, name="extension.so")
    command = python(tmp_path, f"import ctypes, threading, time; PATH = {str(library)!r}\n{script}")
    (finding,) = check("--any-program", "--repeat", 5, "--", *command)["findings"]
    assert (finding["cause"], finding["culprit"]) == (cause, str(library))
    assert cause != "daemon-thread" or ("poll", 3) in [(each["function"], each["line"]) for each in finding["stack"]]


NATIVE_DEL = "class Last: __del__ = staticmethod(end.__kwdefaults__['close'])\nlast = Last()"


@pytest.mark.parametrize("end", ["atexit.register(end)", "class Last: __del__ = end\nlast = Last()", NATIVE_DEL])
def test_a_crash_under_pythons_own_clean_up_is_not_put_down_to_another_handler(build, tmp_path, end):
    library = build('extern "C" void close_device() { *(volatile int *)0 = 0; }', name="extension.so")
    script = f"import atexit, ctypes\ndef end(*_, close=ctypes.PyDLL({str(library)!r}).close_device): close()\n{end}"
    (finding,) = check("--", *python(tmp_path, script))["findings"]
    assert (finding["cause"], finding["culprit"]) == ("python-clean-up", str(library))


def test_the_timer_that_holds_a_thread_does_not_stop_the_record_of_its_crash(build):
    program = build("""#include <sys/syscall.h>
        void crash() {
          sigevent event = {{}, 32, SIGEV_THREAD_ID};
          event._sigev_un._tid = gettid();
          itimerspec often = {{0, 200000}, {0, 200000}};
          int timer;
          syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer), syscall(SYS_timer_settime, timer, 0, &often, 0);
          *(volatile int *)0 = 0;
        }
        int main() { pthread_create(new pthread_t, 0, (void *(*)(void *))pause, 0), atexit(crash); }""")
    assert check("--exit-timeout", 5, "--", program)["exit_code"] == -signal.SIGSEGV


@pytest.mark.parametrize(("words", "culprit"), [('"-c", CODE', "<string>"), ('"child.py"', "child.py")])
def test_a_python_child_that_dies_in_no_code_of_its_own_is_the_culprit(tmp_path, words, culprit):
    (tmp_path / "child.py").write_text(code := "import atexit, os; atexit.register(os.abort)")
    command = python(tmp_path, f"import subprocess, sys; CODE = {code!r}; subprocess.run([sys.executable, {words}])")
    (finding,) = check("--", *command, folder=tmp_path)["findings"]
    assert finding["culprit"].removeprefix(f"{tmp_path}/") == culprit


def test_a_join_of_a_thread_that_is_not_there(build):
    (finding,) = check("--", build("int main() { atexit([] { pthread_join(4096, 0); }); }"))["findings"]
    assert finding["cause"] == "absent-thread"


@pytest.mark.slow
def test_a_queue_that_nobody_reads(tmp_path):
    script = "import multiprocessing; queue = multiprocessing.Queue(); queue.put(bytes(1 << 20))"
    (finding,) = check("--exit-timeout", 1, "--", *python(tmp_path, script))["findings"]
    assert finding["cause"] == "unread-queue"


def test_a_daemon_thread_that_holds_the_lock_of_a_stream(tmp_path):
    script = """import atexit, io, sys, threading, time
class Slow(io.RawIOBase):
    def writable(self): return True
    def write(self, data): is_inside.set(); time.sleep(600)
is_inside, sys.stdout = threading.Event(), io.TextIOWrapper(io.BufferedWriter(Slow()))
is_ending = threading.Event()
threading.Thread(target=lambda: (is_ending.wait(), print(flush=True)), daemon=True).start()
atexit.register(lambda: (is_ending.set(), is_inside.wait()))"""
    (finding,) = check("--", *python(tmp_path, script))["findings"]
    assert (finding["cause"], finding["culprit"]) == ("stream-lock", str(tmp_path / "script.py"))


def test_an_object_that_two_libraries_destroy(build):
    source = "struct Units { int *one = new int; ~Units() { if (!one) abort(); one = 0; } } shared_units;"
    libraries = [build(source, name=f"libgeo.so.{version}") for version in (1, 2)]
    text = cli("check", "--", build("int main() {}", "-Wl,--no-as-needed", *libraries)).stderr
    assert "the static object shared_units was destroyed twice, by libgeo.so.1 and by libgeo.so.2." in text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("atexit([] { throw 1; });", "exception"),
        ("atexit([] { void *volatile p = malloc(8); free(p); free(p); });", "heap"),
        ("static int runs; auto f = [] { if (runs++) abort(); }; atexit(f), atexit(f);", "handler-twice"),
        ("static std::thread thread(pause);", "unjoined-thread"),
        ("atexit([] { std::thread([] { usleep(300000); throw 1; }).join(); });", "exception"),
        pytest.param("static std::thread t(pause); atexit([] { t.join(); });", "join", marks=pytest.mark.slow),
        pytest.param("static std::mutex m; m.lock(); atexit([] { m.lock(); });", "lock", marks=pytest.mark.slow),
    ],
)
def test_the_cause_has_its_own_advice(build, body, cause):
    headers = "#include <mutex>\n#include <thread>\n" * ("std::" in body)
    (finding,) = check(*ANY, "--", build(f"{headers}int main() {{ {body} }}"))["findings"]
    assert finding["cause"] == cause


def test_a_finding_begins_with_what_matters_and_is_short(build):
    program = build("""\
        template <int N> void descend() { if constexpr (N) descend<N - 1>(); else *(volatile int *)0 = 1; }
        template <int N> void *idle(void *) { for (;;) pause(); }
        template <int N> void start() { pthread_create(new pthread_t, 0, idle<N>, 0);
                                        if constexpr (N) start<N - 1>(); }
        int main() { start<20>(); atexit(descend<50>); }""", "-std=c++17")  # fmt: skip
    short, whole = (cli("check", *options, "--", program).stderr.splitlines() for options in ([], ["--verbose"]))
    assert len(short) <= 40 < 80 < len(whole)
    for lines in (short, whole):
        first = "\n".join(lines[:10])
        for expected in (f"descend<0>() {program}.cpp:1.", f"culprit is {program}.", "What to do: ", "may be lost"):
            assert expected in first


def test_a_clean_exit_with_no_level_zero():
    ending = cli("check", "--", "true")
    assert (ending.code, "the exit was clean" in ending.stderr) == (2, True)
    assert cli("check", "--any-program", "--", "true").code == 0
    assert cli("check", "--any-program", "--", "false").code == 2


def test_repeat_stops_at_the_first_finding(build, tmp_path):
    program = build("""int main() {
        FILE *file = fopen("runs", "a");
        if (fputc('x', file), ftell(file) == 3) fclose(file), atexit(abort);
    }""")
    report = check("--repeat", 9, "--", program, folder=tmp_path)
    assert (report["runs"], len(report["findings"]), (tmp_path / "runs").read_text()) == (3, 1, "xxx")
    assert check("--any-program", "--repeat", 2, "--", program, folder=tmp_path)["runs"] == 2
