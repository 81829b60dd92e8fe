"""Checks guard.pml with spin: the protocol holds, and each mutation of it fails as it should."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

MODEL = Path(__file__).parent / "guard.pml"
TIMEOUT_S = 120
MEMORY_MB = 2048

# The macros of each mutation, and the property that it must break.
MUTATIONS = [
    ("NO_HEAVY_FENCE", "runtime_alive"),
    ("FENCED NO_ORDINARY_FENCE", "runtime_alive"),
    ("NO_AWAIT_DRAIN", "runtime_alive"),
    ("NO_LAST_WAIT", "runtime_alive"),
    ("WRONG_PARKING", "runtime_alive"),
    ("NO_KEEPER", "all_destroyed"),
    ("NO_NESTING", "may_nest"),
    ("WRONG_SCAN_ORDER", "drain_alone"),
    ("WRONG_RELEASE_ORDER", "child_first"),
    ("TIMEOUTS WRONG_SEAL", "seal_is_final"),
]


@pytest.fixture
def search(need, tmp_path):
    """Builds the verifier with the given macros, runs it, and returns its report."""
    need(shutil.which("spin"), "spin is not installed")
    need(shutil.which("gcc"), "gcc is not installed")
    shutil.copy(MODEL, tmp_path)

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT_S)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def build_and_run(macros, *options):
        run("spin", *(f"-D{macro}" for macro in macros.split()), "-a", MODEL.name)
        # Optimising takes longer than these searches do.
        run("gcc", "-O0", "-w", "-DSAFETY", "-DNOFAIR", f"-DMEMLIM={MEMORY_MB}", "-o", "pan", "pan.c")
        return run(tmp_path / "pan", "-n", "-w22", *options)

    return build_and_run


@pytest.mark.parametrize("macros", [pytest.param("", id="ASYMMETRIC"), "FENCED", "TIMEOUTS"])
def test_protocol_holds(search, macros):
    report = search(macros)
    assert re.search(r"errors: 0$", report, re.MULTILINE), report
    assert "Full statespace search" in report, report
    assert re.search(r"assertion violations\s+\+", report), report
    assert re.search(r"invalid end states\s+\+", report), report
    # pan reports no error, and exits with 0, when it runs out of depth or memory.
    assert not re.search("Search not completed|depth too small|out of memory|MEMLIM bound", report), report


@pytest.mark.parametrize(("macros", "broken"), MUTATIONS)
def test_mutation_breaks_its_property(search, macros, broken):
    report = search(f"{macros} ONLY={broken}", "-E")  # -E ignores deadlocks
    assert "pan:1: assertion violated" in report, report


def test_trigger_inside_its_section_deadlocks_without_parking(search):
    report = search("NO_PARKING", "-A")  # -A ignores assertions
    assert "pan:1: invalid end state" in report, report
