"""Running a command so that it leaves a record file."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ..launch.linker import WATCHER, watch
from ..launch.run import run
from .records import Harness, RecordFile, Records

HAS_WATCHER = WATCHER.exists()


def record(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    harness: Harness | None = None,
    exit_timeout: float | None = None,
    computing: float = 1,
    provoke_ms: int = 0,
    asks_to_skip: int = 0,
    assumes_loops: bool = False,
    **options: Any,
) -> Records:
    """`options` are those of `run`. Where there is no watcher, a scene still has the mock's journal and its ending."""
    settings = {"provoke_ms": provoke_ms, "asks_to_skip": asks_to_skip, "assumes_loops": assumes_loops}
    with (
        # Windows keeps the file for as long as a process that outlives the command has it.
        tempfile.TemporaryDirectory(prefix="l0guard-", ignore_cleanup_errors=sys.platform == "win32") as folder,
        closing(RecordFile(Path(folder, "records"), HAS_WATCHER, harness is not None, **settings)) as file,
    ):
        variables, watchdog = dict(environment), None
        if harness:
            variables["L0GUARD_MOCK_JOURNAL"] = str(file.path)
        if HAS_WATCHER:
            if sys.platform == "win32":
                from .watchdog_windows import Watchdog
            else:
                from .watchdog import Watchdog

            watch(variables, file.path)
            watchdog = Watchdog(file, exit_timeout, computing)
        ending = run(command, variables, observer=watchdog, **options)
        program = shutil.which(command[0], path=variables.get("PATH", os.defpath)) or command[0]
        stalls = watchdog.stalls(list(ending.signals)) if watchdog else {}
        file.add_ending([program, *command[1:]], ending, harness, stalls)
        return file.read()
