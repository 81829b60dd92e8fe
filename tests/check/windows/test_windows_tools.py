"""`check` and `protect` on Windows. Most programs here are scripts, which windows_scripts.py describes."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import SYSTEM_HAS_LOADER, cli, windows_only
from windows_judges import JUDGES, run_check, run_protect
from windows_programs import Fault, Programs, letter_of
from windows_sweep import sweep

from l0guard import _files
from l0guard.check.command import check
from l0guard.cli.options import quoted
from l0guard.launch.linker import INJECTED, PROTECTOR, protect
from l0guard.launch.run import run
from l0guard.testing import Tracer, play
from l0guard.testing.rigs import rig_for

pytestmark = [
    windows_only,
    pytest.mark.slow,
    pytest.mark.skipif(SYSTEM_HAS_LOADER, reason="the loader in System32 would be found before the tests' own"),
]

LATE = "link:b detach:b{destroy print} main{in:b{init make}}"
WORKER = "link:b detach:b{%s} main{in:b{worker} print}"
PLUGIN = "link:b detach:b{in:c{need} print} main{in:b{open:c}}"
JOIN = "detach:b{join print} main{open:b in:b{worker} close:b}"


@pytest.fixture(scope="module")
def programs(native):
    return Programs(native.parent.parent / "generated")


def functions(stack):
    return [frame["function"] for frame in stack]


def the_finding(programs, script, **options):
    report, _ = run_check(programs, script, **{"exit_timeout": 1.5, "any_program": True, **options})
    assert len(report["findings"]) == 1, report
    return report["findings"][0], report


def options_of(finding):
    return finding["cure"][2 : finding["cure"].index("--")]


def test_a_slice_of_the_sweep(programs):
    assert not sweep(programs, list(JUDGES), range(25))


@pytest.mark.parametrize(
    ("script", "faults"),
    [
        ("main{atexit{destroy} init make}", []),
        (LATE, [Fault("late", "b", "exiting", False)]),
        ("main{init drop call}", [Fault("unmapped", "h", "running", False)]),
        (JOIN, [Fault("hang", "b", "unloading", False)]),
        ("link:b detach:b{segv} main{spawn{} terminate:0}", [Fault("crash", "b", "exiting", True)]),
    ],
)
def test_the_truth(programs, script, faults):
    assert programs.truth(script).faults == faults


def test_a_late_call_has_its_line_and_is_cured(programs):
    finding, _ = the_finding(programs, LATE)
    assert (finding["what"], finding["function"]) == ("after-death", "zeContextDestroy")
    first = finding["stack"][0]
    source = (Path(__file__).parent / "module.c").read_text().splitlines()
    assert (first["function"], letter_of(first["module"])) == ("destroy", "b")
    assert "ze.destroy(" in source[first["line"] - 1]
    assert functions(finding["creation_stack"])[0] == "make"
    assert options_of(finding) == []
    assert run_protect(programs, LATE).faults == []


def test_a_loader_that_is_loaded_again_at_the_top_of_memory(programs):
    """Under Wine it is, since the watcher's own code has its old place."""
    assert run_check(programs, "main{open:a close:a init}")[0]["safe"]


def test_a_late_call_into_another_runtime(programs):
    script = "link:b detach:b{opencl opencl print} main{in:b{opencl}}"
    finding, _ = the_finding(programs, script)
    assert (finding["what"], finding["function"], letter_of(finding["culprit"])) == ("after-death", "clFinish", "b")
    assert (functions(finding["stack"])[0], options_of(finding)) == ("use_opencl", [])
    assert run_check(programs, script)[1].transcript == programs.truth(script).transcript
    assert run_protect(programs, script).faults == []
    in_time = "detach:b{opencl} main{opencl open:b in:b{opencl}}"
    assert run_check(programs, in_time, any_program=True)[0]["safe"]


@pytest.mark.parametrize(
    ("script", "signal", "cause", "function", "status"),
    [
        (PLUGIN, "access violation", "after-teardown", "segv", 0),
        ("link:b detach:b{dangle:c} main{open:c close:c}", "access violation", "after-unload", "take", 0),
        (WORKER % "fastfail", "fast fail", "crash", "fail_fast", 0xC0000409),
        (WORKER % "overflow", "stack overflow", "crash", "recurse", 0),
        ("detach:b{segv} main{open:b close:b}", "access violation", "crash", "segv", 0),
    ],
)
def test_a_crash_in_a_detach(programs, script, signal, cause, function, status):
    finding, report = the_finding(programs, script)
    assert (finding["what"], finding["signal"], finding["cause"]) == ("crash", signal, cause)
    assert letter_of(finding["culprit"]) == "b"
    assert function in functions(finding["stack"])
    assert report["exit_code"] == programs.truth(script).status
    cured = run_protect(programs, script, *options_of(finding))
    assert cured.status == 0
    assert ("abandoned" in cured.stderr) == (cause not in ("after-teardown", "after-unload"))


@pytest.mark.parametrize(
    ("script", "cause", "function"),
    [
        (WORKER % "ping", "killed-thread", "ping"),
        (WORKER % "lock", "killed-owner", "lock"),
        (WORKER % "section", "killed-owner", "enter_section"),
        (WORKER % "spin", "killed-thread", "spin"),
        ("link:b main{in:b{worker} atexit{in:b{condition}} print}", "hang", "await_condition"),
    ],
)
def test_a_hang_at_exit(programs, script, cause, function):
    finding, _ = the_finding(programs, script)
    assert (finding["what"], finding["cause"]) == ("hang", cause)
    assert function in functions(finding["stack"])
    assert letter_of(finding["running"]["owner"]) == letter_of(finding["culprit"]) == "bh"[cause == "hang"]
    others = finding["threads"][1:] if cause == "hang" else finding["killed"]
    assert ["work" in functions(thread["stack"]) for thread in others].count(True) == 1
    rescued = run_protect(programs, script + " returns{7}", "--rescue", "0.5", witness="calls")
    assert (rescued.status, rescued.stdout[:6]) == (7, "print@")
    assert "hung at exit (0.5 s) in module_b.dll" in rescued.stderr


@pytest.mark.parametrize(("words", "what"), [([], "crash"), (["hang"], "hang")])
def test_the_exit_handlers_of_a_program_with_its_own_c_runtime(programs, words, what):
    command = [programs.folder / "static_runtime.exe", *words]
    checked = cli("check", "--json", "--exit-timeout", "1", "--timeout", "30", "--", *command)
    (finding,) = json.loads(checked.stdout)["findings"]
    assert (finding["what"], finding["culprit"], options_of(finding)) == (what, str(command[0]), ["--rescue", "10"])
    assert "die" in functions(finding["stack"])
    rescued = cli("protect", "--rescue", "0.5", "--", *command)
    assert (rescued.code, rescued.stdout) == (7, "saved")


@pytest.mark.parametrize(("child", "hangs"), [("sleep:3500", False), ("hang", True)])
def test_a_wait_for_a_child_is_a_hang_only_if_that_will_never_wake(programs, child, hangs):
    report, _ = run_check(programs, f"main{{atexit{{run{{{child}}}}}}}", exit_timeout=2, any_program=True)
    assert [each["what"] for each in report["findings"]] == ["hang"] * hangs


def test_python_may_wait_at_exit_for_the_output_of_a_child_that_sleeps():
    child = [sys.executable, "-c", "import time; time.sleep(4)"]
    script = f"import atexit, subprocess; atexit.register(subprocess.run, {child}, capture_output=True)"
    checked = cli("check", "--any-program", "--exit-timeout", "2", "--", sys.executable, "-c", script)
    assert checked.code == 0, checked.stderr


def test_a_kept_library_may_wait_for_a_child(programs):
    found = run_protect(programs, "link:b detach:b{run{sleep:6500} print}", "--keep", "module_b")
    assert (found.stdout[:6], found.stderr) == ("print@", "")


def test_a_join_under_the_loader_lock(programs):
    finding, _ = the_finding(programs, JOIN)
    assert (finding["what"], finding["cause"], letter_of(finding["culprit"])) == ("hang", "loader-lock", "b")
    assert options_of(finding) == ["--keep", "module_b.dll"]
    cured = run_protect(programs, JOIN, *options_of(finding), witness="calls")
    assert (cured.status, cured.stdout[:6], cured.stderr) == (0, "print@", "")
    # It is told what it would have been told.
    assert [line for line in cured.transcript if "detach:b" in line] == ["0 exiting - detach:b:unload"]


def test_a_library_that_was_freed_still_has_its_thread_when_it_is_torn_down(programs):
    found = run_protect(programs, "detach:b{ping print} main{open:b in:b{worker} close:b}", "--keep", "module_b")
    assert (found.status, found.stdout[:6], found.stderr, found.faults) == (0, "print@", "", [])


def test_a_crash_that_the_programs_filter_hides(programs):
    script = "main{reporter atexit{segv}}"
    finding, report = the_finding(programs, script)
    assert (finding["what"], letter_of(finding["culprit"]), report["exit_code"]) == ("crash", "h", 0)
    rescued = run_protect(programs, script + " returns{7}", "--rescue", "10")
    assert rescued.status == 7
    assert any(line.endswith("reported:c0000005") for line in rescued.transcript)


@pytest.mark.parametrize("tool", JUDGES)
def test_faults_that_the_program_mends_are_none(programs, tool):
    script = "link:b detach:b{probe vector sleep:200} main{in:b{worker} init filter atexit{filter vector probe}}"
    truth = programs.truth(script)
    assert (truth.status, sum(line.endswith("mended") for line in truth.transcript)) == (0, 4)
    assert JUDGES[tool](programs, script, truth) is None


@pytest.mark.parametrize(
    "ending",
    [
        "terminate:0",
        "init terminate:7",
        "segv",
        "fastfail",
        "open:b in:b{fastfail}",
        "atexit{overflow}",
        "ExitThread:0",
    ],
)
def test_a_library_that_was_freed_is_torn_down_however_the_process_ends(programs, ending):
    script = f"main{{init release {ending}}}"
    truth, found = programs.truth(script), run_protect(programs, script)
    assert {("0", "saved:loader"), ("0", "saved:driver")} == truth.written == found.written
    assert found.status == truth.status


def test_late_calls_are_still_cured_after_an_abort(programs):
    """That of msvcrt.dll ends with the usual detaches."""
    script = "detach:c{call} main{init release open:c in:c{init} abort}"
    assert JUDGES["protect"](programs, script, programs.truth(script)) is None


def test_a_fast_fail_before_the_last_stretch_loses_nothing(programs):
    script = "link:b detach:b{fastfail} main{init}"
    truth, found = programs.truth(script), run_protect(programs, script)
    assert (found.status, found.written) == (0xC0000409, truth.written)
    assert ("0", "saved:driver") in truth.written


def test_a_lock_that_ends_the_process_loses_nothing(programs):
    """Wine grants the lock, so there only the order shows it."""
    found = run_protect(programs, "link:b detach:b{section print} main{init in:b{worker}}")
    events = [line.split()[3] for line in found.transcript]
    assert events[events.index("detach:b:exit") + 1 :][:2] == ["saved:driver", "saved:loader"]


@pytest.mark.parametrize("script", ["main{open:e close:e print}", "main{open:f in:f{}}", "link:f"])
def test_a_tracer_is_still_called_back_by_a_loader_that_was_freed(programs, script):
    truth, found = programs.truth(script), run_protect(programs, script)
    assert ("0", "saved:trace") in truth.written
    assert (found.written, found.stderr) == (truth.written, "")


def test_the_net_under_a_kept_library(programs):
    found = run_protect(programs, "link:cd detach:d{fastfail} detach:b{print}", "--keep", "MODULE_[d-e]*")
    assert (found.status, found.stdout[:6]) == (0, "print@")
    assert "crashed at exit (fast fail) in module_d.dll" in found.stderr


def test_both_tools_reach_a_child_of_a_venvs_launcher(programs, tmp_path):
    venv.create(tmp_path)
    command = [tmp_path / "Scripts" / "python.exe", "-c", "import subprocess, sys; subprocess.run(sys.argv[1])"]
    command = [*map(str, command), *programs.command(LATE)]
    with programs.transcript(LATE) as (variables, _):
        (finding,) = check(command, rig_for("mock"), variables).left
        assert (finding.what, letter_of(finding.culprit)) == ("after-death", "b")
        cured = check([sys.executable, "-m", "l0guard", "protect", "--", *command], rig_for("mock"), variables)
        assert (cured.left, len(cured.seen.users)) == ([], 1)


def test_a_child_that_outlives_the_command_is_no_pass(programs):
    script = "main{init sleep:8000}"
    start = "import subprocess, sys; subprocess.Popen(sys.argv[1], stdout=subprocess.DEVNULL)"
    with programs.transcript(script) as (variables, _):
        checked = check([sys.executable, "-c", start, *programs.command(script)], rig_for("mock"), variables)
    assert "has left host.exe" in checked.error


@pytest.mark.parametrize(("death", "what"), [("os.abort()", "crash"), ("threading.Event().wait()", "hang")])
def test_pythons_atexit(tmp_path, death, what):
    (script := tmp_path / "job.py").write_text(
        f"import atexit, os, threading\natexit.register(print, 'saved')\natexit.register(lambda: {death})\nexit(5)\n"
    )
    checked = cli("check", "--json", "--exit-timeout", "2", "--", sys.executable, script)
    (finding,) = json.loads(checked.stdout)["findings"]
    assert (checked.code, finding["what"], finding["culprit"]) == (1, what, str(script))
    rescued = cli("protect", "--rescue", "2", "--", sys.executable, script)
    assert (rescued.code, rescued.stdout, rescued.stderr.count("\n")) == (5, "saved\n", 1)


def test_the_commands_words_and_status():
    done = cli("protect", "--keep", "absent", "--keep", "python3*", "--", sys.executable, "-c", "exit(300)")
    assert (done.code, done.stderr) == (300, "l0guard protect: --keep absent matched no library that was loaded\n")
    assert cli("protect", "--", "no-such-program").code == 127
    assert cli("protect", "--keep", "a;b", "--", "cmd").code == 2
    missing = cli("check", "--", "no-such-program")
    assert (missing.code, "cannot run 'no-such-program'" in missing.stderr) == (2, True)


@pytest.mark.parametrize("tool", ["mock", "protect", "check --any-program"])
def test_a_batch_file_gets_its_arguments_and_variables_as_they_were_typed(tmp_path, tool):
    (tmp_path / "a job.cmd").write_text("@echo %1 %2 %3\n@set my_\n")
    line = subprocess.list2cmdline([sys.executable]) + f' -m l0guard {tool} -- "a job.cmd" "a&b" /c:"x y" "k=v"'
    done = subprocess.run(
        line, cwd=tmp_path, env=os.environ | {"my_Name": "1"}, input="", capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, '"a&b" /c:"x y" "k=v"\nmy_Name=1\n'), done.stderr


def test_a_printed_command_can_be_typed_into_cmd():
    words = ["a&b", "c d", "e|f\\", "g"]
    line = quoted([sys.executable, "-c", "import sys; print(sys.argv[1:])", *words])
    assert subprocess.run(line, shell=True, input="", capture_output=True, text=True, timeout=60).stdout == f"{words}\n"


def test_a_dll_in_the_current_folder_is_still_found_on_the_mock(programs):
    """The command's first step is what it inherits on Windows, and not under Wine."""
    script = "import ctypes; ctypes.windll.kernel32.SetDllDirectoryW('C:\\\\'); ctypes.CDLL('world.dll', winmode=0)"
    command = [sys.executable, "-m", "l0guard", "mock", "--", sys.executable, "-c", script]
    assert run(command, os.environ, programs.folder, timeout=120)[:3] == (0, "", "")


def test_a_tool_in_a_folder_that_is_not_ascii(programs, tmp_path):
    folder = shutil.copytree(PROTECTOR.parent, tmp_path / "Werkzeuge für 日本")
    with programs.transcript(LATE, "calls") as (variables, read):
        protect(variables)
        ending = run(programs.command(LATE), variables | {INJECTED: str(folder / PROTECTOR.name)})
        assert (ending.code, [line for line in read() if "!" in line]) == (0, [])


def test_a_scene_has_stacks():
    client = _files.library(_files.MOCKS, "l0guard_scene_client")
    finding = play("dllmain-before-driver", Tracer(client, "start_module_check", "stop")).finding
    assert (finding.what, os.path.basename(finding.culprit)) == ("after-death", client.name)
    assert finding.stack
    assert finding.creation_stack


def test_pytest_under_the_watcher(tmp_path):
    (tmp_path / "test_it.py").write_text("import atexit, os\ndef test_it(): atexit.register(os.abort)\n")
    command = [sys.executable, "-m", "pytest", "--l0guard", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True, timeout=300)
    assert (done.returncode, "1 passed" in done.stdout) == (1, True), done.stdout + done.stderr
    assert "crash at exit" in done.stderr
