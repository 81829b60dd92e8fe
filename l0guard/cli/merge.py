"""Merge the traces of several processes into one, on one timeline."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

from .._traces import HEADER, Event, events_of

# Traces of one host share its monotonic clock, unless it restarted. That moves the clock by far more than this.
SAME_BOOT = 10**9


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("traces", nargs="+", metavar="TRACE", type=Path, help="a trace, finished or not")
    parser.add_argument(
        "-o", "--output", default="merged.json", type=Path, help="the merged trace (default: %(default)s)"
    )


def run(options: argparse.Namespace) -> int:
    output: Path = options.output
    traces = list({path.resolve(): path for path in options.traces}.values())
    if output.exists() and any(output.samefile(path) for path in traces):
        raise ValueError(f"{output} is one of the traces to merge; choose another output with -o")
    lines = _merged(traces)
    if output.exists() and not output.is_file():
        _write(output, lines)
        return 0
    # A trace that turns out to be damaged must not cost the user an earlier output.
    output = output.resolve()
    draft = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        _write(draft, lines)
        draft.replace(output)
    except OSError as error:
        error.filename = os.fspath(options.output) if error.filename == os.fspath(draft) else error.filename
        raise
    finally:
        draft.unlink(missing_ok=True)
    return 0


def _write(path: Path, events: Iterator[Event]) -> None:
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for number, event in enumerate(events):
            # A float would lose the nanoseconds of a large time.
            times = "".join(f',"{key}":{event.pop(key)}' for key in ("ts", "dur") if _is_number(event.get(key)))
            rest = _for_perfetto(json.dumps(event, separators=(",", ":"), default=float, ensure_ascii=False))
            file.write(f"{',' if number else '['}{rest[:-1]}{times}}}\n")
        file.write("]\n")


def _for_perfetto(line: str) -> str:
    """Avoids the escapes that Perfetto trips on, as src/profile/json.cpp does and explains."""
    if "\\" not in line:
        return line
    quote = r"\u0022" if re.search(r"[\ud800-\udfff]", line) else r"\""
    longer = {r'\\"': r'\u005c"', r"\"": quote}
    return re.sub(r'\\\\"|\\.', lambda escape: longer.get(escape[0], escape[0]), line)


def _is_number(value: object) -> bool:
    return type(value) in (int, Decimal)


def _clock_of(path: Path) -> dict[str, Any]:
    """The header's host, and its two clocks at one moment. Format 1 has none."""
    first = next(events_of(path), {})
    facts = first.get("args", {}) if isinstance(first, dict) and first.get("name") == HEADER else {}
    return facts if {"host", "monotonic", "realtime"} <= facts.keys() else {}


def _shifts(clocks: list[dict[str, Any]]) -> tuple[list[int], dict[str, Any]]:
    """Nanoseconds to add to each trace's times, and the clock that they are then on."""
    known = [clock for clock in clocks if clock]
    if not known:
        return [0] * len(clocks), {}
    # The clock that started first, so that no time becomes negative.
    base = min(known, key=_start)
    starts: dict[str, list[int]] = {base["host"]: [_start(base)]}
    shifts = []
    for clock in clocks:
        start = _start(base)
        if clock:
            boots = starts.setdefault(clock["host"], [])
            start = next((boot for boot in boots if abs(boot - _start(clock)) < SAME_BOOT), _start(clock))
            if start not in boots:
                boots.append(start)
        shifts.append(start - _start(base))
    return shifts, base


def _start(clock: dict[str, Any]) -> int:
    return int(clock["realtime"] - clock["monotonic"])


def _merged(traces: list[Path]) -> Iterator[Event]:
    clocks = [_clock_of(path) for path in traces]
    shifts, base = _shifts(clocks)
    yield {"name": HEADER, "ph": "M", "pid": 0, "args": {**base, "version": 2}}
    # Processes on two hosts, or one before and after an exec, may share an id. Linux gives none from here on.
    spare, taken = count(1 << 22), set()
    for path, clock, shift in zip(traces, clocks, shifts, strict=True):
        pids: dict[object, object] = {}
        for event in events_of(path, Decimal):
            if not isinstance(event, dict) or not isinstance(event.get("pid"), int | str) or "ph" not in event:
                raise ValueError(f"{path} is not a trace: it has an event with no pid or no phase")
            if event.get("name") == HEADER and event["ph"] == "M":
                continue
            if (pid := event["pid"]) not in pids:
                pids[pid] = next(each for each in spare if each not in taken) if pid in taken else pid
                taken.add(pids[pid])
                if event["ph"] != "M" or event.get("name") != "process_name":
                    name = f"{path.name} on {clock['host']}" if clock else path.name
                    yield {"name": "process_name", "ph": "M", "pid": pids[pid], "args": {"name": name}}
            event["pid"] = pids[pid]
            if _is_number(event.get("ts")):
                event["ts"] += Decimal(shift).scaleb(-3)
            yield event
