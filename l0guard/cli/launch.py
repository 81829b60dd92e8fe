"""Handing this process over to a user's command."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence


def add_command(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="the command and its arguments")


def command_of(options: argparse.Namespace) -> list[str]:
    # Without "--" before the command, any "--" is one of its own arguments.
    after = [] if options.command is None else ["--"] * bool(options.words) + options.command
    command: list[str] = options.words + after
    if not command or not command[0]:
        options.parser.error("there is no command to run; give it after --")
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
