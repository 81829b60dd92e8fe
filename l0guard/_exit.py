"""The interpreter's `atexit` as the exit signal.

It is the last moment at which any thread can take the GIL. Guards also register handlers of their own,
which are newer than this one and so run sooner; this one is for whatever is left.
"""

from __future__ import annotations

import atexit
from collections.abc import Callable
from contextlib import ExitStack, suppress

Step = Callable[[], object]

# Dicts as ordered sets. Gates outlast guards, since a finaliser may wait for a callback.
guards: dict[Step, None] = {}
gates: dict[Step, None] = {}
log: dict[Step, None] = {}

has_passed = False


def _close(step: Step) -> None:
    # A daemon thread that is still inside is stopped by the interpreter.
    with suppress(TimeoutError):
        step()


@atexit.register
def _at_exit() -> None:
    global has_passed
    has_passed = True
    with ExitStack() as stack:
        for step in [*log, *gates, *guards]:
            stack.callback(_close, step)
