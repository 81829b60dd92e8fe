"""Running a user's command."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TextIO


def add_command(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="the command and its arguments")


def command_of(options: argparse.Namespace) -> list[str]:
    # Without "--" before the command, any "--" is one of its own arguments.
    after = [] if options.command is None else ["--"] * bool(options.words) + options.command
    return required(options, options.words + after)


def required(options: argparse.Namespace, command: list[str] | None) -> list[str]:
    parser: argparse.ArgumentParser = options.parser
    if not command or not command[0]:
        parser.error("there is no command to run; give it after --")
    return command


def cannot_run(command: Sequence[str], error: OSError) -> str:
    return f"cannot run {command[0]!r}: {error.strerror}"


def become(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs the command in place of this process, so that it gets the signals and its ending is the caller's to see."""
    sys.stdout.flush()
    try:
        if sys.platform == "win32":
            signal.signal(signal.SIGINT, lambda *_: None)  # the console sends it to the command too
            code = subprocess.call(command, env=environment)
            return code - (1 << 32) if code >= 1 << 31 else code
        # Python ignores these two, and a command would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(command[0], list(command), environment)
    except OSError as error:
        raise ValueError(cannot_run(command, error)) from error


def supervise(
    command: Sequence[str], environment: Mapping[str, str], stdout: TextIO | None, timeout: float | None
) -> int | None:
    """Runs the command with this process's descriptors, and outlasts it. Returns its exit code, or minus its signal, or
    None if it was killed for taking too long. Linux only."""
    # They are held back until they can be passed on. Handlers cannot come first: the command would not inherit
    # those that are ignored.
    numbers = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)
    unblock = partial(signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, numbers))
    try:
        child = subprocess.Popen(command, env=environment, stdout=stdout, close_fds=False, preexec_fn=unblock)
    except OSError as error:
        unblock()
        raise ValueError(cannot_run(command, error)) from error

    def pass_on(number: int, _: object) -> None:
        # A terminal has sent these two to the command as well.
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _in_foreground():
            child.send_signal(number)

    before = {number: signal.signal(number, pass_on) for number in numbers}
    unblock()
    try:
        return child.wait(timeout)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
        return None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
