"""Runs a script's program, and reads what it did. Its truth is a run with no part of l0guard in it."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from linux_generator import BAD_CALLS, Transcribed


class Fault(NamedTuple):
    kind: str
    """late, unmapped (a call into a loader that is gone), crash, dangling (a call into a DLL that is) or hang."""
    modules: str
    """Who may be blamed."""
    phase: str
    """running, unloading or exiting."""
    in_child: bool


class Run(Transcribed):
    @property
    def faults(self):
        """A bad call is its caller's, and a death is that of the module whose handler or detach was running. On a
        thread that a handler has started, nothing shows whose that was."""
        has_threads = any(event == "thread" for *_, event in self._events())
        return [
            Fault(kind, chain[-1] if kind in BAD_CALLS else chain if has_threads else chain[0], phase, process != "0")
            for process, phase, chain, event in self._events()
            if event.startswith("!")
            for kind in [event[1:]]
        ]

    @property
    def endings(self):
        """For each process, the status with which it began to exit or None, and the one with which it ended."""
        found, asked = [], {}
        for process, _, _, event in self._events():
            if event.startswith("asks:"):
                asked[process] = int(event[5:])
            elif event.startswith("child:"):
                found.append((asked.pop("1", None), int(event[6:])))
        return [(asked.get("0"), self.status), *found]


class Programs:
    """Those that CMakeLists.txt has built into this folder."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()

    def command(self, script):
        return [str(self.folder / "_".join(["host", *re.findall(r"\blink:(\w+)", script)])) + ".exe"]

    @contextmanager
    def transcript(self, script, witness=""):
        """Gives the variables for a run, and a function that reads what the run wrote. With a `witness` it is on the
        tests' runtime. That lists what it cuts short: calls into a loader that is gone, and hangs in an exit or in an
        unload."""
        with tempfile.TemporaryDirectory(prefix="transcript-", ignore_cleanup_errors=True) as folder:
            (path := Path(folder, "transcript")).touch()
            variables = {**os.environ, "SCRIPT": script, "TRANSCRIPT": str(path), "WITNESS": witness or "none"}
            if witness:
                variables["PATH"] = os.pathsep.join([str(self.folder / "runtime"), variables["PATH"]])
            yield variables, lambda: path.read_text().splitlines()

    def truth(self, script):
        with self.transcript(script, "calls exit unload room") as (variables, read):
            done = subprocess.run(
                self.command(script), env=variables, input="", capture_output=True, text=True, timeout=120
            )
            return Run(done.returncode, done.stdout, done.stderr, read())


def letter_of(path):
    """Of the module with this path."""
    name = os.path.basename(path or "?")
    return "h" if name.startswith("host") else name.removeprefix("module_").removesuffix(".dll")
