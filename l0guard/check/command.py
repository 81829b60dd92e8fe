"""Checking a user's command: it runs unmodified, and its Level Zero calls and its exit are judged."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TextIO

from .._files import WINDOWS
from ..rigs.rig import Rig, without_rigs
from ..rigs.variables import command_environment, searched_first
from .accepted import Accepted, Entry
from .finding import Finding
from .format import advice, counted
from .judge import Verdict, judge
from .records import Records
from .symbols import can_symbolise
from .watch import record

_EXIT_TIMEOUT = 60
_COMPUTING = 0.1
"""Unless the user sets the limit, a step that computes gets ten times as long."""
_PROVOKE_MS, _MOST_DOUBLINGS = 250, 3
_LAST_ASKS = 8


@dataclass
class Checked:
    command: Sequence[str]
    rig: Rig
    variables: Mapping[str, str]
    """Those that the user has added for the command."""
    accepted: Accepted
    seen: Records
    any_program: bool = False
    runs: int = 1
    """How many were made. All the rest is of the last."""

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.seen, any_program=self.any_program)

    @cached_property
    def left(self) -> list[Finding]:
        return self.verdict.beyond(self.accepted)

    @property
    def faults(self) -> list[Finding]:
        """The accepted ones too."""
        return [each for each in self.verdict.findings if not each.is_doubt]

    @property
    def error(self) -> str | None:
        """Why there is no telling."""
        return next((each.explanation for each in self.left[:1] if each.is_doubt), None)

    @property
    def gaps(self) -> list[str]:
        return [name for name in self.seen.named("gap") if not self.accepted.covers(["-"], "gap", name)]

    def notes(self) -> list[str]:
        """What else the user should know."""
        seen, verdict = self.seen, self.verdict
        skipped = sum(record.count for record in seen.of("kernel-skipped"))
        calls = {each.process for each in self.faults if not each.death}
        notes = [
            *((each.is_blind_spot and each.explanation != self.error, each.explanation) for each in self.left),
            (
                self.gaps and not self.error,
                f"the mock does not model {', '.join(self.gaps + seen.named('gap-detail'))}",
            ),
            (skipped, f"the mock skipped {counted(skipped, 'kernel')}, so the program's results are wrong"),
            (
                seen.named("tolerated"),
                "a runtime such as SYCL made bad calls that Intel's driver tolerates: "
                + ", ".join(seen.named("tolerated")),
            ),
            (
                any(each.death and each.process in calls for each in self.faults),
                "a bad call is not carried out, so the death that followed one may come from that",
            ),
            (seen.forgotten, "the record file ran out of room, so there may be more leaks"),
            (
                (self.faults or verdict.leaks or verdict.failures) and not can_symbolise(),
                "install binutils to see function names in the stacks",
            ),
        ]
        return [text for applies, text in notes if applies]

    def cure(self, finding: Finding) -> list[str] | None:
        if finding.cure.options is None:
            return None
        # In front, since `protect` adds to LD_PRELOAD. The mock's are of no use there.
        variables = [f"{name}={value}" for name, value in self.variables.items() if not name.startswith("L0GUARD_MOCK")]
        variables *= not WINDOWS  # it has no `env`
        return [
            *["env"] * bool(variables),
            *variables,
            "l0guard",
            "protect",
            *finding.cure.options,
            "--",
            *self.command,
        ]

    def confirmation(self, finding: Finding) -> list[str] | None:
        """The command that checks the cure."""
        if finding.cure.options is None:
            return None
        words = ["l0guard", "check", *["--any-program"] * (not self.seen.users)]
        words += [] if self.rig.has_journal else ["--driver", "intel"]
        words += [] if self.rig.tier == "mock" else ["--loader", str(self.rig.loader)]
        words += [] if self.runs == 1 else ["--repeat", str(2 * self.runs)]
        words += [word for variable in self.variables.items() for word in ("--env", "=".join(variable))]
        return [*words, "--", "l0guard", "protect", *finding.cure.options, "--", *self.command]

    def entries(self) -> list[Entry]:
        """They would accept all that can be."""
        found = (each for each in self.verdict.findings if not each.is_doubt or each.status == "unwatched")
        return [Entry(next(each.wheres()), each.what, each.function or "-") for each in found]

    def outcome(self) -> dict[str, Any]:
        """The fields of the JSON that are quick to make."""
        for each in self.verdict.leaks:
            each.is_in(self.accepted)  # so that its entry has matched
        return {"safe": not self.left, "error": self.error, "gaps": self.gaps, "unmatched": self.accepted.unmatched()}

    def as_json(self) -> dict[str, Any]:
        def described(finding: Finding) -> dict[str, Any]:
            return finding.as_json() | {"accepted": finding.is_in(self.accepted)}

        def remedies(finding: Finding) -> dict[str, Any]:
            cure, confirm = self.cure(finding), self.confirmation(finding)
            return {"advice": advice(finding), "cure": cure, "confirm": confirm, "may_lose": finding.cure.may_lose}

        return {
            **self.outcome(),
            "tier": self.rig.tier,
            "rig": str(self.rig),
            "command": self.command,
            "runs": self.runs,
            "exit_code": self.seen.ending.code,
            "findings": [described(each) | remedies(each) for each in self.faults],
            "failures": [each.as_json() for each in self.verdict.failures],
            "leaks": list(map(described, self.verdict.leaks)),
            "notes": self.notes(),
        }


def _environment(rig: Rig, base: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        if rig.driver_variables.get(name, value) != value:
            raise ValueError(f"--env {name} would have no effect, since it is what selects {rig}")
    # A preloaded library may be found only through the caller's redirects.
    redirects = {name: value for name, value in base.items() if name == "L0GUARD_REDIRECT"}
    environment = command_environment(rig, {**without_rigs(base), **redirects, **variables})
    # Of the two ways in which a driver dies, this is the earlier.
    environment.setdefault("L0GUARD_MOCK_DEATH", "static")
    if rig.tier == "simulation":
        environment.setdefault("AUBDumpCaptureFileName", os.devnull)
    return environment


def check(
    command: Sequence[str],
    rig: Rig,
    base: Mapping[str, str],
    *,
    variables: Mapping[str, str] | None = None,
    accepted: Accepted | None = None,
    stdout: TextIO | None = None,
    timeout: float | None = None,
    exit_timeout: float | None = None,
    any_program: bool = False,
    provoke: bool = True,
    repeat: int = 1,
) -> Checked:
    """Runs the command in the environment `base`, with `variables` and what it takes to watch it added.

    It stops at the first run that is no pass. Later runs wait longer at the exit. Every second one spends its delays
    on the last asks for the GIL, by the count of the run before, and expects a loop of a thread that has slept once.
    """
    environment, accepted, asks = _environment(rig, base, variables or {}), accepted or Accepted(), 0
    # For the pytest plugin, which judges each test as it ends.
    environment["L0GUARD_ACCEPT"] = accepted.path or ""
    for index in range(repeat):
        with searched_first(rig):
            seen = record(
                command,
                environment,
                exit_timeout=exit_timeout or _EXIT_TIMEOUT,
                computing=1 if exit_timeout else _COMPUTING,
                provoke_ms=provoke * _PROVOKE_MS << index % (_MOST_DOUBLINGS + 1),
                asks_to_skip=max(asks - _LAST_ASKS, 0) * (index % 2),
                assumes_loops=index % 2 == 1,
                timeout=timeout,
                capture=False,
                stdout=stdout,
            )
        checked, asks = Checked(command, rig, variables or {}, accepted, seen, any_program, index + 1), seen.most_asks
        if seen.ending.signals or any(each.status != "untouched" for each in checked.left):
            break
    return checked
