"""Play the shutdown scenes around your own tracer. Exits 0 if all are safe, 1 if not, 2 if it cannot tell."""

from __future__ import annotations

import argparse
import json
import math
import os
import shlex
import shutil
import sys
import textwrap
from dataclasses import replace
from typing import Any

from .._files import WINDOWS
from ..testing import SCENES, Result, Rig, Scene, Tracer, play
from ..testing.result import Finding
from .options import add_rig_options, chosen_rig, quoted

_CANNOT_TELL = ("error", "untouched")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("library", nargs="?", metavar="LIBRARY", help="a shared library, or a Python module:function")
    parser.add_argument("--start", metavar="FUNCTION", help="int start(void), called after zeInit; 0 is success")
    parser.add_argument("--stop", metavar="FUNCTION", help="void stop(void), which destroys the tracer's handles")
    parser.add_argument("--void-start", action="store_true", help="ignore what start returns")
    add_rig_options(parser)
    parser.add_argument("--scene", action="append", choices=SCENES, metavar="NAME", help="play only this; repeatable")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each scene (default: 10)")
    parser.add_argument("--allow-leaks", action="store_true", help="pass a tracer that leaks while the runtime lives")
    parser.add_argument("--under", metavar="COMMAND", help="run one --scene under this, such as 'gdb --args'")
    parser.add_argument("--json", action="store_true", help="print JSON; progress goes to stderr")


def _tracer(options: argparse.Namespace) -> Tracer:
    library, start, stop = options.library, options.start, options.stop
    if library and not os.path.isfile(library) and not start and ":" in library:
        library, start = None, library
    elif library and library.endswith(".py") and start:
        library, start = None, f"{library}:{start}"
    if library is None and start and ":" in start:
        try:
            return replace(Tracer.python(start, stop), void_start=options.void_start)
        except ValueError as error:
            options.parser.error(str(error))
    if not (library and start and stop):
        options.parser.error("give LIBRARY --start FUNCTION --stop FUNCTION, or module:function for a Python tracer")
    return Tracer(library, start, stop, void_start=options.void_start)


def _scenes(options: argparse.Namespace, tracer: Tracer) -> list[Scene]:
    scenes = [scene for scene in SCENES.values() if scene.in_python or not tracer.is_python]
    for name in options.scene or []:
        if SCENES[name] not in scenes:
            options.parser.error(f"the scene {name} does not apply to a Python tracer")
    return [scene for scene in scenes if not options.scene or scene.name in options.scene]


def _replay_command(options: argparse.Namespace, scene: Scene) -> str:
    words = ["l0guard", "check", *([options.library] if options.library else [])]
    for name in ("start", "stop", "loader"):
        if value := getattr(options, name):
            words += [f"--{name}", value]
    words += ["--driver", "intel"] if options.driver == "intel" else []
    words += ["--void-start"] if options.void_start else []
    return quoted([*words, "--scene", scene.name, "--under", "cdb" if WINDOWS else "gdb --args"])


def _replay(options: argparse.Namespace, scenes: list[Scene], tracer: Tracer, rig: Rig) -> int:
    under = shlex.split(options.under, posix=not WINDOWS)
    if len(scenes) != 1:
        options.parser.error("--under needs one --scene")
    if not under or not shutil.which(under[0]):
        options.parser.error(f"--under: there is no program {options.under!r}")
    program = os.path.abspath(under[0]) if os.path.dirname(under[0]) else under[0]
    result = play(scenes[0], tracer, rig, under=[program, *under[1:]])
    for call in result.journal.bad_calls:
        print(f"{call.function}({call.handle:#x}): {call.verdict}")
    print("l0guard: a replay gives no verdict, since the exit code is the debugger's", file=sys.stderr)
    return 2


def _finding(options: argparse.Namespace, result: Result, live: Result) -> Finding:
    finding = result.finding
    if finding.status == "leak" and options.allow_leaks:
        return finding._replace(status="safe")
    if finding.status == "crash" and (call := result.next_call(live)):
        explanation = f"{finding.explanation}; to judge by the scene live, the call was {call.function}"
        return finding._replace(explanation=explanation, function=call.function)
    return finding


def _judge(options: argparse.Namespace, scenes: list[Scene], tracer: Tracer, rig: Rig) -> dict[str, Any]:
    progress = sys.stderr if options.json else sys.stdout
    report: dict[str, Any] = {"safe": False, "tier": rig.tier, "rig": str(rig), "error": None, "scenes": []}
    if tracer.library is not None and not os.path.isfile(tracer.library):
        return {**report, "error": f"there is no library at {tracer.library}"}
    print(f"Checking {options.library or options.start} on {rig}.", file=progress, flush=True)

    # Only the mock driver can tell whether the tracer makes any calls, and which.
    live = play("live", tracer, rig if rig.has_journal else replace(rig, tier="loader"), timeout=options.timeout)
    if live.finding.status == "untouched":
        return {**report, "error": live.finding.explanation}
    for number, scene in enumerate(scenes, 1):
        print(f"[{number:2}/{len(scenes)}] {scene.name:{max(map(len, SCENES))}}  ", end="", file=progress, flush=True)
        result = live if (scene, rig) == (live.scene, live.rig) else play(scene, tracer, rig, timeout=options.timeout)
        finding = _finding(options, result, live)
        safe = finding.status == "safe"
        print(f"ok    {finding.explanation}" if safe else f"FAIL  {finding.brief}", file=progress, flush=True)
        report["scenes"].append(
            {
                "name": scene.name,
                "order": scene.order,
                "status": finding.status,
                "explanation": finding.explanation,
                "function": finding.function,
                "exit_code": result.ending.code,
                "stderr": result.stderr,
                "replay": _replay_command(options, scene),
            }
        )
        # With nothing unusual in the order, the other scenes would only say the same.
        if number == 1 and (finding.status in _CANNOT_TELL or (finding.status, scene.name) == ("hang", "live")):
            return {**report, "error": finding.explanation}
    return {**report, "safe": all(scene["status"] == "safe" for scene in report["scenes"])}


def _explain(report: dict[str, Any]) -> None:
    failed = [scene for scene in report["scenes"] if scene["status"] != "safe"]
    for scene in failed:
        print(f"\n{scene['name']}: {scene['order']}.")
        print(textwrap.indent(f"What happened: {scene['explanation']}.\nReplay: {scene['replay']}", "  "))
    total = len(report["scenes"])
    print(f"\n{total - len(failed)} of {total} scenes are safe.")


def run(options: argparse.Namespace) -> int:
    if not 0 < options.timeout < math.inf:
        options.parser.error("--timeout must be a number of seconds above 0")
    tracer = _tracer(options)
    scenes = _scenes(options, tracer)
    rig = chosen_rig(options)
    if options.under is not None:
        return _replay(options, scenes, tracer, rig)
    report = _judge(options, scenes, tracer, rig)
    if options.json:
        print(json.dumps(report, indent=2))
    elif report["error"]:
        print(f"l0guard: {report['error']}", file=sys.stderr)
    else:
        _explain(report)
    return 2 if report["error"] else 0 if report["safe"] else 1
