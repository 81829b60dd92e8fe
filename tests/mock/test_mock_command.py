"""`l0guard mock`, and the same in pytest."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support import ROOT, WINDOWS, cli, linux_only

from l0guard._files import LIB
from l0guard.testing import Journal
from l0guard.testing.rigs import rig_for

LIST_DEVICES = """
import sys
from l0guard.testing import Runtime
runtime = Runtime(*sys.argv[1:])
runtime.initialise()
print(runtime.version(), [device.name for device in runtime.devices(runtime.drivers()[0])])
"""


@pytest.mark.l0guard_mock
@pytest.mark.l0guard_loader
@pytest.mark.parametrize("path", [[], pytest.param(["/no/such/folder/libze_loader.so.1.2.3"], marks=linux_only)])
def test_a_child_of_the_command_finds_the_devices(l0guard_rig, tmp_path, path):
    loader, version = ("mock", "0.0.0") if l0guard_rig.tier == "mock" else (l0guard_rig.loader, l0guard_rig.version)
    if WINDOWS and (installed := Path(os.environ["SYSTEMROOT"], "System32", "ze_loader.dll")).exists():
        version = rig_for("loader", installed).version  # it is found first
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {LIST_DEVICES!r}, *{path}])"
    options = ["--loader", loader, "--devices", 3, "--journal", tmp_path / "journal"]
    ending = cli("mock", *options, "--", sys.executable, "-c", parent)
    assert (ending.stdout, ending.stderr) == (f"{version} {['l0guard mock device'] * 3}\n", "")
    assert "zeDeviceGet" in {call.function for call in Journal.read(tmp_path / "journal").calls}


@pytest.mark.l0guard_mock
@pytest.mark.l0guard_loader
def test_the_fixture(l0guard_commands):
    command = [sys.executable, "-c", f"import sys; sys.path = {sys.path}\n{LIST_DEVICES}"]
    done = l0guard_commands.run(command, devices=2, input="", capture_output=True, text=True, check=True, timeout=60)
    assert done.stdout.count("l0guard mock device") == 2
    assert "zeDeviceGet" in {call.function for call in l0guard_commands.journal.calls}


def test_it_ends_as_the_command_does():
    assert cli("mock", "--", sys.executable, "-c", "raise SystemExit(7)").code == 7
    for name in [] if WINDOWS else ["SEGV", "TERM", "PIPE", "KILL"]:
        assert cli("mock", "--", "sh", "-c", f"kill -{name} $$").code == -signal.Signals[f"SIG{name}"]


@linux_only
def test_the_environment_and_the_arguments_are_kept():
    variables = {"LD_PRELOAD": "libm.so.6", "LD_LIBRARY_PATH": "/a", "MINE": "x y"}
    script = 'echo "$LD_PRELOAD $LD_LIBRARY_PATH $MINE $*"'
    for words in (["--"], []):
        ending = cli("mock", *words, "sh", "-c", script, "sh", "--loader", "--", "$HOME", **variables)
        assert ending.stdout == "libm.so.6 /a x y --loader -- $HOME\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no command"),
        (["--"], "no command"),
        (["--loader", "missing", "--", "true"], "no loader at missing"),
        (["--loader", ROOT / "LICENSE", "--", "true"], "not a loader"),
        pytest.param(["--loader", LIB / "libl0guard.so", "--", "true"], "does not define zeInit", marks=linux_only),
        (["--devices", "0", "--", "true"], "from 1 to 64"),
        (["--journal", "no/such/folder", "--", "true"], "no/such/folder"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    ending = cli("mock", *arguments)
    assert (ending.code, message in ending.stderr, ending.stderr.count("\n")) == (2, True, 1), ending.stderr


@linux_only
def test_a_loader_that_a_wheel_has_renamed_is_replaced_too(tmp_path):
    (tmp_path / "libze_loader-0a1b2c3d.so.1").write_text("never opened")
    script = "from l0guard.testing import Runtime; print(Runtime('./libze_loader-0a1b2c3d.so.1').path.name)"
    ending = cli("mock", "--", sys.executable, "-c", script, folder=tmp_path)
    assert ending.stdout == "libze_loader.so.1\n", ending.stderr


@linux_only
@pytest.mark.l0guard_loader
def test_a_real_loader_that_slips_in_gets_the_mock_driver(l0guard_rig, tmp_path):
    shutil.copy(l0guard_rig.loader, tmp_path / "libother.so")
    script = "from l0guard.testing import Runtime; ze = Runtime('./libother.so'); ze.initialise()\n"
    script += "print(ze.devices(ze.drivers()[0])[0].name)"
    libraries = {"LD_LIBRARY_PATH": str(l0guard_rig.loader.parent)}
    ending = cli("mock", "--", sys.executable, "-c", script, folder=tmp_path, **libraries)
    assert ending.stdout == "l0guard mock device\n", ending.stderr


@linux_only
@pytest.mark.l0guard_loader
def test_a_program_that_clears_its_environment_stays_on_the_mock_driver(l0guard_rig):
    ending = cli(
        "mock",
        "--loader",
        l0guard_rig.loader,
        "--",
        sys.executable,
        "-c",
        f"import os; os.environ.clear(){LIST_DEVICES}",
    )
    assert ending.stdout == f"{l0guard_rig.version} ['l0guard mock device']\n", ending.stderr
