"""The Windows platform: cross-built with mingw-w64, and this test suite run by Windows CPython under Wine."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import pytest
from builds import cmake
from support import ROOT, linux_only, run_tool

pytestmark = linux_only

TOOLCHAIN = f"-DCMAKE_TOOLCHAIN_FILE={ROOT / 'cmake' / 'mingw.cmake'}"
SUITES = [
    "cases",
    "cli",
    "endings",
    "gate_and_log",
    "guard",
    "plugin",
    "python_exit",
    "runs",
    "scenes",
    "state_machine",
    "stress",
]


# Debian's Wine has no preloader to reserve its fixed addresses, so about one process in a few thousand fails to
# start when its heap is placed on one of them. Children inherit this.
FIXED_HEAP = ["setarch", "--addr-no-randomize"]


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def mingw(need):
    need(shutil.which("x86_64-w64-mingw32-g++"), "mingw-w64 is not installed")


@pytest.fixture(scope="module")
def wine(need, mingw, builds, tmp_path_factory):
    """Runs Windows CPython, with the cross-built package installed."""
    python = Path(
        need(os.environ.get("L0GUARD_WINDOWS_PYTHON"), "L0GUARD_WINDOWS_PYTHON does not name a Windows CPython")
    )
    need(shutil.which("wine"), "Wine is not installed")
    need(find_spec("nanobind"), "the extra 'dev' is not installed")
    nanobind = run_tool(sys.executable, "-m", "nanobind", "--cmake_dir").strip()
    native = builds.native("windows", TOOLCHAIN, f"-DWINDOWS_PYTHON={python}", f"-Dnanobind_DIR={nanobind}")

    folder = tmp_path_factory.mktemp("wine")
    site = folder / "site"
    version = next(python.glob("python3?*.dll")).stem.removeprefix("python")
    for_windows = ["--platform", "win_amd64", "--python-version", version, "--only-binary=:all:"]
    run_tool(sys.executable, "-m", "pip", "install", "--target", site, *for_windows, "pytest", "colorama", "hypothesis")
    run_tool("cmake", "--install", native.parent.parent, "--prefix", site / "l0guard")
    for package in ("l0guard", "pytest_l0guard"):
        shutil.copytree(ROOT / package, site / package, dirs_exist_ok=True)
    # The platform module would start a thread to query WMI, which Wine is slow to answer, if it does.
    (site / "sitecustomize.py").write_text("import sys; sys.modules['_wmi'] = None")
    (site / "l0guard-0.dist-info").mkdir()
    for name in ("METADATA", "entry_points.txt"):
        (site / "l0guard-0.dist-info" / name).write_text(distribution("l0guard").read_text(name))

    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DISPLAY", "L0GUARD", "PYTEST", "PYTHON"))
    }
    environment.update(
        WINEPREFIX=str(folder / "prefix"),
        WINEDEBUG="-all",
        WINEARCH="win64",
        WINEDLLOVERRIDES="mscoree=;mshtml=;winemenubuilder.exe=d;winedbg.exe=d",
        PYTHONPATH=windows_path(site),
        PYTHONPYCACHEPREFIX=windows_path(folder / "bytecode"),
        L0GUARD_NATIVE_TESTS=windows_path(native),
    )
    # Wine's own processes would keep a pipe open, so they are started first and without one.
    quiet = {
        "env": environment,
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    (folder / "prefix").mkdir()
    subprocess.run(["wineserver", "--persistent"], check=True, timeout=60, **quiet)

    def run(*arguments):
        command = [*FIXED_HEAP, "wine", python / "python.exe", *arguments]
        return subprocess.run(
            command, env=environment, cwd=folder, input="", capture_output=True, text=True, timeout=600
        )

    try:
        subprocess.run([*FIXED_HEAP, "wineboot", "--init"], check=True, timeout=300, **quiet)
        yield run
    finally:
        subprocess.run(["wineserver", "--kill"], timeout=60, **quiet)  # that of this prefix alone
        shutil.rmtree(folder / "prefix", ignore_errors=True)


@pytest.mark.xdist_group("wine")
@pytest.mark.parametrize("suite", SUITES)
def test_under_wine(wine, suite):
    done = wine(
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        "--l0guard-require=mock",
        windows_path(next((ROOT / "tests").glob(f"*/test_{suite}.py"))),
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert re.search(r"\d+ passed", done.stdout)


def test_the_library_alone_cross_builds_and_needs_only_system_dlls(mingw, tmp_path):
    cmake(ROOT, tmp_path / "build", TOOLCHAIN, "-DL0GUARD_WERROR=ON")
    run_tool("cmake", "--install", tmp_path / "build", "--prefix", tmp_path)
    assert (tmp_path / "include" / "l0guard" / "ze.h").exists()
    dump = run_tool("x86_64-w64-mingw32-objdump", "-p", tmp_path / "bin" / "l0guard.dll")
    assert set(re.findall(r"DLL Name: (\S+)", dump)) == {"KERNEL32.dll", "msvcrt.dll"}
    exports = re.findall(r"\t\[ *\d+\] (\w+)$", dump, re.MULTILINE)
    assert {name.partition("_")[0] for name in exports} == {"l0guard"}
    cmake(
        ROOT / "tests" / "packaging" / "consumer", tmp_path / "consumer", TOOLCHAIN, f"-DCMAKE_PREFIX_PATH={tmp_path}"
    )
