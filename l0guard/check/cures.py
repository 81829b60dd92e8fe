"""The least options of `l0guard protect` that are sure to cure a death, and that lose nothing which the run wrote."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable

from . import blame
from .finding import Cure, Death
from .records import Place, Sort, State, Step
from .symbols import linked_names, without_templates

_RESCUE = ("--rescue", "10")


def _keep(libraries: Iterable[Place]) -> tuple[str, ...]:
    # Level Zero's own are kept anyway. A name is a pattern, and a separator parts two in the variable.
    paths = [each.module for each in libraries if State.IN_LEVEL_ZERO not in each.state]
    names = dict.fromkeys(glob.escape(os.path.basename(path)).replace(os.pathsep, "?") for path in paths)
    return tuple(word for name in names for word in ("--keep", name))


def _with_callees(library: Place, death: Death) -> list[Place]:
    """And the modules through which its teardown writes, and theirs, unless `protect` keeps them by itself."""
    reached, named, linked = {library.module: library}, [library], set[str]()
    for caller in (queue := [library]):
        callees = without_templates(
            callee
            for each, callee in death.written_through
            if each.module == caller.module and not blame.is_servant(callee) and Sort.GPU_STACK not in callee.sort
        )
        linked |= linked_names(caller.module) if callees else set()
        for callee in callees:
            if reached.setdefault(callee.module, callee) is callee:
                queue.append(callee)
                named += [callee] * (os.path.basename(callee.module) not in linked)
    return named


def of_death(death: Death, step: Step | None, culprit: str | None) -> Cure:
    """`step` is that of the thread that died."""
    thread, owner = death.threads[0], blame.owner_of(step) if step else None
    if death.in_unload:
        # A kept DLL is detached at exit, under the net.
        return Cure(_keep([owner])) if owner else Cure()
    rescue = Cure(_RESCUE, culprit or "the program")
    late = next(iter(blame.called_late(thread.stack, owner.module if owner else None)), None)
    # A thread outlasts even a kept library's teardown.
    if not late or not (thread.is_exiting or State.UNLOADED in late.state):
        return rescue
    if Sort.GPU_STACK in late.sort:
        return Cure(_keep([late]))
    kept = _with_callees(late, death)
    # The program cannot be kept, and with the caller the order would be as it is.
    if needed := next((each for each in kept if Sort.PROGRAM in each.sort or each.module == culprit), None):
        return rescue._replace(not_kept=(late.module, needed.module))
    if State.UNLOADED not in late.state:
        # It is not known whether the library's end was the trouble.
        return rescue._replace(options=(*_keep(kept), *_RESCUE))
    has_written_early = any(each.module == place.module == late.module for each, place in death.written_through)
    return Cure(_keep(kept), late.module if has_written_early else None)
