"""Writing a command's output to the file that a user named."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

_MAX_LINKS = 40


def _descriptor(name: str) -> int | None:
    """The one that a name such as /dev/stdout stands for. To open that name would empty the file behind it."""
    if name == "-":
        return 1
    for _ in range(_MAX_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def _open(file: Path | str | int) -> TextIO:
    return open(file, "w", encoding="utf-8", errors="backslashreplace", newline="")


def _take_the_place_of(draft: Path, path: Path) -> None:
    if path.exists():
        old, new = path.stat(), draft.stat()
        if (old.st_nlink, old.st_uid, old.st_gid) != (1, new.st_uid, new.st_gid):
            shutil.copyfile(draft, path)  # which keeps its other names and its owner
            return
        shutil.copystat(path, draft)
        os.utime(draft)
    draft.replace(path)


@contextmanager
def replacing(name: str) -> Iterator[TextIO]:
    """A plain file changes only if the block succeeds, and keeps its permissions."""
    descriptor = None if sys.platform == "win32" and name != "-" else _descriptor(name)
    if descriptor is not None or (os.path.exists(name) and not os.path.isfile(name)):
        with _open(name if descriptor is None else os.dup(descriptor)) as file:
            yield file
        return
    path = Path(name).resolve()
    draft = path.with_name(f".{path.name[:50]}.{os.getpid()}")
    try:
        draft.touch(0o600 if path.exists() else 0o666)
        with _open(draft) as file:
            yield file
        _take_the_place_of(draft, path)
    except OSError as error:
        error.filename = name if error.filename == os.fspath(draft) else error.filename
        raise
    finally:
        draft.unlink(missing_ok=True)
