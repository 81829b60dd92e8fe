"""Play the shutdown scenes around a small tracer, unguarded and guarded."""

from __future__ import annotations

import argparse
import sys

from ..testing import SCENES, Tracer, play
from .options import add_rig_options, chosen_rig

_WAYS = {"unguarded": "unguarded", "drop_in": "drop-in calls", "owned": "owned handles"}


def add_options(parser: argparse.ArgumentParser) -> None:
    add_rig_options(parser)


def _row(scene: str, unguarded: str, drop_in: str, owned: str) -> None:
    print(f"{scene:{max(map(len, SCENES))}}  {unguarded:28}  {drop_in:24}  {owned}", flush=True)


def run(options: argparse.Namespace) -> int:
    rig = chosen_rig(options)
    print(f"A tracer destroys a context, a pool and 8 events, on {rig}.\n")
    _row("scene", *_WAYS.values())
    results = []
    for scene in SCENES.values():
        results.append([play(scene, Tracer.demo(way), rig) for way in _WAYS])
        _row(scene.name, *(result.finding.brief for result in results[-1]))
    _row(
        "safe", *(f"{sum(result.safe for result in column)} of {len(column)}" for column in zip(*results, strict=True))
    )

    if not rig.has_journal:
        print("\nIntel's driver keeps no journal: a bad call shows only if it crashes, and races are left to chance.")
    if any("loader-stayed" in row[0].journal.notes for row in results):
        print("\nThis loader cannot be unloaded, so the scenes that unload it do not bite.")
    failures = [result for row in results for result in row[1:] if not result.safe]
    for result in failures:
        print(f"l0guard: guarded, {result}", file=sys.stderr)
    return 1 if failures else 0
