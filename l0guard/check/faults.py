"""The bad calls, leaks, crashes and hangs that the watcher has recorded."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from .._files import WINDOWS
from .._kinds import KINDS
from .._status import describe_exit, describe_fault, is_crash
from . import blame, causes, cures, stacks
from .bad_calls import VERDICTS
from .finding import Cure, Death, Finding, Running, Thread, Twice
from .layout import CONSTANTS
from .records import Exit, Record, Records, Sort, State, Step
from .symbols import object_at

_EXITING, _SENT, _PYTHON_FINALISING = CONSTANTS["kExiting"], CONSTANTS["kSent"], CONSTANTS["kFinalising"]
_FAULTED, _PYTHONS_MAIN, _PROVOKED = CONSTANTS["kFaulted"], CONSTANTS["kIsPythons"], CONSTANTS["kProvoked"]
_UNLOADING, _SWALLOWED = CONSTANTS["kUnloading"], CONSTANTS["kSwallowed"]

_FAULTS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS")
_CURED_BY_PROTECT = ("after-death", "died-during", "stale", "stale-function")
_STAGES = {State.UNLOADED: "unloaded", State.FINALISED: "finalised", State.TORN_DOWN: "torn down in part"}


def bad_call(function: str, verdict: str) -> Finding:
    return Finding("bad-call", f"{function}: {verdict}", f"{function} {VERDICTS[verdict]}", function)


def _fold(findings: Iterable[Finding]) -> list[Finding]:
    """Repeats are one finding, also across processes and unrolled loops."""
    folded: dict[object, Finding] = {}
    for finding in findings:
        # Two libraries may be built from one source.
        places = [(each.module, each[:3] if each.line or not each.place else each.place[1]) for each in finding.stack]
        key = (finding.brief, finding.culprit, *places)
        first = folded.setdefault(key, replace(finding, count=0))
        folded[key] = replace(first, count=first.count + finding.count)
    return list(folded.values())


def bad_calls(seen: Records) -> list[Finding]:
    records = seen.of(*VERDICTS)
    stacks.prepare(each for record in records for each in (record, record.cause, record.origin, record.other))

    def describe(record: Record) -> Finding:
        stack = stacks.stack_of(record)
        return replace(
            bad_call(record.name, record.what),
            count=record.count,
            process=record.process,
            handle=record.number,
            stack=stack,
            culprit=blame.caller(stack),
            cause=record.cause.what if record.cause else None,
            cause_stack=stacks.stack_of(record.cause),
            creation_stack=stacks.stack_of(record.origin),
            other_stack=stacks.stack_of(record.other),
            later_stack=stacks.stack_of(next(iter(record.parts["used-later"]), None)),
            cure=Cure(() if record.what in _CURED_BY_PROTECT else None),
        )

    return _fold(map(describe, records))


def leaks(seen: Records) -> list[Finding]:
    """The largest first."""
    records = seen.of("made")
    stacks.prepare(records)

    def describe(record: Record) -> Finding:
        kind, stack = record.name, stacks.stack_of(record)
        leak = Finding("leak", f"leaked {kind}", f"{kind} objects were never destroyed", kind=kind, stack=stack)
        function = KINDS[kind].function if kind in KINDS else None
        return replace(leak, function=function, count=record.count, culprit=blame.caller(stack))

    return sorted(_fold(map(describe, records)), key=lambda leak: -leak.count)


def running(step: Step | None) -> Running | None:
    if not step:
        return None
    registration = tuple(
        frame for frame in stacks.native(step.registration) if "libl0guard_protect" not in frame.module
    )
    return Running(step.kind, stacks.native([step.function]), blame.owner_of(step).module, registration)


def _blame_pythons_user(seen: Records, process: int, death: Death) -> str | None:
    """Where the thread has only the interpreter's code: the Python code of another thread, or else the script."""
    others = (frame.module for thread in death.threads for frame in blame.suspects(thread.stack) if not frame.place)
    names = [each.name for each in seen.of("python-script") if each.process == process]
    names = names or [word for word in seen.command if word.endswith(".py")]
    # Python's own frames have that name for the code of `-c`.
    scripts = (
        "<string>" if name == "-c" else os.path.abspath(name) if os.path.isfile(name) else name for name in names
    )
    return next(others, None) or next(scripts, None)


def _finding(seen: Records, process: int, death: Death, step: Step | None, remark: str = "") -> Finding:
    when, first = "after exit had begun" if death.at_exit else "before exit began", death.threads[0]
    when = "while a DLL was being unloaded" if death.in_unload else when
    stack, suspects = first.stack, blame.suspects(first.stack)
    culprit = blame.killer(stack, step)
    if death.signal:
        finding = Finding("crash", f"crash: {death.signal}", f"the process crashed ({death.signal}) {when}")
    else:
        finding = Finding("hang", "hang", f"the process {'hung' if death.at_exit else 'was still running'} {when}")
    cause = causes.of(death)
    if death.python_waits:
        finding = replace(finding, explanation="time ran out")
    if cause and cause.name in ("daemon-thread", "late-gil", "python-waits") and suspects:
        # Python's frames may stand in front of those of the extension that has called them.
        native = [] if death.python_waits else [frame for frame in suspects if frame.place]
        culprit = (native or suspects)[0].module
    elif not suspects and not step and any(frame.place and Sort.INTERPRETER in frame.place.sort for frame in stack):
        culprit = _blame_pythons_user(seen, process, death) or culprit
    # A crash that no handler saw cannot be rescued, and what is merely still running is nobody's fault.
    has_cure = death.at_exit and not death.on_device and (stack or step or not death.signal)
    return replace(
        finding,
        explanation=": ".join(filter(None, [finding.explanation, remark or (cause.text if cause else "")])),
        process=process,
        stack=stack,
        culprit=culprit if cause or death.signal else None,
        cause=cause.name if cause else None,
        fix=cause.fix if cause else "",
        death=death,
        cure=cures.of_death(death, step, culprit) if has_cure else Cure(),
    )


def _running_in(step: Record | None) -> Running | None:
    found = running(step.as_step()) if step else None
    if step and found and step.parts["twice"]:
        twice = step.parts["twice"][0]
        return found._replace(twice=Twice(object_at(twice.stack[0]), twice.stack[1].module, twice.number > 0))
    return found


def _python_waits(thread: Thread) -> bool:
    outermost = [frame for frame in thread.stack if not frame.place][-1:]
    return [(frame.function, os.path.basename(frame.module)) for frame in outermost] == [("_shutdown", "threading.py")]


def _recorded_death(seen: Records, record: Record, unfinished: Exit | None) -> Finding:
    parts, is_finalising = record.parts["thread"], bool(record.flags & _PYTHON_FINALISING)
    stacks.prepare(each for part in parts for each in (part, part.origin))
    native = cache(stacks.native)  # of thousands of threads, most are alike
    earlier = [each for each in seen.of("python-threads") if each.process == record.process and is_finalising]
    threads: list[tuple[Thread, Step | None]] = []
    # If Python could say which threads it waits for, they come first.
    awaited = record.parts["python-awaits"]
    for part in sorted(
        parts, key=lambda part: (not part.flags & _FAULTED, not stacks.python_frames(awaited, part.number))
    ):
        python = stacks.python_frames([*record.parts["python"], *awaited, *earlier], part.number)
        is_exiting = bool(part.flags & _EXITING or (part.flags & _PYTHONS_MAIN and is_finalising))
        thread = Thread(part.name, stacks.merged(native(part.stack), python), is_exiting, _running_in(part.origin))
        threads.append((thread, part.origin.as_step() if part.origin else None))
    in_unload = bool(record.flags & _UNLOADING)
    if not any(thread.is_exiting for thread, _ in threads) and unfinished and not in_unload:
        threads.append((Thread("", (), True, running(unfinished.step)), unfinished.step))
    python_waits = record.what == "hang" and any(_python_waits(thread) for thread, _ in threads)
    if python_waits:
        threads.sort(key=lambda pair: (_python_waits(pair[0]), all(each.place for each in pair[0].stack)))
    elif record.what == "hang" and not in_unload:
        threads.sort(key=lambda pair: (not pair[0].is_exiting, not pair[0].running))
    elif record.what == "crash" and not any(part.flags & _FAULTED for part in parts):
        # Another thread has ended the process meanwhile.
        threads.insert(0, (Thread("", (), False, None), None))
    threads = threads or [(Thread("", (), False, None), None)]

    modules = sorted((place for part in record.parts["modules"] for place in part.stack), key=lambda each: each.offset)
    death = Death(
        at_exit=bool(record.flags & (_EXITING | _UNLOADING)) or any(thread.is_exiting for thread, _ in threads),
        signal=describe_fault(record.number) if record.what == "crash" else None,
        threads=tuple(thread for thread, _ in threads),
        ended=tuple(
            (place.module, next(word for state, word in _STAGES.items() if state in place.state))
            for place in modules
            if place.module
        ),
        written_through=tuple(
            pair
            for part in record.parts["written-through"]
            for pair in zip(part.stack[::2], part.stack[1::2], strict=True)
        ),
        unanswered=sum(part.number for part in record.parts["recorded"]),
        on_device=bool(record.name),  # which is then the mock's explanation
        is_python_finalising=is_finalising,
        python_waits=python_waits,
        was_provoked=bool(record.flags & _PROVOKED),
        in_unload=in_unload,
        is_hidden=bool(record.flags & _SWALLOWED),
        killed=tuple(
            Thread(
                part.name, stacks.merged(native(part.stack), stacks.python_frames(earlier, part.number)), False, None
            )
            for part in (record.origin.parts["thread"] if record.origin else ())
        ),
    )
    return _finding(seen, record.process, death, threads[0][1], record.name)


def _silent_death(seen: Records, unfinished: Exit, signal: str | None, *, in_step: bool = True) -> Finding:
    exiting = Thread("", (), True, running(unfinished.step))
    threads = (exiting,) if in_step else (Thread("", (), False, None), exiting)
    death = Death(True, signal, threads, in_unload=bool(unfinished.step and unfinished.step.kind == "unload"))
    killed = [each for each in seen.of("killed") if each.process == unfinished.process]
    parts = [part for each in killed for part in each.parts["thread"]]
    death = replace(death, killed=tuple(Thread("", stacks.native(part.stack), False, None) for part in parts))
    return _finding(seen, unfinished.process, death, unfinished.step if in_step else None)


def _deaths(seen: Records) -> Iterator[Finding]:
    hung = {each: Exit(each, False, False, None) for each, how in seen.stalls.items() if how in ("hung", "given up")}
    ending, unfinished = seen.ending, hung | {each.process: each for each in seen.exits}
    for record in seen.of("crash", "hang"):
        # A process goes on after a crash that Windows hides.
        death = _recorded_death(
            seen, record, None if record.flags & _SWALLOWED else unfinished.pop(record.process, None)
        )
        # A signal from `kill` has no place that would explain it.
        is_explained = (death.death and death.death.at_exit) or not record.flags & _SENT
        if is_explained and not (record.what == "hang" and seen.stalls.get(record.process) == "excused"):
            yield death
    for process, each in unfinished.items():
        if process in hung:
            yield _silent_death(seen, each, None)
        elif WINDOWS:
            if is_crash(code := dict(ending.codes).get(process, 0)):
                yield _silent_death(seen, each, describe_exit(code), in_step=bool(each.step))
        elif process == ending.process and ending.code:
            how = describe_exit(ending.code)
            if how in _FAULTS:
                # No handler could run, so it was another thread's, which had blocked the signal.
                yield _silent_death(seen, each, how, in_step=False)
            elif ending.code > 0 and each.step and not blame.is_servant(blame.owner_of(each.step)):
                # Not even by `_exit`: that is how a sanitizer ends a process at an error.
                yield replace(_silent_death(seen, each, f"stopped with {how}"), cure=Cure())


def deaths(seen: Records) -> tuple[list[Finding], list[Finding]]:
    """The crashes and hangs after exit had begun or on the mock GPU, and the rest. The command's own is the first."""
    found = sorted(_deaths(seen), key=lambda each: each.process != seen.ending.process)
    at_exit = [each for each in found if each.death and (each.death.at_exit or each.death.on_device)]
    return _fold(at_exit), [each for each in found if each not in at_exit]


def waits_for_child(hang: Finding) -> bool:
    return any(
        re.fullmatch(r"(__(GI_|libc_)?_*)?wait(4|id|pid)?", frame.function or "")
        for frame in hang.stack[:4]
        if frame.place
    )


def cut_short(seen: Records) -> list[Exit]:
    """The exits that did not reach their end, where that may have been a hang, or a crash that no handler could see."""
    known = {record.process for record in seen.of("crash", "hang")}
    known |= {each for each, code in seen.ending.codes if is_crash(code)} if WINDOWS else {seen.ending.process}
    known |= {process for process, how in seen.stalls.items() if how != "stood"}
    # A program may kill a child that it no longer needs.
    known |= {record.number for record in seen.of("signalled")} - seen.stalls.keys()
    # Python ends by a signal, after it has finalised, if a KeyboardInterrupt was not caught.
    unfinished = (each for each in seen.exits if each.process not in known)
    if WINDOWS:
        # It ends a process without a word if a detach needs a lock that a killed thread held.
        return [each for each in unfinished if each.process in dict(seen.ending.codes)]
    return [each for each in unfinished if each.process in seen.stalls or (each.has_threads and not each.in_python)]
