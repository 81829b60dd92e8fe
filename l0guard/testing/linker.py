"""What a child's environment asks of Linux's dynamic linker."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .. import _files
from .child import prepend

PROTECTOR = _files.library(_files.TOOLS, "l0guard_protect")


def audit(environment: dict[str, str], tool: str) -> None:
    """Has one of the package's tools loaded as an auditor."""
    path = str(_files.library(_files.TOOLS, tool))
    if ":" in path:
        raise ValueError(f"the dynamic linker cannot load a tool from a path with a colon: {path}")
    if path not in environment.get("LD_AUDIT", "").split(":"):
        prepend(environment, "LD_AUDIT", path)


def redirect(environment: dict[str, str], stem: str, path: Path) -> None:
    """Has `path` loaded whenever a library is asked for whose name is the stem, ".so" and any version."""
    audit(environment, "l0guard_redirect")
    environment["L0GUARD_REDIRECT"] = f"{stem}={path}\n{environment.get('L0GUARD_REDIRECT', '')}"


def preload(environment: dict[str, str], *paths: Path) -> None:
    """Puts these in front of what is preloaded already."""
    for path in reversed(paths):
        name = str(path)
        if re.search("[ :]", name):
            # LD_PRELOAD is split at both, and has no quoting.
            stem = f"l0guard-preload-{environment.get('L0GUARD_REDIRECT', '').count(os.linesep)}"
            redirect(environment, stem, path)
            name = f"{stem}.so"
        prepend(environment, "LD_PRELOAD", name)


def protect(environment: dict[str, str]) -> None:
    """Has the loader and its drivers kept alive until the process is gone."""
    preload(environment, PROTECTOR)
    # AddressSanitizer would refuse to start behind another library, though this one replaces none of its allocators.
    prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0")
