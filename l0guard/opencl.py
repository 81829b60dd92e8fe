"""The device times of pyopencl events as spans. Needs the extra `opencl`."""

from __future__ import annotations

import ctypes
import functools
import os
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyopencl

from . import _native
from ._arguments import c_text
from ._files import WINDOWS
from ._log import log
from ._run import Run, current_run

_COMPLETE = pyopencl.command_execution_status.COMPLETE


class _Command(NamedTuple):
    native: _native.OpenCLCommand
    event: Any  # keeps the cl_event
    name: str


class _Queue(NamedTuple):
    native: _native.OpenCLQueue
    track: str
    commands: deque[_Command]  # that were not done when last seen, oldest first


_queues: WeakKeyDictionary[Run, dict[int, _Queue]] = WeakKeyDictionary()
_inherited: list[object] = []


def record(event: Any, name: str, *, track: str | None = None) -> Any:
    """Once `event` completes, adds its command to the current run as a span. Returns `event`.

    Call it right after the enqueue. The queue needs `PROFILING_ENABLE`. By default each queue has a track.
    A command that completes after its run has ended is counted in `Run.dropped`.
    """
    if not isinstance(event, pyopencl.Event):
        raise TypeError(f"record needs a pyopencl event, not {type(event).__name__}")
    text = c_text(name, "a span's name")
    c_text("" if track is None else track, "a track's name")
    run = current_run()
    if run is None or not run.address:
        return event
    queue = _queue_of(event, run)
    command = _native.OpenCLCommand(
        queue.native, event.int_ptr, text, run._track(queue.track if track is None else track)
    )
    # Not pyopencl's set_callback: it starts a thread for each event, which takes the GIL however late it is.
    if error := command.watch():
        raise RuntimeError(f"clSetEventCallback returned {error}")
    # A plain event of our own: the destructor of a copy's event waits for the copy.
    queue.commands.append(_Command(command, pyopencl.Event.from_int_ptr(event.int_ptr), name))
    with suppress(IndexError):  # another thread took the last one
        while queue.commands[0].native.done:
            oldest = queue.commands.popleft()
            if oldest.native.done:
                _report(oldest, oldest.native.error)
            else:
                queue.commands.appendleft(oldest)
    return event


@functools.cache
def _functions() -> tuple[int, int]:
    # Looking through pyopencl's extension finds the very OpenCL library that it uses.
    library = ctypes.CDLL("OpenCL.dll" if WINDOWS else pyopencl._cl.__file__)
    set_callback, get_times = library.clSetEventCallback, library.clGetEventProfilingInfo
    return ctypes.cast(set_callback, ctypes.c_void_p).value or 0, ctypes.cast(get_times, ctypes.c_void_p).value or 0


def _queue_of(event: Any, run: Run) -> _Queue:
    queue = event.command_queue
    if queue is None or not queue.properties & pyopencl.command_queue_properties.PROFILING_ENABLE:
        raise ValueError("the event has no device times: make its queue with PROFILING_ENABLE")
    first: dict[int, _Queue] = {}
    queues = _queues.setdefault(run, first)
    if queues is first:
        run.before_end(functools.partial(_collect, queues))
    if queue.int_ptr not in queues:
        native = _native.OpenCLQueue(run.address, *_functions())
        queues.setdefault(queue.int_ptr, _Queue(native, f"{queue.device.name} queue {len(queues)}", deque()))
    return queues[queue.int_ptr]


def _report(command: _Command, error: int) -> None:
    # Not from the callback, since a logger needs the GIL.
    if error:
        log("warning", f"the OpenCL command {command.name!r} failed with {error}, and has no span")


def _collect(queues: dict[int, _Queue]) -> None:
    # `finish` may return before the callbacks have run.
    for queue in list(queues.values()):
        for command in list(queue.commands):
            status = command.event.command_execution_status
            if status == _COMPLETE:
                command.native.complete()
            _report(command, min(status, 0) or command.native.error)
        queue.commands.clear()


def _forget_in_child() -> None:
    # The runtime's threads did not come along, so its events are neither asked about nor released.
    for queues in list(_queues.values()):
        _inherited.append(dict(queues))
        queues.clear()


if not WINDOWS:
    os.register_at_fork(after_in_child=_forget_in_child)
