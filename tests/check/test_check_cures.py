"""The cure that `l0guard check` prints is the least that works, and loses nothing that the run wrote."""

import sys
from itertools import pairwise

import pytest
from small_programs import check
from support import cli, linux_only

pytestmark = linux_only


def test_the_cure_keeps_only_the_library_that_is_called_late_and_can_be_confirmed(build, tmp_path):
    source = 'struct S { int *p = new int; ~S() { p = 0; } } s; extern "C" void finish() { *s.p = puts("saved"); }'
    tool = build(source, name="libtool.so")
    caller = build(
        f'void (*finish)(); void start() {{ finish = (void (*)())dlsym(dlopen("{tool}", RTLD_NOW), "finish"); }}\n'
        "[[gnu::destructor]] void stop() { finish(); }",
        name="libcaller.so",
    )
    (finding,) = check("--", build("void start(); int main() { start(); }", caller))["findings"]
    assert (finding["cause"], finding["cure"][2:4]) == ("after-teardown", ["--keep", "libtool.so"])
    assert "libcaller.so" not in finding["cure"]
    confirm = [word for each in finding["confirm"] for word in ([sys.executable, "-m"] * (each == "l0guard") + [each])]
    assert cli(*confirm[3:])[:2] == (0, "saved\n")


TOOL = """
template <class Text> void print(Text text) { puts(text); }
void (*hook)();
extern "C" void say_inline() { print("logged"); }
struct S { int *p = new int; ~S() { if (hook) hook(); delete p, p = 0; } } s;
extern "C" void finish() { *s.p = 1, puts("saved"); }"""
# What it writes after its end is lost, without a crash.
LOG = """
struct Log { FILE *out = stdout; ~Log() { out = 0; } } the_log;
extern "C" void say() { if (the_log.out) fputs("logged\\n", the_log.out); }"""
CALLER = """
template <class Text> void print(Text text) { puts(text); }
template void print(const char *);
void (*finish)();
void start(char *tool, char *hook) {
  void *handle = dlopen(tool, RTLD_NOW);
  finish = (void (*)())dlsym(handle, "finish");
  *(void **)dlsym(handle, "hook") = dlsym(hook[3] ? handle : RTLD_DEFAULT, hook);
}
[[gnu::destructor]] void stop() { finish(); }"""


@pytest.mark.parametrize(
    ("logger", "kept", "output"),
    [
        (None, ["libtool.so"], "saved\n"),
        ("template", ["libtool.so"], "saved\nlogged\n"),
        ("library", ["libtool.so", "liblog.so"], "saved\nlogged\n"),
        ("linked library", ["libtool.so"], "saved\nlogged\n"),
        ("program", [], "logged\n"),
        ("caller", [], "logged\n"),
    ],
)
def test_the_cure_puts_no_teardown_after_a_module_through_which_it_writes(build, logger, kept, output):
    log = [build(LOG, name="liblog.so")] if logger and "library" in logger else []
    tool = build(TOOL, "-Wl,--no-as-needed", *log * (logger == "linked library"), name="libtool.so")
    caller = build(CALLER + LOG * (logger == "caller"), name="libcaller.so")
    main = "void start(char *, char *); int main(int, char **words) { start(words[1], words[2]); }"
    program = build(LOG * (logger == "program") + main, "-rdynamic", "-Wl,--no-as-needed", caller, *log)
    (finding,) = check("--", program, tool, "say_inline" if logger == "template" else "say")["findings"]
    assert [name for option, name in pairwise(finding["cure"]) if option == "--keep"] == kept
    assert cli(*finding["cure"][1:])[:2] == (0, output)


@pytest.mark.parametrize("writes", [False, True])
def test_the_cure_says_if_it_puts_off_what_an_unload_has_written(build, writes):
    plugin = build('extern "C" void work() {}' + '[[gnu::destructor]] void end() { puts(""); }' * writes, name="a.so")
    program = build("""int main(int, char **words) {
        void *plugin = dlopen(words[1], RTLD_NOW);
        atexit((void (*)())dlsym(plugin, "work")), dlclose(plugin);
    }""")
    (finding,) = check("--", program, plugin)["findings"]
    assert (finding["cure"][2:5], finding["may_lose"]) == (["--keep", "a.so", "--"], str(plugin) if writes else None)
