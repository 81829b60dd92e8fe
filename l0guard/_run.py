"""Runs and spans."""

from __future__ import annotations

import errno
import os
import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

from . import _exit, _native
from ._arguments import c_path, c_text, unsigned


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    loop = asyncio and asyncio._get_running_loop()
    return asyncio.current_task(loop) if asyncio and loop else None


def _current_binding() -> list[Any] | None:
    binding = _native.current_run.get(None)
    while binding and binding[1] is None:
        if binding[3:] and binding[3] == get_ident():
            _native.run_adopt(binding[4])
            del binding[3:]
        binding = binding[2]
    return binding


class Run:
    """One unit of work, as a `with` block or from `begin` to `end`. With `trace` it is profiled, into that file.

    It covers its own thread or asyncio task, the tasks that are started in it, and workers that adopt it.
    With `per_process`, trace.json becomes trace.<pid>.json, and a forked child goes on in a file of its own.
    With `unmapped`, each event is a write: slower, and safe even if someone cuts the file while events pour in.
    """

    def __init__(
        self, trace: str | os.PathLike[str] | None = None, *, per_process: bool = False, unmapped: bool = False
    ) -> None:
        self.trace = trace
        self._path = None if trace is None else c_path(trace)
        self._per_process, self._unmapped = bool(per_process), bool(unmapped)
        self._address = 0
        self._process = 0
        self._begun = False
        self._at_end = ExitStack()
        self._to_end: list[ExitStack] = []  # of several threads that end the run at once, one gets it
        self._tracks: dict[str, int] = {}
        self._task_tracks: WeakKeyDictionary[Any, int] = WeakKeyDictionary()

    @property
    def address(self) -> int:
        """The `l0guard_run_t *`, for native workers to adopt. 0 unless it is profiled and has begun."""
        return self._address

    @property
    def path(self) -> str | None:
        """This process's trace. None until it exists, which in a forked child is at its first event."""
        return os.fsdecode(_native.run_path(self._address)) or None

    @property
    def mapped(self) -> bool:
        """Whether events are stores to a mapping. If not, each is a write."""
        return _native.run_is_mapped(self._address)

    @property
    def dropped(self) -> int:
        """How many events came after the end, or could not be written."""
        return _native.run_dropped(self._address)

    def begin(self) -> Run:
        """Makes this the run of the calling thread or task, until it ends. Returns the run."""
        if self._begun:
            raise RuntimeError("a run begins only once; a worker uses `with run.adopt():`")
        _current_binding()  # so that the thread is in the right outer run
        if self._path is not None:
            self._address, error = _native.run_begin(self._path, self._per_process, self._unmapped)
            self._check(error)
            self._process = os.getpid()
            _exit.runs[self._end_with_worker] = None
            self._at_end.callback(self._end_trace)
        self._begun = True
        # A task shares its thread with others, so its run must not become the thread's.
        self._at_end.callback(self._bind(thread_too=_current_task() is None, until_end=True))
        self._to_end.append(self._at_end)
        return self

    def end(self) -> None:
        """Completes the trace, from any thread or task. A second call does nothing.

        Raises `OSError` if the trace stopped early, as on a full disk.
        """
        self.__exit__(None, None, None)

    def __enter__(self) -> Run:
        return self.begin()

    def __exit__(self, *exception: Any) -> None:
        try:
            at_end = self._to_end.pop()
        except IndexError:
            return
        at_end.__exit__(*exception)

    @contextmanager
    def adopt(self) -> Iterator[Run]:
        """Makes this the run of the calling thread for a `with` block, in Python and in native code."""
        if not self._begun:
            raise RuntimeError("the run has not begun")
        unbind = self._bind(thread_too=True, until_end=False)
        try:
            yield self
        finally:
            unbind()

    def _bind(self, *, thread_too: bool, until_end: bool) -> Callable[[], None]:
        """Returns what undoes it, which may be called from anywhere and out of order."""
        # A list, for the extension to read: the address, the run, and the binding outside this one.
        binding = [self._address, self, _current_binding()]
        token = _native.current_run.set(binding)
        thread = get_ident() if thread_too else None
        before = _native.run_adopt(self._address) if thread_too else 0

        def unbind() -> None:
            innermost = _current_binding() is binding
            # At a profiled run's end the library does this, wherever the end comes from.
            if thread == get_ident() and not (until_end and (self._address or not innermost)):
                _native.run_adopt(before)
            if innermost:
                with suppress(ValueError):  # in a context that is only a copy
                    _native.current_run.reset(token)
                    return
            # Its context cannot be changed from here, so the binding is marked as one to pass over.
            if not self._address and thread not in (None, get_ident()):
                # The library knows no unprofiled run, so its thread rebinds itself when it next passes here.
                binding.extend((thread, before))
            binding[1] = None

        return unbind

    def record(self, name: str, begin: int, end: int, *, track: str | None = None) -> None:
        """Adds a span with explicit times, in nanoseconds of `l0guard.now()`, on a named track or this thread's."""
        text = c_text(name, "a span's name")
        begin, end = unsigned(begin, "begin"), unsigned(end, "end")
        if end < begin:
            raise ValueError(f"the span {name!r} ends at {end}, before it begins at {begin}")
        if not self._begun:
            raise RuntimeError("the run has not begun")
        _native.run_record(self._address, text, begin, end, self._own_track() if track is None else self._track(track))

    def before_end(self, function: Callable[[], object]) -> None:
        """Calls `function` as the run ends, while it can still record."""
        self._at_end.callback(function)

    def flush(self) -> None:
        """Raises `OSError` if the trace has stopped. There is nothing to write: no event is buffered."""
        self._check(_native.run_flush(self._address))

    def _end_trace(self) -> None:
        _exit.runs.pop(self._end_with_worker, None)
        self._check(_native.run_end(self._address))

    def _end_with_worker(self) -> None:
        # What a parent asked to be called before the end is the parent's to call.
        if self._process == os.getpid():
            self.end()
        else:
            self._end_trace()

    def _track(self, name: str) -> int:
        if name not in self._tracks:
            self._tracks.setdefault(name, _native.run_track(self._address, c_text(name, "a track's name"), False))
        return self._tracks[name]

    def _own_track(self) -> int:
        # The spans of tasks overlap without nesting, which one track cannot show.
        task = _current_task()
        if task is None:
            return 0
        if task not in self._task_tracks:
            self._task_tracks[task] = _native.run_track(self._address, c_text(task.get_name(), "a task's name"), True)
        return self._task_tracks[task]

    def _check(self, error: int) -> None:
        if error:
            causes = {
                errno.EBUSY: "another run is writing this trace",
                errno.EBADF: "the program closed the trace, and it cannot be opened again",
                errno.ESTALE: "someone else cut or wrote to the trace",
                errno.EAGAIN: "the trace's reader took nothing for 5 seconds",
            }
            if self._per_process and not self._begun:
                causes[errno.EINVAL] = "per_process needs the name of a plain file"
            path = self.path if self._per_process else None
            raise OSError(error, causes.get(error) or os.strerror(error), path or os.fspath(self.trace or ""))


def current_run() -> Run | None:
    """The innermost `Run` of this thread or task."""
    binding = _current_binding()
    return binding[1] if binding else None


class span:
    """Times a `with` block in the current run, if that is profiled."""

    __slots__ = ("_name", "_open")

    def __init__(self, name: str) -> None:
        self._name = c_text(name, "a span's name")
        self._open: list[_native.OpenSpan | None] = []  # it may be entered again before it ends

    def __enter__(self) -> None:
        binding = _native.current_run.get(None)
        if binding and binding[1] is None:
            binding = _current_binding()
        # Without a Run in Python, a native host may have bound the thread to one.
        address, run = (binding[0], binding[1]) if binding else (_native.run_of_thread(), None)
        self._open.append(_native.OpenSpan(address, self._name, run._own_track() if run else 0) if address else None)

    def __exit__(self, *exception: object) -> None:
        if opened := self._open.pop():
            opened.end()
