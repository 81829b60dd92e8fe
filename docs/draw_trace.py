"""Draws a short trace as an SVG: all of it, and then the time around its first and last device spans.

python docs/draw_trace.py trace.1234.json > docs/example-tracer.svg
"""

import sys
from html import escape
from typing import Any

from l0guard import read_trace

WIDTH, LEFT, ROW = 900, 70, 20
COLOURS = {"host": "#4c78a8", "device": "#e8853a"}


def text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def panel(
    title: str, rows: dict[str, list[dict[str, Any]]], begin: float, end: float, top: int, named: bool
) -> list[str]:
    scale = (WIDTH - LEFT - 10) / (end - begin)
    parts = [text(10, top, title, more=' font-weight="bold"'), text(WIDTH - 10, top, f"{end - begin:.0f} µs", "end")]
    for row, (track, spans) in enumerate(rows.items()):
        y = top + (56 if named else 10) + row * (ROW + 4)
        parts += [text(10, y + 14, track), f'<path d="M{LEFT} {y + ROW}H{WIDTH - 10}" stroke="#ccc"/>']
        for index, span in enumerate(each for each in spans if begin <= each["ts"] <= end - each["dur"]):
            x, width = LEFT + (span["ts"] - begin) * scale, max(span["dur"] * scale, 0.5)
            parts.append(f'<path d="M{x:.1f} {y}h{width:.1f}v{ROW}H{x:.1f}z" fill="{COLOURS[track]}"/>')
            if named:
                level = y + ROW + 14 if row else y - 6 - 14 * (2 - index % 3)
                parts.append(f'<path d="M{x:.1f} {y}V{level}" stroke="#999"/>')
                parts.append(text(x + 3, level, span["name"] + f", {span['dur']:.0f} µs" * row))
    return parts


def main() -> None:
    events = read_trace(sys.argv[1])
    tracks = {event["tid"] for event in events if event["name"] == "thread_name"}
    spans = sorted((event for event in events if event["ph"] == "X"), key=lambda span: span["ts"])
    host, device = ([span for span in spans if (span["tid"] in tracks) == on] for on in (False, True))
    rows = {"host": host, "device": device}
    title = f"{len(host)} calls of {len({span['name'] for span in host})} functions, and {len(device)} commands"
    parts = panel(title, rows, spans[0]["ts"], max(span["ts"] + span["dur"] for span in spans), 20, False)
    for top, title, span in ((110, "The first command", device[0]), (260, "The last command", device[-1])):
        parts += panel(title, rows, span["ts"] - 25, span["ts"] + 85, top, True)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} 390" font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
