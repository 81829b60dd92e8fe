"""What `protect` must do with a program whose truth is known. Each judge returns what is wrong, or None."""

import argparse
import re
import signal

from judges import explains, judge_check, run_check
from programs import DEATHS, letter_of
from runs import difference

from l0guard.cli import protect

# A thread that sleeps in a call for ever is still in it as the runtime is torn down, last of all.
_CURABLE = ("late", "stale", "unmapped")


def _variables(*words):
    """What `l0guard protect WORDS` adds to the environment."""
    parser = argparse.ArgumentParser()
    protect.add_options(parser)
    variables = protect.environment_for(parser.parse_args(words), {})
    # The program does not take this process's place.
    return {name: value for name, value in variables.items() if name != "L0GUARD_PROTECT_JOB"}


def _is_same(truth, run):
    return all(getattr(run, name) == getattr(truth, name) for name in ("status", "own_steps", "stdout", "stderr"))


def _lost(script, truth, run, kept=False):
    """What the plain run wrote, and this one did not. A process that is killed, or that overflows a stack where no
    handler can run, never tears its kept libraries down."""
    deaths = [fault for fault in run.faults if fault.kind in DEATHS]
    overflows = "overflow" in script and (
        "thread{" in script or "local{" in script or not all(each.at_exit for each in deaths)
    )
    is_cut_short = (deaths and overflows) or -signal.SIGKILL in (run.status, *run.children)
    lost = truth.written - run.written
    if is_cut_short:
        lost = set() if kept else {each for each in lost if not each[1].startswith("saved:")}
    return f"lost: {sorted(lost)}" if lost else None


def judge_protect(programs, script, truth):
    run = programs.run(script, _variables())
    if left := [fault for fault in run.faults if fault.kind in _CURABLE]:
        return f"not cured: {left[0].kind} by {left[0].modules}"
    if not truth.faults and not _is_same(truth, run):
        return f"harmed: {difference(truth, run)}"
    return _lost(script, truth, run)


def _deaths_at_exit(run):
    return [fault for fault in run.faults if fault.kind in DEATHS and fault.at_exit]


def judge_keep(programs, script, truth):
    """The net catches a death in a kept library's teardown, and a name that matches nothing changes nothing."""
    for kept in sorted({fault.modules[0] for fault in _deaths_at_exit(truth)} - {"h"}):
        # The witness would end a hang at once, and the net takes seconds.
        if "hang" in script or _is_past_rescue(script):
            break
        run = programs.run(script, _variables("--keep", f"libmodule_{kept}.so"))
        deaths = [fault for fault in run.faults if fault.kind in DEATHS]
        is_its_own = all(fault.at_exit and fault.modules[0] == kept for fault in deaths)
        if is_its_own and min(run.status, 0, *run.children) < 0:
            return f"not cured: a death in {kept}"
    if not truth.faults:
        run = programs.run(script, _variables("--keep", "libabsent*") | {"L0GUARD_PROTECT_VERBOSE": "0"})
        return None if _is_same(truth, run) else f"harmed: {difference(truth, run)}"
    return None


def _is_past_rescue(script):
    """The two limits that the manual states."""
    unseen_exit = "local{" in script and re.search(r"\b(error|pthread_exit)\b", script)
    return unseen_exit or ("overflow" in script and "thread{" in script)


def _has_right_words(script, run):
    """One line for each death. A name matches nothing only if some process began its exit without that library."""
    unmatched = re.findall(r"--keep libmodule_(.)\.so matched no library", run.stderr)
    is_alone = not re.search(r"\b(fork|spawn)\b", script)
    if is_alone and any(f"0 running {each} constructor:{each}" in run.transcript for each in unmatched):
        return False
    # Only the witness writes down a handler that dangles, and only the first.
    written = [fault.kind for fault in _deaths_at_exit(run)]
    unwritten = max(run.stderr.count("where no library is loaded") - written.count("dangling"), 0)
    return run.stderr.count("l0guard protect: ") - len(unmatched) == min(len(written) + unwritten, 16)


def _rescued(programs, script, truth, words, hangs):
    """What is wrong with a run in which each process that began to exit should end as it asked."""
    # Half of the programs have a handler for SIGSEGV of their own.
    witness = not hangs and len(script) % 2 == 0
    run = programs.run(script, _variables(*words), witness=witness)
    endings = list(zip([run.asked, *run.children_asked], [run.status, *run.children], strict=True))
    if wrong := [(asked, status) for asked, status in endings if asked is not None and status != asked]:
        return None if _is_past_rescue(script) else f"not rescued: asked for {wrong[0][0]}, got {wrong[0][1]}"
    if any(asked is None and status >= 0 for asked, status in endings):
        return "hidden: a failure from before exit began"
    if not _has_right_words(script, run):
        return f"wrong words: {run.stderr!r}"
    printed = [line.split(" ")[3] for line in run.transcript if " print@" in line]
    is_whole = not run.children and run.status >= 0 and not re.search(r"\b(_exit|quick_exit)\b", script)
    if is_whole and run.stdout.split() != printed:
        return f"lost output: {run.stdout!r}"
    return _lost(script, truth, run, "--keep" in words)


def judge_rescue(programs, script, truth):
    if not truth.faults:
        run = programs.run(script, _variables("--rescue", "60"))
        return None if _is_same(truth, run) else f"harmed: {difference(truth, run)}"
    # A rescue lets the exit go on, to a hang that the plain run may never reach.
    hangs = "hang" in script
    for seconds in ("0.3", "5") if hangs else ("60",):
        if not (wrong := _rescued(programs, script, truth, ["--rescue", seconds], hangs)):
            return None
    return wrong


def judge_cure(programs, script, truth):
    """The command that `check` prints takes the finding's fault away, and there is one wherever `protect` helps."""
    if not truth.faults:
        return None
    hangs = any(fault.kind == "hang" for fault in truth.faults)
    for finding in run_check(programs, script, 1 if hangs else 30)[0]["findings"]:
        faults = [fault for fault in truth.faults if explains(finding, fault)]
        if not finding["cure"]:
            if faults and finding["what"] != "inherited" and not _is_past_rescue(script):
                return f"no cure: {finding['what']} by {letter_of(finding['culprit'])}"
            continue
        words = finding["cure"][finding["cure"].index("protect") + 1 : finding["cure"].index("--")]
        if "--rescue" in words:
            may_hang = "hang" in script
            wrong = _rescued(programs, script, truth, [*words, "--rescue", "1"] if may_hang else words, may_hang)
        else:
            run = programs.run(script, _variables(*words))
            # One process may have had the fault that was found, and another a fault of its own.
            faults = [fault for fault in faults if fault.kind in _CURABLE or fault.kind == "dangling"]
            is_left = faults and all(fault in run.faults for fault in faults)
            wrong = f"{faults[0].kind} by {faults[0].modules}" if is_left else _lost(script, truth, run, bool(words))
        if wrong:
            return f"false cure: {' '.join(['protect', *words])} leaves {wrong}"
    return None


JUDGES = {
    "check": judge_check,
    "protect": judge_protect,
    "keep": judge_keep,
    "rescue": judge_rescue,
    "cure": judge_cure,
}
