"""Plays a scene in a child process."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import _files
from .child import Ending, prepend, python_command, run_child
from .journal import Journal
from .result import Result
from .rigs import Rig, rig_for
from .scenes import SCENES, Scene
from .tracer import Tracer


def _absolute(specification: str) -> str:
    module, _, function = specification.rpartition(":")
    return f"{os.path.abspath(module)}:{function}" if module.endswith(".py") else specification


def rig_environment(rig: Rig, folder: Path) -> dict[str, str]:
    """For a child that runs in `folder`. However it looks for a loader, it finds the rig's."""
    environment = rig.environment()
    environment.update(
        L0GUARD_MOCK_JOURNAL=str(folder / "journal"),
        L0GUARD_SCENE_LOADER=str(rig.loader),
        L0GUARD_SCENE_DRIVER=str(rig.mock_driver),
    )
    if _files.WINDOWS:
        prepend(environment, "PATH", rig.loader.parent, rig.mocks.parent)
        return environment
    links = folder / "lib"
    links.mkdir()
    for name in (_files.LOADER_NAME, "libze_loader.so"):
        (links / name).symlink_to(rig.loader)
    # The mock loader looks for its driver beside the name that it was loaded by, and a real one for layers.
    for sibling in (rig.mock_driver, *rig.loader.parent.glob("libze_*_layer.so.1")):
        (links / sibling.name).symlink_to(sibling)
    inherited = filter(None, environment.pop("LD_LIBRARY_PATH", "").split(os.pathsep))
    prepend(environment, "LD_LIBRARY_PATH", links, *map(os.path.abspath, inherited))
    return environment


def play(
    scene: Scene | str,
    tracer: Tracer,
    rig: Rig | None = None,
    *,
    timeout: float = 20,
    environment: Mapping[str, str] | None = None,
    under: Sequence[str] = (),
) -> Result:
    """Plays one scene, by default on the mocks, in a temporary folder.

    `environment` is added to the child's. `under` is a command to run it with, such as a debugger; the
    child then has this terminal, and no time limit.
    """
    if isinstance(scene, str):
        if scene not in SCENES:
            raise ValueError(f"unknown scene {scene!r}; the scenes are {', '.join(SCENES)}")
        scene = SCENES[scene]
    if tracer.is_python and not scene.in_python:
        raise ValueError(f"the scene {scene.name} does not apply to a Python tracer")
    rig = rig or rig_for("mock")
    with tempfile.TemporaryDirectory(prefix="l0guard-") as name:
        folder = Path(name)
        variables = rig_environment(rig, folder)
        variables.update(
            L0GUARD_LOG="info",
            L0GUARD_SCENE=scene.name,
            L0GUARD_SCENE_START=_absolute(tracer.start),
            L0GUARD_SCENE_STOP=_absolute(tracer.stop or ""),
            L0GUARD_SCENE_THREADS=str(tracer.threads),
            L0GUARD_SCENE_VOID_START="1" if tracer.void_start else "",
        )
        # Of the two ways in which a driver dies, this is the earlier.
        variables.setdefault("L0GUARD_MOCK_DEATH", "static")
        variables.update(environment or {})
        if tracer.library is None:
            command = python_command("_stage", variables)
            prepend(variables, "PYTHONPATH", os.getcwd())
        else:
            command = [str(_files.program(rig.mocks, "l0guard_stage"))]
            variables["L0GUARD_SCENE_TRACER"] = os.path.abspath(tracer.library)
        if under:
            ending = Ending(subprocess.run([*under, *command], env=variables, cwd=folder).returncode, "", "", 0)
        else:
            ending = run_child(command, variables, folder, timeout)
        return Result(scene, tracer, rig, ending, Journal.read(folder / "journal"))
