"""scaling.py WORK TIMES LOADER: what scaling.cpp does, from Python. run.py runs it."""

import ctypes
import functools
import sys

import l0guard


def main() -> None:
    work, times, loader = sys.argv[1], int(sys.argv[2]), ctypes.CDLL(sys.argv[3])
    assert loader.zeInit(0) == 0
    guard = l0guard.attach(loader)
    finalisers = [functools.partial(int, number) for number in range(times)]
    for finaliser in finalisers:
        if work == "rounds":
            with l0guard.attach(loader) as each:
                assert each.on_drain(finaliser)
        else:
            assert guard.on_drain(finaliser)
    if work == "cancels":
        assert all(map(guard.cancel_finaliser, reversed(finalisers)))


if __name__ == "__main__":
    main()
