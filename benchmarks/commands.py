"""What `l0guard check -- COMMAND` and `l0guard protect` cost. Prints their tables for docs/figures.md."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import figures_in, plain_environment, table

from l0guard.launch.linker import protect
from l0guard.rigs.rig import intel_rig, rig_for
from l0guard.testing import MissingTier, Rig

HERE = Path(__file__).resolve().parent
ROUNDS = 1000


def calls(program: Path, rig: Rig) -> None:
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", rig.loader], text=True)
    offsets = {name: offset for offset, _, name in map(str.split, symbols.splitlines())}
    rows = []
    for tool in (["protect"], ["check", "--driver", "intel"]):
        command = [
            sys.executable,
            "-m",
            "l0guard",
            *tool,
            "--",
            program,
            offsets["zeEventCreate"],
            offsets["zeEventDestroy"],
        ]
        done = subprocess.run(
            command, env=plain_environment(rig), cwd=program.parent, capture_output=True, text=True, check=True
        )
        direct, bound = figures_in(done.stdout).values()
        rows.append([f"`{tool[0]}`", f"{direct:.0f}", f"{bound:.0f}", f"{bound / direct:.2f}"])
    table(f"A create and destroy on {rig}", ["under", "ns, bypassing it", "ns", "ratio"], rows)


def on_the_mock(program: Path) -> None:
    def figures(tool: str) -> list[float]:
        command = [sys.executable, "-m", "l0guard", tool, "--", str(program)]
        return [*figures_in(subprocess.run(command, capture_output=True, text=True, check=True).stdout).values()]

    rounds = [(*figures("mock"), *figures("check")) for _ in range(7)]
    plain, plain_bytes, checked, checked_bytes = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(each[2] / each[0] for each in rounds)
    rows = [["`mock`", f"{plain:.0f}", "1.00", f"{plain_bytes:.0f}"]]
    rows += [["`check`", f"{checked:.0f}", f"{ratio:.2f}", f"{checked_bytes:.0f}"]]
    table("An event on the mock", ["under", "ns to create and destroy", "ratio", "bytes while it lives"], rows)


def starts(program: Path, rig: Rig) -> None:
    plain = plain_environment(rig)
    protected = dict(plain)
    protect(protected)
    commands: dict[str, list[str | Path]] = {
        "`true`": ["true"],
        "`python -c pass`": [sys.executable, "-c", "pass"],
        f"A program that initialises {rig}": [program],
    }

    def milliseconds(command: list[str | Path], environment: dict[str, str]) -> float:
        begin = time.perf_counter()
        subprocess.run(command, env=environment, check=True)
        return (time.perf_counter() - begin) * 1000

    rows = []
    options = {"L0GUARD_PROTECT_KEEP": "libm.so", "L0GUARD_PROTECT_RESCUE": "60"}
    cases = [(name, command, protected) for name, command in commands.items()]
    cases.append(("`python -c pass`, with `--keep` and `--rescue`", commands["`python -c pass`"], protected | options))
    for name, command, environment in cases:
        # The two take turns at coming first.
        pairs = [
            [milliseconds(command, each) for each in (plain, environment)[::order]][::order]
            for order in (1, -1) * (ROUNDS // 2)
        ]
        without, added = statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)
        rows.append([name, f"{without:.2f}", f"{added:.2f}", f"{(without + added) / without:.2f}"])
    table("A whole process, with the library of `protect`", ["", "ms without", "ms added", "ratio"], rows)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "commands"
        try:
            intel, mocked = intel_rig(), rig_for("loader")
        except MissingTier as error:
            sys.exit(str(error))
        libraries = ["-lze_loader", "-pthread", "-ldl"]
        subprocess.run(["c++", "-std=c++17", "-O2", HERE / "commands.cpp", "-o", program, *libraries], check=True)
        watched = program.with_name("watched")
        subprocess.run(["c++", "-std=c++17", "-O2", HERE / "watched.cpp", "-o", watched, *libraries], check=True)
        on_the_mock(watched)
        calls(program, intel)
        starts(program, mocked)


if __name__ == "__main__":
    main()
