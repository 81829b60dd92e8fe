"""What a child's environment asks of Linux's dynamic linker. On Windows it asks `windows.py`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .. import _files
from .environment import prepend

PROTECTOR = _files.library(_files.TOOLS, "l0guard_protect")
WATCHER = _files.library(_files.TOOLS, "l0guard_check")
INJECTED = "L0GUARD_INJECT"
"""On Windows: the tools that are to be put into the command, one to a line. The command does not get it."""


def _inject(environment: dict[str, str], tool: Path) -> None:
    environment[INJECTED] = f"{environment.get(INJECTED, '')}{tool}\n"


def _set_default(environment: dict[str, str], variable: str, option: str, separator: str = ":") -> None:
    """In a list of options of which the last counts, so that the user's own wins."""
    given = environment.get(variable)
    if option not in (given or "").split(separator):
        environment[variable] = f"{option}{separator}{given}" if given else option


def audit(environment: dict[str, str], tool: str) -> None:
    """Has one of the package's tools loaded as an auditor."""
    path = str(_files.library(_files.TOOLS, tool))
    if ":" in path:
        raise ValueError(f"the dynamic linker cannot load a tool from a path with a colon: {path}")
    if path not in environment.get("LD_AUDIT", "").split(":"):
        prepend(environment, "LD_AUDIT", path)
    # With an auditor, the program's libraries take their static TLS from what is meant for a later dlopen. Each
    # namespace beyond glibc's four gives 288 bytes back. src/inject/linux/static_tls.cpp sees to greater needs.
    _set_default(environment, "GLIBC_TUNABLES", "glibc.rtld.nns=8")
    # With any auditor, the clean-up that valgrind asks of glibc frees memory that malloc never gave.
    _set_default(environment, "VALGRIND_OPTS", "--run-libc-freeres=no", " ")


def watch(environment: dict[str, str], report: Path) -> None:
    """Has the watcher of `l0guard check` loaded, to write to this file."""
    environment["L0GUARD_REPORT"] = str(report)
    if _files.WINDOWS:
        return _inject(environment, WATCHER)
    audit(environment, "l0guard_redirect")  # which also makes up for what any auditor does to static TLS
    audit(environment, "l0guard_check")


def redirect(environment: dict[str, str], stem: str, path: Path) -> None:
    """Has `path` loaded whenever a library is asked for whose name is the stem, ".so" and any version."""
    audit(environment, "l0guard_redirect")
    environment["L0GUARD_REDIRECT"] = f"{stem}={path}\n{environment.get('L0GUARD_REDIRECT', '')}"


def cancel_redirect(environment: dict[str, str], stem: str) -> None:
    rules = environment.get("L0GUARD_REDIRECT", "").splitlines(keepends=True)
    environment["L0GUARD_REDIRECT"] = "".join(rule for rule in rules if not rule.startswith(f"{stem}="))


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
        # AddressSanitizer would refuse to start behind another library, though none of ours replaces malloc.
        _set_default(environment, "ASAN_OPTIONS", "verify_asan_link_order=0")


def use_cpp_runtime(environment: dict[str, str], path: Path) -> None:
    """Has this libstdc++ loaded as the program starts, in place of any other."""
    redirect(environment, "libstdc++", path)
    preload(environment, _files.library(_files.TOOLS, "l0guard_cpp_runtime"))


def protect(environment: dict[str, str]) -> None:
    """Has the loader and its drivers kept alive until every other module has ended."""
    (_inject if _files.WINDOWS else preload)(environment, PROTECTOR)
