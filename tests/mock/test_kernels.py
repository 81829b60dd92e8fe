"""Kernels on the mock GPU. They are compiled from kernels.cl, and run by programs.py in a child."""

import json
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, linux_only, run, run_script, run_tool

from l0guard._files import MOCKS
from l0guard.testing import Commands
from l0guard.testing.rigs import rig_for

pytestmark = linux_only

HERE = Path(__file__).parent
PROGRAMS = (HERE / "kernel_programs.py").read_text()
RIGHT = re.findall(r"^def (\w+)\(\):", PROGRAMS[: PROGRAMS.index("# The programs from here on")], re.MULTILINE)
PYTHONPATH = f"{ROOT}:{ROOT / 'tests' / 'mock'}"
RAN, SKIPPED, REFUSED = "0x0 0x0 3\n", "0x0 0x0 1\n", "0x78000003 0x78000003 1\n"


@pytest.fixture(scope="module")
def spirv(need, tmp_path_factory):
    need(shutil.which("clang-14") and shutil.which("llvm-spirv-14"), "clang-14 and llvm-spirv-14 are not installed")
    folder = tmp_path_factory.mktemp("spirv")
    options = ["-cl-std=CL2.0", "-target", "spir64", "-O0", "-emit-llvm", "-c", HERE / "kernels.cl"]
    for name in re.findall(r"#ifdef (\w+)", (HERE / "kernels.cl").read_text()):
        run_tool("clang-14", *options, f"-D{name}", "-Xclang", "-disable-O0-optnone", "-o", f"{name}.bc", cwd=folder)
        run_tool("llvm-spirv-14", f"{name}.bc", cwd=folder)
    run_tool("clang-14", *options, "-DPOINTERS", "-O1", "-o", "OPTIMISED.bc", cwd=folder)
    run_tool("llvm-spirv-14", "OPTIMISED.bc", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def cpu(intel):
    return {"L0GUARD_MOCK_CPU_RUNTIME": str(intel / "lib" / "libintelocl.so")}


@pytest.fixture
def play(spirv, cpu):
    def play(name, *words, **variables):
        command = [sys.executable, HERE / "kernel_programs.py", name, spirv, *words]
        return run(command, timeout=120, PYTHONPATH=PYTHONPATH, **{**cpu, **variables})

    return play


def check(cpu, *words, **variables):
    ending = cli("check", "--json", *words, PYTHONPATH=PYTHONPATH, **cpu, **variables)
    return ending, json.loads(ending.stdout)


@pytest.mark.parametrize("name", RIGHT)
def test_program(play, name):
    result = play(name, L0GUARD_MOCK_MISSING_WAITS="1")
    assert (result.ending.code, result.journal.bad_calls) == (0, []), result.stderr
    assert result.stderr == "" or name == "linked_modules_share_their_variables"


def test_a_swizzled_image_is_not_read_in_the_wrong_order(play):
    result = play("launch_on_a_swizzled_image")
    assert (result.ending.code, result.journal.gaps) == (0, ["zeCommandListAppendLaunchKernel"]), result.stderr
    assert "the kernel flip did not run" in result.stderr


@pytest.mark.parametrize(("first", "last", "printed"), [("0", "1", "True"), ("0", "0", "lost"), ("1", "1", "lost")])
def test_items_that_miss_a_barrier_give_no_wrong_result_in_silence(play, first, last, printed):
    result = play("return_before_a_barrier", first, last)
    assert result.ending.stdout.strip() == printed, result.stderr
    assert ("missed a barrier" in result.stderr) == (printed == "lost")


def test_a_module_that_is_cut_short_is_refused(play):
    result = play("create_each_cut_of_a_module")
    assert (result.ending.code, "the module is cut short" in result.stderr) == (0, True), result.stderr


@pytest.mark.l0guard_mock
@pytest.mark.l0guard_simulation
def test_modules_that_intels_compiler_refuses_are_refused(spirv, l0guard_rig):
    files = [spirv / f"{name}.spv" for name in ("BASIC", "NARROW")]
    result = run([sys.executable, HERE / "kernel_programs.py", "create_modules", spirv, *files], l0guard_rig)
    if l0guard_rig.tier == "simulation" and result.ending.stdout.startswith("False"):
        pytest.skip("Intel's driver is installed without its compiler")
    assert result.ending.stdout == "True False\n", result.stderr


def test_the_limits_on_a_group_are_enforced(play):
    assert play("launch_past_the_limits").ending.stdout == "[True, False, True]\n0x0\n0x70000003\n"


@pytest.mark.parametrize("cpu_type", ["corei7", "core-avx2"])
def test_subgroups_do_not_depend_on_the_hosts_cpu(play, cpu_type):
    result = play("subgroups_are_as_wide_as_they_can_be_and_run_on_through_rows", CL_CONFIG_CPU_TARGET_ARCH=cpu_type)
    assert result.ending.code == 0, result.stderr


def test_subgroups_that_the_mock_cannot_honour_are_refused(play):
    result = play("launch_with_a_variable_and_subgroups_across_rows")
    assert result.ending.stdout == "whole rows\n", result.stderr
    assert "counts cannot run: its subgroups span rows" in result.stderr


@pytest.mark.parametrize("devices", ["tgllp", "tgllp,dg1"])
def test_a_native_binary_runs_by_the_spirv_that_it_carries(play, spirv, tmp_path, devices):
    if not shutil.which("ocloc"):
        pytest.skip("ocloc is not installed")
    run_tool("ocloc", "-q", "-spirv_input", "-file", spirv / "BASIC.spv", "-device", devices, cwd=tmp_path)
    binary = next(path for path in tmp_path.iterdir() if path.read_bytes().startswith((b"\x7fELF", b"!<arch>")))
    assert play("launch_twice", binary).ending.stdout == RAN


def test_a_kernel_needs_its_mapping(play):
    result = play("unmap_under_a_kernel")
    assert (result.ending.code, [call.verdict for call in result.journal.bad_calls]) == (0, ["in-use"]), result.stderr


@pytest.mark.parametrize(
    ("kernels", "code", "has_runtime", "printed", "reason"),
    [
        ("run", "BASIC", True, RAN, None),
        ("skip", "BASIC", True, SKIPPED, "set to be skipped"),
        ("", "BASIC", False, REFUSED, "does not load"),
        ("run", "BASIC", False, REFUSED, "does not load"),
        ("", "CLIENT", True, REFUSED, "cannot build its module.*count"),
        ("", b"\x7fELF for a GPU", True, REFUSED, "not SPIR-V"),
        ("skip", b"\x7fELF for a GPU", True, SKIPPED, "set to be skipped"),
        ("skip", b"a stand-in", True, SKIPPED, "set to be skipped"),
    ],
)
def test_a_kernel_that_does_not_run_is_named_once(play, spirv, tmp_path, kernels, code, has_runtime, printed, reason):
    (tmp_path / "code").write_bytes(code if isinstance(code, bytes) else (spirv / f"{code}.spv").read_bytes())
    missing = {} if has_runtime else {"L0GUARD_MOCK_CPU_RUNTIME": str(tmp_path / "missing.so")}
    result = play("launch_twice", tmp_path / "code", L0GUARD_MOCK_KERNELS=kernels, **missing)
    verdict = {RAN: "ok", SKIPPED: "kernel-skipped", REFUSED: "unsupported"}[printed]
    assert result.ending.stdout == printed, result.stderr
    assert [call.verdict for call in result.journal.calls if "Launch" in call.function] == [verdict] * 2
    assert len(re.findall(reason, result.stderr)) == 1 if reason else result.stderr == ""


def test_a_forked_child_is_refused_kernels_and_told_why(play):
    result = play("launch_in_a_forked_child")
    assert (result.ending.code, result.ending.stdout) == (0, RAN + REFUSED)
    assert "do not survive a fork" in result.stderr


@pytest.mark.parametrize("module", ["POINTERS", "OPTIMISED"])
def test_a_kernel_that_follows_a_pointer_to_the_hosts_own_memory_is_refused(play, module):
    result = play("launch_on_the_hosts_own_memory", module)
    assert result.ending.code == 0, result.stderr
    assert result.ending.stdout.split() == [
        "directly",
        "in_a_call",
        "atomically",
        "as_a_vector",
        "captured",
        "first",
        "second",
        "untouched",
    ]
    assert [call.verdict for call in result.journal.bad_calls] == ["unreachable-memory"] * 7


def test_the_device_can_be_one_that_reaches_the_hosts_own_memory(play):
    result = play("launch_on_the_hosts_own_memory", "POINTERS", L0GUARD_MOCK_SYSTEM_MEMORY="1")
    assert (result.ending.stdout, result.stderr) == ("wrote\n", "")


def test_check_finds_a_pointer_to_the_hosts_own_memory(spirv, cpu):
    program = [sys.executable, HERE / "kernel_programs.py", "launch_on_the_hosts_own_memory", spirv, "POINTERS"]
    ending, report = check(cpu, "--", *program)
    assert (ending.code, [each["what"] for each in report["findings"]]) == (1, ["unreachable-memory"])


def test_nothing_is_loaded_before_a_launch(play):
    assert play("make_a_kernel").ending.stdout == "False\n"


def test_the_plugins_commands_choose(spirv, cpu, tmp_path):
    env = {**cpu, "PYTHONPATH": PYTHONPATH, "L0GUARD_SCENE_LOADER": "libze_loader.so.1"}
    command = [sys.executable, HERE / "kernel_programs.py", "launch_twice", spirv]
    commands = Commands(tmp_path / "journal")
    assert commands.run(command, env=env, kernels="skip", capture_output=True, text=True).stdout == SKIPPED
    with pytest.raises(ValueError, match="'run' or 'skip'"):
        commands.run(command, kernels="some")


def test_check_finds_a_free_under_a_kernel_that_has_run(spirv, cpu):
    ending, report = check(cpu, "--", sys.executable, HERE / "kernel_programs.py", "free_without_waiting", spirv)
    assert (ending.code, [(each["function"], each["what"]) for each in report["findings"]]) == (
        1,
        [("zeMemFree", "in-use")],
    )


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("run_off_the_end", "the kernel add ran off the end of an allocation"),
        ("follow_a_null_pointer", "the kernel scale"),
        ("read_device_memory_after_many_kernels", "host code touched device memory"),
    ],
)
def test_check_names_the_code_that_crashed(spirv, cpu, name, said):
    ending, report = check(cpu, "--", sys.executable, HERE / "kernel_programs.py", name, spirv)
    assert (ending.code, len(report["findings"])) == (1, 1), ending.stderr
    assert said in report["findings"][0]["explanation"]


@pytest.mark.parametrize(
    "name",
    [
        "free_by_policy_under_a_kernel_that_finds_it_in_a_table",
        "use_a_table_with_faults_ignored",
        "use_a_table_on_threads_that_block_faults",
    ],
)
def test_check_lets_a_kernel_reach_the_memory_that_it_finds(spirv, cpu, name):
    ending, report = check(cpu, "--", sys.executable, HERE / "kernel_programs.py", name, spirv)
    assert (ending.code, report["findings"], report["failures"]) == (0, [], []), ending.stderr


def test_check_says_that_kernels_were_skipped(spirv, cpu):
    ending, report = check(
        cpu, "--kernels", "skip", "--", sys.executable, HERE / "kernel_programs.py", "launch_twice", spirv
    )
    assert (ending.code, report["findings"], any("skipped" in note for note in report["notes"])) == (0, [], True)


SYCL = """
import ctypes, sys, dpctl, dpctl.memory, dpctl.program
queue = dpctl.SyclQueue("level_zero:gpu")
program = dpctl.program.create_program_from_spirv(queue, open(sys.argv[1], "rb").read())
memory = dpctl.memory.MemoryUSMShared(4 << 22, queue=queue)
done = []
for name, number in [("scale", 0), ("add", 3), ("scale", 5)]:
    done = [queue.submit_async(program.get_sycl_kernel(name), [memory, ctypes.c_int(number)], [1 << 22], None, done)]
done[0].wait()
print(set(memoryview(memory).cast("i")))
"""


@pytest.mark.parametrize("adapter", "01")
def test_sycl_computes_on_its_own_runtime_with_no_finding(spirv, intel, adapter):
    command = ["env", "PYTHONPATH=", f"LD_LIBRARY_PATH={intel / 'lib'}", intel / "bin" / "python", "-c", SYCL]
    ending, report = check({}, "--", *command, spirv / "BASIC.spv", SYCL_UR_USE_LEVEL_ZERO_V2=adapter)
    assert (ending.code, ending.stderr, report["findings"], report["gaps"]) == (0, "{15}\n", [], [])


@pytest.fixture(scope="module")
def late(headers, spirv):
    run_tool("cc", HERE / "late_kernel.c", "-o", spirv / "late", rig_for("mock").loader)
    return [spirv / "late", spirv / "BASIC.spv"]


@pytest.mark.parametrize("loaded_by", ["the mock", "the program"])
def test_the_runtime_outlasts_an_older_exit_handler(late, cpu, loaded_by):
    preload = ["--env", f"LD_PRELOAD={cpu['L0GUARD_MOCK_CPU_RUNTIME']}"] * (loaded_by == "the program")
    ending, report = check(cpu, *preload, "--", *late, "after-init")
    assert (ending.code, ending.stderr, report["findings"]) == (0, "1\n2\n", [])


def test_a_late_launch_is_a_finding_and_works_under_protect(late, cpu, whole_rig):
    loader = ["--loader", "mock" if whole_rig.tier == "mock" else whole_rig.loader]
    ending, report = check(cpu, *loader, "--", *late, "before-init")
    assert (ending.code, report["findings"][0]["what"]) == (1, "after-death")
    protected = [sys.executable, "-m", "l0guard", "protect", "--", *late, "before-init"]
    ending = cli("mock", *loader, "--", *protected, VERY_LATE="1", **cpu)
    assert (ending.code, ending.stdout, ending.stderr) == (0, "1\n2\n3\n", "")


@pytest.mark.parametrize("place", ["command", "l0guard", "conda", "nowhere"])
def test_where_the_runtime_is_found(late, intel, tmp_path, place):
    """Two environments, as pip lays them out."""
    mocks = tmp_path / "l0guard" / "lib" / "python3.12" / "site-packages" / "l0guard" / "mock"
    shutil.copytree(MOCKS, mocks)
    for folder in ("bin", "lib"):
        (tmp_path / "command" / folder).mkdir(parents=True)
    (tmp_path / "command" / "bin" / "late").symlink_to(late[0])
    if place == "conda":
        (tmp_path / "command" / "lib" / "intel-ocl-cpu").symlink_to(intel / "lib")
    elif place != "nowhere":
        for library in (intel / "lib").iterdir():
            if not library.is_dir() or library.name == "clang":
                (tmp_path / place / "lib" / library.name).symlink_to(library)
    command = ["env", "-i", f"LD_PRELOAD={mocks / 'libze_loader.so.1'}", tmp_path / "command" / "bin" / "late"]
    ending = run([*command, late[1], "-"]).ending
    if place == "nowhere":
        assert (ending.stdout, 'pip install "l0guard[compute]"' in ending.stderr) == ("", True)
    else:
        assert (ending.stdout, ending.stderr) == ("1\n", "")


DAMAGED = """
from gpu import Gpu, described
gpu = Gpu(mock.runtime)
for path in sys.argv[1:]:
    code = ctypes.create_string_buffer(open(path, "rb").read())
    flags = ctypes.create_string_buffer(b"-ze-take-global-address")
    description = described(0x1B, "INPP", 0, len(code) - 1, ctypes.addressof(code), ctypes.addressof(flags))
    module, count, names = ctypes.c_void_p(), ctypes.c_uint32(9), (ctypes.c_void_p * 9)()
    if gpu.result("zeModuleCreate", gpu.context, gpu.device, description, ctypes.byref(module), None):
        continue
    gpu.call("zeModuleGetKernelNames", module, ctypes.byref(count), names)
    for name in names[: count.value]:
        gpu.create("zeKernelCreate", module, described(0x1D, "IP", 0, name))
"""


def test_damaged_spirv_is_read_safely(spirv, tmp_path):
    chance = random.Random(1)
    whole = [path.read_bytes() for path in sorted(spirv.glob("*.spv"))]
    for number in range(500):
        code = bytearray(chance.choice(whole))
        for _ in range(chance.randrange(1, 20)):
            code[chance.randrange(4, len(code))] = chance.choice([0, 1, 255, chance.randrange(256)])
        (tmp_path / str(number)).write_bytes(code[: chance.choice([None, chance.randrange(len(code))])])
    result = run_script(DAMAGED, *tmp_path.iterdir(), PYTHONPATH=PYTHONPATH, L0GUARD_MOCK_KERNELS="skip")
    assert result.ending.code == 0, result.stderr
