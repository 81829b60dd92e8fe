"""A slice of table.py."""

from importlib.util import find_spec

import pytest
from support import WINDOWS
from table import COLUMNS, differences, run_suite

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("unrelated suites")]

NAMES = "test_atexit test_ctypes test_os test_signal test_subprocess test_threading"
CHOSEN = [
    *("*.test_atexit.*", "*.test_loading.*", "*.ExecTests.*", "*.ForkTests.*", "*.EnvironTests.*"),
    *("*.test_signal.PosixTests.*", "*.RaiseSignalTest.*", "*.POSIXProcessTestCase.test_re*", "*.test_run_abort"),
    *("*.ThreadJoinOnShutdown.test_[123]_*", "*.AtexitTests.*", "*.test_finalization_shutdown"),
]
if WINDOWS:
    NAMES = "test_atexit test_signal test_subprocess test_threading"
    CHOSEN = ["*.test_atexit.*", "*.WindowsSignalTests.*", "*.CommandsWithSpaces.*", "*.test_finalization_shutdown"]


def run_slice(column):
    return run_suite(column, NAMES, [f"--match={pattern}" for pattern in CHOSEN], timeout=600)


@pytest.fixture(scope="module")
def plain(need):
    need(find_spec("test") and find_spec("test.test_os"), "this Python came without its tests")
    outcomes = run_slice("plain")
    assert list(outcomes.values()).count("passed") > (10 if WINDOWS else 60), outcomes
    return outcomes


@pytest.mark.parametrize("column", list(COLUMNS)[1:])
def test_each_test_ends_as_it_does_alone(plain, column):
    assert differences(plain, run_slice(column)) == []
