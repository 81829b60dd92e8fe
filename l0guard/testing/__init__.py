"""The mock loader, and the scenes played around a tracer in child processes."""

from .accepted import Accepted
from .commands import Commands
from .journal import Call, Journal
from .mock import MockLoader
from .result import Result
from .rigs import TIERS, MissingTier, Rig, rigs
from .runner import play
from .runtime import Runtime
from .scenes import SCENES, Scene
from .tracer import Tracer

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
