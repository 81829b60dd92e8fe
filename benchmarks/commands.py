"""What `l0guard check -- COMMAND` and `l0guard protect` cost. Prints their tables for docs/figures.md."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import plain_environment

from l0guard.testing import MissingTier, Rig
from l0guard.testing.linker import protect
from l0guard.testing.rigs import intel_rig, rig_for

HERE = Path(__file__).resolve().parent
ROUNDS = 200


def calls(program: Path, rig: Rig) -> None:
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", rig.loader], text=True)
    offsets = {name: offset for offset, _, name in map(str.split, symbols.splitlines())}
    print(f"\nA create and destroy on {rig}\n\n| under | ns, bypassing it | ns | ratio |\n| --- | --- | --- | --- |")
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
        direct, bound = (float(line.split("\t")[2]) for line in done.stdout.splitlines() if "\t" in line)
        print(f"| `{tool[0]}` | {direct:.0f} | {bound:.0f} | {bound / direct:.2f} |", flush=True)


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

    print("\nA whole process, with the library of `protect`\n")
    print("| | ms without | ms added | ratio |\n| --- | --- | --- | --- |")
    for name, command in commands.items():
        pairs = [(milliseconds(command, plain), milliseconds(command, protected)) for _ in range(ROUNDS)]
        without, added = statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)
        print(f"| {name} | {without:.2f} | {added:.2f} | {(without + added) / without:.2f} |", flush=True)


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
        calls(program, intel)
        starts(program, mocked)


if __name__ == "__main__":
    main()
