"""The library's log."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _exit, _native
from ._arguments import c_text

if TYPE_CHECKING:
    import logging

_LEVELS = ("off", "error", "warning", "info", "debug")
_level_for_stderr: int | None = None  # while a logger has the log


def _number(level: str, choices: tuple[str, ...]) -> int:
    if level not in choices:
        raise ValueError(f"level must be one of {', '.join(choices)}, not {level!r}")
    return _LEVELS.index(level)


def log(level: str, text: str) -> None:
    """Writes a line to the log, and to the current run."""
    _native.log(_number(level, _LEVELS[1:]), c_text(text, "text").replace(b"\0", b"\\x00"))


def set_log_level(level: str) -> None:
    """Sets the level: off, error, warning, info or debug."""
    _native.set_log_level(_number(level, _LEVELS))


def set_logger(logger: logging.Logger | None) -> None:
    """Sends the log, native plug-ins' lines too, to `logger`, whose own level then decides.

    None sends it back to stderr, at the level that it had.
    """
    global _level_for_stderr
    if logger is None or _exit.has_passed:
        if _level_for_stderr is not None:
            _native.set_log_level(_level_for_stderr)
        _level_for_stderr = None
        _native.set_log_receiver(None)
        return
    write = logger.log

    def receive(level: int, text: bytes) -> None:
        write(50 - 10 * level, "%s", text.decode("utf-8", "backslashreplace"))

    _native.set_log_receiver(receive)
    if _level_for_stderr is None:
        _level_for_stderr = _native.get_log_level()
    set_log_level("debug")
    _exit.log[_remove_logger] = None


def _remove_logger() -> None:
    set_logger(None)
