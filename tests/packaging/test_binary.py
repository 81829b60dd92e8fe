"""What an auditor would check in libl0guard itself."""

import platform
import re
import shutil

import pytest
from support import ROOT, linux_only, run_tool

from l0guard._files import LIB

pytestmark = linux_only

LIBRARY = LIB / "libl0guard.so"


@pytest.fixture(autouse=True)
def binutils(need):
    need(shutil.which("objdump"), "binutils is not installed")


def test_it_needs_only_libc():
    needed = set(re.findall(r"NEEDED +(\S+?)\.so", run_tool("objdump", "-p", LIBRARY)))
    assert needed - {"libdl", "libpthread"} == {"libc"}  # those two are parts of it


def test_it_exports_what_the_header_declares_and_no_more():
    exported = {line.split()[-1] for line in run_tool("nm", "-D", "--defined-only", LIBRARY).splitlines()}
    header = "".join((ROOT / "src" / "include" / "l0guard" / name).read_text() for name in ("l0guard.h", "run.h"))
    assert exported == set(re.findall(r"^L0GUARD_API [^(]*?(\w+)\(", header, re.MULTILINE))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 instructions")
def test_the_hot_path_has_no_lock_and_no_read_modify_write():
    code = run_tool("objdump", "--disassemble=l0guard_destroy", "--no-show-raw-insn", LIBRARY)
    assert len(re.findall(r"\tcallq? +\*", code)) == 1  # the loader's function
    assert not re.search(
        r"\t(lock|mfence|syscall)|\txchg .*\(|@plt>$", code.partition("<l0guard_destroy>:")[2], re.MULTILINE
    )
