"""Real kernels on PoCL, in child processes."""

import json
from importlib.util import find_spec

import pytest
from support import assert_clean, lines, run_script, spans, track_names

PRELUDE = """
import threading, numpy, pyopencl as cl, l0guard, l0guard.opencl
from l0guard.opencl import record
platform = next(each for each in cl.get_platforms() if "Portable" in each.name)
context = cl.Context(platform.get_devices())
def new_queue():
    return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
queue, buffer = new_queue(), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
source = "kernel void spin(global volatile uint *x, uint n) { for (uint i = 0; i < n; ++i) *x = i; }"
kernel = cl.Kernel(cl.Program(context, source).build(), "spin")
def launch(rounds=1000, on=queue, **options):
    return kernel(on, (1,), None, buffer, numpy.uint32(rounds), **options)
launch().wait()
"""


@pytest.fixture
def script(need, tmp_path, tmp_path_factory):
    need(find_spec("pyopencl"), "pyopencl is not installed")
    cache = str(tmp_path_factory.getbasetemp() / "opencl")

    def script(text):
        result = run_script(text, prelude=PRELUDE, folder=tmp_path, XDG_CACHE_HOME=cache)
        assert_clean(result)
        return result

    return script


def test_device_times_go_to_the_run_that_enqueued(script, tmp_path):
    result = script("""
        with l0guard.Run(trace="outer"), l0guard.span("host"):
            first = record(launch(5_000_000), "first")
            with l0guard.Run(trace="inner"):
                record(launch(), "second", track="mine").wait()
            with l0guard.Run():
                record(launch(), "unprofiled")
            record(launch(on=new_queue()), "third").wait()
            queue.finish()
        print(first.profile.end - first.profile.start)
    """)
    outer, inner = (json.loads((tmp_path / name).read_text()) for name in ("outer", "inner"))
    found = {event["name"]: event for event in spans(outer)}
    assert sorted(found) == ["first", "host", "third"]
    assert round(found["first"]["dur"] * 1000) == int(result.ending.stdout)
    assert found["host"]["ts"] <= found["first"]["ts"] <= found["host"]["ts"] + found["host"]["dur"]
    assert found["first"]["tid"] != found["third"]["tid"]
    assert [(event["name"], track_names(inner)[event["tid"]]) for event in spans(inner)] == [("second", "mine")]


def test_the_callback_records_while_the_run_goes_on_and_drops_afterwards(script, tmp_path):
    result = script("""
        import time
        start = cl.UserEvent(context)
        with l0guard.Run(trace="run") as run:
            record(launch(), "early")
            while l0guard.opencl._pending:
                time.sleep(0.001)
            record(launch(wait_for=[start]), "late")
        start.set_status(cl.command_execution_status.COMPLETE)
        while not run.dropped:
            time.sleep(0.001)
        with l0guard.Run(trace="other"):
            try:
                record(launch(on=cl.CommandQueue(context)), "no times")
            except ValueError as error:
                print(error)
    """)
    assert [event["name"] for event in spans(json.loads((tmp_path / "run").read_text()))] == ["early"]
    assert "PROFILING_ENABLE" in lines(result)[0]


@pytest.mark.parametrize("attempt", range(3))
def test_a_script_exits_with_kernels_in_flight(script, tmp_path, attempt):
    result = script("""
        l0guard.Run(trace="run").__enter__()
        events = [record(launch(10_000_000), "kernel") for _ in range(300)]
        events[1].wait()
        print(events[-1].command_execution_status != cl.command_execution_status.COMPLETE)
    """)
    assert lines(result) == ["True"]
    assert len(spans(json.loads((tmp_path / "run").read_text()))) <= 300
