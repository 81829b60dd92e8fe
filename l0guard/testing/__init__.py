"""The mock loader, and the scenes played around a tracer in child processes."""

from importlib import import_module
from typing import TYPE_CHECKING

from .accepted import Accepted
from .commands import Commands
from .journal import Call, Journal
from .mock import MockLoader
from .rigs import TIERS, MissingTier, Rig, rigs
from .runtime import Runtime
from .scenes import SCENES, Scene
from .tracer import Tracer

if TYPE_CHECKING:
    from .result import Result
    from .runner import play
else:

    def __getattr__(name: str) -> object:
        """These two bring the whole checker, which `l0guard mock` would wait for at every start."""
        module = {"Result": ".result", "play": ".runner"}.get(name)
        if module is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(module, __name__), name)


__all__ = [
    "SCENES",
    "TIERS",
    "Accepted",
    "Call",
    "Commands",
    "Journal",
    "MissingTier",
    "MockLoader",
    "Result",
    "Rig",
    "Runtime",
    "Scene",
    "Tracer",
    "play",
    "rigs",
]
