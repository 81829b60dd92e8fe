"""Why a process died at exit, as far as its stacks tell, and what to do about that."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .._files import WINDOWS
from . import blame
from .finding import Death, Thread
from .records import Sort, State


class Cause(NamedTuple):
    name: str
    text: str
    fix: str


_STOP_THE_THREAD = "Tell the thread to stop, and join it, before main returns."
_FIXES = {
    "daemon-thread": "Tell the thread to stop, and join it, before the script ends or in an atexit function.",
    "stream-lock": "Stop the daemon threads that read or write it, and join them, before the script ends.",
    "late-gil": "Have the library finish its background work before the script ends: close its objects, wait for its "
    "results, or stop its threads in an atexit function. Its threads must not touch Python objects after that.",
    "late-python": "Release Python objects in an atexit function, or never. A static object must not own one.",
    "python-clean-up": "Close or delete the object that this code uses before the script ends. If the same call "
    "crashes then too, the fault is in the native code that it calls, and not in the exit.",
    "destroyed-twice": "Link only one copy of that library, or stop exporting the object (-fvisibility=hidden).",
    "handler-twice": "Register the handler only once, or make its second call do nothing.",
    "after-unload": "Drop every pointer into the library, and stop its threads, before it is unloaded. Or keep it "
    "loaded, " + ("with GET_MODULE_HANDLE_EX_FLAG_PIN." if WINDOWS else "by opening it with RTLD_NODELETE."),
    "after-teardown": "Make the call before exit begins, or have the library leave its static objects undestroyed.",
    "running-thread": f"{_STOP_THE_THREAD} Or never destroy what it uses: allocate that with new.",
    "absent-thread": "Join each thread once, and only in the process that started it. A forked child has none of its "
    "parent's threads, so it should end with _exit.",
    "unread-queue": "Read the queue until it is empty, or call its cancel_join_thread().",
    "unjoined-thread": "Join or detach the std::thread before its destructor runs.",
    "exception": "Catch the exception inside the handler, the destructor or the thread.",
    "heap": "Look for an object with two owners, or one that is used after its destructor. A sanitizer shows both.",
    "crash": "Code that runs at exit must not use what an earlier handler has destroyed. Do that work before exit "
    "begins, or leave it to the OS.",
    "python-waits": "Tell the thread to stop before the script ends. The atexit functions come too late for that.",
    "join": "Tell the thread to stop, and wake it, before you wait for it. If it was only slow, raise --exit-timeout.",
    "condition": _STOP_THE_THREAD,
    "lock": "Stop the thread that holds the lock before exit begins, or do not take the lock at exit.",
    "child": "End the child process before you wait for it, or give the wait a limit.",
    "flush": "Close the stream, and stop the threads that use it, before exit begins.",
    "killed-thread": "Stop the thread, and join it, before exit begins. In DllMain, do not wait if lpReserved is set: "
    "the process is ending, and its other threads are gone.",
    "killed-owner": "Stop the threads that take the lock before exit begins. In DllMain, do not take it if lpReserved "
    "is set.",
    "loader-lock": "Stop the thread, and join it, before FreeLibrary. A detach must not wait for it.",
    "hang": "Give the wait a limit, or do that work before exit begins. If it was only slow, raise --exit-timeout.",
}

_THROWS = r"__cxa_(re)?throw|__cxa_call_terminate|_CxxThrowException"
_JOINS = r"pthread_\w*join|thread::join|join$"
# Each with the functions that show it, among the innermost frames.
_CRASHES = (
    ("absent-thread", r"pthread_\w*join", "it joins a thread that this process does not have, as in a forked child"),
    ("unjoined-thread", r"std::thread::~thread", "a std::thread was destroyed while it could still be joined"),
    ("exception", _THROWS, "nobody caught a C++ exception"),
    ("heap", r"malloc_printerr|_int_free|(__libc_|c)?free$", "memory was freed twice, or the heap is corrupt"),
)
_HANGS = (
    ("unread-queue", r"^_finalize_join$", "a multiprocessing.Queue still holds data that no process reads"),
    ("condition", r"pthread_cond_destroy", "a condition variable is being destroyed while a thread waits on it"),
    ("child", r"wait(4|id|pid)$", "it waits for a child process that does not end"),
    ("join", _JOINS, "it waits for a thread that does not end"),
    ("flush", r"_IO_(flush_all|cleanup)", "the last flush of a C stream does not end"),
    ("lock", r"pthread_(mutex_|rwlock_\w\w)lock|lll_lock_wait", "it waits for a lock that is never released"),
)
_ENDED_BY_PYTHON = r"pthread_exit|PyThread_exit_thread|_Unwind_ForcedUnwind|take_gil|PyGILState_Ensure|PyEval_\w+Thread"


def _has(thread: Thread, pattern: str, depth: int = 16) -> bool:
    return any(re.search(pattern, frame.function or "") for frame in thread.stack[:depth])


def _shows(death: Death, pattern: str, depth: int = 16) -> bool:
    return _has(death.threads[0], pattern, depth)


def _of_python(death: Death) -> tuple[str, str] | None:
    thread = death.threads[0]
    native = [frame.place for frame in thread.stack if frame.place and not blame.is_c_runtime(frame.place)]
    is_in_python = bool(native) and Sort.INTERPRETER in native[0].sort
    if not thread.is_exiting and any(not frame.place for frame in thread.stack):
        return "daemon-thread", "a daemon thread was still inside an extension when the interpreter shut down"
    if not thread.is_exiting and (is_in_python or _shows(death, _ENDED_BY_PYTHON, 64)):
        return "late-gil", "a native thread called into Python while the interpreter was shutting down"
    # A stripped interpreter shows only that it has given up.
    gives_up = _shows(death, "_enter_buffered_busy") or (_shows(death, "Py_FatalError") and death.threads[1:])
    if gives_up and not thread.running and not blame.suspects(thread.stack):
        return "stream-lock", "Python gave up, most likely on the lock of a stream that a daemon thread was using"
    if thread.running and is_in_python:
        return "late-python", "an exit handler or a static destructor used Python after the interpreter had shut down"
    return None


def _of_crash(death: Death) -> tuple[str, str]:
    thread = death.threads[0]
    places = [frame.place for frame in blame.suspects(thread.stack) if frame.place]
    if thread.running and (twice := thread.running.twice):
        owners = " and by ".join(dict.fromkeys(map(os.path.basename, (twice.first_owner, thread.running.owner))))
        if twice.is_handler:
            return "handler-twice", f"an exit handler ran twice, since it was registered twice (by {owners})"
        return (
            "destroyed-twice",
            f"the static object {twice.name or 'that it destroys'} was destroyed twice, by {owners}",
        )
    if places and State.UNLOADED in places[0].state:
        return "after-unload", f"{os.path.basename(places[0].module)} was called after it had been unloaded"
    if death.is_python_finalising and (found := _of_python(death)):
        return found
    # A worker may fail for a reason of its own while the exit waits for it.
    is_awaited = any(each.is_exiting and _has(each, _JOINS) for each in death.threads[1:])
    if thread.stack and not thread.is_exiting and not death.in_unload and not (is_awaited and _shows(death, _THROWS)):
        return "running-thread", "a thread was still running while the exit destroyed what it uses"
    late = blame.called_late(thread.stack, thread.running.owner if thread.running else None)
    if late:
        return "after-teardown", f"{os.path.basename(late[0].module)} was called after its own teardown had begun"
    known = ((name, text) for name, pattern, text in _CRASHES if _shows(death, pattern))
    is_pythons = death.is_python_finalising or any(not frame.place for frame in thread.stack)
    if thread.running or not is_pythons:
        return next(known, ("crash", ""))
    return next(known, ("python-clean-up", "native code crashed under one of Python's atexit functions or finalisers"))


def _of_hang(death: Death) -> tuple[str, str]:
    if death.killed and _shows(death, r"RtlAcquireSRWLock|EnterCriticalSection|mutex_lock|_Mtx_lock", 4):
        return "killed-owner", "it waits for a lock that a thread held when the exit killed it"
    if any(blame.suspects(thread.stack) for thread in death.killed):
        return "killed-thread", "it waits, but the exit has killed every other thread"
    if death.in_unload and death.threads[1:]:
        return "loader-lock", "it waits while it holds the loader lock, without which no thread can start or end"
    return next(((name, text) for name, pattern, text in _HANGS if _shows(death, pattern)), ("hang", ""))


def of(death: Death) -> Cause | None:
    """None for what has nothing to do with the exit."""
    if death.python_waits:
        name, text = "python-waits", "the script has ended, and Python waits for a thread that is not a daemon"
    elif not death.at_exit or death.on_device:
        return None
    elif death.signal:
        name, text = _of_crash(death)
    else:
        name, text = _of_hang(death)
    return Cause(name, text, _FIXES[name])
