"""`processes.py` for Windows, which does not tell what a thread waits for. The watcher tells a little."""

from __future__ import annotations

import ctypes
import mmap
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from .processes import Work as Work, descendants as descendants, rank_count as rank_count

assert sys.platform == "win32"

# The start of `Line`, in src/inject/windows/questions.hpp.
_LINE = struct.Struct("IIIIQ")
_BETWEEN_SLEEPS_MS = 1000

_ticks = ctypes.WinDLL("kernel32").GetTickCount64
_ticks.restype = ctypes.c_uint64


class _Line(NamedTuple):
    waits_outside: int = 0
    written: int = 0
    waits_for_process: int = 0
    reads_pipe: int = 0
    wakes_at: int = 0


def _line(process: int) -> _Line:
    with suppress(OSError), mmap.mmap(-1, _LINE.size, f"Local\\l0guard-check-{process}") as line:
        return _Line(*_LINE.unpack(line[:]))
    return _Line()


def work_of(process: psutil.Process) -> Work:
    work = Work(written=_line(process.pid).written)
    with suppress(psutil.Error, OSError):
        work = work._replace(seconds=sum(process.cpu_times()[:2]))
        counters = process.io_counters()
        work = work._replace(read=counters.read_bytes, written=max(counters.write_bytes, work.written))
    return work


def waits_for_reader(process: int, *, any_reader: bool) -> bool:
    return _line(process).waits_outside > 0


def waits_in(process: int, kernel_functions: str) -> bool:
    """The functions are Linux's, for a wait for a child and for a read from a pipe."""
    line = _line(process)
    waits = {"do_wait": line.waits_for_process, "pipe_read": line.reads_pipe}
    return any(waits.get(name) for name in kernel_functions.split("|"))


def will_wake(process: int) -> bool:
    return bool(_ticks() < _line(process).wakes_at + _BETWEEN_SLEEPS_MS)


def has_mapped(process: int, path: Path) -> bool:
    """The judge has a handle of each process, so no id is used again."""
    return True
