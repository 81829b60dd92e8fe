"""More steps: newer functions, extensions, and the commands that fewer programs use. The rules of calls.py hold."""

import struct

from calls import CONTEXT, DEVICE, DRIVER, PAGE, address, events, memory, open_list, pool_of, step
from session import array, described, handle, raw

EXTENSIONS = [
    ("zeDeviceGetProperties", 0x3, "ze_device_event_properties_t", "DEVICE_EVENT_PROPERTIES"),
    ("zeDeviceGetModuleProperties", 0x5, "ze_scheduling_hint_exp_properties_t", "SCHEDULING_HINT_EXP_PROPERTIES"),
    ("zeDriverGetProperties", 0x1, "ze_driver_memory_free_ext_properties_t", "DRIVER_MEMORY_FREE_EXT_PROPERTIES"),
]


def owner(stype, chained):
    """A struct of properties, of which only what is chained is compared."""
    return raw(struct.pack("I", stype).ljust(1024, b"\0"), {8: chained})


def one_of(s, *calls):
    s.random.choice(calls)()


@step
def extensions(s):
    function, stype, *inner = s.random.choice(EXTENSIONS)
    s.call(function, DRIVER if "Driver" in function else DEVICE, owner(stype, s.shown(*inner)))


@step
def more_questions(s):
    line = ("ze_device_cache_line_size_ext_t", "DEVICE_CACHELINE_SIZE_EXT")
    one_of(
        s,
        lambda: s.call("zeDeviceGetCacheProperties", DEVICE, raw(struct.pack("I", 1)), owner(0x9, s.shown(*line))),
        lambda: s.call("zeDeviceGetCounterBasedEventMaxValue", DEVICE, s.number("most", "Q")),
        lambda: s.call("zeDeviceGetGlobalTimestamps", DEVICE, raw(bytes(8)), raw(bytes(8))),
        lambda: s.call("zeDevicePciGetPropertiesExt", DEVICE, described("ze_pci_ext_properties_t", 0x10008)),
        lambda: s.call("zeDriverGetExtensionProperties", DRIVER, raw(bytes(4)), None),
        lambda: s.call("zeDriverGetLastErrorDescription", DRIVER, raw(bytes(8))),
        lambda: s.call("zeDeviceSynchronize", DEVICE),
    )


@step
def another_context(s):
    """With what was made in the first."""
    devices = s.random.choice([[], [DEVICE]])
    description = raw(struct.pack("IPI", 0xD, 0, 0))
    if name := s.create("context", "zeContextCreateEx", DRIVER, description, len(devices), array(devices)):
        properties = ("ze_memory_allocation_properties_t", "MEMORY_ALLOCATION_PROPERTIES")
        if s.made["memory"]:
            shown = s.shown(*properties, ignore=["id", "pageSize"])
            s.call("zeMemGetAllocProperties", handle(name), address(s), shown, None)
        s.call("zeContextDestroy", handle(name))


@step
def ask_a_list(s):
    name = handle(s.any("list")[0])
    question = s.random.choice(["GetFlags", "ImmediateGetFlags", "ImmediateGetMode", "ImmediateGetPriority"])
    s.call(f"zeCommandList{question}", name, s.number("value"))
    s.call(s.random.choice(["zeCommandListGetDeviceHandle", "zeCommandListGetContextHandle"]), name, raw(bytes(8)))
    s.call("zeCommandListIsMutableExp", name, s.number("value", "B"))
    question = s.random.choice(["Flags", "Mode", "Priority"])
    s.call(f"zeCommandQueueGet{question}", handle(s.any("queue")[0]), s.number("value"))


@step
def ask_an_event(s):
    name = handle(s.any("event")[0])
    s.call("zeEventGetEventPool", name, raw(bytes(8)))
    s.call("zeEventGetCounterBasedFlags", name, s.number("flags"))
    s.call("zeEventCounterBasedGetDeviceAddress", name, raw(bytes(8)), raw(bytes(8)))
    s.call("zeEventPoolGetContextHandle", handle(s.any("pool")[0]), raw(bytes(8)))


@step
def counter_based_pool(s):
    flags = s.random.choice([0, 1, 2, 3])
    counter = described("ze_event_pool_counter_based_exp_desc_t", "COUNTER_BASED_EVENT_POOL_EXP_DESC", flags=flags)
    description = pool_of(s.pick("flags", [1, 5], [3]), 1, counter)
    if not (pool := s.create("counter pool", "zeEventPoolCreate", CONTEXT, description, 0, None)):
        return
    if name := s.create("counter", "zeEventCreate", handle(pool), described("ze_event_desc_t", "EVENT_DESC")):
        s.call("zeEventGetCounterBasedFlags", handle(name), s.number("flags"))
        s.call(s.random.choice(["zeEventHostSignal", "zeEventHostReset", "zeEventQueryStatus"]), handle(name))
        s.call("zeEventDestroy", handle(name))
    s.call("zeEventPoolDestroy", handle(pool))


@step
def atomic_access(s):
    """Intel's driver keeps the attribute past a free, so the memory is one that stays."""
    name, facts = s.any("memory", used=True)
    s.label(f"{facts['sort']} attribute={(attribute := s.random.choice([0, 1, 2, 4, 8, 16, 32, 64, 128]))}")
    s.call("zeMemSetAtomicAccessAttributeExp", CONTEXT, DEVICE, handle(name), facts["size"], attribute)


@step
def large_allocation(s):
    relaxed = raw(struct.pack("IPI", 0x20001, 0, s.pick("flags", [1], [0])))
    description = raw(struct.pack("IP2I", 0x15, 0, 0, 0), {8: relaxed})
    size = s.pick("size", [64], [1 << 50])
    if name := s.create("brief memory", "zeMemAllocDevice", CONTEXT, description, size, 0, DEVICE):
        s.call("zeMemFree", CONTEXT, handle(name))


@step
def commands_with_parameters(s):
    commands, pattern = open_list(s), raw(bytes(4))
    one_of(
        s,
        lambda: s.call(
            "zeCommandListAppendMemoryCopyWithParameters", commands, memory(s), memory(s), 8, None, *events(s)
        ),
        lambda: s.call(
            "zeCommandListAppendMemoryFillWithParameters",
            *(commands, memory(s), pattern, s.pick("pattern", [1, 4]), 64, None, *events(s)),
        ),
        lambda: s.call(
            "zeCommandListAppendMemoryCopyFromContext", commands, memory(s), CONTEXT, memory(s), 1, *events(s)
        ),
        lambda: s.call(
            "zeCommandListAppendQueryKernelTimestamps",
            *(commands, 1, array([handle("signalled")]), memory(s), None, *events(s)),
        ),
    )


@step
def lists_on_an_immediate_list(s):
    target = s.any("list", closed=False, immediate=s.pick("target", ["immediate"], ["regular"]) == "immediate")[0]
    sort = s.pick("list", ["closed"], ["open"])
    commands, _ = s.any("list", closed=sort == "closed", immediate=False)
    if commands != target:
        s.call("zeCommandListImmediateAppendCommandListsExp", handle(target), 1, array([handle(commands)]), *events(s))


@step
def append_to_a_closed_list(s):
    description = described("ze_command_list_desc_t", "COMMAND_LIST_DESC")
    if name := s.create("brief list", "zeCommandListCreate", CONTEXT, DEVICE, description):
        s.call("zeCommandListClose", handle(name))
        s.call("zeCommandListAppendBarrier", handle(name), None, 0, None)
        s.call("zeCommandListDestroy", handle(name))


@step
def copy_engine(s):
    """Its ordinal is written as 8 bytes, so the flags after it are 0. Intel's driver crashes on what needs a kernel."""
    description = described("ze_command_list_desc_t", "COMMAND_LIST_DESC", commandQueueGroupOrdinal=handle("copier"))
    target = memory(s)
    if not (name := s.create("brief list", "zeCommandListCreate", CONTEXT, DEVICE, description)):
        return
    commands, pattern = handle(name), s.pick("pattern", [1, 4, 16], [3, 256])
    s.call("zeCommandListAppendMemoryFill", commands, target, raw(bytes(256)), pattern, 64, *events(s))
    s.call("zeCommandListAppendWriteGlobalTimestamp", commands, target, *events(s))
    s.call("zeCommandListDestroy", commands)


def image_of(sort, layout=(4, 0), side=8):
    fields = {"width": side, "height": side if sort > 1 else 1, "depth": side if sort == 4 else 1}
    return described(
        "ze_image_desc_t", "IMAGE_DESC", type=sort, format=struct.pack("6I", *layout, 0, 1, 2, 3), **fields
    )


@step
def image_copies(s):
    sort = s.random.choice([0, 2, 4])
    if not (name := s.create("image", "zeImageCreate", CONTEXT, DEVICE, image_of(sort, side=2))):
        return
    image, description = handle(name), described("ze_command_list_desc_t", "COMMAND_LIST_DESC")
    commands = handle(s.create("brief list", "zeCommandListCreate", CONTEXT, DEVICE, description))
    for _ in range(3):
        box = s.pick("box", [(0, 1, 1, 1), (1, 1, 1, 1)], [(0, 0, 1, 1), (0, 1, 0, 1), (0, 1, 1, 0), (2, 1, 1, 1)])
        part = raw(struct.pack("6I", box[0], 0, 0, *box[1:]))
        one_of(
            s,
            lambda part=part: s.call(
                "zeCommandListAppendImageCopyFromMemory", commands, image, raw(bytes(64)), part, None, 0, None
            ),
            lambda part=part: s.call(
                "zeCommandListAppendImageCopyToMemory", commands, raw(bytes(64)), image, part, None, 0, None
            ),
            lambda part=part: s.call(
                "zeCommandListAppendImageCopyRegion", commands, image, image, part, part, None, 0, None
            ),
        )
    s.call("zeCommandListDestroy", commands)
    s.call("zeContextMakeImageResident", CONTEXT, DEVICE, image)
    s.call("zeImageGetAllocPropertiesExt", CONTEXT, image, described("ze_image_allocation_ext_properties_t", 0x1000C))
    if view := s.create("image", "zeImageViewCreateExt", CONTEXT, DEVICE, image_of(sort, (2, 0), 2), image):
        s.call("zeImageDestroy", handle(view))
    s.call("zeImageDestroy", image)


@step
def ask_a_module(s):
    name = handle(s.any("module")[0])
    one_of(
        s,
        lambda: s.call("zeModuleGetNativeBinary", name, raw(bytes(8)), None),
        lambda: s.call("zeModuleDynamicLink", 1, array([name]), None),
        lambda: s.call("zeKernelGetBinaryExp", handle(s.any("kernel")[0]), raw(bytes(8)), None),
        lambda: s.call("zeKernelGetSourceAttributes", handle(s.any("kernel")[0]), s.number("size"), None),
        lambda: s.call("zeKernelSchedulingHintExp", handle(s.any("kernel")[0]), raw(struct.pack("IPI", 0x20004, 0, 2))),
    )


@step
def wrong_arguments(s):
    made = handle(s.any("kernel", called="where")[0])
    size = s.pick("size", [8], [0, 4, 16])
    s.call("zeKernelSetArgumentValue", made, 0, size, s.random.choice([None, raw(bytes(16), {0: memory(s)})]))
    s.call(
        "zeKernelSuggestGroupSize",
        made,
        s.pick("x", [1, 64, 97], [0]),
        1,
        1,
        s.number("x"),
        raw(bytes(4)),
        raw(bytes(4)),
    )


@step
def other_launches(s):
    if not (name := s.create("brief kernel", "zeKernelCreate", handle(s.any("module")[0]), kernel_called("where"))):
        return
    made, commands, one = handle(name), open_list(s), raw(struct.pack("3I", 1, 1, 1))
    s.call("zeKernelSetArgumentValue", made, 0, 8, array([memory(s)]))
    if s.pick("group size", ["set"], ["unset"]) == "set":
        s.call("zeKernelSetGroupSize", made, 4, 1, 1)
        s.call("zeKernelSuggestMaxCooperativeGroupCount", made, raw(bytes(4)))
    one_of(
        s,
        lambda: s.call("zeCommandListAppendLaunchKernelWithParameters", commands, made, one, None, *events(s)),
        lambda: s.call("zeCommandListAppendLaunchCooperativeKernel", commands, made, one, *events(s)),
        lambda: s.call("zeCommandListAppendLaunchKernelIndirect", commands, made, memory(s), *events(s)),
    )


def kernel_called(name):
    return described("ze_kernel_desc_t", "KERNEL_DESC", pKernelName=raw(name.encode() + b"\0"))


@step
def physical_memory(s):
    wanted = described(
        "ze_physical_mem_desc_t", "PHYSICAL_MEM_DESC", size=32 * PAGE, flags=s.pick("flags", [0, 1, 2], [3])
    )
    if name := s.create("physical", "zePhysicalMemCreate", CONTEXT, DEVICE, wanted):
        shown = s.shown("ze_physical_mem_properties_t", "PHYSICAL_MEM_PROPERTIES", ignore=["id"])
        s.call("zePhysicalMemGetProperties", CONTEXT, handle(name), shown)
        s.call("zePhysicalMemDestroy", CONTEXT, handle(name))
