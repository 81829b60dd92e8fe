"""A finding in words: what happened, where, what made it wrong, and what to do."""

from __future__ import annotations

import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from .._files import WINDOWS
from .blame import is_runtimes, is_servant, is_start_up, suspects
from .finding import Death, Finding, Running
from .records import State
from .stacks import Frame, Stack

_MAX_LEAKS = 10
_MAX_LINES = 37
"""Of one finding, so that the summary fits in forty."""
_FOLDED_DEPTH = 12

_CAUSES = {
    "exit": "The runtime was shut down by this exit",
    "unload": "The runtime was shut down by this unload",
    "fork": "The process was forked here",
    "destroyed": "The handle was destroyed here",
}

_GUARD = "or compile its module with `-include l0guard/auto.h`, which skips the call once it is too late"
_ADVICE = {
    "exit": f"Make the call sooner (in main, or in an exit handler that is registered after zeInit), {_GUARD}.",
    "unload": f"Make the call before the loader is unloaded, or keep a reference to the loader, {_GUARD}.",
    "detach": "Make the call before exit begins. In DllMain and in static destructors, leave the runtime's objects to "
    "the OS when the process is ending.",
    "died-during": "Stop and join the thread before the runtime goes, or make the call in a guard's section "
    "(l0guard_enter), which a shutdown waits for.",
    "stale": f"Drop every handle when the loader is unloaded, {_GUARD}.",
    "stale-function": "Look the function up again after each dlopen, or keep a reference to the loader.",
    "inherited": "Leave the parent's handles alone in the child: end it with _exit, or start it afresh (in Python, "
    f'multiprocessing\'s "spawn"), {_GUARD}. `l0guard protect` does not help here.',
    "already-destroyed": "Give the handle one owner, which forgets it when it is destroyed, as l0guard_own does.",
    "parent-destroyed": "If the application destroyed the parent, finish with this in the prologue of that destroy, "
    "and before the exit handlers, where no prologue comes. "
    "If the tracer did, create this through a drop-in, and the parent's drop-in waits for it.",
    "has-children": "Destroy its children first, or create them through drop-ins, and its own drop-in waits for them.",
    "in-use": "Wait for the commands that use it first.",
    "still-enabled": "Disable the tracer first.",
    "wrong-kind": "Pass the kind of handle that the function takes.",
    "unreachable-memory": "Give the kernel memory from zeMemAllocDevice, zeMemAllocShared or zeMemAllocHost.",
    "wild-chain": "Set pNext to null, or to a struct, in every struct that is passed, even one that is only filled in.",
}


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def advice(finding: Finding) -> str:
    if finding.what == "after-death":
        return _ADVICE[finding.cause if finding.cause in ("unload", "detach") else "exit"]
    return finding.fix or _ADVICE.get(finding.what, "")


def advice_for_scenes(faults: Iterable[str]) -> list[str]:
    """What to do about each of these kinds of finding in a tracer's scenes. The guard is named only where it helps."""
    cure = 'Compile the tracer with `-include l0guard/auto.h`. The manual\'s page "Adopting" shows how.'
    own = {
        **dict.fromkeys(("after-death", "died-during", "stale", "stale-function", "inherited"), cure),
        "crash": f"If it crashed in a call to Level Zero, or in a callback that came late: {cure[0].lower()}{cure[1:]} "
        "No guard protects the tracer's own memory.",
        "hang": f"If it waits in zelTracerDestroy: {cure[0].lower()}{cure[1:]} No guard ends any other wait.",
        "leak": "Destroy the handles in stop, or pass --allow-leaks if they are meant to stay.",
    }
    return list(dict.fromkeys(filter(None, (own.get(fault) or _ADVICE.get(fault) for fault in faults))))


def _place(frame: Frame) -> str:
    place = frame.place
    where = f"{frame.file}:{frame.line}" if frame.line or not place else f"({place.module}+{place.offset:#x})"
    return f"{where}{' [unloaded]' * bool(place and State.UNLOADED in place.state)}"


def _frame(frame: Frame, is_whole: bool) -> str:
    name = frame.function or "??"
    return f"{name if is_whole or len(name) <= 120 else name[:117] + '...'} {_place(frame)}"


def _is_plumbing(frame: Frame) -> bool:
    return bool(frame.place and (is_start_up(frame) or (frame.module and is_servant(frame.place))))


def _stack(stack: Stack, depth: int | None = None) -> list[str]:
    """With a `depth` it has at most that many lines, and each run of the runtimes' own frames takes one."""
    if depth is None:
        return [f"    #{number} {_frame(frame, True)}" for number, frame in enumerate(stack)]
    lines = []
    for is_folded, group in groupby(enumerate(stack), lambda pair: _is_plumbing(pair[1])):
        run = list(group)
        if is_folded and run[1:]:
            # The outermost with a name is the one that the program called.
            name = next((f", from {each.function[:60]}" for _, each in reversed(run) if each.function), "")
            modules = ", ".join(
                dict.fromkeys(os.path.basename(each.module) for _, each in run if each.function != "_start")
            )
            lines.append(f"    #{run[0][0]}-{run[-1][0]} in {modules}{name * (run[-1][0] + 1 < len(stack))}")
        else:
            lines += [f"    #{number} {_frame(frame, False)}" for number, frame in run]
    # Both ends of a stack tell more than its middle.
    head = (depth + 1) // 2
    return lines if len(lines) <= depth else [*lines[:head], "    ...", *lines[len(lines) - depth + head + 1 :]]


def _section(heading: str, stack: Stack, depth: int | None) -> list[str]:
    return [f"{heading}:", *_stack(stack, depth)] if stack else []


def name_of(running: Running) -> str:
    """For example "the exit handler stop_monitor of libx.so"."""
    function = next((frame.function for frame in reversed(running.function) if frame.function), None)
    function = None if running.kind in ("detach", "unload") else function  # a DLL has only one
    return " ".join(filter(None, ["the", running.kind, function, "of", os.path.basename(running.owner) or "no module"]))


def _death(death: Death, depth: int | None) -> Iterator[str]:
    first, *others = death.threads
    if not first.stack:
        yield "    No stack could be had: no signal handler could run."
    if death.is_hidden:
        yield "Windows hides a crash in a detach, so the exit code does not show it."
    for running in dict.fromkeys(filter(None, [first.running, death.running])):
        yield f"{'It' if running == first.running else 'The exiting thread'} was in {name_of(running)}."
        yield from _section("That was registered here", running.registration, depth and 3)
    alike = Counter((thread.name, thread.is_exiting, thread.stack) for thread in others)
    # A hang needs another thread to explain it, and so does a crash in nobody's code.
    # Most likely that is one which runs code of the culprit's.
    own = {frame.module for frame in suspects(first.stack)}
    order = sorted(
        alike, key=lambda key: (not key[1], not own & {each.module for each in key[2]}, not suspects(key[2]))
    )
    shown = (
        order
        if depth is None
        else [key for key in order if suspects(key[2]) and (key[1] or not death.signal or not own)][:2]
    )
    for name, is_exiting, stack in shown:
        count = alike.pop((name, is_exiting, stack))
        who = "The exiting thread" if is_exiting else "Another thread" if count == 1 else f"{count} other threads"
        yield from _section(f"{who} ({name})" if name or not WINDOWS else who, stack, depth and max(depth // 2, 3))
    if alike:
        yield f"--verbose shows {counted(alike.total(), 'more thread')}."
    # Most likely it misses one that ran the same modules' code.
    killed = Counter(thread.stack for thread in death.killed if depth is None or suspects(thread.stack))
    for stack in sorted(killed, key=lambda stack: not own & {each.module for each in stack})[: depth and 2]:
        who = "a thread" if killed[stack] == 1 else f"{killed[stack]} threads"
        yield from _section(f"The exit had killed {who} here", stack, depth and max(depth // 2, 4))
    if death.unanswered:
        yield f"{death.unanswered} more threads gave no stack."
    if death.ended and depth is None:
        yield "By then these had begun to end, in this order:"
        yield from (f"    {module} ({state})" for module, state in death.ended)


def _evidence(finding: Finding, room: int | None) -> list[str]:
    """Its stacks, in that many lines, or whole."""
    parent = finding.what == "parent-destroyed"
    cause = "Its pool or context was destroyed here" if parent else _CAUSES.get(finding.cause or "", "")
    other = "A child that was still alive" if finding.what == "has-children" else "The other object"
    for depth in [None] if room is None else range(_FOLDED_DEPTH, 2, -1):
        lines = [
            *_stack(finding.stack, depth),
            *(_death(finding.death, depth) if finding.death else ()),
            *_section(cause, finding.cause_stack, depth),
            *_section("The handle was made here", finding.creation_stack, depth),
            *_section(f"{other} was made here", finding.other_stack, depth),
            *_section("It was used afterwards here", finding.later_stack, depth),
        ]
        if len(lines) <= (room or len(lines)):
            break
    return lines[:room]


def _whose(finding: Finding) -> list[str]:
    """The code that did it, and the culprit."""
    own = suspects(finding.stack)
    named = [each for each in own if each.function and not re.search(r"/include/c\+\+/", each.file or "")]
    first = next(iter(named or own), None)
    # Its caller in Python, or in the culprit, is what the user knows.
    known = next((each for each in named if not each.place), None)
    known = known or next((each for each in named if each.module == finding.culprit), first)
    places = ", called from ".join(_frame(each, False) for each in dict.fromkeys([first, known]) if each)
    return [
        *[f"It happened in {places}."] * bool(places),
        *[f"The culprit is {finding.culprit}."] * bool(finding.culprit),
    ]


def tell_scene(findings: Sequence[Finding], *, is_whole: bool = False) -> Iterator[str]:
    """The first of each status, so that a bad call hides no hang."""
    for index, status in enumerate(dict.fromkeys(each.status for each in findings)):
        finding = next(each for each in findings if each.status == status)
        yield from [*[""] * bool(index), f"{'Also' if index else 'What happened'}: {finding.explanation}."]
        yield from (*_whose(finding), *_evidence(finding, None if is_whole else _MAX_LINES - 6))


def tell(finding: Finding, cure: str = "", confirm: str = "", *, is_whole: bool = False) -> str:
    """Its first ten lines say what happened, where, who did it and what to do."""
    times = f", {finding.count} times" if finding.count > 1 else ""
    handle = f" ({'first ' * bool(times)}with handle {finding.handle:#x})" if finding.handle else ""
    death = finding.death
    where = f"in {finding.function}" if not death else "on the mock GPU" if death.on_device else "at exit"
    where = "in an unload" if death and death.in_unload else where
    if death and not death.at_exit and not death.on_device:
        lines = [f"=={finding.process}==l0guard: {finding.explanation}."]
    else:
        lines = [
            f"=={finding.process}==ERROR: l0guard: {finding.what} {where}{times}",
            f"{finding.explanation}{handle}.",
        ]
    lines += _whose(finding)
    if fix := advice(finding):
        lines += textwrap.wrap(f"What to do: {fix}", 120, break_on_hyphens=False)
    if cure:
        lines += ["If the code is not yours, run it like this:", f"    {cure}"]
    if cure and finding.cure.may_lose:
        owner = os.path.basename(finding.cure.may_lose)
        lines.append(
            f"--rescue abandons the code that dies, so output that {owner} had yet to write may be lost."
            if "--rescue" in (finding.cure.options or ())
            else f"What {owner} writes as it is unloaded then comes at exit, and may be lost if the program needs it "
            "sooner. If so, use --rescue 10 instead."
        )
    if cure and finding.cure.not_kept:
        library, needed = map(os.path.basename, finding.cure.not_kept)
        lines.append(f"--keep {library} may save that, but it would end after {needed}, which it writes through.")
    if confirm:
        lines += ["To confirm the cure:", f"    {confirm}"]
    if death and death.was_provoked and death.at_exit and not death.threads[0].is_exiting:
        lines.append("check delayed threads, as a busy machine might. Without check this may be rare.")
    lines.append("")
    return "\n".join([*lines, *_evidence(finding, None if is_whole else _MAX_LINES - len(lines)), ""])


def tell_leaks(leaks: Sequence[Finding]) -> Iterator[str]:
    """Those of the runtimes, which the user did not write, take one line."""
    own = [leak for leak in leaks if not is_runtimes(leak.stack)]
    for leak in own[:_MAX_LEAKS]:
        heading = f"Leak of {leak.count} {leak.kind} object{'s' * (leak.count > 1)}, made here:"
        yield "\n".join([heading, *_stack(leak.stack[:4], 4), ""])
    if own[_MAX_LEAKS:]:
        yield f"{len(own) - _MAX_LEAKS} more places leak; --json has them all."
    if theirs := [leak for leak in leaks if is_runtimes(leak.stack)]:
        names = ", ".join(dict.fromkeys(os.path.basename(leak.culprit or "") for leak in theirs))
        yield f"Leak of {sum(leak.count for leak in theirs)} objects by the runtime ({names}); --json has their stacks."
