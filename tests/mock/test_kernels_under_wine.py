"""The programs of test_kernels.py, on the Windows build and the CPU runtime's Windows wheel."""

import os
from functools import partial

import pytest
from support import linux_only
from test_kernels import HERE, RIGHT, spirv  # noqa: F401
from wine import Wine, windows_path

pytestmark = [linux_only, pytest.mark.slow, pytest.mark.xdist_group("wine")]

# In one process, since loading the runtime takes longer than any of them. The import runs the first.
ALL = """
import sys, kernel_programs
for name in sys.argv[3:]:
    print(name, flush=True)
    getattr(kernel_programs, name)()
"""
LAST = "a_program_may_end_under_a_kernel"


@pytest.fixture
def under_wine(need):
    folder = need(os.environ.get("L0GUARD_WINDOWS_INTEL"), "L0GUARD_WINDOWS_INTEL is not set; .ci/environment sets it")
    # Nothing of Intel's is on the PATH, as when only the extra `compute` is installed.
    runtime = windows_path(f"{folder}/Library/bin/intelocl64.dll")
    variables = {"L0GUARD_MOCK_CPU_RUNTIME": runtime, "L0GUARD_SCENE_LOADER": "ze_loader.dll"}
    return partial(Wine(), cwd=HERE, timeout=600, **variables)


def test_every_program_gives_right_numbers(under_wine, spirv):  # noqa: F811
    first, *rest = [*(name for name in RIGHT if name != LAST and not name.startswith("signals")), LAST]
    done = under_wine("l0guard", "mock", "--", "python", "-c", ALL, first, windows_path(spirv), *rest)
    assert (done.returncode, done.stdout.split()) == (0, rest), done.stderr


def test_under_check_a_kernel_opens_the_device_memory_that_it_finds(under_wine, spirv):  # noqa: F811
    program = ["kernel_programs.py", "a_kernel_finds_device_memory_in_a_table", windows_path(spirv)]
    done = under_wine("l0guard", "check", "--", "python", *program)
    assert done.returncode == 0, done.stdout + done.stderr
