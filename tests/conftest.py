import shutil
from pathlib import Path

import pytest
from builds import Builds

import l0guard

pytest_plugins = ["pytester"]


def pytest_addoption(parser):
    parser.addoption("--require-tools", action="store_true", help="fail, instead of skipping, if a tool is missing")


@pytest.fixture(scope="session")
def need(pytestconfig):
    """need(condition, reason) skips the test, or fails it under --require-tools, unless the condition holds."""

    def need(condition, reason):
        if not condition:
            (pytest.fail if pytestconfig.getoption("require_tools") else pytest.skip)(reason)
        return condition

    return need


@pytest.fixture
def guard(l0guard_mock):
    with l0guard.attach(l0guard_mock.library) as guard:
        yield guard


@pytest.fixture(scope="session")
def builds(need):
    return Builds(need)


@pytest.fixture(scope="session")
def native(builds):
    """The native tests, built plainly."""
    return builds.native("plain")


@pytest.fixture(scope="session")
def headers(need):
    folder = Path("/usr/include/level_zero")
    need(
        (folder / "ze_api.h").exists() and shutil.which("cc"),
        "Level Zero's headers are not installed (Debian: libze-dev)",
    )
    return folder
