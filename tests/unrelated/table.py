"""Runs test suites that know nothing of l0guard, plain and under each command. Prints a table of how their tests ended,
and exits 1 if any test ended differently under a command, or if `check` had a finding."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

# CPython's, by the names that they have from 3.11 on.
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
L0GUARD = [sys.executable, "-m", "l0guard"]
COLUMNS = {
    "plain": [],
    "mock": [*L0GUARD, "mock", "--"],
    "check": [*L0GUARD, "check", "--json", "--"],
    # Its options put the most code in a program's way. Python ends each of its own processes in under a minute.
    "protect": [*L0GUARD, "protect", "--keep", "libm.so", "--rescue", "60", "--"],
}


def outcome(case):
    return next((each.tag for each in case if each.tag in ("failure", "error", "skipped")), "passed")


def run_suite(column, names, options=(), timeout=3600):
    """Each test's outcome, and under None whatever is amiss with the run as a whole."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.xml"
        command = [*COLUMNS[column], sys.executable, "-m", "test", f"--junit-xml={results}", *options, *names.split()]
        done = subprocess.run(
            command,
            env={**os.environ, "TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        if not results.exists():
            return {None: f"no results: {done.stderr[-2000:]}"}
        outcomes = {case.get("name"): outcome(case) for case in ElementTree.parse(results).iter("testcase")}
    if column == "check" and (findings := json.loads(done.stdout)["findings"]):
        outcomes[None] = f"findings: {Counter((each['what'], each.get('culprit')) for each in findings)}"
    return outcomes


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
    options = parser.parse_args()
    columns, found = ["plain", *(options.column or list(COLUMNS)[1:])], []
    print("| Passed / failed / skipped |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
    for suite in options.suite or SUITES:
        # Most of these tests sleep, and side by side they meet the same load.
        with ThreadPoolExecutor(len(columns)) as pool:
            row = list(pool.map(partial(run_suite, names=SUITES[suite]), columns))
        print(f"| {suite} |", " | ".join(map(cell, row)), "|", flush=True)
        for column, outcomes in zip(columns, row, strict=True):
            found += [f"{suite}, {column}: {line}" for line in differences({**row[0], None: None}, outcomes)]
    print("", *found or ["Every test ended the same way in each column."], sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
