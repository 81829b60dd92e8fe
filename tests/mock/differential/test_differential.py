"""The same seeded calls on the mock and on Debian sid's loader, with Intel's current driver in simulation.

L0GUARD_TEST_SESSIONS=40 makes 120,000 calls.
"""

import os
import re
import shutil
import sys
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import calls
import pytest
import rarer_calls  # noqa: F401 (it adds its steps)
from session import Ended, Player, Session
from support import OTHER_SYSTEM, ROOT, linux_only, run_tool

from l0guard.rigs.rig import SIMULATION, rig_for

pytestmark = [linux_only, pytest.mark.slow]

CALLS_IN_A_SESSION = 3000
SESSIONS = int(os.environ.get("L0GUARD_TEST_SESSIONS", "4"))

XE_LPG = {
    "ProductFamilyOverride": "mtl",
    "HardwareInfoOverride": "1x4x16",
    # The simulation of this GPU aborts without these two.
    "UseBindlessMode": "0",
    "UseExternalAllocatorForSshAndDsh": "0",
    # Debian 12's compiler is older than this GPU, and makes code for its nearest relative.
    "ForceCompatibilityMode": "1",
}

IMAGE_COPIES = [f"zeCommandListAppendImageCopy{each}" for each in ("FromMemory", "ToMemory", "Region")]
# The manual gives the reason for each. A row is: function, what it is about, Intel's answer, the mock's.
KNOWN = [
    # Intel's driver lets a bad call through.
    ("zeCommandListAppendBarrier", "counter .* in order=True", "SUCCESS", "INVALID_ARGUMENT"),
    ("|".join(IMAGE_COPIES), r"box=\(2, .*", "SUCCESS", "INVALID_ARGUMENT"),
    ("zeCommandListAppendLaunchKernel", "the host's memory", "SUCCESS|OUT_OF_DEVICE_MEMORY", "INVALID_ARGUMENT"),
    ("zeCommandListAppendMemoryCopyRegion", r"widths=\(4, 8\)", "SUCCESS", "INVALID_ARGUMENT"),
    ("zeCommandListCreateImmediate|zeCommandQueueCreate", "index=9", "SUCCESS", "INVALID_ARGUMENT"),
    ("zeCommandQueueExecuteCommandLists", "fence=another queue's", "SUCCESS", "INVALID_SYNCHRONIZATION_OBJECT"),
    ("zeEventCounterBasedCreate", "flags=49", "SUCCESS", "INVALID_ARGUMENT"),
    ("zeEventCounterBasedGetDeviceAddress", "", "SUCCESS", "INVALID_ARGUMENT"),
    ("zeKernelSuggestGroupSize", "x=0", "SUCCESS", "INVALID_GLOBAL_WIDTH_DIMENSION"),
    ("zeVirtualMemReserve", "size=0", "SUCCESS", "UNSUPPORTED_SIZE"),
    # The simulation lacks what a GPU has.
    ("zeEventHostSynchronize|zeFenceQueryStatus", "", "SUCCESS", "NOT_READY"),
    ("zeContextMakeMemoryResident|zeContextMakeImageResident|zeVirtualMemMap", ".*", "UNINITIALIZED", ".*"),
    ("zeContextEvictMemory", "", "INVALID_ARGUMENT", "SUCCESS"),
    ("zeDevicePciGetPropertiesExt", "", "UNINITIALIZED", "SUCCESS"),
    ("zeDeviceGetCacheProperties", "cacheSize", "1024", "4194304"),
    ("zeDeviceGetExternalMemoryProperties", ".*Types", "0", "3"),
    # The mock is a card with memory of its own.
    ("zeDeviceGetProperties", "coreClockRate|deviceId", ".*", ".*"),
    ("zeDeviceGetProperties", "flags", "1", "0"),
    ("zeDeviceGetProperties", "timerResolution", "12000048", "12000000"),
    ("zeDeviceGetMemoryProperties", "maxBusWidth|maxClockRate|totalSize", ".*", ".*"),
    ("zeMemGetAllocProperties", "pageSize", "4096", "65536"),
    # By choice.
    ("zeDeviceGetCommandQueueGroupProperties", "count", "3", "2"),
    ("zeDeviceGetCommandQueueGroupProperties", "flags", "7", "15"),
    ("zeDeviceGetModuleProperties", "flags", "15", "7"),
    ("zeDeviceGetModuleProperties", "spirvVersionSupported", ".*", "65540"),
    ("zeDeviceGetCounterBasedEventMaxValue", "", "UNSUPPORTED_FEATURE", "SUCCESS"),
    ("zeDriverGetProperties", "freePolicies", "0", "3"),
    ("zeDriverGetApiVersion", "version", ".*", ".*"),
]
WITH_THE_OLD_TRACER = ("zetTracerExpCreate", "", "UNSUPPORTED_FEATURE", ".*")


@pytest.fixture(scope="module")
def libraries(need):
    if OTHER_SYSTEM:
        pytest.skip("it does not depend on the system under test")
    folder = Path(os.environ.get("L0GUARD_SYSTEMS", "-"), "sid", "root", "usr", "lib", "x86_64-linux-gnu")
    need((folder / "libze_intel_gpu.so.1").exists(), "L0GUARD_SYSTEMS has no sid: run .ci/systems-create sid")
    return folder


@pytest.fixture(scope="module")
def code(need, tmp_path_factory):
    """Sid's driver comes with no compiler, so it gets a native binary. The mock reads the SPIR-V in that."""
    need(shutil.which("ocloc"), "ocloc is not installed (Debian: intel-opencl-icd)")
    folder = tmp_path_factory.mktemp("code")
    options = ["-device", "acm-g10", "--format", "zebin", "-options", "-cl-std=CL2.0 -DARGUMENTS -DNO_DOUBLES"]
    run_tool("ocloc", "-q", "-file", ROOT / "tests" / "mock" / "kernels.cl", *options, cwd=folder)
    return next(folder.glob("*.bin")).read_bytes()


def play(seed, libraries, code, folder):
    variables = {name: "1" for bit, name in enumerate(calls.VARIABLES) if seed >> bit & 1}
    # Sid's own dynamic linker runs this system's Python.
    path = f"{libraries}:/usr/lib/x86_64-linux-gnu"
    python = [libraries / "ld-linux-x86-64.so.2", "--library-path", path, os.path.realpath(sys.executable)]
    driver = {"ZE_ENABLE_ALT_DRIVERS": str(libraries / "libze_intel_gpu.so.1"), "AUBDumpCaptureFileName": os.devnull}
    stacks = [
        (python, libraries / "libze_loader.so.1", {**SIMULATION, **XE_LPG, **driver, "COPY_ORDINAL": "2", **variables}),
        ([sys.executable], rig_for("mock").loader, {"L0GUARD_MOCK_KERNELS": "skip", "COPY_ORDINAL": "1", **variables}),
    ]
    with ExitStack() as players, suppress(Ended):
        session = Session(seed, *(players.enter_context(closing(Player(*stack, folder))) for stack in stacks))
        session.made["code"][0] = {"bytes": code}
        calls.play(session, CALLS_IN_A_SESSION)
    known = KNOWN + [WITH_THE_OLD_TRACER] * ("ZET_ENABLE_API_TRACING_EXP" in variables)
    news = [each for each in session.differences if not any(all(map(re.fullmatch, row, each)) for row in known)]
    return session, [f"seed {seed}: {each}" for each in news]


def test_the_mock_answers_as_intels_stack_does(libraries, code, tmp_path):
    functions, callbacks, news = Counter(), 0, []
    for seed in range(SESSIONS):
        session, found = play(seed, libraries, code, tmp_path)
        functions += session.functions
        callbacks += session.callbacks
        news += found
    print(f"{functions.total()} calls of {len(functions)} functions, with {callbacks} callbacks")
    assert not news, "\n".join(news)
    assert functions.total() >= SESSIONS * CALLS_IN_A_SESSION, "a session ended early"
    assert len(functions) > 160
    assert callbacks > 0


def test_the_manual_names_each_function_that_differs():
    table = (ROOT / "docs" / "mock.md").read_text().partition("## Where it differs")[2]
    names = {name for row in [*KNOWN, WITH_THE_OLD_TRACER] for name in row[0].split("|")}
    assert {name for name in names if f"`{name}`" not in table} == set()
