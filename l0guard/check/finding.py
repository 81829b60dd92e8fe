"""What is wrong, whether with a command or in a scene."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .accepted import Accepted
from .records import Place
from .stacks import Stack

CANNOT_TELL = ("error", "gap", "untouched", "unwatched")


def _frames(stack: Stack) -> list[dict[str, object]]:
    return [frame.as_json() for frame in stack]


class Twice(NamedTuple):
    """A static object that a step destroys, and that an earlier one has destroyed."""

    name: str | None
    first_owner: str
    is_handler: bool
    """There is no object, and the same function runs again."""


class Cure(NamedTuple):
    options: tuple[str, ...] | None = None
    """Those with which `l0guard protect` cures it, if any do."""
    may_lose: str | None = None
    """The module whose code that may abandon. Without `--rescue`, the one whose output it puts off."""
    not_kept: tuple[str, str] | None = None
    """The library that was called too late, and a module that its teardown needs and that cannot last as long."""


class Running(NamedTuple):
    """The exit handler, destructor of a thread-local or finaliser that a thread was in."""

    kind: str
    function: Stack
    owner: str
    registration: Stack
    twice: Twice | None = None

    def as_json(self) -> dict[str, object]:
        function, registration = _frames(self.function), _frames(self.registration)
        return {"kind": self.kind, "function": function, "owner": self.owner, "registration_stack": registration}


class Thread(NamedTuple):
    name: str
    stack: Stack
    is_exiting: bool
    running: Running | None

    def as_json(self) -> dict[str, object]:
        running = self.running and self.running.as_json()
        return {"name": self.name, "stack": _frames(self.stack), "exiting": self.is_exiting, "running": running}


@dataclass(frozen=True)
class Death:
    """A crash or a hang."""

    at_exit: bool
    signal: str | None
    threads: tuple[Thread, ...]
    """The one that crashed or was exiting is the first. Its stack is empty if it could not be had."""
    ended: tuple[tuple[str, str], ...] = ()
    """The modules whose end had begun, in that order, each with how far it had come."""
    written_through: tuple[tuple[Place, Place], ...] = ()
    """Each library whose teardown has written something through another module, with the place in that module.

    For what it has written before the exit, its own places are there too.
    """
    unanswered: int = 0
    """How many threads gave no stack."""
    on_device: bool = False
    """It was in a kernel, or at memory that the mock guards."""
    is_python_finalising: bool = False
    python_waits: bool = False
    """The script has ended, and the first of the threads is one that the interpreter may be waiting for."""
    was_provoked: bool = False
    in_unload: bool = False
    """On Windows: it came in the detach of a DLL that was being unloaded. That counts as `at_exit`."""
    is_hidden: bool = False
    """On Windows: the exception left a detach, so the exit code does not show it."""
    killed: tuple[Thread, ...] = ()
    """On Windows: the threads that the exit had killed, each where it was just before."""

    @property
    def running(self) -> Running | None:
        return next((thread.running for thread in self.threads if thread.is_exiting), None)


@dataclass(frozen=True)
class Finding:
    status: str
    """safe; bad-call, crash, hang, failure or leak; or, if there is no telling, error, gap, untouched or unwatched."""
    brief: str
    """A few words, for a table."""
    explanation: str
    function: str | None = None
    """The Level Zero function concerned."""

    last_call: str | None = None
    """In a scene, the function that a crash came in."""

    # The rest is known only where the watcher was there.
    count: int = 1
    process: int = 0
    handle: int = 0
    kind: str | None = None
    """Of a leak's objects."""
    stack: Stack = ()
    culprit: str | None = None
    """The library, program or Python file whose code did it."""
    cause: str | None = None
    """What made a call wrong: exit, unload, fork or destroyed. For a death, one of the names in `causes`."""
    fix: str = ""
    """For a death, what to do about that cause."""
    cause_stack: Stack = ()
    creation_stack: Stack = ()
    other_stack: Stack = ()
    """Where another object that is concerned was made: a child that was still alive, or what used the handle."""
    later_stack: Stack = ()
    """Where that child was next used."""
    death: Death | None = None
    cure: Cure = field(default_factory=Cure)

    @property
    def what(self) -> str:
        """Its word in a file of accepted findings: a bad call's verdict, or else the status."""
        return self.brief.rpartition(" ")[2] if self.status == "bad-call" else self.status

    @property
    def is_doubt(self) -> bool:
        return self.status in CANNOT_TELL

    @property
    def is_blind_spot(self) -> bool:
        """A doubt that is worth a word even beside a fault."""
        return self.brief == "blind spot"

    @property
    def is_about_time(self) -> bool:
        """A gap in the mock can lead a program to any other fault, but not to these."""
        return self.what in ("after-death", "died-during", "inherited")

    def is_in(self, accepted: Accepted, scene: str | None = None) -> bool:
        return accepted.covers([scene] if scene else self.wheres(), self.what, self.function)

    def wheres(self) -> Iterator[str]:
        """The names by which a command's file of accepted findings may know it, the most telling first. Python's
        frames are only those of the first time, so they could hide another."""
        frames = [frame for frame in self.stack if frame.place]
        # Every abort begins in libc.
        first = next((index for index, frame in enumerate(frames) if frame.module == self.culprit), 0)
        for frame in (*frames[first:], *frames[:first]):
            if function := frame.function:
                yield from (re.sub(r"\([^()]*\)( const)?( \[clone .*)?$", "", function), function)
            yield os.path.basename(frame.module) or "-"
        yield os.path.basename(self.culprit or "") or "-"
        yield "-"

    def as_json(self) -> dict[str, Any]:
        plain = ("what", "function", "count", "culprit")
        fields: dict[str, Any] = {name: getattr(self, name) for name in plain} | {"stack": _frames(self.stack)}
        if self.status == "leak":
            return {**fields, "kind": self.kind}
        fields |= {name: getattr(self, name) for name in ("explanation", "handle", "process", "cause")}
        for name in ("cause_stack", "creation_stack", "other_stack", "later_stack"):
            fields[name] = _frames(getattr(self, name))
        if death := self.death:
            fields |= {
                "signal": death.signal,
                "provoked": death.was_provoked,
                "running": death.running and death.running.as_json(),
                "threads": [thread.as_json() for thread in death.threads],
                "killed": [thread.as_json() for thread in death.killed],
                "ended": [{"module": module, "state": state} for module, state in death.ended],
            }
        return fields
