"""A user's whole pytest session on a rig: a verdict for each test, and one for the exit."""

import inspect
import re
import sys
from xml.etree import ElementTree

import pytest
from support import linux_only, run

import pytest_l0guard
from l0guard.rigs.rig import has_gpu_device
from pytest_l0guard.verdicts import Verdicts

pytestmark = linux_only

ZE = """
import atexit, os, subprocess, sys, pytest
from unittest.mock import patch
from l0guard.testing import Runtime

def start():
    ze = Runtime()
    ze.initialise()
    return ze

def destroy(times):
    ze = start()
    context = ze.context()
    for _ in range(times):
        ze.result("zeContextDestroy", context)

def use_in_a_child():
    ze = start()
    context = ze.context()
    if os.fork() == 0:
        ze.result("zeContextDestroy", context)
        os._exit(0)
    os.wait()
"""
SUITE = """
def test_good(): destroy(1)
def test_bad(): destroy(2)
def test_good_after_it(): destroy(1)
def test_the_same_bad_call(): destroy(2)
def test_bad_in_a_grandchild():
    subprocess.run(f"'{sys.executable}' -c 'import ze; ze.destroy(2)' && true", shell=True, check=True)
@pytest.mark.xfail
def test_bad_and_xfail(): destroy(2); assert False
def test_bad_and_failing(): destroy(2); assert 6 * 7 == 41
@pytest.fixture
def careless():
    yield
    destroy(2)
def test_bad_in_its_teardown(careless): pass
def test_bad_with_no_environment():
    with patch.dict(os.environ, clear=True): destroy(2)
def test_bad_in_a_child_with_no_environment():
    subprocess.run([sys.executable, "-c", "import os, ze; os.environ.clear(); ze.destroy(2)"], check=True)
@pytest.fixture(scope="module")
def server():
    command = [sys.executable, "-uc", "import sys, ze\\nfor _ in sys.stdin: print(ze.destroy(2))"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        yield lambda: child.stdin.write(b"\\n") and child.stdout.readline()
def test_bad_in_a_server(server): server()
def test_bad_in_a_server_again(server): server()
def test_good_at_last(): destroy(1)
"""
BAD = sorted(re.findall(r"def test_(\w*bad\w*)", SUITE))
PYTEST = [sys.executable, "-m", "pytest", "-q", "--junitxml=junit.xml"]
L0GUARD = [sys.executable, "-m", "l0guard"]


@pytest.fixture
def session(tmp_path):
    def session(suite, *command):
        (tmp_path / "ze.py").write_text(ZE)
        (tmp_path / "test_it.py").write_text(f"from ze import *\n{suite}")
        # `run` puts its command on the mock, which a user's shell does not.
        plain = ["env", "-u", "LD_AUDIT", "-u", "L0GUARD_REDIRECT", "-u", "ZE_ENABLE_ALT_DRIVERS", "L0GUARD_LOG="]
        return run([*plain, *command], folder=tmp_path, PYTEST_ADDOPTS="").ending

    return session


def failures(folder):
    """The text of each test's failure in the JUnit file."""
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    return {
        case.get("name").removeprefix("test_"): each.text
        for case in cases
        for each in case
        if each.tag in ("failure", "error")
    }


@pytest.mark.parametrize(
    "command",
    [
        [*PYTEST, "--l0guard"],
        pytest.param([*L0GUARD, "check", "--", *PYTEST], marks=pytest.mark.slow),
        pytest.param([*PYTEST, "--l0guard", "-n", "2"], marks=pytest.mark.slow),
    ],
    ids=["option", "check", "xdist"],
)
def test_a_bad_call_fails_the_test_that_made_it(session, tmp_path, command):
    ending = session(SUITE, *command)
    failed = failures(tmp_path)
    assert sorted(failed) == BAD, ending.stdout + ending.stderr
    assert [name for name, text in failed.items() if "already-destroyed" not in text] == []
    assert "#" in next(line for line in failed["the_same_bad_call"].splitlines() if "test_the_same_bad_call" in line)
    assert "== 41" in failed["bad_and_failing"]
    assert "already-destroyed" in ending.stdout
    assert ending.code == 1


def test_a_correct_session_passes_and_says_where_it_ran(session):
    ending = session("def test(): destroy(1)", *PYTEST, "--l0guard")
    assert ending.stderr == "l0guard: the session ran on the mock loader and the mock driver.\n"
    assert ending.code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "code", "said"),
    [
        ("def test(): atexit.register(os.abort)", 1, "FAILED outside its tests"),
        ("destroy(2)\ndef test(): pass", 1, "already-destroyed"),
        ("def test(): os.abort()", 1, "SIGABRT"),
        ("def test(): pass", 0, "never used Level Zero"),
        ("", pytest.ExitCode.NO_TESTS_COLLECTED, "the session ran on"),
    ],
    ids=["death at exit", "bad call in collection", "crash", "no calls", "no tests"],
)
def test_what_happens_outside_the_tests(session, suite, code, said):
    ending = session(suite, *PYTEST, "--l0guard")
    assert said in ending.stderr
    assert ending.code == code, ending.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [[*PYTEST, "--l0guard", "--l0guard-accept=accepted"], [*L0GUARD, "check", "--accept", "accepted", "--", *PYTEST]],
    ids=["option", "check"],
)
def test_an_accepted_finding_fails_no_test(session, tmp_path, command):
    (tmp_path / "accepted").write_text("* already-destroyed zeContextDestroy\n")
    session("def test_known(): destroy(2)\ndef test_new(): use_in_a_child()", *command)
    assert list(failures(tmp_path)) == ["new"]


@pytest.mark.slow
@pytest.mark.l0guard_loader
@pytest.mark.l0guard_simulation
def test_on_another_tier(session, tmp_path, l0guard_rig):
    suite = "def test_good(): destroy(1)\ndef test_bad(): use_in_a_child()"
    ending = session(suite, *PYTEST, f"--l0guard-on={l0guard_rig.tier}")
    assert "inherited" in failures(tmp_path).get("bad", ""), ending.stdout + ending.stderr
    assert list(failures(tmp_path)) == ["bad"]
    assert ("in simulation" if l0guard_rig.tier == "simulation" else "and the mock driver") in ending.stderr


@pytest.mark.skipif(has_gpu_device(), reason="there is a GPU")
def test_a_missing_gpu_is_an_error_and_runs_no_test(session, tmp_path):
    ending = session("def test(): pass", *PYTEST, "--l0guard-on=gpu")
    assert "this machine has no Intel GPU" in ending.stderr
    assert ending.code == pytest.ExitCode.USAGE_ERROR
    assert not (tmp_path / "junit.xml").exists()


@pytest.mark.slow
def test_the_plugins_fixtures_work_in_a_checked_session(session):
    suite = """
def test_mock(l0guard_mock):
    l0guard_mock.create("context")
    assert l0guard_mock.journal.leaked
def test_commands(l0guard_commands):
    l0guard_commands.run([sys.executable, "-c", "import ze; ze.destroy(1)"], check=True)
    assert l0guard_commands.journal.destroyed
def test_plain(): destroy(1)
"""
    ending = session(suite, *PYTEST, "--l0guard")
    assert ending.code == 0, ending.stdout + ending.stderr


@pytest.mark.slow
def test_a_test_may_replace_what_the_plugin_uses(session, tmp_path):
    suite = """
from unittest.mock import mock_open
@pytest.fixture(params=["builtins.open", "subprocess.run"])
def replace(request, monkeypatch):
    return lambda: monkeypatch.setattr(request.param, mock_open(read_data="text"))
def test_bad(replace): destroy(2); replace()
def test_good(replace): destroy(1); replace()
"""
    ending = session(suite, *PYTEST, "--l0guard")
    assert ending.code == 1, ending.stdout + ending.stderr
    failed = failures(tmp_path)
    assert sorted(failed) == ["bad[builtins.open]", "bad[subprocess.run]"]
    assert [name for name, text in failed.items() if "already-destroyed" not in text] == []


@pytest.mark.slow
def test_a_script_may_change_its_folder_before_it_calls_pytest(session, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/test_inner.py").write_text("def test(): pass")
    (tmp_path / "script.py").write_text("import os, sys, pytest\nos.chdir('inner')\nsys.exit(pytest.main())")
    ending = session("", sys.executable, "script.py", "--l0guard")
    assert (ending.code, "1 passed" in ending.stdout) == (0, True), ending.stdout + ending.stderr


def test_the_hooks_are_of_the_kind_that_every_pluggy_knows():
    hooks = filter(inspect.isfunction, [*vars(pytest_l0guard).values(), *vars(Verdicts).values()])
    assert [hook for hook in hooks if vars(hook).get("pytest_impl", {}).get("wrapper")] == []


@pytest.mark.slow
def test_a_tool_around_pytest_keeps_the_real_sessions_results(session, tmp_path):
    tool = """
import atexit, pathlib, sys, pytest
atexit.register(lambda: pathlib.Path("results").write_text(str("test_it" in sys.modules)))
sys.exit(pytest.main())
"""
    assert session("def test(): destroy(1)", sys.executable, "-c", tool, "--l0guard").code == 0
    assert (tmp_path / "results").read_text() == "True"


@pytest.mark.parametrize("options", [[], pytest.param(["-n", "2"], marks=pytest.mark.slow)], ids=["plain", "xdist"])
def test_under_mock_the_messages_of_a_passing_test_are_shown(session, options):
    ending = session("def test_bad(): destroy(2)", *L0GUARD, "mock", "--", *PYTEST, *options)
    assert "test_it.py::test_bad: zeContextDestroy" in ending.stdout
    assert ending.code == 0
