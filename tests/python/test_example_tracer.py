"""examples/tracer, built against the installed package and preloaded into an ordinary program."""

import json
from collections import Counter

import pytest
from builds import cmake
from support import ROOT, assert_clean, cli, linux_only, run, run_tool, spans, track_names

pytestmark = linux_only

ENDINGS = ["clean-up", "return", "exit", "exit-from-thread", "atexit", "fork"]
COMMANDS = {"zeCommandListAppendMemoryFill": 1, "zeCommandListAppendMemoryCopy": 1}
SET_UP = {"zeContextCreate": 1, "zeCommandListCreateImmediate": 1}
CLEAN_UP = {"zeCommandListDestroy": 1, "zeContextDestroy": 1}


@pytest.fixture(scope="module")
def built(headers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracer")
    package = cli("flags", "--cmake-dir").stdout.strip()
    cmake(ROOT / "examples" / "tracer", folder, f"-Dl0guard_DIR={package}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror")
    run_tool("cc", ROOT / "tests" / "native" / "application.c", "-o", folder / "application", "-lze_loader", "-pthread")
    return folder


@pytest.fixture
def trace(built, l0guard_rig, tmp_path):
    def trace(*words, loader_first=False, **variables):
        """The result, and the spans on the host and on the device by name."""
        preloaded = [
            l0guard_rig.environment().get("LD_PRELOAD", ""),
            str(l0guard_rig.loader) * loader_first,
            str(built / "libtracer.so"),
        ]
        result = run(
            [built / "application", *words], l0guard_rig, folder=tmp_path, LD_PRELOAD=" ".join(preloaded), **variables
        )
        assert_clean(result)
        events = json.loads((tmp_path / "trace.json").read_text())  # so it is whole
        on_device = [event for event in spans(events) if event["tid"] in track_names(events)]
        assert all(event["dur"] > 0 for event in on_device)
        device = Counter(event["name"] for event in on_device)
        return result, Counter(event["name"] for event in spans(events)) - device, device

    return trace


@pytest.mark.l0guard_mock
@pytest.mark.l0guard_loader
@pytest.mark.parametrize("loader_first", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_on_the_mock_driver(trace, ending, loader_first):
    result, host, device = trace(ending, "kernel", loader_first=loader_first)
    assert device == {**COMMANDS, "zeCommandListAppendLaunchKernel": 1}
    # An exit handler of the application's that is older than the tracer's first event comes after the drain.
    assert host == {**device, **SET_UP, **(CLEAN_UP if ending in ("clean-up", "fork") else {})}
    assert result.journal.leaked.keys().isdisjoint({"event", "event_pool"})


@pytest.mark.l0guard_loader
def test_full_pools_go_as_the_program_runs(trace):
    result, _, device = trace("return", "many")
    assert device["zeCommandListAppendMemoryCopy"] == 600
    assert result.counts["destroyed"] == 601 + 3


@pytest.mark.l0guard_loader
@pytest.mark.parametrize("ending", ["clean-up", "return"])
def test_pending_events_are_abandoned(trace, ending):
    result, _, device = trace(ending, L0GUARD_MOCK_FAIL="zeEventQueryStatus=1")
    assert (device, result.counts["skipped.abandoned"], result.counts["skipped.kept"]) == ({}, 2, 1)


@pytest.mark.l0guard_simulation
@pytest.mark.l0guard_gpu
@pytest.mark.parametrize("ending", ENDINGS)
def test_on_intels_driver(trace, l0guard_rig, ending):
    on_hardware = l0guard_rig.tier == "gpu"
    result, host, device = trace(ending, "wait" * on_hardware)
    assert host == {**COMMANDS, **SET_UP, **(CLEAN_UP if ending in ("clean-up", "fork") else {})}
    # In simulation commands are only recorded, so their events never signal.
    assert (device, result.summaries[-1][1]["skipped.abandoned"]) == ((COMMANDS, 0) if on_hardware else ({}, 2))
