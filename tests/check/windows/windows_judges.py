"""What `check` and `protect` must do with a program whose truth is known. Each judge returns what is wrong, or None."""

import argparse
import os
import sys
import tempfile
from contextlib import contextmanager

from linux_generator import BAD_CALLS, difference, judge_without_faults
from windows_programs import Run, letter_of

from l0guard.check.command import check
from l0guard.cli import protect
from l0guard.launch.run import run
from l0guard.testing.rigs import rig_for


@contextmanager
def _captured():
    """The command inherits this process's output. Gives a function that reads it."""
    sys.stdout.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile() as errors:
        try:
            os.dup2(output.fileno(), 1)
            os.dup2(errors.fileno(), 2)
            yield lambda: (output.seek(0), output.read())[1]
        finally:
            for number, copy in saved.items():
                os.dup2(copy, number)
                os.close(copy)


def run_check(programs, script, **options):
    """The report, and what the program did."""
    with programs.transcript(script) as (variables, read), _captured() as output:
        report = check(programs.command(script), rig_for("mock"), variables, timeout=120, **options).as_json()
        return report, Run(report["exit_code"], output(), "", read())


def run_protect(programs, script, *words, witness="calls exit unload"):
    parser = argparse.ArgumentParser()
    protect.add_options(parser)
    with programs.transcript(script, witness) as (variables, read):
        ending = run(
            programs.command(script), protect.environment_for(parser.parse_args(words), variables), timeout=120
        )
        return Run(ending.code, ending.stdout, ending.stderr, read())


def explains(finding, fault):
    sort = finding["what"] if finding["what"] in ("hang", "crash") else "bad call"
    expected = "bad call" if fault.kind in BAD_CALLS else "hang" if fault.kind == "hang" else "crash"
    return sort == expected and letter_of(finding["culprit"]) in set(fault.modules)


def judge_report(truth, report, found):
    faults = [each for each in truth.faults if each.kind in BAD_CALLS or each.phase != "running"]
    for finding in report["findings"]:
        if not any(explains(finding, fault) for fault in faults):
            return (
                f"{'wrong blame' if faults else 'false finding'}: {finding['what']} by {letter_of(finding['culprit'])}"
            )
    for fault in faults:
        if not any(explains(finding, fault) for finding in report["findings"]):
            return f"{'false pass' if report['safe'] else 'missed'}: {fault.kind} by {fault.modules}"
    if faults:
        return "no verdict: there are findings" if report["safe"] or report["error"] else None
    changed = found.stdout != truth.stdout and f"changed: {difference(truth, found)}"
    return judge_without_faults(truth, report, found) or changed or None


def _has_hang(truth):
    return any(fault.kind == "hang" for fault in truth.faults)


def judge_check(programs, script, truth):
    # On a busy machine, a short wait could take a slow exit for a hang. So it is tried first, but proves no mistake.
    for seconds in (0.5, 5) if _has_hang(truth) else (30,):
        if not (wrong := judge_report(truth, *run_check(programs, script, exit_timeout=seconds))):
            return None
    return wrong


def _lost(truth, found):
    lost = truth.written - found.written
    return f"lost: {sorted(lost)}" if lost else None


def _harm(truth, found):
    seen = [(each.status, each.own_steps, each.stdout, each.stderr) for each in (truth, found)]
    return f"harmed: {difference(truth, found)}" if seen[0] != seen[1] else None


def judge_protect(programs, script, truth):
    found = run_protect(programs, script)
    if left := [fault for fault in found.faults if fault.kind in BAD_CALLS]:
        return f"not cured: {left[0].kind} by {left[0].modules}"
    return (not truth.faults and _harm(truth, found)) or _lost(truth, found)


def _rescued(programs, script, truth, words):
    """What is wrong with a run in which each process that began to exit should end as it asked."""
    found = run_protect(programs, script, *words, witness="calls unload")
    if wrong := [(asked, status) for asked, status in found.endings if asked not in (None, status)]:
        return f"not rescued: asked for {wrong[0][0]}, got {wrong[0][1]}"
    if (None, 0) in found.endings:
        return "hidden: a failure from before exit began"
    deaths = [fault for fault in found.faults if fault.kind not in BAD_CALLS and fault.phase == "exiting"]
    if "--keep" not in words and found.stderr.count("l0guard protect: ") != min(len(deaths), 16):
        return f"wrong words: {found.stderr!r}"
    return None if "--keep" in words else _lost(truth, found)


def _rescued_in_time(programs, script, truth, words=()):
    for seconds in ("0.3", "5"):
        if not (wrong := _rescued(programs, script, truth, [*words, "--rescue", seconds])):
            return None
    return wrong


def judge_rescue(programs, script, truth):
    if truth.faults:
        return _rescued_in_time(programs, script, truth)
    return _harm(truth, run_protect(programs, script, "--rescue", "60"))


JUDGES = {"check": judge_check, "protect": judge_protect, "rescue": judge_rescue}
