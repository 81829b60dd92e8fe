"""Running a command on Windows. `linux.py` says what each name is for."""

from __future__ import annotations

import ctypes
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from .linker import INJECTED

if TYPE_CHECKING:
    import psutil

assert sys.platform == "win32"

_TICK = 0.05
_CREATE_SUSPENDED = 4
_EXTENDED_LIMITS, _BREAKAWAY_OK, _SILENT_BREAKAWAY_OK, _KILL_ON_CLOSE = 9, 0x800, 0x1000, 0x2000

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = ctypes.c_void_p
_kernel.GetCommandLineW.restype = ctypes.c_wchar_p

# As the C runtime parts a command line.
_WORD = re.compile(r'(?:\\[\\"]|"(?:\\[\\"]|[^"])*"?|[^ \t"])+')


def _call(function: str, handle: int, *arguments: object) -> int:
    return int(getattr(_kernel, function)(ctypes.c_void_p(handle), *arguments))


def _end_with_us(process: int, undo: ExitStack) -> None:
    """So that to kill `l0guard` is to kill the command. Its children are not in the job."""
    job, limits = _kernel.CreateJobObjectW(None, None), (ctypes.c_uint32 * 36)()
    limits[4] = _BREAKAWAY_OK | _SILENT_BREAKAWAY_OK | _KILL_ON_CLOSE
    if job:
        undo.callback(_call, "CloseHandle", job)
        if _call("SetInformationJobObject", job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits)):
            _call("AssignProcessToJobObject", job, ctypes.c_void_p(process))


def _handle_of(child: subprocess.Popen[Any]) -> int:
    return int(child._handle)  # type: ignore[attr-defined]


def _arguments_of(command: Sequence[str]) -> str:
    """As the user typed them, if the command is from our own command line. Each program parts its line in its own way:
    without its quotes, "a&b" would be two commands to a batch file."""
    words = list(_WORD.finditer(line := _kernel.GetCommandLineW()))
    if len(words) == len(sys.orig_argv) and sys.orig_argv[-len(command) :] == list(command):
        return str(line[words[-len(command)].end() :])
    return "".join(f" {subprocess.list2cmdline([word])}" for word in command[1:])


def _as_spelt(variables: Mapping[str, str]) -> dict[str, str]:
    """`os.environ` has put every name in capitals, and to many programs `http_proxy` is not `HTTP_PROXY`."""
    spelling = {name.upper(): name for name in import_module("nt").environ}
    return {spelling.get(name, name): value for name, value in variables.items()}


def _start(
    command: Sequence[str],
    environment: Mapping[str, str],
    undo: ExitStack,
    on_refusal: Callable[[str], object],
    **options: Any,
) -> subprocess.Popen[str]:
    """The tools that the environment asks for are put into the process before it runs."""
    variables = dict(environment)
    tools = [ctypes.CDLL(path).l0guard_inject for path in variables.pop(INJECTED, "").splitlines()]
    # As a shell would. CreateProcess looks beside this Python first, and for no batch file.
    found = None if options.get("cwd") else shutil.which(command[0], path=variables.get("PATH"))
    name, found = (found, None) if found and found.lower().endswith((".bat", ".cmd")) else (command[0], found)
    line = subprocess.list2cmdline([name]) + _arguments_of(command)
    options |= {"executable": found, "env": _as_spelt(variables), "creationflags": _CREATE_SUSPENDED}
    child = subprocess.Popen(line, **options)
    _end_with_us(_handle_of(child), undo)
    for inject in tools:
        inject.argtypes, inject.restype = [ctypes.c_void_p], ctypes.c_char_p
        if reason := inject(_handle_of(child)):
            on_refusal(f"{command[0]} {reason.decode()}")
    ctypes.WinDLL("ntdll").NtResumeProcess(ctypes.c_void_p(_handle_of(child)))
    return child


def _hear_interrupts(handler: Callable[[int, object], object], undo: ExitStack) -> None:
    """The console sends them to the command too."""
    for number in (signal.SIGINT, signal.SIGBREAK) if threading.current_thread() is threading.main_thread() else ():
        undo.callback(signal.signal, number, signal.signal(number, handler))


def become(command: Sequence[str], environment: Mapping[str, str]) -> int:
    def warn(reason: str) -> None:
        print(f"l0guard protect: {reason}, so it runs unprotected", file=sys.stderr, flush=True)

    with ExitStack() as undo:
        _hear_interrupts(lambda *_: None, undo)
        code = _start(command, environment, undo, warn, close_fds=False).wait()
    return code - (1 << 32) if code >= 1 << 31 else code


def exit_code(process: int) -> int | None:
    """By a handle. None while it runs."""
    code = ctypes.c_uint32()
    has_ended = _call("WaitForSingleObject", process, 0) == 0
    return code.value if has_ended and _call("GetExitCodeProcess", process, ctypes.byref(code)) else None


class Tree:
    """Windows does not remember who a process's ancestors were, so the descendants are those that `find_children`
    gives handles of, and those whose parents still run."""

    def __init__(
        self, command: list[str], environment: Mapping[str, str], folder: Path | None, capture: bool, out: TextIO | None
    ) -> None:
        def warn(reason: str) -> None:
            print(f"l0guard: {reason}", file=sys.stderr, flush=True)

        pipe, self._capture, self._output = subprocess.PIPE if capture else None, capture, ("", "")
        self.code: int | None = None
        self.signals: list[int] = []
        self.find_children: Callable[[], Iterable[int]] = tuple
        with ExitStack() as undo:
            if not capture:
                _hear_interrupts(lambda number, _: self.signals.append(number), undo)
            options = {"stdin": pipe, "stdout": pipe or out, "stderr": pipe, "cwd": folder, "close_fds": capture}
            try:
                self._child = _start(command, environment, undo, warn, encoding="utf-8", errors="replace", **options)
            except OSError as error:
                raise OSError(f"cannot run {command[0]!r}: {error.strerror}") from error
            self._undo = undo.pop_all()
        self.process, self.is_gone = self._child.pid, False
        self._handles = {self.process: _handle_of(self._child)}

    def __enter__(self) -> Tree:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._undo:
            if error:
                self.end()

    def handles(self) -> dict[int, int]:
        """By process id, whether or not the process still runs."""
        for handle in set(self.find_children()) - set(self._handles.values()):
            self._handles[_call("GetProcessId", handle)] = handle
            self._undo.callback(_call, "CloseHandle", handle)
        return self._handles

    def running(self) -> dict[int, int]:
        """A process may start another as it ends, so it takes another look."""
        count = None
        while count != len(self.handles()):
            count = len(self._handles)
            found = {process: handle for process, handle in self._handles.items() if exit_code(handle) is None}
        return found

    def codes(self) -> list[tuple[int, int]]:
        return [(each, code) for each, handle in self.handles().items() if (code := exit_code(handle)) is not None]

    def listen(self, seconds: float = _TICK) -> bool:
        if self.code is None:
            with suppress(subprocess.TimeoutExpired):
                stdout, stderr = self._child.communicate(timeout=seconds)
                self._output, self.code = (stdout or "", stderr or ""), self._child.returncode
        else:
            for handle in list(self.running().values())[:1]:
                _call("WaitForSingleObject", handle, int(seconds * 1000))
        self.is_gone = self.code is not None and (self._capture or not self.running())
        return False

    def output(self) -> tuple[str, str]:
        return self._output

    def processes(self) -> list[psutil.Process]:
        import psutil

        found = []
        for process in self.running():
            with suppress(psutil.Error, OSError):
                found.append(psutil.Process(process))
        return found

    def survivors(self) -> list[str]:
        import psutil

        names = []
        for process in self.processes():
            with suppress(psutil.Error, OSError):
                names.append(f"{process.name()} (process {process.pid})")
        return names

    def kill(self, process: int) -> None:
        _call("TerminateProcess", self._handles[process], 1)

    def end(self) -> None:
        import psutil

        others = []
        for process in self.processes():
            with suppress(psutil.Error, OSError):
                others += process.children(recursive=True)
        for each in self.running():
            self.kill(each)
        for process in others:
            with suppress(psutil.Error, OSError):
                process.kill()
        self.listen(5)
