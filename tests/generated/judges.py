"""What `check` and `protect` must do with a program whose truth is known. Each judge returns what is wrong, or None."""

import contextlib
import io
import json
import os
import sys
import tempfile

from programs import DEATHS, Run, letter_of

from l0guard import sanitizer
from l0guard.cli import main
from l0guard.testing.linker import protect
from l0guard.testing.rigs import rig_for

# The step "stick" calls this function.
_SLOW = {"L0GUARD_MOCK_SLOW": "zeDriverGetApiVersion=600000000"}
_FATAL = ("unmapped", *DEATHS)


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
        if hasattr(sanitizer, "check"):
            report = sanitizer.check(command, rig_for("mock"), {**os.environ, **variables}, timeout=60, hang=hang)
        else:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                options = [f"--env={name}={value}" for name, value in variables.items()]
                main(["check", "--json", f"--timeout={hang}", *options, "--", *command])
            report = json.loads(output.getvalue())
            for finding in report["findings"]:
                finding.setdefault("culprit", finding["stack"][0]["module"] if finding["stack"] else None)
        return report, Run(report["exit_code"], "", "", read())


def _sort_of_fault(fault):
    return {"hang": "hang", "crash": "crash", "dangling": "crash"}.get(fault.kind, "bad call")


def _explains(finding, fault):
    sort = {"hang-at-exit": "hang", "crash-at-exit": "crash"}.get(finding["what"], "bad call")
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
        if not any(_explains(finding, fault) for fault in faults):
            sort = "wrong blame" if faults else "false finding"
            return f"{sort}: {finding['what']} by {letter_of(finding['culprit'])}"
    for fault in _certain(faults):
        if not any(_explains(finding, fault) for finding in findings):
            return f"{'false pass' if report['safe'] else 'missed'}: {fault.kind} by {fault.modules}"
    if faults:
        return "no verdict: there are findings" if report["safe"] or report["error"] else None
    if truth.status and report["safe"]:
        return f"false pass: the program ends with {truth.status}"
    if not truth.status and not truth.faults and truth.used_runtime and not report["safe"]:
        return f"no verdict: {report['error']}"
    if (run.status, run.own_steps) != (truth.status, truth.own_steps):
        return f"changed: {_difference(truth, run)}"
    return None


def judge_check(programs, script, truth):
    hangs = any(fault.kind == "hang" for fault in truth.faults)
    # On a busy machine, a short wait could take a slow exit for a hang. So it is tried first, but proves no mistake.
    for hang in (0.5, 5) if hangs else (30,):
        report, run = run_check(programs, script, hang)
        if not (wrong := judge_report(truth, report, run)):
            return None
    return wrong


def _difference(truth, run):
    if run.status != truth.status:
        return f"the status is {run.status}, not {truth.status}"
    for found, expected in zip([*run.own_steps, "the end"], [*truth.own_steps, "the end"], strict=False):
        if found != expected:
            return f"{found!r} comes in place of {expected!r}"
    return f"the output is {run.stdout + run.stderr!r}, not {truth.stdout + truth.stderr!r}"


def judge_protect(programs, script, truth):
    variables = {}
    protect(variables)
    run = programs.run(script, variables)
    if left := [fault for fault in run.faults if fault.kind in ("late", "during", "stale", "unmapped")]:
        return f"not cured: {left[0].kind} by {left[0].modules}"
    if not truth.faults and (run.status, run.own_steps, run.stdout, run.stderr) != (
        truth.status,
        truth.own_steps,
        truth.stdout,
        truth.stderr,
    ):
        return f"harmed: {_difference(truth, run)}"
    return None


JUDGES = {"check": judge_check, "protect": judge_protect}
