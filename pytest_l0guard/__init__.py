"""l0guard's pytest plugin.

pytest loads it for every project, so it stands outside the `l0guard` package, and imports that only for a
test that asks for it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pathlib import Path

    from l0guard.testing import Commands, MockLoader, Rig

    from .scene import SceneTest

_MARKERS = {
    "mock": "the mock loader",
    "loader": "a real loader with the mock driver",
    "simulation": "Intel's driver in simulation",
    "gpu": "an Intel GPU",
}
_missing = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("l0guard").addoption(
        "--l0guard-require",
        action="append",
        default=[],
        metavar="TIERS",
        help=f"fail, instead of skipping, if one of these tiers is missing (any of {','.join(_MARKERS)})",
    )


def _required(config: pytest.Config) -> list[str]:
    return [tier.strip() for value in config.getoption("l0guard_require") for tier in value.split(",")]


def pytest_configure(config: pytest.Config) -> None:
    for tier, needs in _MARKERS.items():
        config.addinivalue_line("markers", f"l0guard_{tier}: needs {needs}")
    for tier in _required(config):
        if tier not in _MARKERS:
            raise pytest.UsageError(f"--l0guard-require: unknown tier {tier!r}; the tiers are {', '.join(_MARKERS)}")


def _marked_tiers(node: pytest.Item) -> list[str]:
    return [tier for tier in _MARKERS if node.get_closest_marker(f"l0guard_{tier}")]


def _find(tier: str) -> tuple[list[Rig], str]:
    """The tier's rigs, or else why it has none."""
    from l0guard.testing import MissingTier, rigs

    try:
        return rigs(tier), ""
    except MissingTier as error:
        return [], f"l0guard tier {tier!r} is missing: {error}"


def _need(config: pytest.Config, tier: str) -> None:
    if reason := _find(tier)[1]:
        if tier in _required(config):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "l0guard_rig" in metafunc.fixturenames:
        # A missing tier stands in the list by its name.
        tiers = _marked_tiers(metafunc.definition) or ["mock"]
        found: list[Rig | str] = []
        for tier in tiers:
            found += _find(tier)[0] or (tier,)
        metafunc.parametrize("l0guard_rig", found, indirect=True, ids=[getattr(rig, "name", str(rig)) for rig in found])
    if "l0guard_scene" in metafunc.fixturenames:
        from l0guard.testing import SCENES

        metafunc.parametrize("l0guard_scene", list(SCENES), indirect=True)


def pytest_runtest_setup(item: pytest.Item) -> None:
    if "l0guard_rig" not in getattr(item, "fixturenames", ()):
        for tier in _marked_tiers(item):
            _need(item.config, tier)


def pytest_sessionfinish(session: pytest.Session) -> None:
    # Even if no test that needs the tier was selected.
    missing = session.config.stash[_missing] = [
        reason for tier in _required(session.config) if (reason := _find(tier)[1])
    ]
    if missing and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    for reason in config.stash.get(_missing, []):
        terminalreporter.write_line(f"FAILED: required {reason}", red=True)


@pytest.fixture
def l0guard_mock(tmp_path: Path) -> Iterator[MockLoader]:
    """The mock loader, loaded and initialised in this process."""
    from l0guard.testing import MockLoader

    with MockLoader(tmp_path / "l0guard.journal") as mock:
        yield mock


@pytest.fixture
def l0guard_rig(request: pytest.FixtureRequest) -> Rig:
    """Runs the test for each rig of each tier that it is marked with, or else on the mocks."""
    if isinstance(request.param, str):
        _need(request.config, request.param)
    rig: Rig = request.param
    return rig


@pytest.fixture
def l0guard_commands(l0guard_rig: Rig, tmp_path: Path) -> Commands:
    """Runs subprocesses on each `l0guard_rig`, as `l0guard mock` does."""
    from l0guard.testing import Commands

    return Commands(tmp_path / "l0guard-commands.journal", l0guard_rig)


@pytest.fixture
def l0guard_scene(request: pytest.FixtureRequest, l0guard_rig: Rig) -> SceneTest:
    """Runs the test for each scene, on each `l0guard_rig`."""
    from .scene import SceneTest

    return SceneTest(request.param, l0guard_rig)
