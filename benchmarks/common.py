"""What the benchmarks' scripts share."""

import shlex
import subprocess
import sys

from l0guard.testing import Rig

Figures = dict[tuple[str, int], float]


def flags() -> list[str]:
    return shlex.split(subprocess.check_output([sys.executable, "-m", "l0guard", "flags"], text=True))


def plain_environment(rig: Rig) -> dict[str, str]:
    """Without the rig's heap poisoning, which would slow the driver, and so flatter what is measured."""
    return {
        name: value for name, value in rig.environment().items() if name not in ("MALLOC_PERTURB_", "GLIBC_TUNABLES")
    }


def figures_in(output: str) -> Figures:
    """What `report` of timing.hpp printed, by name and column."""
    rows = (line.split("\t") for line in output.splitlines() if "\t" in line)
    return {(name, int(column)): float(value) for name, column, value in rows}


def table(title: str, heading: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for cells in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)
