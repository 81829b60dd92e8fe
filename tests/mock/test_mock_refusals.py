"""What the mock says of calls that it refuses, of structs that it lacks and of wild chains; and its lenient mode."""

import json
import re
import sys
import textwrap

import pytest
from support import ROOT, cli, linux_only, run_script, run_tool

from l0guard.check.bad_calls import VERDICTS
from l0guard.testing import Journal

PRELUDE = f"""
import ctypes, os, sys
sys.path.insert(0, {str(ROOT / "tests" / "mock")!r})
from gpu import Gpu, described
from l0guard.testing import Runtime
runtime = Runtime(*filter(None, [os.environ.get("L0GUARD_SCENE_LOADER")]))
runtime.initialise()
gpu = Gpu(runtime)
"""


def play(script, rig=None, **variables):
    result = run_script(script, prelude=PRELUDE, rig=rig, **variables)
    assert result.ending.code == 0, result.stderr
    return result


def said(text):
    return re.findall(r"^l0guard mock: (.*?)\r?$", text, re.MULTILINE)


def test_the_mock_and_the_reports_explain_a_verdict_alike():
    meanings = dict(re.findall(r'\{"(.*)", "(.*)"\}', (ROOT / "src" / "mock" / "messages.cpp").read_text()))
    assert meanings == {
        verdict: text for verdict, text in VERDICTS.items() if verdict != "stale-function"
    }  # check's own


def test_the_copy_engine_cannot_write_the_times_of_events():
    """Intel's driver crashes."""
    result = play("""
        for ordinal in (0, 1):
            commands = gpu.create("zeCommandListCreate", gpu.context, gpu.device, described(0xF, "I", ordinal))
            arguments = commands, 1, ctypes.byref(ctypes.c_void_p(gpu.event())), gpu.memory(), None, None, 0, None
            print(hex(gpu.result("zeCommandListAppendQueryKernelTimestamps", *arguments)))
    """)
    assert result.ending.stdout.split() == ["0x0", "0x78000004"]


def test_each_kind_of_refusal_is_named_once():
    result = play("""
        for _ in range(3):
            event = gpu.event()
            runtime.call("zeEventDestroy", event)
            assert runtime.result("zeEventDestroy", event) and runtime.result("zeEventHostReset", event)
            assert runtime.result("zeEventDestroy", gpu.context)
            assert runtime.result("zeGraphCreateExt", gpu.context, None, None)
            assert runtime.result("zeEventPoolCreate", gpu.context, described(0x10), 0, None, described(0))
            assert runtime.result("zeEventQueryStatus", gpu.event())  # an answer, and no refusal
    """)
    assert said(result.stderr) == [
        "zeEventDestroy was given a handle that was already destroyed (already-destroyed, refused)",
        "zeEventHostReset was given a handle that was already destroyed (already-destroyed, refused)",
        "zeEventDestroy was given a handle of another kind (wrong-kind, refused)",
        "zeGraphCreateExt refused: the mock does not have this function (unsupported)",
        "zeEventPoolCreate refused with ZE_RESULT_ERROR_INVALID_SIZE",
    ]


WRONG_ORDERS = """
pool = runtime.event_pool(gpu.context)
first, second = runtime.event(pool), runtime.event(pool)
runtime.call("zeContextDestroy", gpu.context)
calls = [("zeEventDestroy", first), ("zeEventPoolDestroy", pool), ("zeEventDestroy", second)]
print([runtime.result(*call) == 0 for call in calls])
"""


@pytest.mark.parametrize("lenient", [False, True])
def test_a_lenient_mock_carries_out_a_wrong_order_and_journals_it(tmp_path, lenient):
    options = ["--journal", tmp_path / "calls", *["--lenient"] * lenient]
    ending = cli("mock", *options, "--", sys.executable, "-c", PRELUDE + WRONG_ORDERS)
    journal = Journal.read(tmp_path / "calls")
    assert (ending.code, ending.stdout.strip()) == (0, str([lenient] * 3))
    assert [call.carried_out for call in journal.bad_calls] == [lenient] * 3
    assert journal.leaked == ({} if lenient else {"event": 2, "event_pool": 1})
    assert said(ending.stderr)[0].endswith(f"(parent-destroyed, {'carried out' if lenient else 'refused'})")


@pytest.mark.l0guard_simulation
def test_intels_driver_carries_out_that_order_too(l0guard_rig):
    assert play(WRONG_ORDERS, l0guard_rig, MALLOC_PERTURB_="0").ending.stdout.strip() == str([True] * 3)


def test_a_lenient_mock_refuses_what_would_read_freed_memory():
    script = """
        pool = runtime.event_pool(gpu.context)
        event = runtime.event(pool)
        runtime.call("zeEventPoolDestroy", pool)
        assert runtime.result("zeEventHostSignal", event)
        runtime.call("zeEventDestroy", event)
        assert runtime.result("zeEventDestroy", event)
    """
    assert [(call.verdict, call.carried_out) for call in play(script, L0GUARD_MOCK_LENIENT="1").journal.bad_calls] == [
        ("has-children", True),
        ("parent-destroyed", False),
        ("parent-destroyed", True),
        ("already-destroyed", False),
    ]


@pytest.mark.parametrize("size", [64, 1 << 20, 1 << 27])
def test_a_command_with_freed_memory_is_refused(size):
    result = play(f"""
        commands, host, memory = gpu.immediate(), ctypes.create_string_buffer(8), gpu.memory({size})
        gpu.free(memory)
        last = memory + {size} - 9
        for what, *arguments in [("MemoryCopy", last, host, 8), ("MemoryCopy", host, memory, 8),
                                 ("MemoryFill", last, host, 1, 8), ("WriteGlobalTimestamp", last)]:
            assert runtime.result("zeCommandListAppend" + what, commands, *arguments, None, 0, None)
        gpu.append("MemoryCopy", commands, memory, host, 0)
        print(memory)
    """)
    expected = ("already-destroyed", int(result.ending.stdout))
    assert [(call.verdict, call.handle) for call in result.journal.bad_calls] == [expected] * 4


@pytest.mark.parametrize("size", [64, 8192])
def test_a_freed_address_is_not_given_out_at_once(size):
    result = play(f"memory = gpu.memory({size}); gpu.free(memory); print(gpu.memory({size}) == memory)")
    assert result.ending.stdout.split() == ["False"], result.stderr


def test_freed_memory_is_free_though_a_list_still_names_it():
    result = play("""
        for _ in range(40):
            memory, commands = gpu.memory(1 << 30), gpu.regular()
            gpu.fill(commands, memory)
            gpu.free(memory)
    """)
    assert result.ending.code == 0, result.stderr


def test_freed_memory_that_is_in_use_again_is_not_taken_for_freed():
    result = play("""
        import random
        commands, choose, freed, again = gpu.immediate(), random.Random(1).choice, set(), set()
        for _ in range(300):
            size = choose([64, 5000, 1 << 20, 3 << 20])
            memory, host = choose([gpu.memory, gpu.host_memory])(size), ctypes.create_string_buffer(size)
            gpu.append("MemoryCopy", commands, memory, host, size)
            gpu.wait(commands)
            gpu.free(memory)
            again |= freed & {memory}
            freed.add(memory)
        assert again
    """)
    assert not result.journal.bad_calls


def test_a_struct_that_is_not_filled_or_read_is_a_gap():
    result = play("""
        units = described(0x10005, chained=described(0x1000D))
        runtime.call("zeDeviceGetProperties", gpu.device, described(0x3, chained=units))
        assert any(units.raw[16:])
        one = ctypes.c_uint32(1)
        group = described(0x6, chained=described(0x7654))
        runtime.call("zeDeviceGetCommandQueueGroupProperties", gpu.device, ctypes.byref(one), group)
        hint = described(0x1000B, chained=described(0x22))
        gpu.free(gpu.create("zeMemAllocDevice", gpu.context, described(0x15, chained=hint), 64, 64, gpu.device))
    """)
    structs = [
        "ZE_STRUCTURE_TYPE_DEVICE_LUID_EXT_PROPERTIES",
        "stype-0x7654",
        "ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32",
    ]
    assert result.journal.gaps == [
        "zeDeviceGetProperties",
        "zeDeviceGetCommandQueueGroupProperties",
        "zeMemAllocDevice",
    ]
    assert [line.kind for line in result.journal.lines if line.verdict != "ok"] == structs
    assert [line.split()[-2] for line in said(result.stderr)] == structs


WILD = {
    "unmapped": "wild = 0x1000",
    "not an address": "wild = 0xDEADBEEFDEADBEE8",
    "misaligned": "wild = ctypes.addressof(link) + 1",
    "a circle": "wild = ctypes.addressof(link)",
    "cut by the end of a page": """
        import mmap
        pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
        end = ctypes.addressof(ctypes.c_char.from_buffer(pages)) + mmap.PAGESIZE
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
        wild = end - 8
    """,
}
FOLLOW = """
ctypes.c_void_p.from_buffer(link, 8).value = wild
properties = described(0x1, chained=link)
runtime.call("zeDriverGetProperties", runtime.drivers()[0], properties)
assert b"l0guard" in properties.raw and any(link.raw[16:])
"""


def wild_chain(name):
    return f"link = described(0x10009)\n{textwrap.dedent(WILD[name])}{FOLLOW}"


@pytest.mark.parametrize("name", [pytest.param(name, marks=[linux_only] * ("page" in name)) for name in WILD])
def test_a_wild_chain_has_a_verdict_and_the_call_goes_on(name):
    result = play(wild_chain(name))
    assert [(call.function, call.verdict) for call in result.journal.bad_calls] == [
        ("zeDriverGetProperties", "wild-chain")
    ]
    assert (result.journal.gaps, len(said(result.stderr))) == ([], 1)


def test_garbage_is_no_fault_where_no_driver_reads_it():
    result = play("""
        zeros = ctypes.create_string_buffer(16)
        for garbage in (0x1000, ctypes.addressof(zeros)):
            address = described(0x10008)
            ctypes.c_void_p.from_buffer(address, 8).value = garbage
            runtime.call("zeDevicePciGetPropertiesExt", gpu.device, address)
    """)
    assert (result.journal.bad_calls, result.journal.gaps, result.stderr) == ([], [], "")


@linux_only
def test_check_shows_who_passed_a_wild_chain():
    ending = cli("check", "--", sys.executable, "-c", PRELUDE + wild_chain("unmapped"))
    report = ending.stdout + ending.stderr
    assert (ending.code, "zeDriverGetProperties" in report, "pNext" in report, "ffi" in report) == (1, True, True, True)


LATE_CHILD = """
runtime_library, users_library = (ctypes.CDLL(f"./{name}.so") for name in ("runtime", "user"))
pool = runtime.event_pool(gpu.context)
handles = map(ctypes.c_void_p, (gpu.context, pool, runtime.event(pool)))
print(globals()[sys.argv[1]].destroy_late(*handles))
"""


@linux_only
def test_a_runtimes_wrong_order_is_a_note_and_the_users_is_a_finding(headers, whole_rig, tmp_path):
    for name in ("runtime", "user"):
        options = ["-shared", "-fPIC", f"-D{name.upper()}", "-o", tmp_path / f"{name}.so", "-lze_loader"]
        run_tool("cc", ROOT / "tests" / "mock" / "late_child.c", *options)
    loader = ["--loader", "mock" if whole_rig.tier == "mock" else whole_rig.loader]
    program = ["--", sys.executable, "-c", PRELUDE + LATE_CHILD]

    ending = cli("mock", *loader, *program, "runtime_library", folder=tmp_path)
    assert (ending.stdout, ending.stderr) == ("0\n", "")
    ending = cli("check", *loader, *program, "runtime_library", folder=tmp_path)
    assert ending.code == 0, ending.stderr
    assert "Intel's driver tolerates: zeEventPoolDestroy, zeEventDestroy" in " ".join(
        (ending.stdout + ending.stderr).split()
    )
    assert cli("check", *loader, *program, "users_library", folder=tmp_path).code == 1


@pytest.fixture(scope="module")
def late_teardown(headers, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("teardown"), ROOT / "tests" / "mock" / "late_teardown.c"
    for name in ("runtime", "user"):
        run_tool("cc", source, "-shared", "-fPIC", f"-D{name.upper()}", "-o", folder / f"{name}.so", "-lze_loader")
        run_tool("cc", source, "-DPROGRAM", "-o", folder / name, folder / f"{name}.so")
    return folder


@linux_only
@pytest.mark.parametrize(
    ("library", "plan", "found"),
    [
        ("runtime", "finaliser", []),
        ("runtime", "own-handler", []),
        ("runtime", "handler", ["zeContextDestroy"]),
        ("runtime", "work", ["zeContextGetStatus"]),
        ("user", "finaliser", ["zeContextDestroy"]),
        ("user", "own-handler", ["zeContextDestroy"]),
    ],
)
def test_only_a_runtimes_teardown_may_follow_the_drivers_static_destructors(
    late_teardown, whole_rig, tmp_path, library, plan, found
):
    loader = ["--loader", "mock" if whole_rig.tier == "mock" else whole_rig.loader]
    ending = cli("check", "--json", "--journal", tmp_path / "journal", *loader, "--", late_teardown / library, plan)
    report = json.loads(ending.stdout)
    assert [(each["function"], each["what"]) for each in report["findings"]] == [
        (name, "after-death") for name in found
    ]
    is_tolerated = "zeContextDestroy" not in found
    assert any("tolerates: zeContextDestroy" in note for note in report["notes"]) == is_tolerated
    carried_out = [call.function for call in Journal.read(tmp_path / "journal").calls if call.succeeded]
    assert ("zeContextDestroy" in carried_out) == is_tolerated


@linux_only
@pytest.mark.parametrize(("library", "found"), [("runtime", []), ("user", ["wild-chain"])])
def test_a_runtimes_wild_chain_is_only_a_note(late_teardown, library, found):
    report = json.loads(cli("check", "--json", "--", late_teardown / library, "wild-chain, and no handler").stdout)
    assert [each["what"] for each in report["findings"]] == found
    assert any("tolerates: zeDriverGetProperties" in note for note in report["notes"]) == (not found)


@linux_only
@pytest.mark.l0guard_simulation
def test_intels_driver_carries_out_a_runtimes_late_teardown(late_teardown, l0guard_rig):
    ending = cli("check", "--driver", "intel", "--", late_teardown / "runtime", "finaliser")
    assert (ending.code, ending.stdout) == (0, "0\n"), ending.stderr
