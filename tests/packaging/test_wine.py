"""The Windows platform: cross-built with mingw-w64, and this test suite run by Windows CPython under Wine."""

import json
import os
import re
import shutil
from importlib.util import find_spec

import pytest
from builds import MINGW, cmake
from support import ROOT, linux_only, run_tool
from wine import Wine, windows_path

pytestmark = [linux_only, pytest.mark.slow]


@pytest.fixture(scope="module")
def mingw(need):
    need(shutil.which("x86_64-w64-mingw32-g++"), "mingw-w64 is not installed")


@pytest.fixture(scope="module")
def wine(need, mingw):
    """With the real loader in System32."""
    need(os.environ.get("L0GUARD_WINDOWS_WINE"), "L0GUARD_WINDOWS_WINE is not set; .ci/environment sets it")
    return Wine("--tests", "--intel", "--real-loader")


@pytest.mark.xdist_group("wine")
def test_the_demo_on_the_real_loader(wine):
    done = wine("l0guard", "demo", "--loader", "system")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"on loader [1-9]\S+ and the mock driver", done.stdout)
    assert re.search(r"^safe +\d of (\d+)( +\1 of \1){2}\b", done.stdout, re.MULTILINE)


@pytest.mark.xdist_group("wine")
def test_check_on_the_real_loader(wine):
    client = wine.environment["L0GUARD_NATIVE_TESTS"] + r"\l0guard_scene_client.dll"
    check = ["l0guard", "check", client, "--loader", "system", "--stop", "stop", "--start"]
    assert wine(*check, "start_owned").returncode == 0
    # The crash that the guard is for. The loader is still mapped, so asking for its module does not help.
    done = wine(*check, "start_module_check", "--scene", "dllmain-before-driver")
    assert (done.returncode, "zeEventDestroy" in done.stdout) == (1, True), done.stdout + done.stderr


@pytest.mark.xdist_group("wine")
def test_the_first_example_of_the_readme(mingw, wine, new_headers, tmp_path):
    build, check, protect = re.search(r"```bat\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[
        1
    ].splitlines()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    mocks = ROOT / "build" / "wine" / "cmake" / "l0guard" / "mock"
    compiler = f"x86_64-w64-mingw32-gcc -gdwarf-4 '-I{new_headers}' '-L{mocks}' "
    run_tool("sh", "-c", build.replace("gcc ", compiler), cwd=tmp_path)
    no_loader = Wine()
    done = no_loader(*check.split(), cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert re.search(r"after-death in zeContextDestroy.*#0 clean_up \S*late.c:9", done.stderr, re.DOTALL), done.stderr
    done = no_loader(*protect.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, "no findings" in done.stderr) == (0, "work done\n", True), done.stderr


# Between them they have the whole suite, as a job on Windows runs it.
PARTS = {
    "guard": ["guard", "--ignore=guard/test_scenes.py"],
    "scenes": ["guard/test_scenes.py"],
    "others": [".", "--ignore=guard"],
}


@pytest.mark.xdist_group("wine")
@pytest.mark.parametrize("part", PARTS)
def test_under_wine(wine, part):
    options = ["--all", "-q", "-rfE", "--tb=short", "-p", "no:cacheprovider", "--l0guard-require=mock,loader"]
    done = wine("python.exe", "-m", "pytest", *options, *PARTS[part], cwd=ROOT / "tests", timeout=1200)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert re.search(r"\d+ passed", done.stdout)


@pytest.mark.xdist_group("wine")
def test_intels_software_with_no_loader_in_system32(wine):
    options = ["--all", "-q", "--tb=short", "-p", "no:cacheprovider", "--require-tools", "-k", "sycl"]
    done = Wine("--intel")(
        "python.exe", "-m", "pytest", *options, "mock/test_windows_software.py", cwd=ROOT / "tests", timeout=600
    )
    assert (done.returncode, "skipped" in done.stdout) == (0, False), done.stdout + done.stderr


@pytest.mark.xdist_group("wine")
def test_check_and_protect_with_no_loader_in_system32(wine):
    options = ["--all", "-q", "-rfE", "--tb=short", "-p", "no:cacheprovider", "check/windows/test_windows_tools.py"]
    done = Wine("--intel")("python.exe", "-m", "pytest", *options, cwd=ROOT / "tests", timeout=1200)
    assert (done.returncode, " passed" in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.mark.xdist_group("wine")
def test_cpythons_own_tests_under_each_command(need, wine, tmp_path):
    """conda-forge's Python comes without them, so they are this Python's."""
    need(find_spec("test") and find_spec("test.test_os"), "this Python came without its tests")
    (tmp_path / "test").symlink_to(os.path.dirname(find_spec("test").origin))
    path = f"{windows_path(tmp_path)};{wine.environment['PYTHONPATH']}"
    options = ["--all", "-q", "--tb=short", "-p", "no:cacheprovider", "--require-tools", "protect/unrelated"]
    done = wine("python.exe", "-m", "pytest", *options, cwd=ROOT / "tests", timeout=600, PYTHONPATH=path)
    assert (done.returncode, "3 passed" in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.fixture(scope="module")
def msvc_abi(need, wine):
    """The folder of the library and its clients, the tools and the mock, as clang-cl builds them."""
    need(shutil.which("clang") and shutil.which("lld-link"), "clang and lld are not installed")
    source, folder = ROOT / "tests" / "packaging" / "msvc_abi", ROOT / "build" / "tests" / "msvc-abi"
    cmake(source, folder, "--toolchain", source / "toolchain.cmake")
    return folder


def check_scenes(wine, library, *options):
    done = wine("l0guard", "check", windows_path(library), "--start", "start", "--json", *options, timeout=600)
    return {scene["name"]: scene["status"] for scene in json.loads(done.stdout)["scenes"]}


@pytest.mark.xdist_group("wine")
@pytest.mark.parametrize("tracer", ["auto_c", "cpp_client"])
def test_a_tracer_that_clang_cl_built_is_safe_in_every_scene(wine, msvc_abi, tracer):
    scenes = check_scenes(wine, msvc_abi / f"{tracer}.dll", "--stop", "stop", "--loader", "system")
    assert ("dllmain-before-loader" in scenes, set(scenes.values())) == (True, {"safe"}), scenes


@pytest.mark.xdist_group("wine")
def test_its_own_dll_main_is_too_late_without_the_flag(wine, msvc_abi):
    options = ["--stop", "nothing", "--scene", "dllmain-before-loader"]
    assert check_scenes(wine, msvc_abi / "unguarded.dll", *options) == {"dllmain-before-loader": "bad-call"}
    assert check_scenes(wine, msvc_abi / "auto_c.dll", *options) == {"dllmain-before-loader": "safe"}


@pytest.mark.xdist_group("wine")
def test_the_tools_and_the_mock_as_clang_cl_builds_them(msvc_abi, tmp_path):
    site = shutil.copytree(ROOT / "build" / "wine" / "site packages", tmp_path / "site", symlinks=True)
    for built in (*(msvc_abi / "tools").iterdir(), *(msvc_abi / "l0guard" / "mock").glob("*.dll")):
        shutil.copy(built, site / "l0guard" / built.parent.name)
    chosen = "has_its_line or crash_in_a_detach or join_under or faults_that_the_program_mends or own_c_runtime"
    options = ["--all", "-q", "--tb=short", "-p", "no:cacheprovider", "-k", chosen, "check/windows"]
    done = Wine()(
        "python.exe", "-m", "pytest", *options, cwd=ROOT / "tests", timeout=600, PYTHONPATH=windows_path(site)
    )
    assert (done.returncode, " passed" in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.mark.xdist_group("wine")
def test_the_library_for_msvcs_abi_needs_no_cpp_runtime(msvc_abi):
    dump = run_tool("x86_64-w64-mingw32-objdump", "-p", msvc_abi / "l0guard.dll")
    needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)", dump)}
    assert needed - {"vcruntime140.dll"} == {"kernel32.dll", "ucrtbase.dll"}


def test_the_library_alone_cross_builds_and_needs_only_system_dlls(mingw, tmp_path):
    # Unoptimised, so that ccache shares objects with test_compilers.py. The build that Wine runs is optimised.
    cmake(ROOT, tmp_path / "build", MINGW, "-DL0GUARD_WERROR=ON", "-DCMAKE_CXX_FLAGS_RELEASE=-O0")
    run_tool("cmake", "--install", tmp_path / "build", "--prefix", tmp_path)
    assert (tmp_path / "include" / "l0guard" / "ze.h").exists()
    dump = run_tool("x86_64-w64-mingw32-objdump", "-p", tmp_path / "bin" / "l0guard.dll")
    assert set(re.findall(r"DLL Name: (\S+)", dump)) == {"KERNEL32.dll", "msvcrt.dll"}
    exports = re.findall(r"\t\[ *\d+\] (\w+)$", dump, re.MULTILINE)
    assert {name.partition("_")[0] for name in exports} == {"l0guard"}
    cmake(ROOT / "tests" / "packaging" / "consumer", tmp_path / "consumer", MINGW, f"-DCMAKE_PREFIX_PATH={tmp_path}")
