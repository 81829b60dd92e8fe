"""How a process has ended: its exit code, or minus its signal."""

from __future__ import annotations

import signal
from contextlib import suppress


def describe_exit(code: int) -> str:
    """For example "SIGSEGV" or "exit code 3"."""
    if code < 0:
        with suppress(ValueError):
            return signal.Signals(-code).name
    if code == 0xC0000005:
        return "access violation"
    return f"exception {code:#x}" if code >= 0xC0000000 else f"exit code {code}"


def is_crash(code: int) -> bool:
    return code < 0 or code >= 0xC0000000
