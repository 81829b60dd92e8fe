"""The record file: all that is known of one run of a command, and all that the judge reads.

It has three writers. The watcher fills the mapped part, whose layout is `src/check/record_layout.hpp`. In a scene the
mock appends its journal behind that. The runner appends one line of JSON, with how the command has ended.
"""

from __future__ import annotations

import ctypes
import json
import mmap
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntFlag
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..launch.run import Ending
from . import layout
from .journal import Journal
from .layout import CONSTANTS

_SIZE, _SIZE_FOR_SCENE = 32 << 20, 4 << 20
_SUMMARY = re.compile(r"l0guard\[\d+:\d+\] info: guard closed \((\w+)\): (.*)\n")
_STEP_KINDS = {
    CONSTANTS["kHandler"]: "exit handler",
    CONSTANTS["kThreadLocal"]: "thread-local destructor",
    CONSTANTS["kFinaliser"]: "detach" if sys.platform == "win32" else "finaliser",
    CONSTANTS["kUnload"]: "unload",
    CONSTANTS["kPython"]: "python",
}


class State(IntFlag):
    TORN_DOWN = CONSTANTS["kTornDown"]
    """One of the module's exit handlers or finalisers had begun."""
    FINALISED = CONSTANTS["kFinalised"]
    UNLOADED = CONSTANTS["kUnloaded"]
    IN_LEVEL_ZERO = CONSTANTS["kInRuntime"]
    AROUND_STEP = CONSTANTS["kAroundStep"]
    """The frame is one of those that led to the thread's step."""


class Sort(IntFlag):
    PROGRAM = CONSTANTS["kProgram"]
    INTERPRETER = CONSTANTS["kInterpreter"]
    GPU_STACK = CONSTANTS["kGpuStack"]
    LOST_VARIABLES = CONSTANTS["kLostVariables"]
    """The program was started without the variables that load the watcher."""
    LOST_ACCESS = CONSTANTS["kLostAccess"]
    """Or by a process that could no longer open the record file."""
    HARNESS = 1 << 31
    """The reader sets this one."""


class Harness(NamedTuple):
    """What makes a command a scene."""

    modules: Sequence[str]
    """The files of the program that plays it, which are never to blame."""
    tracer: str
    sort: str
    """Of the tracer: native, preloaded or Python."""
    tier: str
    must_destroy: bool
    """Whether the tracer has no excuse to leak."""


class Place(NamedTuple):
    """A return address, as its module's symbols count it."""

    module: str
    offset: int
    sort: Sort = Sort(0)
    state: State = State(0)


class Step(NamedTuple):
    """One of the functions that a process or a module runs as it ends."""

    kind: str
    function: Place
    owner: Place
    """It has no module if the registration named none."""
    registration: tuple[Place, ...]


@dataclass(eq=False)
class Record:
    what: str
    """One of these:

    - a verdict on a call; gap, gap-detail, tolerated or kernel-skipped; used, for a process that called Level Zero
    - what those refer to: exit, unload, fork, made, destroyed and file
    - crash or hang, with the parts thread, modules and recorded; a thread's origin is its step
    - written-through, a part of a crash. Its stack is pairs: a library, and a frame of its teardown's output
    - the parts python, python-awaits, used-later and label; twice, of a step that destroys what another has
    - python-threads, their frames as finalisation began; python-starts-threads; python-script, `sys.argv[0]`
    - signalled, for a call of `kill`
    - unwatched, for a module; started, for a program whose process was never watched
    - on Windows: child, with the judge's handle of it; killed, with a part for each thread that the exit killed, which
      is the origin of a later crash or hang; detach, the cause of a late call into a runtime other than Level Zero
    """
    name: str
    count: int
    """How often it happened. For "made", how many of the objects are left."""
    process: int
    number: int
    """A handle; a crash's signal; a thread's pthread_t; a step's kind; how many threads did not answer."""
    flags: int
    stack: tuple[Place, ...]
    cause: Record | None
    origin: Record | None
    other: Record | None
    parts: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list), repr=False)
    """The records that have this one as their cause, by their `what`."""

    def as_step(self) -> Step | None:
        return _step(self.number, self.stack)


class Exit(NamedTuple):
    """That of a process which has begun to exit, and has not finished."""

    process: int
    in_python: bool
    has_threads: bool
    step: Step | None


class Start(NamedTuple):
    """That of a program in which no watcher has turned up."""

    program: str
    sort: Sort
    process: int


class Progress(NamedTuple):
    steps: int
    """It changes with each."""
    waits_for_ranks: bool
    is_flushing: bool


@dataclass(frozen=True)
class Records:
    ending: Ending
    journal_text: Sequence[str] = ()
    harness: Harness | None = None
    stalls: Mapping[int, str] = field(default_factory=dict)
    """What the watchdog has seen of each exit that was in trouble:

    - hung, if it was killed for that; or excused, if it was getting on or waiting when time ran out
    - given up, if it stood still when the user interrupted the command; or interrupted, if it did not
    - stood, if it stood still for a while
    """
    command: Sequence[str] = ()
    records: list[Record] = field(default_factory=list)
    lost: int = 0
    """How many findings there was no room for."""
    forgotten: int = 0
    """And how many stacks of objects."""
    first_process: int = 0
    most_asks: int = 0
    """How often the other threads of one process asked for Python's GIL."""
    exits: list[Exit] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)

    @cached_property
    def journal(self) -> Journal:
        return Journal.parse(self.journal_text)

    @cached_property
    def users(self) -> set[int]:
        """The processes that used Level Zero."""
        return {record.process for record in self.of("used")}

    @property
    def guards(self) -> list[tuple[str, Counter[str]]]:
        """Why each guard closed, and its counts. A guard logs them."""
        return [
            (reason, Counter({name: int(count) for name, count in re.findall(r"([\w.]+)=(\d+)\b", fields)}))
            for reason, fields in _SUMMARY.findall(self.ending.stderr)
        ]

    @property
    def stderr(self) -> str:
        """Without what the guards have logged as they closed."""
        return _SUMMARY.sub("", self.ending.stderr)

    def of(self, *whats: str) -> list[Record]:
        return [record for record in self.records if record.what in whats]

    def named(self, what: str) -> list[str]:
        return list(dict.fromkeys(record.name for record in self.of(what)))


def _tidy(path: str) -> str:
    """Without "." and "..", where that is still the same file."""
    with suppress(OSError):
        if os.path.samefile(path, os.path.normpath(path)):
            return os.path.normpath(path)
    return path


def _step(kind: int, places: tuple[Place, ...]) -> Step | None:
    name = _STEP_KINDS.get(kind)
    return Step(name, places[0], places[1], places[2:]) if name and len(places) >= 2 else None


class RecordFile:
    """A new one. It stays open, since the command may delete it."""

    def __init__(self, path: Path, is_watched: bool, is_scene: bool, **settings: int) -> None:
        """In a scene, the watcher records a bad call and carries it out all the same. `settings` go into the header."""
        size = ctypes.sizeof(layout.Header) + is_watched * (_SIZE_FOR_SCENE if is_scene else _SIZE)
        version = CONSTANTS["kRecordVersion"]
        self.path, self._file = path.resolve(), open(path, "w+b", buffering=0)  # noqa: SIM115
        self._children: set[int] = set()
        self._size, self._read_to = size, ctypes.sizeof(layout.Header)
        try:
            self._file.write(layout.Header(version, size, judge=os.getpid(), lets_through=is_scene, **settings))
            if sys.platform == "win32":
                self._file.truncate(size)
            else:
                # With every block reserved, since a write to a mapping has no way to fail on a full disk but a signal.
                os.posix_fallocate(self._file.fileno(), 0, size)
        except OSError as error:
            self.close()
            raise OSError(f"cannot make a record file of {size >> 20} MB at {path}: {error.strerror}") from error

    def close(self) -> None:
        self._file.close()

    def add_ending(
        self, command: Sequence[str], ending: Ending, harness: Harness | None, stalls: Mapping[int, str]
    ) -> None:
        """Adds what was seen from outside."""
        facts = {"command": command, "ending": ending._asdict(), "harness": harness and harness._asdict()}
        self._file.seek(0, os.SEEK_END)
        self._file.write(f"\n{json.dumps(facts | {'stalls': stalls})}\n".encode())

    def progress(self) -> dict[int, Progress]:
        """Of each process that is exiting, or has come to its last flush."""
        self._file.seek(0)
        self._file.readinto(header := layout.Header())
        return {
            process: Progress(header.progress[at] >> 1, header.finalizing[at] > 0, kind == CONSTANTS["kFlush"])
            for at, process in enumerate(header.exiting[:])
            if process
            for kind in [header.steps[at].kind]
        }

    def children(self) -> set[int]:
        """On Windows: this process's handles of the command's descendants. It reads only what is new."""
        at, is_whole, head = self._read_to, True, ctypes.sizeof(layout.Record)
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            while at + head <= self._size and (raw := layout.Record.from_buffer_copy(data, at)).size:
                what = b"" if raw.depth else data[at + head : at + head + 6]
                if raw.count and what == b"child\0":
                    self._children.add(raw.number)
                # One that is still being written must be read again.
                is_whole &= bool(raw.count or raw.depth)
                at += raw.size
                self._read_to = at if is_whole else self._read_to
        return self._children

    def read(self) -> Records:
        return _read(self._file)


def label_counter(path: Path) -> Callable[[], int]:
    """Its result counts the bad calls that have a label. That only reads memory, so a test may have replaced `open`."""
    begin, end = layout.Header.labels.offset, layout.Header.labels.offset + layout.Header.labels.size
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ)
    return lambda: int.from_bytes(data[begin:], sys.byteorder)


def read(path: Path) -> Records:
    """Raises `ValueError` for a file of another version."""
    with open(path, "rb") as file:
        return _read(file)


def _read(file: BinaryIO) -> Records:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if sys.platform != "win32":
            data.madvise(mmap.MADV_RANDOM)
        header = layout.Header.from_buffer_copy(data)
        if header.version != CONSTANTS["kRecordVersion"]:
            raise ValueError(
                f"{file.name} is a record file of version {header.version}, not {CONSTANTS['kRecordVersion']}"
            )
        # What follows the last end of a line is still being written.
        lines = data[header.size :].decode(errors="replace").split("\n")[:-1]
        facts: dict[str, Any] = next((json.loads(line) for line in lines if line.startswith("{")), {})
        harness = Harness(**facts["harness"]) if facts.get("harness") else None
        records = _read_records(data, header.size, harness.modules if harness else ())

    exits = [
        Exit(process, note.kind == CONSTANTS["kPython"], bool(steps & 1), _step(note.kind, _places(frames, records)))
        for process, steps, note in zip(header.exiting, header.progress, header.steps, strict=True)
        if process and note.kind != CONSTANTS["kFlush"]
        for frames in [note.frames[: note.depth]]
    ]
    whole = [record for record in records.values() if record.count > 0]
    files = [(note >> 32, records.get(note & 0xFFFFFFFF)) for note in filter(None, header.programs[:])]
    files += [(record.number, record.cause) for record in whole if record.what == "started"]
    return Records(
        Ending(**facts.get("ending", {"code": None})),
        [line for line in lines if line[:1].isdigit() and line.count(" ") == 7],
        harness,
        {int(process): stall for process, stall in facts.get("stalls", {}).items()},
        facts.get("command", ()),
        whole,
        header.lost,
        header.forgotten,
        header.first_process,
        header.most_asks,
        exits,
        [Start(file.name, Sort(file.flags), process) for process, file in files if file],
    )


def _places(frames: Iterable[Any], records: Mapping[int, Record]) -> tuple[Place, ...]:
    return tuple(
        Place(file.name, frame.offset, Sort(file.flags), State(frame.state))
        if (file := records.get(frame.module))
        else Place("", frame.offset)
        for frame in frames
    )


def _read_records(data: mmap.mmap, end: int, harness: Sequence[str]) -> dict[int, Record]:
    records: dict[int, Record] = {}
    at, head = ctypes.sizeof(layout.Header), ctypes.sizeof(layout.Record)
    while at + head <= end and (raw := layout.Record.from_buffer_copy(data, at)).size:
        frames = (layout.Frame * raw.depth).from_buffer_copy(data, at + head)
        what, name, *_ = (
            *map(os.fsdecode, data[at + head + ctypes.sizeof(frames) : at + raw.size].split(b"\0")),
            "",
            "",
        )
        if what == "file":
            name = _tidy(name)
            raw.flags |= Sort.HARNESS if name in harness else 0
        related = records.get(raw.cause), records.get(raw.origin), records.get(raw.other)
        record = Record(what, name, raw.count, raw.process, raw.number, raw.flags, _places(frames, records), *related)
        if record.cause and record.count > 0:
            record.cause.parts[what].append(record)
        records[at] = record
        at += raw.size
    return records
