"""Times promising GEMM tilings on the card, and prints the weights of cost.c that fit them best.

usage: gemm.py PROBE.so [SHAPES]      It needs NumPy, SciPy and CuPy.
"""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cupy
import numpy as np
from fitting import Array, Sample, at, check, probe, random, report, weight_names

TILING_FIELDS, MOST_TILINGS, TILINGS_PER_SHAPE = 10, 400_000, 8
ELEMENTS = 10**8


def costs(shape: Array, tilings: Array, weights: Array) -> Array:
    clocks = np.zeros(len(tilings))
    probe.probe_cost(at(shape), at(tilings), len(clocks), at(weights), at(clocks))
    return clocks


def random_shape() -> Array:
    m, n, k = random.integers(1, random.choice([12, 40, 70, 140], 3), endpoint=True)
    if random.random() < 0.5:
        n = k = m
    batch = ELEMENTS // max(m * k, k * n, m * n)
    return np.array([random.integers(4), m, n, k, batch, *(random.random(2) < 0.2)], np.int32)


def promising(shape: Array, weights: Array) -> Array:
    """The winners under weights that are disturbed a little."""
    room = np.zeros((MOST_TILINGS, TILING_FIELDS), np.int32)
    tilings = room[: probe.probe_list(at(shape), at(room), MOST_TILINGS)]
    taken: list[int] = []
    for turn in range(min(TILINGS_PER_SHAPE, len(tilings))):
        clocks = costs(shape, tilings, weights * random.lognormal(0, 0.1 * turn, len(weights)))
        clocks[taken] = np.inf
        taken.append(int(clocks.argmin()))
    return tilings[taken]


def compile_all(shape: Array, tilings: Array) -> None:
    for tiling in tilings:
        check(probe.probe_compile(at(shape), at(tiling)))


def measure(shapes: list[Array], weights: Array, kilohertz: int) -> list[Sample]:
    choices = [promising(shape, weights) for shape in shapes]
    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_all, shapes, choices))
    inputs = [cupy.random.rand(2, 2 * ELEMENTS, dtype=real) - 0.5 for real in ("f4", "f8")]
    c, ms = cupy.empty(2 * ELEMENTS), np.zeros(1, np.float32)
    samples = []
    for shape, tilings in zip(shapes, choices, strict=True):
        a, b = inputs[shape[0] % 2]
        clocks = np.zeros(len(tilings))
        for i, tiling in enumerate(tilings):
            check(probe.probe_time(at(shape), at(tiling), at(a), at(b), at(c), at(ms)))
            clocks[i] = ms[0] * kilohertz
        samples.append(Sample(clocks, partial(costs, shape, tilings)))
    return samples


def main() -> None:
    names = weight_names("gemm/cost.h")
    weights, kilohertz = np.zeros(len(names)), ctypes.c_int()
    check(probe.probe_open(at(weights), ctypes.byref(kilohertz)))
    shapes = [random_shape() for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 200)]
    report(measure(shapes, weights, kilohertz.value), names, weights)


if __name__ == "__main__":
    main()
