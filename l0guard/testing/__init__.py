"""The mock loader, and the scenes played around a tracer in child processes."""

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
    "Call",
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
