"""Runs test suites that know nothing of l0guard, plain and under each command. Prints a table of how their tests ended,
and exits 1 if any test ended differently under a command, or if `check` had a finding."""

import argparse
import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

# CPython's.
SUITES = {
    "os": "test_os test_posix",
    "signal": "test_signal test_faulthandler",
    "subprocess": "test_subprocess test_popen",
    "threading": "test_threading test_thread test_threadsignals test_threading_local",
    "multiprocessing": "test_multiprocessing_fork test_multiprocessing_spawn",
    "ctypes": "test_ctypes",
    "atexit": "test_atexit",
    "fork": "test_fork1 test_wait3 test_wait4 test_pty",
    "start and end": "test_cmd_line test_cmd_line_script test_runpy test_sys test_audit test_finalization test_repl",
    "environment": "test_c_locale_coercion test_utf8_mode test_resource test_fcntl",
}
# Windows has no fork, and Wine takes long over each process.
if sys.platform == "win32":
    SUITES = {
        "signal": "test_signal test_faulthandler",
        "threading": "test_threading test_thread test_threading_local",
        "ctypes": "test_ctypes",
        "atexit": "test_atexit test_finalization",
        "subprocess": "test_subprocess test_popen",
    }
# It would read the machine's load from a part of the registry that Wine lacks.
NO_LOAD = "from test.libregrtest import logger, main; logger.Logger.start_load_tracker = lambda _: 0; main.main()"
IS_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")
REGRTEST = ["-c", NO_LOAD] if IS_WINE else ["-m", "test"]
KEPT = "ucrtbase.dll" if sys.platform == "win32" else "libm.so"
GLIB = """environment gsubprocess mainloop module-test-library module-test-plugin once private spawn-multithreaded
spawn-singlethread spawn-test testing thread unix"""
L0GUARD = [sys.executable, "-m", "l0guard"]
COLUMNS = {
    "plain": [],
    "mock": [*L0GUARD, "mock", "--"],
    "check": [*L0GUARD, "check", "--json", "--"],
    # Its options put the most code in a program's way. Python ends each of its own processes in under a minute.
    "protect": [*L0GUARD, "protect", "--keep", KEPT, "--rescue", "60", "--"],
}


def outcome(case):
    return next((each.tag for each in case if each.tag in ("failure", "error", "skipped")), "passed")


def run_under(column, command, folder, read, timeout):
    """Each test's outcome, and under None whatever is amiss with the run as a whole."""
    done = subprocess.run(
        [*COLUMNS[column], *command],
        env={**os.environ, "TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    outcomes = read(folder / "results") if (folder / "results").exists() else {}
    if not outcomes:
        return {None: f"no results: {done.stderr.strip().splitlines()[-1:]}"}
    if column == "check" and (findings := json.loads(done.stdout)["findings"]):
        outcomes[None] = f"findings: {Counter((each['what'], each['culprit']) for each in findings)}"
    return outcomes


def run_suite(column, names, options=(), timeout=3600, python=sys.executable):
    def read(results):
        return {case.get("name"): outcome(case) for case in ElementTree.parse(results).iter("testcase")}

    with tempfile.TemporaryDirectory() as folder:
        command = [python, *REGRTEST, f"--junit-xml={folder}/results", *options, *names.split()]
        return run_under(column, command, Path(folder), read, timeout)


def run_glib(column, programs):
    def read(results):
        found = re.findall(r"^(ok|not ok) \S+ (\S+)( # SKIP)?", results.read_text(errors="replace"), re.MULTILINE)
        return {name: "skipped" if skip else "passed" if ok == "ok" else "failure" for ok, name, skip in found}

    # How each program ends is a test too.
    script = 'cd "$TMPDIR"; for each; do "$0/$each" --tap || printf "\\nnot "; echo "ok - $each"; done > results'
    with tempfile.TemporaryDirectory() as folder:
        return run_under(column, ["sh", "-c", script, programs.resolve(), *GLIB.split()], Path(folder), read, 3600)


def differences(plain, found):
    return [
        f"{name or 'the run'}: {found.get(name)}, not {plain.get(name)}"
        for name in {**plain, **found}
        if plain.get(name) != found.get(name)
    ]


def cell(outcomes):
    counts = Counter(value for name, value in outcomes.items() if name)
    return f"{counts['passed']} / {counts['failure'] + counts['error']} / {counts['skipped']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="repeatable (default: all)")
    parser.add_argument("--column", action="append", choices=list(COLUMNS)[1:], help="repeatable (default: all)")
    parser.add_argument("--python", default=sys.executable, help="whose tests to run; some come without them")
    parser.add_argument("--glib", type=Path, metavar="FOLDER", help="add GLib's (Debian: libglib2.0-tests)")
    options = parser.parse_args()
    rows = {name: partial(run_suite, names=SUITES[name], python=options.python) for name in options.suite or SUITES}
    rows |= {"GLib": partial(run_glib, programs=options.glib)} if options.glib else {}
    columns, found = ["plain", *(options.column or list(COLUMNS)[1:])], []
    print("| Passed / failed / skipped |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
    for suite, run in rows.items():
        # Most of these tests sleep, and side by side they meet the same load.
        with ThreadPoolExecutor(len(columns)) as pool:
            row = list(pool.map(run, columns))
        print(f"| {suite} |", " | ".join(map(cell, row)), "|", flush=True)
        for column, outcomes in zip(columns, row, strict=True):
            found += [f"{suite}, {column}: {line}" for line in differences({**row[0], None: None}, outcomes)]
    print("", *found or ["Every test ended the same way in each column."], sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
