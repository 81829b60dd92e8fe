"""Builds spans.cpp against the installed package, runs it, and prints the tables on spans of docs/figures.md."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from common import Figures, figures_in, flags, table

SOURCE = Path(__file__).resolve().with_suffix(".cpp")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where the traces go, which take 1.1 GB (default: the temporary folder)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as build, tempfile.TemporaryDirectory(dir=options.folder) as folder:
        program = Path(build) / "spans"
        aligned = ["-falign-loops=64", "-falign-functions=64"]
        subprocess.run(["c++", "-std=c++17", "-O2", *aligned, SOURCE, "-o", program, *flags(), "-pthread"], check=True)

        def measure(what: str) -> Figures:
            return figures_in(subprocess.check_output([program, what], cwd=folder, text=True, timeout=300))

        times = measure("time")
        rows = [[name] for name, threads in times if threads == 1]
        for row in rows:
            for threads in (1, 2):
                taken = times.get((row[0], threads))
                row += [f"{taken:.2f}", f"{taken / times['two clock reads', threads]:.3f}"] if taken else ["", ""]
        table("A span", ["", "ns, 1 thread", "ratio", "ns, 2 threads", "ratio"], rows)

        few, many = measure("memory").values()
        heading = ["after 100,000 spans", "after 10,000,000", "ratio"]
        table("Peak memory, KB", heading, [[f"{few:.0f}", f"{many:.0f}", f"{many / few:.2f}"]])

        sizes = measure("threads")
        rows = [
            [str(n), f"{sizes['events', n]:.0f}", f"{size:.0f}", f"{size / sizes['events', n]:.2f}"]
            for (name, n), size in sizes.items()
            if name == "file"
        ]
        table("100,000 threads with one span each", ["alive at once", "bytes of events", "of the file", "ratio"], rows)


if __name__ == "__main__":
    main()
