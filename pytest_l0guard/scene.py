"""What the fixture `l0guard_scene` gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pytest

from l0guard.testing import SCENES, Result, Rig, Tracer, play


@dataclass(frozen=True)
class SceneTest:
    name: str
    rig: Rig

    def play(self, tracer: Tracer, **options: Any) -> Result:
        """Plays the scene, with the options of `l0guard.testing.play`. Skips if it does not apply."""
        if tracer.is_python and not SCENES[self.name].in_python:
            pytest.skip("the scene does not apply to a Python tracer")
        return play(self.name, tracer, self.rig, **options)

    def check(self, tracer: Tracer, **options: Any) -> Result:
        """Plays the scene, and fails the test with the explanation unless it is safe."""
        result = self.play(tracer, **options)
        if not result.safe:
            pytest.fail(f"{result}\non {self.rig}\n{result.stderr}".strip(), pytrace=False)
        return result
