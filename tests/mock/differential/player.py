"""Makes the Level Zero calls that arrive on one descriptor, and writes what came of each to another.

    python player.py LOADER IN OUT

It imports nothing of l0guard's, so any Python can run it. An argument is a number, None, or one of these tuples:

    ("handle", NAME, OFFSET)        what an earlier call made under that name
    ("new", NAME)                   a place for such a handle
    ("bytes", DATA, POINTERS)       a buffer, with an argument to write at each offset in POINTERS
    ("shown", DATA, POINTERS)       the same, and what the call leaves in it is reported
    ("own", OFFSET)                 an address in one buffer that the player always has
    ("callbacks",)                  a table in which each callback reports its place
"""

import ctypes
import os
import pickle
import sys

loader = ctypes.CDLL(sys.argv[1])
handles = {"copier": int(os.environ["COPY_ORDINAL"])}
called = []
CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_void_p, ctypes.c_void_p)
TABLE = (CALLBACK * 256)(*(CALLBACK(lambda _, result, *__, n=n: called.append((n, result))) for n in range(256)))
OWN = ctypes.create_string_buffer(1 << 16)
kept = []  # a command may read its buffers after the call


def word(argument, shown, new):
    if not isinstance(argument, tuple):
        return argument or 0
    sort, *rest = argument
    if sort == "handle":
        return handles[rest[0]] + rest[1]
    if sort == "own":
        return ctypes.addressof(OWN) + rest[0]
    if sort == "callbacks":
        return ctypes.addressof(TABLE)
    if sort == "new":
        new[rest[0]] = ctypes.c_uint64()
        return ctypes.addressof(new[rest[0]])
    buffer = ctypes.create_string_buffer(rest[0], len(rest[0]))
    kept.append(buffer)
    if sort == "shown":
        shown.append((buffer, rest[1]))
    for offset, inner in rest[1].items():
        ctypes.c_uint64.from_buffer(buffer, offset).value = word(inner, shown, new)
    return ctypes.addressof(buffer)


def look_up(function):
    if not function.startswith("zex"):
        return loader[function]
    found = ctypes.CFUNCTYPE(ctypes.c_uint32)()
    driver = ctypes.c_void_p(handles["driver"])
    assert loader.zeDriverGetExtensionFunctionAddress(driver, function.encode(), ctypes.byref(found)) == 0
    return found


def play(function, arguments):
    shown, new = [], {}
    called.clear()
    result = look_up(function)(*(ctypes.c_void_p(word(each, shown, new)) for each in arguments)) & 0xFFFFFFFF
    handles.update({name: place.value for name, place in new.items()})
    for buffer, pointers in shown:
        for offset in pointers:
            ctypes.c_uint64.from_buffer(buffer, offset).value = 0
    names = {name: place.value != 0 for name, place in new.items()}
    return result, [buffer.raw for buffer, _ in shown], names, called


with open(int(sys.argv[2]), "rb") as calls, open(int(sys.argv[3]), "wb", buffering=0) as answers:
    while calls.peek(1):
        answers.write(pickle.dumps(play(*pickle.load(calls))))
os._exit(0)
