import asyncio
import errno
import json
import threading

import pytest
from hypothesis import example, given, settings, strategies as st
from support import assert_clean, linux_only, on_build, run, run_script, spans, track_names

import l0guard
from l0guard import Run, span
from l0guard._files import library, program


def events(path):
    """A finished trace is plain JSON."""
    return json.loads(path.read_bytes().decode())


def names(path):
    return [event["name"] for event in spans(events(path))]


def work(name):
    with span(name):
        pass


def test_nested_runs_and_unprofiled_work_keep_apart(tmp_path):
    work("before")
    with Run(trace=tmp_path / "outer") as outer, span("whole"):
        with Run(trace=tmp_path / "inner"):
            work("inner")
        with Run():
            work("unprofiled")
        assert l0guard.current_run() is outer
        work("part")
    work("after")
    assert (names(tmp_path / "outer"), names(tmp_path / "inner")) == (["part", "whole"], ["inner"])
    part, whole = spans(events(tmp_path / "outer"))
    assert whole["ts"] <= part["ts"] <= part["ts"] + part["dur"] <= whole["ts"] + whole["dur"] + 0.002
    assert (l0guard.current_run(), len(list(tmp_path.iterdir()))) == (None, 2)


def test_concurrent_runs_keep_apart(tmp_path):
    together = threading.Barrier(3)

    def profile(name):
        with Run(trace=tmp_path / name):
            for _ in range(20):
                together.wait()
                work(name)

    threads = [threading.Thread(target=profile, args=[name]) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [names(tmp_path / name) for name in "abc"] == [[name] * 20 for name in "abc"]


def test_a_worker_adopts_a_run_and_outlives_it(tmp_path):
    worked, ended = threading.Event(), threading.Event()

    def worker():
        work("not adopted")
        with profiled.adopt():
            work("in time")
            worked.set()
            ended.wait()
            work("late")

    with Run(trace=tmp_path / "run") as profiled:
        thread = threading.Thread(target=worker)
        thread.start()
        worked.wait()
    at_end = (tmp_path / "run").read_bytes()
    ended.set()
    thread.join()
    assert (names(tmp_path / "run"), profiled.dropped, (tmp_path / "run").read_bytes()) == (["in time"], 1, at_end)


def test_asyncio_tasks_keep_their_runs_and_tracks_apart(tmp_path, l0guard_mock, guard):
    async def step(name):
        with span(name):
            await asyncio.sleep(0)
            guard.own({"a": "event", "b": "fence", "c": "kernel"}[name], handles[name].pop()).close()

    async def request(name, trace):
        with Run(trace=trace):
            await asyncio.gather(step(name), step(name))

    async def main():
        await asyncio.gather(request("a", tmp_path / "a"), request("b", tmp_path / "b"), request("c", None))

    handles = {
        name: [l0guard_mock.create(kind) for _ in range(2)]
        for name, kind in zip("abc", ["event", "fence", "kernel"], strict=True)
    }
    asyncio.run(main())
    for name, function in [("a", "zeEventDestroy"), ("b", "zeFenceDestroy")]:
        trace = events(tmp_path / name)
        assert names(tmp_path / name) == [name, name]
        assert len({event["tid"] for event in spans(trace)} & track_names(trace).keys()) == 2
        assert [event["name"] for event in trace if event["ph"] == "i"] == [function, function]


def test_destroys_skips_failures_and_log_lines_are_in_the_run(tmp_path, l0guard_mock, guard):
    with Run(trace=tmp_path / "run"):
        for _ in range(2):  # the second takes the quick path if it may
            guard.destroy("event", l0guard_mock.create("event"))
        l0guard_mock.fail("zeFenceDestroy")
        guard.own("fence", l0guard_mock.create("fence"))
        guard.detach()
        guard.destroy("event", 16)
        l0guard.log("debug", "a line")
    assert [(event["cat"], event["name"], event["args"]["detail"]) for event in events(tmp_path / "run")[1:]] == [
        ("destroyed", "zeEventDestroy", "event"),
        ("destroyed", "zeEventDestroy", "event"),
        ("failed", "zeFenceDestroy", "0x70000001"),
        ("skipped", "zeEventDestroy", "detach"),
        ("log", "a line", "debug"),
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.text() | st.text(st.characters(max_codepoint=0x80), min_size=7), st.integers(0, 2**63), st.integers(0, 2**63 - 1)
)
@example('"\\\n\0\x7f\u2028%s\N{ROCKET}', 0, 0)
@example("\udc80 \ud800", 999, 1000)
@example("\1" * 200_000, 1, 1)
@example('plain for eight bytes, then \\ and "', 10**9, 9999)
@example('12345678"', 2 * 10**9 - 1, 10_000)
def test_names_and_times_round_trip(tmp_path_factory, name, begin, length):
    path = tmp_path_factory.getbasetemp() / "r\N{LATIN SMALL LETTER U WITH DIAERESIS}n.json"
    with Run(trace=path) as profiled:
        profiled.record(name, begin, begin + length, track=name)
    trace = json.loads(path.read_bytes().decode(), parse_float=lambda text: int(text.replace(".", "")))
    assert [(e["name"], e["ts"], e["dur"], track_names(trace)[e["tid"]]) for e in spans(trace)] == [
        (name, begin, length, name)
    ]


def test_a_long_run_is_written_as_it_goes(tmp_path):
    with Run(trace=tmp_path / "run") as profiled:
        for _ in range(50_000):
            profiled.record("name", 0, 1)
        assert len(l0guard.read_trace(tmp_path / "run")) > 35_000  # all but one buffer
    assert len(names(tmp_path / "run")) == 50_000


def test_bad_runs(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"), Run(trace=tmp_path / "missing" / "run"):
        pytest.fail("the run began")
    with Run(trace=tmp_path / "run") as profiled:
        work("kept")
        profiled.flush()
        with pytest.raises(OSError, match="another run"), Run(trace=tmp_path / "run"):
            pass
        with pytest.raises(ValueError, match="before it begins"):
            profiled.record("backwards", 2, 1)
        with pytest.raises(RuntimeError, match="only once"), profiled:
            pass
        with pytest.raises(TypeError, match="str"):
            span(b"bytes")
    assert (names(tmp_path / "run"), l0guard.current_run()) == (["kept"], None)


@linux_only
def test_a_full_disk_is_reported_at_the_end():
    with pytest.raises(OSError, match="/dev/full") as raised, Run(trace="/dev/full") as profiled:
        work("lost")
    assert (raised.value.errno, profiled.dropped, l0guard.current_run()) == (errno.ENOSPC, 1, None)


@linux_only
def test_a_forked_child_leaves_its_parents_trace_alone(tmp_path):
    result = run_script(
        """
        with l0guard.Run(trace="parent"):
            with l0guard.span("buffered"):
                pass
            if os.fork() == 0:
                with l0guard.span("in the child"), l0guard.Run(trace="child"), l0guard.span("its own"):
                    sys.exit()
            os.wait()
            with l0guard.span("after"):
                pass
    """,
        folder=tmp_path,
    )
    assert_clean(result)
    assert (names(tmp_path / "parent"), names(tmp_path / "child")) == (["buffered", "after"], ["its own"])


def test_a_killed_process_leaves_what_was_flushed(tmp_path):
    run_script(
        """
        import signal
        with l0guard.Run(trace="run") as run:
            run.record("flushed", 0, 1)
            run.flush()
            run.record("buffered", 0, 1)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    """,
        folder=tmp_path,
    )
    data = (tmp_path / "run").read_bytes()
    assert [event["name"] for event in spans(json.loads(data + b"]"))] == ["flushed"]
    for size in range(len(data)):  # the kill may come in the middle of a write
        (tmp_path / "cut").write_bytes(data[:size])
        assert spans(l0guard.read_trace(tmp_path / "cut")) == []


def test_a_run_that_is_never_ended_has_the_spans_of_exit_handlers(native, l0guard_rig, tmp_path):
    assert_clean(run([program(native, "cases"), "spans_at_exit"], on_build(l0guard_rig, native), folder=tmp_path))
    assert names(tmp_path / "run.json") == ["in main", "in an exit handler"]


def assert_has_the_plugins_work(path):
    assert [(event["ph"], event["name"]) for event in events(path)[1:]] == [
        ("i", "plug-in line"),
        ("X", "plug-in span"),
    ]


def test_a_plugin_reaches_a_native_hosts_run(native, l0guard_rig, tmp_path):
    assert_clean(run([program(native, "cases"), "plugin_in_a_run"], on_build(l0guard_rig, native), folder=tmp_path))
    assert_has_the_plugins_work(tmp_path / "run.json")


def test_a_plugin_reaches_a_python_hosts_run(native, tmp_path):
    script = """
        import asyncio
        plugin = ctypes.CDLL(sys.argv[1])
        with l0guard.Run(trace="sync"):
            plugin.work()
        async def task():
            with l0guard.Run(trace="task") as run:
                plugin.work()  # the thread is not this task's alone
                with run.adopt():
                    plugin.work()
        asyncio.run(task())
    """
    assert_clean(run_script(script, library(native, "plugin"), folder=tmp_path))
    assert_has_the_plugins_work(tmp_path / "sync")
    assert_has_the_plugins_work(tmp_path / "task")
