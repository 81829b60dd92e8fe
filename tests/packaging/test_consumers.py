"""Each way to use the library from C, and the package from its sdist."""

import os
import shlex
import shutil
import sys
from importlib.util import find_spec

import pytest
from builds import cmake
from support import ROOT, cli, flags, linux_only, run_tool

from l0guard._files import LIB, PREFIX

pytestmark = linux_only

CONSUMER = ROOT / "tests" / "packaging" / "consumer"


def assert_consumers_run(folder):
    for name in ("with_l0guard", "with_static"):
        assert run_tool(folder / name, cwd=folder) == "NO_LOADER\n"
        needed = run_tool("objdump", "-p", folder / name)
        assert ("libl0guard.so" in needed, "libstdc++" in needed) == (name == "with_l0guard", False)


@pytest.fixture(scope="module")
def plain_install(tmp_path_factory):
    """Without the profiler, and moved after it was installed."""
    folder = tmp_path_factory.mktemp("plain")
    cmake(ROOT, folder / "build", "-DL0GUARD_PROFILE=OFF", "-DL0GUARD_WERROR=ON", "-DCMAKE_INSTALL_LIBDIR=lib")
    run_tool("cmake", "--install", folder / "build", "--prefix", folder / "installed")
    assert "l0guard_run_begin" not in run_tool("nm", "-D", folder / "installed" / "lib" / "libl0guard.so")
    return (folder / "installed").rename(folder / "moved")


@pytest.mark.parametrize("source", ["wheel", "plain"])
def test_find_package_and_pkg_config(request, need, tmp_path, source):
    prefix = PREFIX if source == "wheel" else request.getfixturevalue("plain_install")
    cmake(CONSUMER, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_consumers_run(tmp_path)
    need(shutil.which("pkg-config"), "pkg-config is not installed")
    found = run_tool(
        "pkg-config", "--cflags", "--libs", "l0guard", env={"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    )
    run_tool("cc", CONSUMER / "consumer.c", "-o", tmp_path / "consumer", *shlex.split(found))
    assert run_tool(tmp_path / "consumer", env={"LD_LIBRARY_PATH": str(prefix / "lib")}) == "NO_LOADER\n"


@pytest.mark.parametrize("fetch", ["OFF", "ON"])
def test_a_subproject_drags_nothing_in(tmp_path, fetch):
    cmake(CONSUMER, tmp_path, f"-DSOURCE={ROOT}", f"-DFETCH={fetch}")
    assert_consumers_run(tmp_path)
    built = (tmp_path / ("_deps/l0guard-build" if fetch == "ON" else "l0guard")).iterdir()
    assert "Python_" not in (tmp_path / "CMakeCache.txt").read_text()
    assert {path.name for path in built if path.name.startswith(("lib", "mock"))} == {
        "libl0guard.so",
        "libl0guard_static.a",
    }


def test_flags(tmp_path):
    run_tool("cc", CONSUMER / "consumer.c", "-o", tmp_path / "consumer", *flags())
    assert run_tool(tmp_path / "consumer") == "NO_LOADER\n"
    assert cli("flags", "--pkg-config-dir").stdout == f"{LIB / 'pkgconfig'}\n"


@pytest.fixture(scope="module")
def sdist(need, tmp_path_factory):
    need(os.environ.get("L0GUARD_PYTHONS"), "L0GUARD_PYTHONS does not name the Pythons to build wheels for")
    need(find_spec("build") and find_spec("auditwheel"), "the extra 'dev' is not installed")
    folder = tmp_path_factory.mktemp("sdist")
    run_tool(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.tar.gz"))


@pytest.mark.parametrize("python", os.environ.get("L0GUARD_PYTHONS", "none").split(os.pathsep))
def test_the_sdist_builds_a_wheel_that_works_elsewhere(sdist, native, tmp_path, python):
    run_tool(python, "-m", "venv", tmp_path / "venv")
    scripts = tmp_path / "venv" / "bin"
    run_tool(scripts / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path / "built", sdist)
    run_tool("auditwheel", "repair", "--wheel-dir", tmp_path / "repaired", next((tmp_path / "built").iterdir()))
    wheel = next((tmp_path / "repaired").iterdir())
    assert "manylinux" in wheel.name
    run_tool(scripts / "pip", "install", wheel, "pytest", "hypothesis")
    assert "12 of 12" in run_tool(scripts / "l0guard", "demo", cwd=tmp_path)
    # What depends on the interpreter.
    tests = [ROOT / "tests" / "python" / f"test_{name}.py" for name in ("guard", "python_exit", "runs")]
    run_tool(
        scripts / "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *tests,
        cwd=tmp_path,
        env={"L0GUARD_NATIVE_TESTS": str(native)},
    )
