"""Programs that run kernels:  python kernel_programs.py NAME FOLDER_OF_SPIRV. Each fails by an assertion."""

import ctypes
import os
import signal
import struct
import sys
import threading
from ctypes import addressof, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

from gpu import FOREVER, Gpu, described

from l0guard.testing import Runtime

NOT_READY, DEVICE_LOST, UNSUPPORTED, LINK_FAILURE = 1, 0x70000001, 0x78000003, 0x70000005

runtime = Runtime(os.environ["L0GUARD_SCENE_LOADER"])
runtime.initialise()
gpu = Gpu(runtime)
commands = gpu.immediate()


def code(name):
    return (Path(sys.argv[2]) / f"{name}.spv").read_bytes()


def address(data):
    return ctypes.cast(c_char_p(data), c_void_p).value or 0


def module(data, flags=None, constants=0, chained=None):
    description = described(0x1B, "INPPP", 0, len(data), address(data), address(flags), constants, chained=chained)
    handle = c_void_p()
    gpu.call("zeModuleCreate", gpu.context, gpu.device, description, byref(handle), None)
    return handle.value


def accepts(data):
    description = described(0x1B, "INPPP", 0, len(data), address(data), address(b""), 0)
    return gpu.result("zeModuleCreate", gpu.context, gpu.device, description, byref(c_void_p()), None) == 0


def kernel(of, name):
    encoded = name.encode()
    return gpu.create("zeKernelCreate", of, described(0x1D, "IP", 0, address(encoded)))


def array(kind, *values):
    made = (kind * len(values)).from_address(gpu.host_memory(ctypes.sizeof(kind) * len(values)))
    made[:] = values
    return made


def pointer(to):
    return c_void_p(addressof(to))


def triple(*sides):
    return (c_uint32 * 3)(*sides, *[1] * (3 - len(sides)))


def set_arguments(of, *arguments):
    for index, argument in enumerate(arguments):
        size, value = (argument, None) if isinstance(argument, int) else (ctypes.sizeof(argument), byref(argument))
        gpu.call("zeKernelSetArgumentValue", of, index, size, value)


def launch(of, *arguments, groups=(1,), size=(1,), on=commands, **events):
    """An int among the arguments is a size with no value."""
    set_arguments(of, *arguments)
    gpu.call("zeKernelSetGroupSize", of, *triple(*size))
    gpu.append("LaunchKernel", on, of, triple(*groups), **events)


def run(of, *arguments, **options):
    launch(of, *arguments, **options)
    gpu.wait(commands)


def natively(of):
    size = c_size_t()
    gpu.call("zeModuleGetNativeBinary", of, byref(size), None)
    binary = ctypes.create_string_buffer(size.value)
    gpu.call("zeModuleGetNativeBinary", of, byref(size), binary)
    return module(binary.raw)


def link(*modules):
    return gpu.result("zeModuleDynamicLink", len(modules), (c_void_p * len(modules))(*modules), None)


class Triple(ctypes.Structure):
    _fields_ = [(side, c_uint32) for side in "xyz"]


class Mixed(ctypes.Structure):
    _fields_ = (("small", ctypes.c_byte), ("wide", c_double), ("list", ctypes.c_short * 3))


def arguments_of_each_sort_arrive():
    echo, out = kernel(module(code("ARGUMENTS")), "echo"), array(c_double, *[-1] * 8)
    given = [pointer(out), ctypes.c_byte(-3), Mixed(4, 5.5, (0, 0, 6)), (c_int * 4)(0, 0, 7, 0), c_uint64(2**40)]
    run(echo, *given, 8, 4)
    assert list(out) == [-3, 4, 5.5, 6, 7, 2**40, 1, 0]
    # Here only the SPIR-V says how large each is.
    given = [given[0], ctypes.c_byte(1), Mixed(2, 3, (0, 0, 4)), (c_int * 4)(0, 0, 5), c_uint64(6), given[0]]
    given.append(ctypes.c_float(8))
    pointers = (c_void_p * 7)(*map(addressof, given))
    gpu.append("LaunchKernelWithArguments", commands, echo, Triple(1, 1, 1), Triple(1, 1, 1), pointers, None)
    gpu.wait(commands)
    assert list(out) == [1, 2, 3, 4, 5, 6, 0, 8]


def groups_have_their_sizes_offsets_and_local_memory():
    made, values = module(code("ARGUMENTS")), array(c_int, *range(8))
    run(kernel(made, "reverse"), pointer(values), 16, groups=(2,), size=(4,))
    assert list(values) == [3, 2, 1, 0, 7, 6, 5, 4]

    where, out = kernel(made, "where"), array(c_int, *[0] * 512)
    gpu.call("zeKernelSetGlobalOffsetExp", where, 1, 2, 3)
    run(where, pointer(out), groups=(2, 3, 1), size=(3, 1, 2))
    items = [(x, y, z) for x in range(6) for y in range(3) for z in range(2)]
    expected = {((z + 3) * 8 + y + 2) * 8 + x + 1: 201 + x % 3 + 10 * y for x, y, z in items}
    assert {index: value for index, value in enumerate(out) if value} == expected

    fixed, subgroup, properties = kernel(made, "fixed"), kernel(made, "subgroup"), described(0x1E)
    gpu.call("zeKernelGetProperties", fixed, properties)
    assert struct.unpack_from("4I", properties, 16) == (1, 4, 1, 1)
    gpu.call("zeKernelGetProperties", subgroup, properties)
    run(subgroup, pointer(out), size=(64,))
    assert struct.unpack_from("I", properties, 40) == (out[0],)


def a_list_keeps_its_arguments_and_its_order():
    made, values = module(code("BASIC")), array(c_int, 1)
    scale, add, recorded, queue = kernel(made, "scale"), kernel(made, "add"), gpu.regular(), gpu.queue()
    for each, number in [(add, 1), (scale, 10), (add, 2)]:
        launch(each, pointer(values), c_int(number), on=recorded)
    gpu.call("zeCommandListClose", recorded)
    assert values[0] == 1
    gpu.execute(queue, recorded)
    gpu.execute(queue, recorded)
    gpu.call("zeCommandQueueSynchronize", queue, FOREVER)
    assert values[0] == 232


def events_order_kernels_across_lists():
    made, values, go, added = module(code("BASIC")), array(c_int, 1), gpu.event(), gpu.event(pool_flags=5)
    launch(kernel(made, "scale"), pointer(values), c_int(10), waits=[added])
    launch(kernel(made, "add"), pointer(values), c_int(1), on=gpu.immediate(), waits=[go], signal=added)
    assert values[0] == 1
    gpu.call("zeEventHostSignal", go)
    gpu.wait(commands)
    began, ended = runtime.timestamps(added)
    assert (values[0], began < ended) == (20, True)


def indirect_launches_read_their_counts_when_they_run():
    made, values, go = module(code("BASIC")), array(c_int, 1, 1, 1), gpu.event()
    add, scale = kernel(made, "add"), kernel(made, "scale")
    count, groups = array(c_uint32, 0), array(c_uint32, *[0] * 9)
    set_arguments(add, pointer(values), c_int(1))
    set_arguments(scale, pointer(values), c_int(10))
    gpu.append("LaunchKernelIndirect", commands, add, groups, waits=[go])
    gpu.append("LaunchMultipleKernelsIndirect", commands, 3, (c_void_p * 3)(scale, add, scale), count, groups)
    count[0], groups[:] = 2, [2, 1, 1, 3, 1, 1, 3, 1, 1]
    gpu.call("zeEventHostSignal", go)
    gpu.wait(commands)
    assert list(values) == [21, 21, 2]


def threads_build_and_launch_at_once():
    made, results = module(code("BASIC")), {}

    def work(number):
        add, own, values = kernel(made, "add"), gpu.immediate(), array(c_int, *[0] * 32768)
        for groups in [1, 128] * 20:
            launch(add, pointer(values), c_int(number), groups=(groups,), size=(256,), on=own)
        gpu.wait(own)
        results[number] = (values[0], values[-1])

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert results == {number: (40 * number, 20 * number) for number in range(4)}


def a_kernel_may_wait_for_the_host():
    flags = array(c_int, 0, 0, 0)
    launch(kernel(module(code("BASIC")), "spin"), pointer(flags))
    gpu.fill(commands, addressof(flags) + 8, 1)
    assert gpu.result("zeCommandListHostSynchronize", commands, 1000) == NOT_READY
    flags[0] = 1
    while not flags[2]:  # with no call to the driver
        pass
    assert flags[1] == 1


def a_kernel_of_one_group_may_wait_for_another():
    made, flags = module(code("BASIC")), array(c_int, 0, 0)
    launch(kernel(made, "spin"), pointer(flags))
    launch(kernel(made, "add"), pointer(flags), c_int(1), on=gpu.immediate())
    assert gpu.result("zeCommandListHostSynchronize", commands, 60 * 10**9) == 0


def a_number_that_equals_an_address_is_no_use_of_it():
    memory, go, out = gpu.memory(), gpu.event(), array(c_double, *[0] * 8)
    given = [pointer(out), ctypes.c_byte(), Mixed(), (c_int * 4)(), c_uint64(memory), 8, 4]
    launch(kernel(module(code("ARGUMENTS")), "echo"), *given, waits=[go])
    gpu.free(memory)
    gpu.call("zeEventHostSignal", go)
    gpu.wait(commands)
    assert out[5] == memory


def a_program_may_end_under_a_kernel():
    launch(kernel(module(code("BASIC")), "spin"), pointer(array(c_int, 0, 0)))


def constants_are_specialised_and_stay_so_in_the_native_binary():
    ids, values = (c_uint32 * 4)(3, 1, 2, 9), [ctypes.c_bool(True), c_int(-1), c_int64(2**40), c_int(0)]
    pointers = (c_void_p * 4)(*map(addressof, values))
    constants = ctypes.create_string_buffer(struct.pack("IPP", 4, addressof(ids), addressof(pointers)))
    plain, special = module(code("CONSTANTS")), module(code("CONSTANTS"), constants=addressof(constants))
    results = []
    for each in (plain, special, natively(special)):
        results.append(array(c_int64, 0, 0, 0, 0))
        run(kernel(each, "constants"), pointer(results[-1]))
    assert list(map(list, results)) == [[10, 20, 0, 40], [-1, 2**40, 1, 40], [-1, 2**40, 1, 40]]


def inputs_of_one_module_are_linked():
    inputs = [code("CLIENT"), code("LIBRARY")]
    sizes, pointers = (c_size_t * 2)(*map(len, inputs)), (c_void_p * 2)(*map(address, inputs))
    made = module(b"", chained=described(0x20002, "IPPPP", 2, addressof(sizes), addressof(pointers), 0, 0))
    for each in (made, natively(made)):
        out = array(c_int, 0)
        run(kernel(each, "use"), pointer(out))
        assert out[0] == 7


def linked_modules_share_their_variables():
    first, second, library, out = (
        module(code("CLIENT")),
        module(code("CLIENT")),
        module(code("LIBRARY")),
        array(c_int, 0),
    )
    assert (link(first), link(first, library)) == (LINK_FAILURE, 0)
    size, total = c_size_t(), ctypes.POINTER(c_int)()
    gpu.call("zeModuleGetGlobalPointer", library, b"total", byref(size), byref(total))
    assert (size.value, total[0]) == (4, 5)
    total[0] = 100
    run(kernel(first, "use"), pointer(out))
    assert (out[0], total[0]) == (102, 102)
    sides = [Triple(1, 1, 1)] * 2
    gpu.append("LaunchKernelWithArguments", commands, kernel(library, "count_one"), *sides, None, None)
    gpu.wait(commands)
    assert total[0] == 103
    assert gpu.result("zeModuleGetGlobalPointer", library, b"other", None, None) != 0
    assert link(second, library) == UNSUPPORTED  # it would get a copy of its own


def a_function_has_an_address():
    function = gpu.create("zeModuleGetFunctionPointer", module(code("LIBRARY"), b"-ze-take-global-address"), b"count")
    assert ctypes.CFUNCTYPE(c_int, c_int)(function)(3) == 8


def images_are_read_through_a_sampler_and_written():
    shape = described(0x13, "8IQ4I", 0, 2, 2, 0, 0, 1, 2, 3, 4, 1, 1, 0, 0)  # a row of four 32-bit pixels
    source, target = (gpu.create("zeImageCreate", gpu.context, gpu.device, shape) for _ in range(2))
    clamp = gpu.create("zeSamplerCreate", gpu.context, gpu.device, described(0x1F, "2I", 2, 0))
    pixels = array(c_int, 1, 2, 3, 4)
    gpu.append("ImageCopyFromMemory", commands, source, pixels, None)
    launch(kernel(module(code("IMAGES")), "flip"), *map(c_void_p, (source, target, clamp)), groups=(4,))
    gpu.append("ImageCopyToMemory", commands, pixels, target, None)
    gpu.wait(commands)
    assert list(pixels) == [4, 4, 3, 2]


def a_subgroup_runs_in_step():
    values = array(c_int, *range(16), 5)
    run(kernel(module(code("LOCKSTEP")), "rotate_left"), pointer(values), 64, size=(16,))
    assert values[:16] == [*range(5, 16), *range(5)]


def subgroups_are_as_wide_as_they_can_be_and_run_on_through_rows():
    places = kernel(module(code("SUBGROUPS")), "places")
    for size in [(96, 1, 1), (8, 12, 1), (6, 4, 4)]:
        out = array(c_int, *[0] * 96)
        run(places, pointer(out), size=size)
        assert list(out) == [320000 + item // 32 * 100 + item % 32 for item in range(96)], (size, list(out))


def items_keep_their_ids_when_subgroups_span_rows():
    ids, out = kernel(module(code("SUBGROUPS")), "ids"), array(c_int, *[0] * 20 * 720)
    size, groups, offset, extent = (5, 4, 3), (2, 3, 2), (7, 8, 9), (10, 12, 6)
    gpu.call("zeKernelSetGlobalOffsetExp", ids, *offset)
    run(ids, pointer(out), groups=groups, size=size)
    for index in range(720):
        place = (index % 10, index // 10 % 12, index // 120)
        group, local = zip(*map(divmod, place, size), strict=True)
        lane = (local[0] + 5 * local[1] + 20 * local[2]) % 16  # since it broadcasts
        expected = [*map(sum, zip(place, offset, strict=True)), *local, *group, *extent, *size, *offset, lane, 27]
        assert out[20 * index : 20 * index + 20] == expected, (out[20 * index : 20 * index + 20], expected)


def ids_may_be_read_through_casts_when_subgroups_span_rows():
    out = array(c_int, *[-1] * 96)
    run(kernel(module(code("SIDES")), "sides"), pointer(out), size=(6, 4, 4))
    assert list(out) == [item % 32 for item in range(96)], list(out)


def a_launch_keeps_its_dimensions_when_subgroups_span_rows():
    dimensions, out = kernel(module(code("SUBGROUPS")), "dimensions"), array(c_int, *[0] * 32)
    for groups, size, expected in [((1,), (6, 4), 2), ((1, 1, 2), (6, 4), 3), ((1,), (6, 1, 4), 3)]:
        run(dimensions, pointer(out), groups=groups, size=size)
        assert out[0] == expected, (groups, size, out[0])


def a_function_of_another_module_has_the_same_subgroups():
    client, out = module(code("GROUP_CLIENT")), array(c_int, *[0] * 96)
    assert link(client, module(code("GROUP_LIBRARY"))) == 0
    run(kernel(client, "third"), pointer(out), size=(96,))
    assert list(out) == [3] * 96, list(out)
    run(kernel(client, "lanes"), pointer(out), size=(6, 16))
    assert list(out) == [item % 32 for item in range(96)], list(out)


def a_broadcast_reaches_all_of_a_wide_subgroup():
    out = array(c_int64, *[0] * 4 * 96)
    run(kernel(module(code("SUBGROUPS")), "broadcasts"), pointer(out), size=(96,))
    assert list(out) == [-3, 99, 95, 32] * 96, list(out)


def volatile_local_memory_is_shared_in_step():
    values = array(c_int, *range(64))
    run(kernel(module(code("VOLATILE")), "mirror"), pointer(values), 256, size=(64,))
    assert list(values) == [item ^ 31 for item in range(64)], list(values)


def a_kernel_finds_device_memory_in_a_table():
    """Under `check` it is so large that it opens in parts."""
    memory, last = gpu.memory(80 << 20), array(c_int, 0)
    run(kernel(module(code("POINTERS")), "through_a_table"), pointer(array(c_uint64, memory)), groups=(20,))
    gpu.append("MemoryCopy", commands, last, memory + (76 << 20), 4)
    gpu.wait(commands)
    assert last[0] == 7


def a_subgroup_may_hold_a_lock_of_openmps():
    words = array(c_int, 0, 0)
    run(kernel(module(code("CRITICAL")), "in_turn"), pointer(words), groups=(100,), size=(64,))
    assert list(words) == [0, 6400 * 32], list(words)


def a_debug_build_has_the_same_subgroups():
    words, at, out = memoryview(bytearray(code("DEBUG"))).cast("I"), 5, array(c_int, *[0] * 50)
    while at < len(words):
        if words[at] & 0xFFFF == 54:  # a function
            words[at + 3] = 0x10002
        at += words[at] >> 16
    run(kernel(module(words.tobytes()), "debugged"), pointer(out), size=(50,))
    assert list(out) == [100 * (item + 1) + item % 16 for item in range(50)], list(out)


def one_subgroup_may_meet_a_barrier_alone():
    values = array(c_int, *range(48))
    run(kernel(module(code("SUBGROUPS")), "one_subgroup_rotates"), pointer(values), 192, size=(48,))
    assert list(values) == [*range(16), *range(19, 32), 16, 17, 18, *range(32, 48)], list(values)


def a_pointer_may_be_far_before_its_array():
    """That is how OpenMP passes a section."""
    in_a_section = kernel(module(code("POINTERS")), "in_a_section")
    for count in (1, 5000, 1 << 20):
        values = (c_int * count).from_address(gpu.host_memory(4 * count))
        for first in (1, 3000, 100_000, 10_000_000):
            values[0] = 0
            run(in_a_section, c_void_p(addressof(values) - 4 * first), c_int64(first))
            assert values[0] == 1


def doubles_are_computed_with():
    values = array(c_double, 1 + 2**-30)
    run(kernel(module(code("DOUBLES")), "square"), pointer(values))
    assert values[0] == 1 + 2**-29


def signals_and_the_environment_stay_the_programs():
    def state():
        libc, action = ctypes.CDLL(None), (c_void_p * 32)()
        handlers = [libc.sigaction(number, None, action) or action[0] for number in range(1, 32)]
        return handlers, os.popen("env").read()

    signal.signal(signal.SIGTERM, print)
    before = state()
    run(kernel(module(code("BASIC")), "add"), pointer(array(c_int, 0)), c_int(1))
    assert state() == before


# The programs from here on have tests of their own.


def launch_past_the_limits():
    reverse, values = kernel(module(code("ARGUMENTS")), "reverse"), array(c_int, 0)
    print([gpu.result("zeKernelSetGroupSize", reverse, items, 1, 1) == 0 for items in (1024, 1025, 1)])
    for local_memory in (65536, 65537):
        set_arguments(reverse, pointer(values), local_memory)
        print(hex(gpu.result("zeCommandListAppendLaunchKernel", commands, reverse, triple(), None, 0, None)))
    gpu.wait(commands)


def create_modules():
    """Prints whether each of the files after the folder is accepted."""
    print(*(accepts(Path(path).read_bytes()) for path in sys.argv[3:]))


def create_each_cut_of_a_module():
    whole, handle = code("BASIC"), c_void_p()
    description = described(0x1D, "IP", 0, address(b"add"))
    for size in range(0, len(whole), 4):
        # A cut before the list of kernels leaves a module with none.
        assert not accepts(whole[:size]) or gpu.result(
            "zeKernelCreate", module(whole[:size]), description, byref(handle)
        )


def launch_with_a_variable_and_subgroups_across_rows():
    counts, out = kernel(module(code("SUBGROUPS")), "counts"), array(c_int, 0)
    run(counts, pointer(out), size=(32, 2))
    print("whole rows", flush=True)
    run(counts, pointer(out), size=(8, 8))


def unmap_under_a_kernel():
    size, go = 1 << 16, gpu.event()
    reserved = gpu.create("zeVirtualMemReserve", gpu.context, None, size)
    physical = gpu.create("zePhysicalMemCreate", gpu.context, gpu.device, described(0x20, "IN", 0, size))
    gpu.call("zeVirtualMemMap", gpu.context, reserved, size, physical, 0, 1)
    launch(kernel(module(code("BASIC")), "add"), c_void_p(reserved), c_int(1), waits=[go])
    gpu.result("zeVirtualMemUnmap", gpu.context, reserved, size)
    gpu.call("zeEventHostSignal", go)
    gpu.wait(commands)
    assert c_int.from_address(reserved).value == 1


def launch_on_a_swizzled_image():
    shape = described(0x13, "8IQ4I", 0, 2, 2, 0, 3, 2, 1, 0, 4, 1, 1, 0, 0)
    image = c_void_p(gpu.create("zeImageCreate", gpu.context, gpu.device, shape))
    sampler = c_void_p(gpu.create("zeSamplerCreate", gpu.context, gpu.device, described(0x1F)))
    flip = kernel(module(code("IMAGES")), "flip")
    set_arguments(flip, image, image, sampler)
    gpu.result("zeCommandListAppendLaunchKernel", commands, flip, triple(), None, 0, None)
    assert gpu.result("zeCommandListHostSynchronize", commands, FOREVER) == DEVICE_LOST


def launch_twice():
    """Prints each result, and what became of 1. The module is argument 3, or else BASIC."""
    data = Path(sys.argv[3]).read_bytes() if sys.argv[3:] else code("BASIC")
    made, values = module(data), array(c_int, 1)
    add = kernel(made, "use" if b"count" in data else "add")
    set_arguments(add, *[pointer(values), c_int(1)][: 1 if b"count" in data else 2])
    results = [gpu.result("zeCommandListAppendLaunchKernel", commands, add, triple(), None, 0, None) for _ in range(2)]
    gpu.wait(commands)
    print(*map(hex, results), values[0])


def launch_in_a_forked_child():
    global gpu, commands
    launch_twice()
    sys.stdout.flush()
    if os.fork() == 0:
        gpu = Gpu(runtime)
        commands = gpu.immediate()
        launch_twice()
    else:
        assert os.wait()[1] == 0


def free_without_waiting():
    values = array(c_int, 1)
    launch(kernel(module(code("BASIC")), "add"), pointer(values), c_int(1))
    gpu.free(addressof(values))


class Captures(ctypes.Structure):
    _fields_ = (("tag", ctypes.c_byte), ("unused", c_void_p), ("ends", c_void_p * 2))


def launch_on_the_hosts_own_memory():
    """Prints each kernel that is refused. The module is argument 3."""
    made, own, drivers = module(code(sys.argv[3])), (c_int * 2)(), array(c_uint64, 0)
    wrong, right = pointer(own), pointer(drivers)
    launches = [(name, name, wrong) for name in ("directly", "in_a_call", "atomically", "as_a_vector")]
    launches.append(("captured", "captured", Captures(0, right, (right, wrong))))
    launches += [("first", "either", wrong, right), ("second", "either", right, wrong)]
    launches.append(("captured-but-unused", "captured", Captures(0, wrong, (wrong, right))))
    launches.append(("only-noted", "only_noted", wrong, right))
    for label, name, *arguments in launches:
        each = kernel(made, name)
        set_arguments(each, *arguments)
        if gpu.result("zeCommandListAppendLaunchKernel", commands, each, triple(), None, 0, None):
            print(label)
    gpu.wait(commands)
    assert drivers[0] == wrong.value
    print("wrote" if own[1] else "untouched")


def run_off_the_end():
    run(kernel(module(code("BASIC")), "add"), c_void_p(gpu.memory(4096)), c_int(1), groups=(1025,))


def read_device_memory_after_many_kernels():
    """The first of them finds its memory in a table, on a thread that has blocked every signal."""
    add, many = kernel(module(code("BASIC")), "add"), [gpu.memory() for _ in range(2000)]
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    a_kernel_finds_device_memory_in_a_table()
    for memory in many[:500]:
        run(add, c_void_p(memory), c_int(1))
    assert signal.SIGSEGV in signal.pthread_sigmask(signal.SIG_SETMASK, before)
    ctypes.string_at(many[0], 1)


def free_by_policy_under_a_kernel_that_finds_it_in_a_table():
    through = kernel(module(code("POINTERS")), "through_a_table")
    gpu.call("zeKernelSetIndirectAccess", through, 7)
    memory, go = gpu.memory(), gpu.event()
    launch(through, pointer(array(c_uint64, memory)), waits=[go])
    gpu.call("zeMemFreeExt", gpu.context, described(0x1000A, "I", 2), memory)
    gpu.call("zeEventHostSignal", go)
    gpu.wait(commands)


def use_a_table_with_faults_ignored():
    signal.signal(signal.SIGSEGV, signal.SIG_IGN)
    a_kernel_finds_device_memory_in_a_table()


def use_a_table_on_threads_that_block_faults():
    """The program starts the CPU runtime's threads itself."""
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    opencl, platform, device = ctypes.CDLL(os.environ["L0GUARD_MOCK_CPU_RUNTIME"]), c_void_p(), c_void_p()
    opencl.clGetPlatformIDs(1, byref(platform), None)
    opencl.clGetDeviceIDs(platform, c_uint64(2), 1, byref(device), None)
    opencl.clCreateContext(None, 1, byref(device), None, None, None)
    slowly, table = kernel(module(code("POINTERS")), "slowly"), array(c_uint64, *[gpu.memory() for _ in range(256)])
    run(slowly, pointer(table), groups=(256,))


def return_before_a_barrier():
    out, stay = array(c_int, *[-1] * 64), map(c_uint32, map(int, sys.argv[3:]))
    launch(kernel(module(code("EARLY")), "leave_early"), pointer(out), *stay, size=(64,))
    result = gpu.result("zeCommandListHostSynchronize", commands, FOREVER)
    print("lost" if result == DEVICE_LOST else list(out) == [item ^ 1 for item in range(64)])


def follow_a_null_pointer():
    run(kernel(module(code("BASIC")), "scale"), c_void_p(), c_int(2))


def make_a_kernel():
    set_arguments(kernel(module(code("BASIC")), "add"), 8, 4)
    print("compute" in "".join(line.rpartition("/")[2] for line in Path("/proc/self/maps").read_text().splitlines()))


globals()[sys.argv[1]]()
