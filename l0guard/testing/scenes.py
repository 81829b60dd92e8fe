"""The orders of shutdown. Their steps are in `src/testkit/scenes/stage.cpp`, and for Python in `_stage.py`."""

from __future__ import annotations

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Scene:
    name: str
    order: str
    """What happens, in words."""
    runtime_outlives_stop: bool = False
    """If so, a tracer has no excuse to leak."""
    in_python: bool = False
    only_on: str | None = None


_ALL = (
    Scene("live", "stop is called in main", runtime_outlives_stop=True, in_python=True),
    Scene("late-atexit", "stop is an exit handler registered after start", runtime_outlives_stop=True, in_python=True),
    Scene("client-unloaded", "the tracer stops and is unloaded; the loader lives on", runtime_outlives_stop=True),
    Scene(
        "fork",
        "a forked child stops and exits, then the parent stops",
        runtime_outlives_stop=True,
        in_python=True,
        only_on="linux",
    ),
    Scene("early-atexit", "stop is an exit handler registered before zeInit, as a static object's is", in_python=True),
    Scene("exit-from-thread", "stop is an exit handler registered before zeInit, and a worker calls exit"),
    Scene("library-destructor", "stop is called by a library destructor, after the driver's", only_on="linux"),
    Scene("before-main", "the tracer starts before main, and stops in a library destructor", only_on="linux"),
    Scene("unload", "the application unloads the loader, then stop is called", in_python=True),
    Scene("reload", "the loader is unloaded, loaded and initialised again, then stop is called", in_python=True),
    Scene("race-exit", "main returns while a thread is inside stop", in_python=True),
    Scene("race-unload", "the loader is unloaded while a thread is inside stop", in_python=True),
    Scene("dllmain-before-loader", "a DLL loaded before the loader stops in DllMain at exit", only_on="win32"),
    Scene("dllmain-before-driver", "a DLL loaded before the driver stops in DllMain at exit", only_on="win32"),
    Scene("exit-process", "the application calls ExitProcess, and stop is called in DllMain", only_on="win32"),
)

SCENES = {scene.name: scene for scene in _ALL if scene.only_on in (None, sys.platform)}
"""The scenes of this OS, by name."""
