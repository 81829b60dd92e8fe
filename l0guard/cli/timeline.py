"""Putting the clocks of several traces on one timeline."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from .._trace_reader import HEADER, Reader
from .._traces import Event

Open = Callable[[], Reader]
# A host, and its two clocks at one moment, in nanoseconds.
Clock = dict[str, Any]

# Traces of one host share its monotonic clock, unless it restarted. That moves the clock by far more than this.
_SAME_BOOT = 10**9
# Nanoseconds. A wall clock has been past this since 2001, and no machine has been up for so long.
_WALL_CLOCK = 10**18


def time_of(event: Event) -> Decimal | None:
    """In microseconds. Some tools write it as a string, or give one to metadata, where it means nothing."""
    if event["ph"] != "M" and isinstance(time := event.get("ts"), int | Decimal | str):
        with suppress(InvalidOperation):
            if abs(exact := Decimal(time)) < 1 << 64:
                return exact
    return None


def clock_in(event: Event) -> Clock:
    """A header's. Format 1 has none."""
    facts = event.get("args") if event.get("name") == HEADER else None
    kinds = {"monotonic": int | Decimal, "realtime": int | Decimal, "host": str}
    if isinstance(facts, dict) and all(isinstance(facts.get(key), kind) for key, kind in kinds.items()):
        return {key: facts[key] for key in kinds}
    return {}


def _start(clock: Clock) -> int:
    return int(clock["realtime"] - clock["monotonic"])


def _first_event(reader: Reader) -> Event:
    with closing(iter(reader)) as events:
        return next((event for event, _ in events), {})


def _on_wall_clock(reader: Reader) -> tuple[int, int] | None:
    """What another tool's times count from, and its first, if they are the wall clock's. Both are nanoseconds.

    unitrace counts from 1970. PyTorch says what it counts from, in some versions only after its events.
    """
    first = min((time for event, _ in reader if (time := time_of(event)) is not None), default=None)
    zero = reader.facts.get("baseTimeNanoseconds", 0)
    if first is None or not isinstance(zero, int):
        return None
    zero = 0 if first * 1000 >= _WALL_CLOCK else zero
    return (zero, zero + int(first) * 1000) if zero + first * 1000 >= _WALL_CLOCK else None


class Timeline:
    """`shifts` has the microseconds to add to each trace's times, which are then on `clock`. With no trace of ours that
    names its clock, nothing moves."""

    def __init__(self, traces: list[Open]) -> None:
        clocks = [clock_in(_first_event(trace())) for trace in traces]
        walls = [
            _on_wall_clock(trace()) if any(clocks) and not clock else None
            for trace, clock in zip(traces, clocks, strict=True)
        ]
        firsts = [{"monotonic": 0, "realtime": wall[1], "host": ""} for wall in walls if wall]
        # The clock that started first, so that no time becomes negative.
        self.clock: Clock = min([*filter(None, clocks), *firsts], key=_start, default={})
        self._boots = {self.clock["host"]: [_start(self.clock)]} if self.clock else {}
        self.shifts = [
            self._shift(wall[0]) if wall else self.shift_for(clock) for clock, wall in zip(clocks, walls, strict=True)
        ]

    def shift_for(self, clock: Clock) -> Decimal:
        if not clock or not self.clock:
            return Decimal(0)
        boots = self._boots.setdefault(clock["host"], [])
        start = next((boot for boot in boots if abs(boot - _start(clock)) < _SAME_BOOT), _start(clock))
        if start not in boots:
            boots.append(start)
        return self._shift(start)

    def _shift(self, start: int) -> Decimal:
        return Decimal(start - _start(self.clock)).scaleb(-3)
