"""What a script's program did, and how two runs of it differ. The generator for Windows uses this too."""

from dataclasses import dataclass

BAD_CALLS = ("late", "during", "stale", "unmapped", "inherited")


@dataclass(frozen=True)
class Transcribed:
    """Each generator adds `faults`, by its system's rules of blame."""

    status: int | None
    """Minus the signal, or None if it ran out of time."""
    stdout: str
    stderr: str
    transcript: list[str]

    def _events(self):
        return [line.split(" ") for line in self.transcript]

    @property
    def own_steps(self):
        """What the program did, without what the tests' runtime said of it."""
        others = ("served", "saved", *BAD_CALLS)
        return [line for line in self.transcript if line.split(" ")[3].lstrip("!").partition(":")[0] not in others]

    @property
    def written(self):
        """All that the program and the runtime have saved, in the transcript and on stdout, each with its place."""
        events = [(generation, event) for generation, *_, event in self._events()]
        saved = {each for each in events if each[1].startswith(("saved:", "print@"))}
        return saved | {("stdout", line) for line in self.stdout.split()}

    @property
    def used_runtime(self):
        return any(event == "served" for *_, event in self._events())


def difference(truth, run):
    if run.status != truth.status:
        return f"the status is {run.status}, not {truth.status}"
    for found, expected in zip([*run.own_steps, "the end"], [*truth.own_steps, "the end"], strict=False):
        if found != expected:
            return f"{found!r} comes in place of {expected!r}"
    return f"the output is {run.stdout + run.stderr!r}, not {truth.stdout + truth.stderr!r}"


def judge_without_faults(truth, report, run):
    """What is wrong with a run of `check` that rightly has no finding, or None."""
    if truth.status and report["safe"]:
        return f"false pass: the program ends with {truth.status}"
    if not truth.status and not truth.faults and truth.used_runtime and not report["safe"]:
        return f"no verdict: {report['error']}"
    if (run.status, run.own_steps) != (truth.status, truth.own_steps):
        return f"changed: {difference(truth, run)}"
    return None
