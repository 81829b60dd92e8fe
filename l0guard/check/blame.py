"""Whose code did it."""

from __future__ import annotations

import os
import re

from .._files import WINDOWS
from .records import Place, Sort, State, Step
from .stacks import Frame, Stack

# These only do as their callers say: the C and C++ runtimes, sanitizers, Python's way into C, and ourselves.
_SERVANTS = re.compile(
    r"(ld|ld-linux[-\w]*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|unwind|(a|hwa|l|t|ub)san|clang_rt\..*|ffi))"
    r"(-[.\d]+|-[0-9a-f]{8}|-x86_64)?\.so[.\d]*|_ctypes\..*|libl0guard(_check|_protect|_redirect)?\.so[.\d]*"
)
_SERVANTS_ON_WINDOWS = re.compile(
    r".*\\((ucrtbased?|msvc[pr]\w+|vcruntime\w+|lib(stdc\+\+|c\+\+|gcc_s_seh|winpthread|unwind)(-\d+)?|(lib)?ffi(-\d+)?"
    r"|clang_rt\..*|l0guard(_check|_protect)?)\.dll|_ctypes\.pyd|pythonw?[\d.]*t?\.exe)"
    r"|[a-z]:\\windows\\(system32|winsxs)\\(?!driverstore\\).*",
    re.IGNORECASE,
)
_PYTHONS_OWN = re.compile(
    r"<frozen .*|.*/lib(64)?/python3\.\d+t?/(?!(site|dist)-packages/).*|.*[/\\]l0guard[/\\]scenes[/\\]stage\.py"
    r"|(?!.*\\site-packages\\).*\\Lib\\.*\.py"
)
_ENDING = State.TORN_DOWN | State.FINALISED | State.UNLOADED


def is_c_runtime(place: Place) -> bool:
    if WINDOWS:
        return Sort.GPU_STACK not in place.sort and bool(_SERVANTS_ON_WINDOWS.fullmatch(place.module))
    return bool(_SERVANTS.fullmatch(os.path.basename(place.module)))


def is_servant(place: Place) -> bool:
    is_known = place.sort & (Sort.INTERPRETER | Sort.HARNESS)
    return bool(not place.module or is_known or is_c_runtime(place) or _PYTHONS_OWN.fullmatch(place.module))


def is_start_up(frame: Frame) -> bool:
    """Whether it is one of those that call `main`."""
    return bool(
        re.fullmatch(
            r"_start|__libc_start_.*|(__t|w)?(main|WinMain)CRTStartup|__scrt_common_main.*", frame.function or ""
        )
    )


def suspects(stack: Stack) -> list[Frame]:
    """Within an exit handler, whoever called `exit` is none."""
    found = []
    for frame in stack:
        if frame.place and (State.AROUND_STEP in frame.place.state or is_start_up(frame)):
            break
        if not (is_servant(frame.place) if frame.place else _PYTHONS_OWN.fullmatch(frame.module)):
            found.append(frame)
    return found


def _last_resort(stack: Stack) -> str | None:
    """The program. In a scene that is the harness, which stands for the tracer that it has called."""
    harness = (frame for frame in stack if frame.place and frame.place.sort & (Sort.HARNESS | Sort.PROGRAM))
    return next((frame.module for frame in (*harness, *stack) if frame.module), None)


def owner_of(step: Step) -> Place:
    """The module that registered it."""
    places = (step.owner, *step.registration, step.function)
    return step.owner if step.owner.module else next((each for each in places if not is_servant(each)), step.function)


def caller(stack: Stack) -> str | None:
    """Who made a call."""
    return next((frame.module for frame in suspects(stack)), None) or _last_resort(stack)


def is_runtimes(stack: Stack) -> bool:
    """Whether a call was made by one of the runtimes above Level Zero, such as SYCL's."""
    return any(frame.place and Sort.GPU_STACK in frame.place.sort for frame in suspects(stack)[:1])


def _is_library(place: Place) -> bool:
    return Sort.PROGRAM not in place.sort and not is_servant(place)


def _walk_to_culprit(stack: Stack, owner: str | None) -> tuple[str | None, list[Place]]:
    culprit, late = None, []
    for frame in suspects(stack):
        culprit, place = frame.module, frame.place
        if not place or culprit == owner or not place.state & (_ENDING | State.IN_LEVEL_ZERO):
            break
        if place.state & _ENDING and _is_library(place):
            late.append(place)
    return culprit, late


def called_late(stack: Stack, owner: str | None) -> list[Place]:
    """The innermost frames, if they are in libraries that had begun to end. `owner` is that of the thread's step."""
    return _walk_to_culprit(stack, owner)[1]


def killer(stack: Stack, step: Step | None) -> str | None:
    """The culprit, for the thread that died.

    A module that has begun to end is not to blame for being called. Its caller is.
    Within a step it is the owner, since a library that it calls may only have been given what was destroyed.
    """
    owner = owner_of(step) if step else None
    culprit = _walk_to_culprit(stack, owner.module if owner else None)[0]
    if owner and not (culprit and is_servant(owner)):
        culprit = owner.module
    return culprit or _last_resort(stack)
