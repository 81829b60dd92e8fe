"""What `check` must do with a program whose truth is known. Each judge returns what is wrong, or None."""

import contextlib
import os
import sys
import tempfile

from programs import DEATHS, Run, letter_of
from runs import judge_without_faults

from l0guard.check.command import check
from l0guard.testing.rigs import rig_for

# The step "stick" calls this function.
_SLOW = {"L0GUARD_MOCK_SLOW": "zeDriverGetApiVersion=600000000"}


@contextlib.contextmanager
def _quietly():
    """The command inherits this process's output."""
    sys.stdout.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    with tempfile.TemporaryFile() as sink:
        try:
            for number in saved:
                os.dup2(sink.fileno(), number)
            yield
        finally:
            for number, copy in saved.items():
                os.dup2(copy, number)
                os.close(copy)


def run_check(programs, script, hang):
    """The report, and what the program did."""
    with programs.transcript() as (variables, read), _quietly():
        command, variables = programs.command(script), variables | _SLOW
        report = check(command, rig_for("mock"), {**os.environ, **variables}, timeout=60, exit_timeout=hang).as_json()
        return report, Run(report["exit_code"], "", "", read())


def _sort_of_fault(fault):
    return {"hang": "hang", "crash": "crash", "dangling": "crash"}.get(fault.kind, "bad call")


def explains(finding, fault):
    sort = finding["what"] if finding["what"] in ("hang", "crash") else "bad call"
    # A call into a loader that is gone is both.
    sorts = ("bad call", "crash") if fault.kind == "unmapped" else (_sort_of_fault(fault),)
    return sort in sorts and letter_of(finding["culprit"]) in set(fault.modules)


def _is_finding(fault):
    return fault.at_exit or fault.kind not in DEATHS


def _certain(faults):
    """Those that happen whether or not `check` lets a process go on after what would have ended it, or waits for a
    child that hangs."""
    for fault in faults:
        yield fault
        if fault.kind in ("unmapped", "hang"):
            return


def judge_report(truth, report, run):
    findings, faults = report["findings"], list(filter(_is_finding, truth.faults))
    for finding in findings:
        if not any(explains(finding, fault) for fault in faults):
            sort = "wrong blame" if faults else "false finding"
            return f"{sort}: {finding['what']} by {letter_of(finding['culprit'])}"
    for fault in _certain(faults):
        if not any(explains(finding, fault) for finding in findings):
            return f"{'false pass' if report['safe'] else 'missed'}: {fault.kind} by {fault.modules}"
    if faults:
        return "no verdict: there are findings" if report["safe"] or report["error"] else None
    return judge_without_faults(truth, report, run)


def judge_check(programs, script, truth):
    hangs = any(fault.kind == "hang" for fault in truth.faults)
    # On a busy machine, a short wait could take a slow exit for a hang. So it is tried first, but proves no mistake.
    for hang in (0.5, 5) if hangs else (30,):
        report, run = run_check(programs, script, hang)
        if not (wrong := judge_report(truth, report, run)):
            return None
    return wrong
