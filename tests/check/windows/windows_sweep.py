"""Holds `check` and `protect` to the truth of generated Windows programs. Exits 1 if either is wrong on any."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from linux_generator import shrink
from windows_judges import JUDGES
from windows_programs import Programs
from windows_scripts import script_for


def built():
    """Beside the native tests."""
    return Programs(Path(os.environ["L0GUARD_NATIVE_TESTS"]).parent.parent / "generated")


def sort_of(wrong):
    return wrong and wrong.partition(":")[0]


def shrunk(programs, tool, script, wrong):
    def mistake(smaller):
        return JUDGES[tool](programs, smaller, programs.truth(smaller))

    return shrink(script, lambda smaller: sort_of(mistake(smaller)) == sort_of(wrong))


def sweep(programs, tools, seeds, shrinks=False):
    truths, mistakes = Counter(), Counter()
    for seed in seeds:
        script = script_for(seed)
        truth = programs.truth(script)
        truths.update({fault.kind for fault in truth.faults} or ["correct"])
        for tool in tools:
            if wrong := JUDGES[tool](programs, script, truth):
                mistakes[f"{tool}: {sort_of(wrong)}"] += 1
                shown = shrunk(programs, tool, script, wrong) if shrinks else script
                print(f'seed {seed}, {tool}: {wrong}\n    --script "{shown}"', flush=True)
    print(f"{len(seeds)} programs:", ", ".join(f"{count} {kind}" for kind, count in truths.most_common()))
    print("Mistakes:", ", ".join(f"{count} of {sort}" for sort, count in mistakes.most_common()) or "none")
    return bool(mistakes)


def show(programs, tools, script):
    truth = programs.truth(script)
    print(*truth.transcript, f"status {truth.status}", sep="\n")
    found = {tool: JUDGES[tool](programs, script, truth) for tool in tools}
    print(*(f"{tool}: {wrong or 'right'}" for tool, wrong in found.items()), sep="\n")
    return any(found.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", action="append", choices=JUDGES, help="repeatable (default: all)")
    parser.add_argument("--count", type=int, default=1000, help="of seeds (default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--shrink", action="store_true", help="show a smallest script for each mistake")
    parser.add_argument("--script", help="judge only this, and print its plain run")
    options = parser.parse_args()
    tools = options.tool or list(JUDGES)
    if options.script is not None:
        return show(built(), tools, options.script)
    return sweep(built(), tools, range(options.first, options.first + options.count), options.shrink)


if __name__ == "__main__":
    sys.exit(main())
