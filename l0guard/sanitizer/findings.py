"""Findings and leaks, with their stacks, their reasons and what to do about them."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from .._kinds import KINDS
from ..testing.accepted import Accepted, Entry
from ..testing.journal import VERDICTS
from .records import Record
from .symbols import symbolise

Finding = dict[str, Any]
Stack = list[dict[str, Any]]

_CAUSES = {
    "exit": "The runtime was shut down by this exit",
    "unload": "The runtime was shut down by this unload",
    "end": "The runtime was shut down before its first call",
    "fork": "The process was forked here",
    "destroyed": "The handle was destroyed here",
}

_GUARD = "or put the call behind a guard (l0guard_attach), which skips it once it is too late"
_PROTECT = "If the code is not yours, run it with `l0guard protect -- COMMAND`, which keeps the runtime alive."
_TOO_LATE = {
    "exit": f"Make the call sooner (in main, or in an exit handler that is registered after zeInit), {_GUARD}.",
    "unload": f"Make the call before the loader is unloaded, or keep a reference to the loader, {_GUARD}.",
}
_ADVICE = {
    "died-during": "Stop and join the thread before the runtime goes, or make the call in a guard's section "
    f"(l0guard_enter), which a shutdown waits for. {_PROTECT}",
    "stale": "Use only handles that this instance of the driver has made: drop them when the loader is unloaded, "
    f"{_GUARD}. {_PROTECT}",
    "inherited": "Leave the parent's handles alone in the child: end it with _exit, or start it afresh (in Python, "
    f'multiprocessing\'s "spawn"), {_GUARD}. `l0guard protect` does not help here.',
    "already-destroyed": "Give the handle one owner, which forgets it when it is destroyed, as l0guard_own does.",
    "parent-destroyed": "If the application destroyed the parent, finish with this in the prologue of that destroy. "
    "If the tracer did, create this through a drop-in, and the parent's drop-in waits for it.",
    "has-children": "Destroy its children first, or create them through drop-ins, and its own drop-in waits for them.",
    "in-use": "Wait for the commands that use it first.",
    "still-enabled": "Disable the tracer first.",
    "wrong-kind": "Pass the kind of handle that the function takes.",
}


def _advice(record: Record) -> str:
    if record.what != "after-death":
        return _ADVICE[record.what]
    return f"{_TOO_LATE['unload' if record.cause and record.cause.what == 'unload' else 'exit']} {_PROTECT}"


def gather(records: list[Record]) -> tuple[list[Finding], list[Finding]]:
    """The findings and the leaks. Repeats are folded, also across processes and unrolled loops."""
    wanted = [record for record in records if record.what in VERDICTS or record.what == "made"]
    related = [each for record in wanted for each in (record, record.cause, record.origin) if each]
    frames = symbolise(place for record in related for place in record.stack)

    def stack_of(record: Record | None) -> Stack:
        return [frame._asdict() for place in (record.stack if record else ()) for frame in frames[place]]

    def describe(record: Record) -> Finding:
        if record.what == "made":
            function = KINDS[record.name].function if record.name in KINDS else None
            return {"what": "leak", "function": function, "kind": record.name, "stack": stack_of(record)}
        return {
            "what": record.what,
            "function": record.name,
            "explanation": f"{record.name} {VERDICTS[record.what]}",
            "handle": record.handle,
            "process": record.process,
            "stack": stack_of(record),
            "cause": record.cause and record.cause.what,
            "cause_stack": stack_of(record.cause),
            "creation_stack": stack_of(record.origin),
            "advice": _advice(record),
        }

    folded: dict[object, Finding] = {}
    for record in wanted:
        lines = tuple(frame[:3] if frame.line else frame for place in record.stack for frame in frames[place])
        finding = folded.setdefault((record.what, record.name, lines), {**describe(record), "count": 0})
        finding["count"] += record.count
    leaks = sorted((each for each in folded.values() if each["what"] == "leak"), key=lambda leak: -leak["count"])
    return [each for each in folded.values() if each["what"] != "leak"], leaks


def _wheres(finding: Finding) -> Iterator[str]:
    """The names by which a file of accepted findings may know it, the most telling first."""
    for frame in finding["stack"]:
        if function := frame["function"]:
            yield from (re.sub(r"\([^()]*\)( const)?( \[clone .*)?$", "", function), function)
        yield os.path.basename(frame["module"]) or "-"
    yield "-"


def entry_for(finding: Finding) -> Entry:
    return Entry(next(_wheres(finding)), finding["what"], finding["function"] or "-")


def is_accepted(finding: Finding, accepted: Accepted) -> bool:
    return accepted.covers(_wheres(finding), finding["what"], finding["function"])


def _stack_lines(stack: Stack) -> Iterator[str]:
    for number, frame in enumerate(stack):
        place = f"{frame['file']}:{frame['line']}" if frame["line"] else f"({frame['module']}+{frame['offset']:#x})"
        yield f"    #{number} {frame['function'] or '??'} {place}"


def tell_finding(finding: Finding) -> str:
    times = f", {finding['count']} times" if finding["count"] > 1 else ""
    handle = f" ({'first ' * bool(times)}with handle {finding['handle']:#x})" if finding["handle"] else ""
    lines = [
        f"=={finding['process']}==ERROR: l0guard: {finding['what']} in {finding['function']}{times}",
        f"{finding['explanation']}{handle}:",
        *_stack_lines(finding["stack"]),
    ]
    if finding["stack"] and re.search(r"/(libc\.so|ld-linux)[^/]*$", finding["stack"][0]["module"]):
        lines += ["    The caller has no frame, as this was its last call. -fno-optimize-sibling-calls gives it one."]
    if cause := finding["cause"]:
        lines += ["", _CAUSES[cause] + (":" if finding["cause_stack"] else "."), *_stack_lines(finding["cause_stack"])]
    if finding["creation_stack"]:
        lines += ["", "The handle was made here:", *_stack_lines(finding["creation_stack"])]
    return "\n".join([*lines, "", textwrap.fill(f"What to do: {finding['advice']}", 100, break_on_hyphens=False), ""])


def tell_leak(leak: Finding) -> str:
    heading = f"Leak of {leak['count']} {leak['kind']} object{'s' * (leak['count'] > 1)}, made here:"
    return "\n".join([heading, *_stack_lines(leak["stack"][:4]), ""])
