"""Holds `check` to generated programs that have a worker at exit. Exits 1 if it blames one that is correct, changes
what one writes, or finds less than nine tenths of the races that fail at most once in twenty plain runs.

The words of a program, after its worker's period and the time that main waits, in microseconds:

    The worker    once, use-first or neither (it rests, and then uses); it rests by sleeping, or waits or computes
    What it uses  an object that an exit handler destroys, or level-zero; locked, if it takes a mutex for that
    The mistake   it is never stopped; or stops (a flag is set), perhaps with a grace; or stops-late (after the
                  destruction) and joins
    The remedy    stops and joins, polls (for the worker's end) or cancels; leaks (the object); checks (under the mutex)
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from l0guard.check.command import check
from l0guard.check.journal import Journal
from l0guard.rigs.rig import rig_for
from l0guard.rigs.variables import command_environment

PLAIN_RUNS = 20
MISTAKES = ["", "detached", "detached stops", "detached stops grace", "stops-late joins"]
REMEDIES = ["stops joins", "detached stops polls", "stops cancels", "detached leaks", "detached checks"]


def program_for(seed):
    """Its words, and whether it is correct in every schedule."""
    chance = random.Random(seed)
    is_correct = chance.random() < 0.4
    ending = chance.choice(REMEDIES if is_correct else MISTAKES)
    loop, rest = chance.choice(["once", "use-first", ""]), chance.choice(["", "", "waits", "computes"])
    may_call = "leaks" not in ending and "checks" not in ending
    use = chance.choice(["", "locked", "level-zero"][: 2 + may_call])
    period = int(10 ** chance.uniform(3.3, 5 - ("grace" in ending)))
    # A single job is still under way when main returns.
    wait = chance.randint(0, period // 2 if loop == "once" else min(3 * period, 30_000))
    return f"{period} {wait} {loop} {rest} {use} {ending}".split(), is_correct


def build(folder):
    source, program = Path(__file__).resolve().with_name("racer.cpp"), Path(folder, "racer")
    subprocess.run(["c++", "-std=c++17", "-g", "-pthread", source, "-o", program, "-ldl"], check=True, timeout=300)
    return str(program)


def is_rare(command, folder):
    """A late call is a failure even if the program survives it."""
    journal, failures = Path(folder, "journal"), 0
    variables = {"L0GUARD_MOCK_JOURNAL": str(journal), "L0GUARD_MOCK_DEATH": "static"}
    environment = command_environment(rig_for("mock"), variables) if "level-zero" in command else {}
    for _ in range(PLAIN_RUNS):
        journal.write_text("")
        done = subprocess.run(command, env=environment, capture_output=True, timeout=60)
        failures += bool(done.returncode or Journal.read(journal).bad_calls)
        if failures > 1:
            return False
    return True


def checked(command, **options):
    """The findings, and the output."""
    with tempfile.TemporaryFile("w+") as output:
        left = check(command, rig_for("mock"), os.environ, stdout=output, any_program=True, timeout=60, **options).left
        output.seek(0)
        return left, output.read()


def sweep(program, seeds, **options):
    counts = Counter()
    for seed in seeds:
        words, is_correct = program_for(seed)
        if not is_correct and not is_rare([program, *words], Path(program).parent):
            counts["too frequent"] += 1
            continue
        findings, output = checked([program, *words], **options)
        if is_correct:
            outcome = "harmed" if findings or output.removeprefix("over\n") != "done\n" else "correct"
        elif "over" in output:
            outcome = "over before the exit"
        else:
            outcome = "found" if findings and findings[0].culprit == program else "missed"
        counts[outcome] += 1
        if outcome in ("harmed", "missed") or any(each.status == "hang" for each in findings):
            print(f"seed {seed}, {outcome}: {' '.join(words)}", *(each.explanation for each in findings), flush=True)
    print(f"{len(seeds)} programs:", ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return counts


def is_wrong(counts):
    return counts["harmed"] > 0 or counts["found"] < 9 * counts["missed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=1000, help="of seeds (default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--no-provoke", action="store_true", help="for comparison")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(options.first, options.first + options.count)
        counts = sweep(build(folder), seeds, provoke=not options.no_provoke)
    return is_wrong(counts)


if __name__ == "__main__":
    sys.exit(main())
