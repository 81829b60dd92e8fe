"""Under `l0guard check`, a bad Level Zero call fails the test that made it.

The watcher labels each bad call with the value that L0GUARD_LABEL has in its process. Children inherit that, so a label
tells this session's calls from those of the other workers of pytest-xdist, however deep the process that made them.

A test may clear `os.environ`. So the label is also in L0GUARD_SPARE_LABEL, of which `os.environ` does not know.
A child that clears its own environment keeps the label that it started with.
"""

from __future__ import annotations

import os
import secrets
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from l0guard.check import faults, records
from l0guard.check.accepted import Accepted
from l0guard.check.format import tell

if TYPE_CHECKING:
    from pluggy import Result

_SPARE = "L0GUARD_SPARE_LABEL"


class Verdicts:
    def __init__(self) -> None:
        self._path = Path(os.environ["L0GUARD_REPORT"])
        self._accepted = Accepted(os.environ.get("L0GUARD_ACCEPT") or None)
        self._session, self._tests = f"{secrets.token_hex(8)}:", count()
        self._count_labels = records.label_counter(self._path)
        self._labels = 0
        self._told: list[int] = []
        """How often each of the session's bad calls had been made at the last look, in the order of the record file."""

    def _tell_new_findings(self) -> str:
        """A process that an earlier test started, such as a server, counts for the test that runs now."""
        labels = self._count_labels()
        if labels == self._labels:
            return ""
        seen = records.read(self._path)
        ours = [label.cause for label in seen.of("label") if label.cause and label.name.startswith(self._session)]
        again = zip(ours, chain(self._told, repeat(0)), strict=False)
        new = faults.bad_calls(replace(seen, records=[each for each, told in again if each.count > told]))
        text = "\n".join(tell(each) for each in new if not each.is_in(self._accepted))
        self._labels, self._told = labels, [each.count for each in ours]
        return text

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Generator[None]:
        label = f"{self._session}{next(self._tests)}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("L0GUARD_LABEL", label)
            patch.delenv(_SPARE, raising=False)  # that of a session around this one
            os.putenv(_SPARE, label)
            yield
            os.unsetenv(_SPARE)

    # It is the outermost, so that an xfail mark does not excuse a bad call.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Result[pytest.TestReport]]:
        report = (yield).get_result()
        text = ""
        # A fixture may have replaced `open` or `subprocess.run`. The finding then waits for that fixture's teardown.
        with suppress(Exception):
            text = self._tell_new_findings()
        if text:
            report.longrepr = f"{text}\n{report.longreprtext}" if report.failed else text
            report.outcome = "failed"
            vars(report).pop("wasxfail", None)
