"""Builds the host, its modules and the tests' runtime, and finds a script's truth. Nothing here uses l0guard."""

import hashlib
import os
import resource
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from runs import Transcribed
from scripts import linked

HERE = Path(__file__).resolve().parent
COMPILER = ["cc", "-g", "-pthread", "-D_GLIBCXX_NO_ASSERTIONS"]  # they would need the C++ runtime
LOADER = "libze_loader.so.1"
DEATHS = ("crash", "hang", "dangling")


class Fault(NamedTuple):
    kind: str
    """One of runs.BAD_CALLS or DEATHS. "unmapped" is a call into a loader that is gone, and "dangling" a handler in a
    library that is."""
    modules: str
    """Who may be blamed. For a death, each module from the handler that libc called to the code that died."""
    in_child: bool
    at_exit: bool


class Run(Transcribed):
    @property
    def faults(self):
        return [
            Fault(event[1:], chain if event[1:] in DEATHS else chain[-1], generation != "0", phase == "exiting")
            for generation, phase, chain, event in self._events()
            if event.startswith("!")
        ]

    @property
    def asked(self):
        """The status with which the first process began to exit, or None if it never did."""
        asked = [event for generation, _, _, event in self._events() if generation == "0" and event.startswith("asks:")]
        return int(asked[0][5:]) if asked else None

    @property
    def children_asked(self):
        """For each child, the status with which it began to exit, or None."""
        found, asked = [], None
        for generation, _, _, event in self._events():
            if generation != "0" and event.startswith("asks:"):
                asked = int(event[5:])
            elif event.startswith("child:"):
                found, asked = [*found, asked], None
        return found

    @property
    def children(self):
        """Their statuses."""
        return [int(event[6:]) for *_, event in self._events() if event.startswith("child:")]


class Programs:
    """Builds under `parent`, which several processes may share."""

    def __init__(self, parent):
        sources = b"".join(path.read_bytes() for path in sorted([*HERE.glob("*.[ch]*"), Path(__file__).resolve()]))
        self.folder = Path(parent).resolve() / hashlib.sha256(sources).hexdigest()[:12]
        (self.folder / "runtime").mkdir(parents=True, exist_ok=True)
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        world = self._make("world.o", HERE / "world.c", "-c", "-fPIC")
        shared = ["-shared", "-fPIC", world]
        self._make("runtime/libdriver.so", HERE / "runtime.c", *shared, "-DDRIVER")
        loader = self._make(f"runtime/{LOADER}", HERE / "runtime.c", *shared, f"-Wl,-soname,{LOADER}")
        for name, options in {
            "a": ["-DLINKED", "-fno-exceptions", loader],
            "b": ["-fno-exceptions"],
            "c": ["-DLINKED", "-fno-exceptions", "-fno-plt", "-lmodule_a", loader],
            "d": ["-DTHROWS", "-lmodule_b", "-lstdc++"],
        }.items():
            self._make(f"libmodule_{name}.so", HERE / "module.cpp", *shared, f"-DNAME='{name}'", *options)
        self._objects = [
            world,
            self._make("host.o", HERE / "host.c", "-c", "-fPIC"),
            self._make("module.o", HERE / "module.cpp", "-c", "-fPIC", "-fno-exceptions"),
        ]

    def _make(self, name, *words):
        path = self.folder / name
        if not path.exists():
            draft = f"{path}.{os.getpid()}"
            search = [f"-L{self.folder}", f"-Wl,-rpath,{self.folder}", f"-Wl,-rpath-link,{self.folder}/runtime"]
            standard = ["-std=gnu++17", "-fno-threadsafe-statics"] if HERE / "module.cpp" in words else []
            command = [*COMPILER, *standard, *search, "-Wl,--no-as-needed", *words, "-ldl", "-o", draft]
            subprocess.run(command, check=True, timeout=300)
            os.replace(draft, path)
        return path

    def command(self, script):
        order = linked(script)
        libraries = [self.folder / "runtime" / LOADER if each == "loader" else f"-lmodule_{each}" for each in order]
        return [str(self._make("-".join(["host", *order]), *self._objects, "-rdynamic", *libraries)), script]

    @contextmanager
    def transcript(self):
        """Gives the variables for a run, and a function that reads what the run wrote."""
        with tempfile.NamedTemporaryFile("r", prefix="transcript-") as file:
            yield {"TRANSCRIPT": file.name}, lambda: file.read().splitlines()

    def run(self, script, variables=None, *, witness=True, timeout=60):
        """On the tests' runtime. Without `witness`, the host has no signal handler, and a hang is one."""
        with self.transcript() as (environment, read):
            environment |= {"LD_LIBRARY_PATH": str(self.folder / "runtime"), "WITNESS": str(int(witness))}
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
            with subprocess.Popen(self.command(script), env=environment | (variables or {}), **pipes) as process:
                try:
                    output = process.communicate(timeout=timeout)
                    return Run(process.returncode, *output, read())
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    return Run(None, *process.communicate(), read())


def is_explained(run):
    """Whether each process that died did so as its script said. If not, the generator is at fault."""
    died = sum(status is None or status < 0 or status == 99 for status in (run.status, *run.children))
    return died == sum(fault.kind in DEATHS for fault in run.faults)


def letter_of(path):
    """Of the module with this path."""
    name = os.path.basename(path or "?")
    return "h" if name.startswith("host") else name.removeprefix("libmodule_").removesuffix(".so")
