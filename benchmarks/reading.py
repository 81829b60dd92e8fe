"""Prints the table on reading a trace of docs/figures.md. Each row is a process of its own."""

import os
import subprocess
import sys
import tempfile

from common import table

import l0guard

EVENTS = 1_000_000
WAYS = {
    "Nothing but `import l0guard`": "import l0guard",
    "`json.load`": "import json, l0guard; json.load(open('run.json'))",
    "`read_trace`": "import l0guard; l0guard.read_trace('run.json')",
    "`iter_trace`": "import l0guard; sum(1 for _ in l0guard.iter_trace('run.json'))",
    "`l0guard merge`": "from l0guard.cli import main; main(['merge', 'run.json'])",
}


def measure(code: str, folder: str) -> tuple[float, float]:
    """Seconds of CPU, and peak MB."""
    child = subprocess.Popen([sys.executable, "-c", code], cwd=folder)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"this failed: {code}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with l0guard.Run(os.path.join(folder, "run.json")):
            for _ in range(EVENTS):
                with l0guard.span("decode"):
                    pass
        found = {name: measure(code, folder) for name, code in WAYS.items()}
    seconds, memory = found["`json.load`"]
    rows = [
        [name, f"{cpu:.1f}", f"{cpu / seconds:.2f}", f"{peak:.0f}", f"{peak / memory:.2f}"]
        for name, (cpu, peak) in found.items()
    ]
    table(f"Reading {EVENTS:,} spans", ["", "CPU, s", "ratio", "peak memory, MB", "ratio"], rows)


if __name__ == "__main__":
    main()
