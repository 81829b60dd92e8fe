"""Work for dpnp on its default device. Prints the seconds that each part takes, once its kernels are built."""

import json
import time

import dpnp
import numpy

RANDOM = numpy.random.default_rng(1)
LARGE, SMALL = (dpnp.asarray(RANDOM.random(size, dtype="f4")) for size in (1 << 22, 100))
HOST = RANDOM.random(1 << 22, dtype="f4")


def stencil() -> float:
    grid = LARGE.reshape(2048, 2048).copy()
    for _ in range(5):
        grid[1:-1, 1:-1] = 0.25 * (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2])
    return float(grid[5, 5])


def small_arrays() -> float:
    values = SMALL
    for _ in range(500):
        values = dpnp.maximum(values * SMALL, SMALL)
    return float(values[0])


PARTS = {
    "Arithmetic": lambda: sum(float((dpnp.sqrt(LARGE * LARGE + 1) * dpnp.exp(-LARGE))[0]) for _ in range(5)),
    "Reductions": lambda: sum(float(LARGE.sum() + LARGE.max() + LARGE.std()) for _ in range(3)),
    "A sort": lambda: float(dpnp.sort(LARGE[: 1 << 19])[1000]),
    "A stencil": stencil,
    "Copies": lambda: sum(float(dpnp.asnumpy(dpnp.asarray(HOST))[0]) for _ in range(10)),
    "1,000 kernels on 100 numbers": small_arrays,
    "A matrix product, by oneMKL": lambda: float(dpnp.matmul(*LARGE[: 1 << 19].reshape(2, 512, 512))[0, 0]),
}


def seconds(part: str) -> float:
    begin = time.perf_counter()
    PARTS[part]()
    return time.perf_counter() - begin


if __name__ == "__main__":
    answers = [part() for part in PARTS.values()]
    print(json.dumps([answers, {part: min(seconds(part) for _ in range(3)) for part in PARTS}]))
