"""Reading traces, of format 1 or 2."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

Event = dict[str, Any]

HEADER = "l0guard_trace"


def read_trace(path: str | os.PathLike[str]) -> list[Event]:
    """The events of a trace, which may still be growing, or have been left by a process that died.

    A span that ended has the phase "X", and comes after the spans and marks within it. One that was still open has "B".
    """
    lines = list(_read(path, float))
    # In format 2 a span's line stands where it began.
    last_within = list(range(len(lines)))
    open_spans: dict[tuple[int, int], list[int]] = {}
    for index, (event, was_open) in enumerate(lines):
        if was_open or event.get("ph") == "i":
            spans = open_spans.setdefault((event.get("pid", 0), event.get("tid", 0)), [])
            while spans and event["ts"] >= lines[spans[-1]][0]["ts"] + lines[spans[-1]][0]["dur"]:
                spans.pop()
            for outer in spans:
                last_within[outer] = index
            if was_open:
                spans.append(index)
    return [lines[index][0] for index in sorted(range(len(lines)), key=lambda index: (last_within[index], -index))]


def events_of(path: str | os.PathLike[str], parse_float: Callable[[str], Any] = float) -> Iterator[Event]:
    """The same, one at a time and in the order of the file."""
    return (event for event, _ in _read(path, parse_float))


def _read(path: str | os.PathLike[str], parse_float: Callable[[str], Any]) -> Iterator[tuple[Event, bool]]:
    """Each event is a line, which begins with the bracket or a comma. With it comes whether it began as a "B"."""
    import json

    decode = json.JSONDecoder(parse_float=parse_float).decode
    with open(path, "rb") as file:
        if file.peek(1)[:1] not in (b"[", b""):
            raise ValueError(f"{os.fspath(path)} is not a trace: it does not begin with '['")
        damaged, in_lines, is_stored_into = 0, False, False
        for number, line in enumerate(file, 1):
            text = line.strip()
            if text == b"]" and damaged:
                break
            if text in (b"", b"]") and in_lines:
                continue
            try:
                event = decode(text[1:].decode())
                if not isinstance(event, dict):
                    raise ValueError("an event must be an object")
            except ValueError:
                if not in_lines:
                    yield from ((each, False) for each in _laid_out_otherwise(path, line + file.read(), decode))
                    return
                # A write may have been cut. And a line that is being stored while it is read may be seen in part.
                if line.endswith(b"\n"):
                    damaged = damaged or number
                    if not is_stored_into:
                        break
                continue
            if not in_lines:
                in_lines = True
                is_stored_into = event.get("name") == HEADER and event.get("args", {}).get("version", 1) > 1
            if not (is_stored_into and _is_draft(event)):
                # Such a span's duration went into a gap, which it does not fill.
                yield event, is_stored_into and event.get("ph") == "X" and b" " in text.partition(b'"ts"')[0]
        else:
            return
    raise ValueError(f"{os.fspath(path)} is damaged: line {damaged} is not an event")


def _is_draft(event: Event) -> bool:
    """Whether its thread was stopped while it was storing this event."""
    return event.get("ph") == "M" and ("ts" in event or "name" not in event or not event.get("args"))


def _laid_out_otherwise(path: str | os.PathLike[str], data: bytes, decode: Callable[[str], Any]) -> list[Event]:
    """A trace that another tool has written anew, or one that was cut in its first line."""
    if b"\n" not in data and not data.rstrip().endswith(b"]"):
        return []
    try:
        events: list[Event] = decode((data.rstrip().removesuffix(b"]") + b"]").decode())
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)} is not a trace: {error}") from None
    return events
