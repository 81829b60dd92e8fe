"""A slice of sweep.py, and the scripts that it has found wrong."""

import shutil
import sys

import pytest

if sys.platform == "win32":
    pytest.skip("only for Linux", allow_module_level=True)

import races
from judges import judge_report
from programs import Fault, Programs, Run
from protect_judges import JUDGES
from scripts import shrink
from sweep import BUILD, sweep

SEEDS = {
    "cure": range(800, 900),
    "check": range(200),
    "protect": range(300),
    "keep": range(300, 500),
    "rescue": range(500, 800),
}


@pytest.fixture(scope="module")
def programs(need):
    need(shutil.which("cc"), "there is no C compiler")
    return Programs(BUILD)


@pytest.mark.slow
@pytest.mark.parametrize("tool", SEEDS)
def test_a_slice_of_the_sweep(programs, tool):
    assert tool in JUDGES
    assert not sweep(programs, [tool], SEEDS[tool], shown=1)


@pytest.mark.parametrize(
    ("script", "faults"),
    [
        ("main{init make atexit{destroy}}", []),
        ("main{atexit{destroy} init make}", [Fault("late", "h", False, True)]),
        ("link:a destructor:a{call} main{in:a{init}}", [Fault("late", "a", False, True)]),
        ("main{init drop call}", [Fault("unmapped", "h", False, False)]),
        ("main{init make drop init destroy}", [Fault("stale", "h", False, False)]),
        ("main{init make fork{destroy _exit:0}}", [Fault("inherited", "h", True, False)]),
        ("main{open:c in:c{init stick}}", [Fault("during", "c", False, True)]),
        ("link:d main{atexit{in:d{throw}}}", [Fault("crash", "hd", False, True)]),
        ("link:b destructor:b{hang} main{thread{exit:7}}", [Fault("hang", "b", False, True)]),
        ("main{open:b in:b{on_exit{print}} close:b}", [Fault("dangling", "b", False, True)]),
    ],
)
def test_the_truth(programs, script, faults):
    assert programs.run(script).faults == faults


def test_an_exit_before_the_program_has_begun(programs):
    script = "link:b constructor:b{fork{thread{}} init}"
    assert JUDGES["check"](programs, script, programs.run(script)) is None


@pytest.mark.parametrize(
    "script",
    [
        "destructor:h{on_exit{close:a}} main{init open:a}",
        "destructor:h{open:d} main{init}",
        "destructor:h{init} main{init release fork{}}",
        "link:b link:c destructor:b{init}",
        "link:d constructor:d{init drop exit:0}",
        "main{init drop init abort}",
        "main{init release atexit{segv} init fork{}}",
        "main{init release fork{atexit{segv} init}}",
    ],
)
def test_protect_neither_loses_nor_adds_anything(programs, script):
    assert JUDGES["protect"](programs, script, programs.run(script)) is None


@pytest.mark.parametrize(
    "script",
    [
        "link:d constructor:h{open:c} destructor:a{in:d{need}} destructor:d{in:c{need print}}",
        "main{open:d in:d{on_exit{} on_exit{print}} close:d}",
        "destructor:h{in:d{abort}} constructor:d{atexit{}} main{atexit{open:d}}",
    ],
)
def test_the_printed_cure_loses_nothing(programs, script):
    assert JUDGES["cure"](programs, script, programs.run(script)) is None


def test_the_judge_knows_a_wrong_report():
    late = Run(0, "", "", ["0 running h served", "0 exiting ha !late"])
    clean = Run(0, "", "", late.transcript[:1])

    def judge(truth, *culprits):
        findings = [{"what": "after-death", "culprit": f"/x/libmodule_{each}.so"} for each in culprits]
        return judge_report(truth, {"findings": findings, "safe": not findings, "error": None}, truth)

    assert (judge(late, "a"), judge(clean)) == (None, None)
    assert judge(late) == "false pass: late by a"
    assert judge(late, "a", "b") == "wrong blame: after-death by b"
    assert judge(clean, "a") == "false finding: after-death by a"


def test_shrinking():
    script = "link:a destructor:a{print} main{init thread{call atexit{make segv} print} exit:0}"
    assert shrink(script, lambda each: "segv" in each and "init" in each) == "main{init segv}"


@pytest.fixture(scope="module")
def racer(need, tmp_path_factory):
    need(shutil.which("c++"), "there is no C++ compiler")
    return races.build(tmp_path_factory.mktemp("racer"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "60000 0 detached",
        "20000 210000 use-first stops-late joins",
        "20000 210000 use-first detached stops",
        "60000 0 once",
        "20000 0 detached stops grace",
        "30000 0 use-first locked detached stops",
        "30000 0 use-first level-zero detached stops",
        "30000 0 once computes detached stops grace",
    ],
)
def test_each_way_of_provoking_finds_its_race(racer, words):
    """Two runs, since a busy machine may have the worker finish first."""
    command = [racer, *words.split()]
    assert any(races.checked(command)[0] for _ in range(2))
    assert not all(races.checked(command, provoke=False)[0] for _ in range(3))


@pytest.mark.slow
def test_a_second_run_expects_a_loop_of_a_thread_in_its_first_sleep(racer):
    assert races.checked([racer, *["60000", "0", "use-first", "detached", "stops"]], repeat=4)[0]


@pytest.mark.slow
def test_provoking_harms_no_correct_program(racer):
    counts = races.sweep(racer, [seed for seed in range(70) if races.program_for(seed)[1]])
    assert list(counts) == ["correct"]
