"""Holds `check` and `protect` to the truth of generated programs. Exits 1 if either is wrong on any.

With `check`, every tenth seed also gives a program of races.py, and nine tenths of those races must be found.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import races
from programs import Programs, is_explained
from protect_judges import JUDGES
from scripts import script_for, shrink

BUILD = Path(__file__).resolve().parents[3] / "build" / "tests" / "generated"


def mistake(programs, tool, script):
    truth = programs.run(script)
    if not is_explained(truth):
        return f"no truth: the plain run ended with {truth.status}, {truth.children}: {truth.stderr}"
    return JUDGES[tool](programs, script, truth)


def sort_of(wrong):
    return wrong and wrong.partition(":")[0]


def shrunk(programs, tool, script, wrong):
    """A line that has a smallest script with this sort of mistake."""
    script = shrink(script, lambda smaller: sort_of(mistake(programs, tool, smaller)) == sort_of(wrong))
    return f"{tool}: {mistake(programs, tool, script) or 'not again: ' + wrong}\n    --script '{script}'"


def show(programs, tools, script):
    truth = programs.run(script)
    print(*truth.transcript, f"status {truth.status}", sep="\n")
    print(f"To run it: {programs.command(script)[0]} '{script}'")
    found = {tool: mistake(programs, tool, script) for tool in tools}
    print(*(f"{tool}: {wrong or 'right'}" for tool, wrong in found.items()), sep="\n")
    return any(found.values())


def sweep(programs, tools, seeds, shown):
    truths, mistakes = Counter(), Counter()
    for seed in seeds:
        script = script_for(seed)
        truths.update({fault.kind for fault in programs.run(script).faults} or ["correct"])
        for tool in tools:
            if wrong := mistake(programs, tool, script):
                mistakes[sort := f"{tool}: {sort_of(wrong)}"] += 1
                line = shrunk(programs, tool, script, wrong) if mistakes[sort] <= shown else f"{tool}: {wrong}"
                print(f"seed {seed}, {line}", flush=True)
    print(f"{len(seeds)} programs:", ", ".join(f"{count} {kind}" for kind, count in truths.most_common()))
    print("Mistakes:", ", ".join(f"{count} of {sort}" for sort, count in mistakes.most_common()) or "none")
    return bool(mistakes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", action="append", choices=JUDGES, help="repeatable (default: all)")
    parser.add_argument("--count", type=int, default=10_000, help="of seeds (default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="the first N mistakes of each sort")
    parser.add_argument("--script", help="judge only this, and print its plain run")
    options = parser.parse_args()
    programs, tools = Programs(BUILD), options.tool or list(JUDGES)
    if options.script is not None:
        return show(programs, tools, options.script)
    seeds = range(options.first, options.first + options.count)
    is_wrong = sweep(programs, tools, seeds, options.shrink)
    if "check" in tools:
        with tempfile.TemporaryDirectory() as folder:
            is_wrong |= races.is_wrong(races.sweep(races.build(folder), seeds[::10]))
    return is_wrong


if __name__ == "__main__":
    sys.exit(main())
