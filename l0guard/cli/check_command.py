"""`check` for a command: it runs unmodified, and each of its Level Zero calls is judged."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .._files import WINDOWS
from ..sanitizer import records
from ..sanitizer.findings import entry_for, gather, is_accepted, tell_finding, tell_leak
from ..sanitizer.symbols import can_symbolise
from ..testing import Accepted, Rig
from ..testing.child import describe_exit
from ..testing.commands import command_environment
from ..testing.linker import audit
from ..testing.programs import why_out_of_reach
from ..testing.rigs import without_rigs
from .launch import required
from .options import chosen_rig
from .report import Report, conclude
from .supervisor import Outcome, supervise

_FOR_TRACERS = ("library", "start", "stop", "void_start", "preload", "scene", "allow_leaks", "under")
_MAX_LEAKS_SHOWN = 10


def _environment(options: argparse.Namespace, rig: Rig, folder: Path) -> dict[str, str]:
    # A preloaded library may be found only through the caller's redirects.
    redirects = {name: value for name, value in os.environ.items() if name == "L0GUARD_REDIRECT"}
    environment = command_environment(rig, {**without_rigs(os.environ), **redirects, **dict(options.env)})
    environment["L0GUARD_REPORT"] = str(folder / "report")
    # Of the two ways in which a driver dies, this is the earlier.
    environment.setdefault("L0GUARD_MOCK_DEATH", "static")
    if rig.tier == "simulation":
        environment.setdefault("AUBDumpCaptureFileName", os.devnull)
    audit(environment, "l0guard_check")
    return environment


def _why_no_verdict(code: int | None, seen: records.Records, out_of_reach: str | None) -> str | None:
    """For a run with no finding."""
    if seen.lost:
        return "the report is full"
    if unwatched := seen.named("unwatched"):
        return f"{unwatched[0]} could not be watched: it is a second loader, or the system refuses to make it writable"
    if code is None:
        return "the command ran out of time, with no bad call so far"
    if code and (gaps := seen.named("gap")):
        return f"the command failed ({describe_exit(code)}) after using what the mock does not model: {', '.join(gaps)}"
    if code:
        return f"the command failed ({describe_exit(code)}), but not by a bad Level Zero call"
    if not seen.named("used"):
        return f"{out_of_reach}, so it cannot be checked" if out_of_reach else "the command never used Level Zero"
    return None


def _judge(options: argparse.Namespace, command: Sequence[str], rig: Rig, accepted: Accepted) -> tuple[Report, Outcome]:
    with tempfile.TemporaryDirectory(prefix="l0guard-") as name:
        folder = Path(name).absolute()
        records.create(folder / "report")
        environment = _environment(options, rig, folder)
        outcome = supervise(command, environment, sys.stderr if options.json else None, options.timeout)
        code = outcome.code
        seen = records.read(folder / "report")
    findings, leaks = gather(seen.records)
    for each in (*findings, *leaks):
        each["accepted"] = is_accepted(each, accepted)
    gaps = [name for name in seen.named("gap") if not accepted.covers(["-"], "gap", name)]
    failed = any(not finding["accepted"] for finding in findings)
    error = None if failed else _why_no_verdict(code, seen, why_out_of_reach(command[0], environment))
    notes = [
        (gaps and not error, f"the mock does not model {', '.join(gaps)}"),
        (seen.lost or seen.forgotten, "the report ran out of room, so there may be more findings or leaks"),
        ((findings or leaks) and not can_symbolise(), "install binutils to see function names in the stacks"),
    ]
    return {
        "safe": not failed and not error,
        "tier": rig.tier,
        "rig": str(rig),
        "error": error,
        "command": command,
        "exit_code": code,
        "findings": findings,
        "leaks": leaks,
        "gaps": gaps,
        "notes": [note for applies, note in notes if applies],
        "unmatched": accepted.unmatched(),
    }, outcome


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def _explain(report: Report) -> None:
    findings, leaks = ([each for each in report[key] if not each["accepted"]] for key in ("findings", "leaks"))
    # A program that ends early leaks as a matter of course.
    leaks = leaks if report["exit_code"] == 0 else []
    lines = [*map(tell_leak, leaks[:_MAX_LEAKS_SHOWN]), *map(tell_finding, findings)]
    lines += [f"l0guard: {note}" for note in report["notes"]]
    if not report["error"]:
        calls, passed = sum(finding["count"] for finding in findings), len(report["findings"]) - len(findings)
        code = report["exit_code"]
        parts = [
            (True, _counted(len(findings), "finding") + (f" in {_counted(calls, 'call')}" if calls else "")),
            (passed, f"{passed} accepted"),
            (leaks, f"{_counted(sum(leak['count'] for leak in leaks), 'object')} leaked, which is no failure"),
            (leaks[_MAX_LEAKS_SHOWN:], "--json has every leak"),
            (code != 0, f"the command {'ran out of time' if code is None else f'ended with {describe_exit(code)}'}"),
        ]
        lines.append(f"SUMMARY: l0guard, on {report['rig']}: {'; '.join(text for applies, text in parts if applies)}.")
    for line in lines:
        print(line, file=sys.stderr)


def run(options: argparse.Namespace) -> int:
    if WINDOWS:
        options.parser.error("checking a command works only on Linux")
    if any(getattr(options, name) for name in _FOR_TRACERS):
        options.parser.error("give a tracer and its options, or a command after --, but not both")
    command = required(options, options.command)
    accepted = Accepted(options.accept)
    report, outcome = _judge(options, command, chosen_rig(options), accepted)
    status = conclude(options, report, map(entry_for, report["findings"]), _explain)
    if outcome.interrupted:
        raise KeyboardInterrupt
    return status
