"""Names the package's console script, for the build backend. On Linux, `l0guard` itself is launcher.cpp."""

import sys
from collections.abc import Mapping
from typing import Any


def dynamic_metadata(settings: Mapping[str, Any], project: Mapping[str, Any]) -> dict[str, Any]:
    return {"scripts": {"l0guard" if sys.platform == "win32" else "l0guard-python": "l0guard.cli:main"}}
