"""Runs and spans."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from . import _native
from ._arguments import c_path, c_text, unsigned
from ._native import now


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    loop = asyncio and asyncio._get_running_loop()
    return asyncio.current_task(loop) if asyncio and loop else None


class Run:
    """One unit of work, as a `with` block. With `trace` it is profiled, into that file.

    It covers its own thread or asyncio task, the tasks that are started in it, and workers that adopt it.
    """

    def __init__(self, trace: str | os.PathLike[str] | None = None) -> None:
        self.trace = trace
        self._path = None if trace is None else c_path(trace)
        self._address = 0
        self._begun = False
        self._at_end = ExitStack()
        self._tracks: dict[str, int] = {}
        self._task_tracks: WeakKeyDictionary[Any, int] = WeakKeyDictionary()

    @property
    def address(self) -> int:
        """The `l0guard_run_t *`, for native workers to adopt. 0 unless it is profiled and has begun."""
        return self._address

    @property
    def dropped(self) -> int:
        """How many events came after the end, or could not be written."""
        return _native.run_dropped(self._address)

    def __enter__(self) -> Run:
        if self._begun:
            raise RuntimeError("a run begins only once; a worker uses `with run.adopt():`")
        if self._path is not None:
            self._address, error = _native.run_begin(self._path)
            self._check(error)
            self._at_end.callback(lambda: self._check(_native.run_end(self._address)))
        self._begun = True
        # A task shares its thread with others, so its run must not become the thread's.
        self._at_end.enter_context(self._bind(thread_too=_current_task() is None))
        return self

    def __exit__(self, *exception: Any) -> None:
        self._at_end.__exit__(*exception)

    @contextmanager
    def adopt(self) -> Iterator[Run]:
        """Makes this the run of the calling thread for a `with` block, in Python and in native code."""
        if not self._begun:
            raise RuntimeError("the run has not begun")
        with self._bind(thread_too=True):
            yield self

    @contextmanager
    def _bind(self, *, thread_too: bool) -> Iterator[None]:
        token = _native.current_run.set((self._address, self))
        before = _native.run_adopt(self._address) if thread_too else 0
        try:
            yield
        finally:
            if thread_too:
                _native.run_adopt(before)
            _native.current_run.reset(token)

    def record(self, name: str, begin: int, end: int, *, track: str | None = None) -> None:
        """Adds a span with explicit times, in nanoseconds of `l0guard.now()`, on a named track or this thread's."""
        text = c_text(name, "a span's name")
        begin, end = unsigned(begin, "begin"), unsigned(end, "end")
        if end < begin:
            raise ValueError(f"the span {name!r} ends at {end}, before it begins at {begin}")
        if not self._begun:
            raise RuntimeError("the run has not begun")
        if track is not None and track not in self._tracks:
            self._tracks.setdefault(track, _native.run_track(self._address, c_text(track, "a track's name")))
        _native.run_record(self._address, text, begin, end, self._own_track() if track is None else self._tracks[track])

    def before_end(self, function: Callable[[], object]) -> None:
        """Calls `function` as the run ends, while it can still record."""
        self._at_end.callback(function)

    def flush(self) -> None:
        """Writes out what this thread has recorded."""
        self._check(_native.run_flush(self._address))

    def _own_track(self) -> int:
        # The spans of tasks overlap without nesting, which one track cannot show.
        task = _current_task()
        if task is None:
            return 0
        if task not in self._task_tracks:
            self._task_tracks[task] = _native.run_track(self._address, c_text(task.get_name(), "a task's name"))
        return self._task_tracks[task]

    def _check(self, error: int) -> None:
        if error:
            cause = "another run is writing this trace" if error == errno.EBUSY else os.strerror(error)
            raise OSError(error, cause, os.fspath(self.trace or ""))


def current_run() -> Run | None:
    """The innermost `Run` of this thread or task."""
    binding = _native.current_run.get(None)
    return binding[1] if binding else None


class span:
    """Times a `with` block in the current run, if that is profiled."""

    __slots__ = ("_begin", "_name", "_run", "_track")

    def __init__(self, name: str) -> None:
        self._name = c_text(name, "a span's name")

    def __enter__(self) -> None:
        # Without a Run in Python, a native host may have bound the thread to one.
        self._run, run = _native.current_run.get(None) or (_native.run_of_thread(), None)
        if self._run:
            self._track = run._own_track() if run else 0
            self._begin = now()

    def __exit__(self, *exception: object) -> None:
        if self._run:
            _native.run_record(self._run, self._name, self._begin, now(), self._track)


def read_trace(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """The events of a trace, which may have been cut short by a kill or a full disk."""
    import json

    with open(path, "rb") as file:
        data = file.read()
    whole_lines = data[: data.rfind(b"\n") + 1].rstrip()
    if not data.startswith(b"[") and data:
        raise ValueError(f"{os.fspath(path)} is not a trace: it does not begin with '['")
    events: list[dict[str, Any]] = json.loads((whole_lines or b"[").removesuffix(b"]") + b"]")
    return events
