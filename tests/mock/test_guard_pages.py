"""Under `check`, what would fault on a discrete GPU is a finding."""

import json
import sys

import pytest
from support import cli, linux_only

pytestmark = linux_only

PRELUDE = """
import ctypes
from gpu import Gpu, described
from l0guard.testing import Runtime
ze = Runtime()
ze.initialise()
gpu = Gpu(ze)
commands = gpu.immediate()

def mapped(size=1 << 16):
    reserved = gpu.create("zeVirtualMemReserve", gpu.context, None, 2 * size)
    for start in (reserved, reserved + size):
        physical = gpu.create("zePhysicalMemCreate", gpu.context, gpu.device, described(0x20, "IN", 0, size))
        gpu.call("zeVirtualMemMap", gpu.context, start, size, physical, 0, 1)
    return reserved
"""


def findings(script):
    ending = cli("check", "--json", "--", sys.executable, "-c", PRELUDE + script)
    report = json.loads(ending.stdout)
    assert (ending.code, report["failures"]) == (1 if report["findings"] else 0, []), ending.stderr
    return report["findings"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("ctypes.memset(gpu.memory(), 1, 1)", "host code touched device memory"),
        (
            "memory = gpu.memory(); gpu.fill(commands, memory); gpu.wait(commands); ctypes.string_at(memory, 1)",
            "host code touched device memory",
        ),
        ("ctypes.memset(gpu.host_memory(65536), 1, 65537)", "host code ran off the end of an allocation"),
        (
            "memory = gpu.host_memory(); gpu.free(memory); ctypes.string_at(memory, 1)",
            "an allocation that had been freed",
        ),
        (
            "memory, unreset = gpu.host_memory(), gpu.regular(); gpu.fill(unreset, memory); gpu.free(memory)\n"
            "ctypes.string_at(memory, 1)",
            "an allocation that had been freed",
        ),
        ("ctypes.string_at(mapped(), 1)", "host code touched device memory"),
    ],
)
def test_a_fault_of_the_hosts_is_a_finding_with_a_stack(script, said):
    [finding] = findings(script)
    assert said in finding["explanation"]
    assert "ctypes" in json.dumps(finding)


def test_a_correct_program_is_not_disturbed():
    """It has more allocations than can be guarded, exports one, and fills across two mappings."""
    script = """
many = [gpu.memory() for _ in range(16500)]
for memory in [*many[::400], many[-1], mapped() + (1 << 16) - 32]:
    gpu.fill(commands, memory)
    copy = ctypes.create_string_buffer(64)
    gpu.append("MemoryCopy", commands, copy, memory, 64)
    gpu.wait(commands)
    assert copy.raw == b"\\1" * 64
gpu.call("zeMemGetIpcHandle", gpu.context, many[0], ctypes.create_string_buffer(64))
for memory in many:
    gpu.free(memory)
assert gpu.create("zeMemAllocDevice", gpu.context, described(0x15), 64, 1 << 22, gpu.device) % (1 << 22) == 0
"""
    assert findings(script) == []
