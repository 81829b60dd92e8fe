"""The file that a command's processes report into. `src/tools/check/report.cpp` writes it."""

from __future__ import annotations

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_SIZE = 32 << 20
_HEADER = struct.Struct("=II")
_RECORD = struct.Struct("=IIIIQQq")
_FRAME = struct.Struct("=QQ")


class Place(NamedTuple):
    """A return address, as its module's symbols count it."""

    module: str
    offset: int


@dataclass(frozen=True)
class Record:
    what: str
    """A verdict; exit, unload, end, fork, made or destroyed, which others refer to; or used, gap, unwatched, module."""
    name: str
    count: int
    """How often it happened. For "made", how many of the objects are left."""
    process: int
    handle: int
    stack: tuple[Place, ...]
    cause: Record | None
    origin: Record | None


class Records(NamedTuple):
    records: list[Record]
    lost: int
    """How many findings there was no room for."""
    forgotten: int
    """And how many stacks of objects."""

    def named(self, what: str) -> list[str]:
        return list(dict.fromkeys(record.name for record in self.records if record.what == what))


def create(path: Path) -> None:
    # With every block reserved, since a write to a mapping has no way to fail on a full disk but a signal.
    with open(path, "wb") as file:
        os.posix_fallocate(file.fileno(), 0, _SIZE)


def read(path: Path) -> Records:
    data = path.read_bytes()
    records: dict[int, Record] = {}
    at = _HEADER.size
    while at + _RECORD.size <= len(data):
        size, process, cause, origin, handle, depth, count = _RECORD.unpack_from(data, at)
        if not size:
            break
        frames_end = at + _RECORD.size + depth * _FRAME.size
        what, name, *_ = (*map(os.fsdecode, data[frames_end : at + size].split(b"\0")), "", "")
        stack = tuple(
            Place(records[module].name if module in records else "", offset)
            for module, offset in _FRAME.iter_unpack(data[at + _RECORD.size : frames_end])
        )
        records[at] = Record(what, name, count, process, handle, stack, records.get(cause), records.get(origin))
        at += size
    return Records([record for record in records.values() if record.count > 0], *_HEADER.unpack_from(data))
