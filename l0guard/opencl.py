"""The device times of pyopencl events as spans. Needs the extra `opencl`."""

from __future__ import annotations

import ctypes
import functools
import itertools
import os
import threading
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyopencl

from ._arguments import c_text
from ._files import WINDOWS
from ._gate import Gate
from ._log import log
from ._native import now
from ._run import Run, current_run

_COMPLETE = pyopencl.command_execution_status.COMPLETE
_Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int32, ctypes.c_size_t)


class _Pending(NamedTuple):
    run: Run
    event: Any
    name: str
    track: str | None
    enqueued_by: int


class _Queue(NamedTuple):
    track: str
    clock_offset: int


# Protects the two below it, and is held while a span is recorded, so that a run does not end meanwhile.
_lock = threading.RLock()
_pending: dict[int, _Pending] = {}
_queues: WeakKeyDictionary[Run, dict[int, _Queue]] = WeakKeyDictionary()
_tickets = itertools.count(1)


def record(event: Any, name: str, *, track: str | None = None) -> Any:
    """Once `event` completes, adds its command to the current run as a span. Returns `event`.

    Call it right after the enqueue. The queue needs `PROFILING_ENABLE`. By default each queue has a track.
    A command that completes after its run has ended is counted in `Run.dropped`.
    """
    if not isinstance(event, pyopencl.Event):
        raise TypeError(f"record needs a pyopencl event, not {type(event).__name__}")
    c_text(name, "a span's name")
    c_text("" if track is None else track, "a track's name")
    run = current_run()
    if run is None or not run.address:
        return event
    queue = event.command_queue
    if queue is None or not queue.properties & pyopencl.command_queue_properties.PROFILING_ENABLE:
        raise ValueError("the event has no device times: make its queue with PROFILING_ENABLE")
    ticket = next(_tickets)
    with _lock:
        if run not in _queues:
            _queues[run] = {}
            run.before_end(functools.partial(_collect, run.address))
        _pending[ticket] = _Pending(run, event, name, track, now())
        set_callback, callback = _native_callback()
    if error := set_callback(event.int_ptr, _COMPLETE, callback, ticket):
        _pending.pop(ticket, None)
        raise RuntimeError(f"clSetEventCallback returned {error}")
    return event


@functools.cache
def _native_callback() -> tuple[Any, Any]:
    # Not pyopencl's set_callback: it starts a thread for each event, which takes the GIL however late it is.
    # Looking through pyopencl's extension finds the very OpenCL library that it uses.
    set_callback = ctypes.CDLL("OpenCL.dll" if WINDOWS else pyopencl._cl.__file__).clSetEventCallback
    set_callback.argtypes = [ctypes.c_void_p, ctypes.c_int32, _Callback, ctypes.c_size_t]
    return set_callback, Gate().wrap(_on_complete, _Callback)


def _on_complete(_event: int, status: int, ticket: int) -> None:
    with _lock:
        pending = _pending.pop(ticket, None)
        if pending and status == _COMPLETE:
            _add_span(pending)
        elif pending:
            log("warning", f"the OpenCL command {pending.name!r} failed with {status}, and has no span")


def _collect(run: int) -> None:
    # `finish` may return before the callbacks have run.
    with _lock:
        for ticket, pending in list(_pending.items()):
            if pending.run.address == run and pending.event.command_execution_status == _COMPLETE:
                _add_span(_pending.pop(ticket))


def _add_span(pending: _Pending) -> None:
    times, queue = pending.event.profile, pending.event.command_queue
    queues = _queues[pending.run]
    if queue.int_ptr not in queues:
        # Each is an upper bound on the difference of the clocks. One offset for a queue keeps its spans in order.
        offset = min(pending.enqueued_by - times.queued, now() - times.end)
        queues[queue.int_ptr] = _Queue(f"{queue.device.name} queue {len(queues)}", offset)
    track, offset = queues[queue.int_ptr]
    track = track if pending.track is None else pending.track
    pending.run.record(pending.name, times.start + offset, times.end + offset, track=track)


def _forget_in_child() -> None:
    global _lock
    _lock = threading.RLock()
    _pending.clear()


if not WINDOWS:
    os.register_at_fork(after_in_child=_forget_in_child)
