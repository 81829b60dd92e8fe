"""`close()` of an owned handle, beside an unguarded destroy through ctypes. run.py runs it."""

import ctypes
import importlib
import operator
import statistics
import sys
import time

import l0guard

COUNT = 20_000


def main() -> None:
    loader = ctypes.CDLL(sys.argv[1])
    destroy = loader.zeEventDestroy
    destroy.argtypes = [ctypes.c_void_p]
    assert loader.zeInit(0) == 0
    guard = l0guard.attach(loader)
    handles = list(range(128, 128 * (COUNT + 1), 128))
    floor = importlib.import_module("floor")
    closing, destroying, least = [], [], []
    for _ in range(31):
        owned = [guard.own("event", handle) for handle in handles]
        begin = time.perf_counter_ns()
        for each in owned:
            each.close()
        middle = time.perf_counter_ns()
        for handle in handles:
            destroy(handle)
        end = time.perf_counter_ns()
        for _each in owned:
            floor.destroy()
        least.append(time.perf_counter_ns() - end)
        closing.append(middle - begin)
        destroying.append(end - middle)
    assert guard.counts().destroyed == 31 * COUNT
    for name, times in {"ctypes": destroying, "close()": closing, "only releasing the GIL": least}.items():
        ratio = statistics.median(map(operator.truediv, times, destroying))
        print(f"{name}\t1\t{statistics.median(destroying) / COUNT * ratio}")


if __name__ == "__main__":
    main()
