"""Times promising FFT plans on the card, and prints the weights of cost.c that fit them best.

usage: fft.py PROBE.so [TRANSFORMS]      It needs NumPy, SciPy and CuPy.
"""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import cupy
import numpy as np
from fitting import Array, Sample, at, check, probe, random, report, weight_names

VALUES = 1 << 26
# How far each plan of a transform strays from the model's choice.
SPREADS = (0, 0.02, 0.04, 0.04, 0.07, 0.07)
PRIMES = (2, 3, 5, 7, 11, 13)


@dataclass
class Transform:
    kind: int
    is_double: int
    length: int


def random_transform() -> Transform:
    """Every other length has only small prime factors."""
    length = int(np.exp(random.uniform(np.log(8), np.log(1 << 21))))
    is_smooth = random.random() < 0.5
    while is_smooth and int(np.prod(PRIMES)) ** 21 % length:
        length += 1
    return Transform(int(random.choice([0, 0, 2, 2, 3, 4, 5])), int(random.random() < 0.15), length)


def plans_of(transform: Transform, weights: Array) -> list[ctypes.c_void_p]:
    plans = [ctypes.c_void_p() for _ in SPREADS]
    batch = (VALUES >> transform.is_double) // transform.length
    line = np.array([transform.kind, transform.is_double, transform.length, batch], np.int32)
    for seed, (plan, spread) in enumerate(zip(plans, SPREADS, strict=True)):
        how = (at(weights), transform.length + seed, ctypes.c_double(spread))
        check(probe.probe_plan(ctypes.byref(plan), at(line), *how))
    return plans


def costs(plans: list[ctypes.c_void_p], weights: Array) -> Array:
    return np.array([probe.probe_cost(plan, at(weights)) for plan in plans])


def measure(transforms: list[Transform], weights: Array, kilohertz: int) -> list[Sample]:
    with ThreadPoolExecutor() as pool:
        choices = list(pool.map(partial(plans_of, weights=weights), transforms))
    inputs = [cupy.random.rand(4 * VALUES >> i, dtype=real) for i, real in enumerate(("f4", "f8"))]
    out, ms = cupy.empty(2 * VALUES), np.zeros(1, np.float32)
    samples = []
    for transform, plans in zip(transforms, choices, strict=True):
        clocks = np.zeros(len(plans))
        for i, plan in enumerate(plans):
            check(probe.probe_time(plan, at(inputs[transform.is_double]), at(out), at(ms)))
            clocks[i] = ms[0] * kilohertz
        samples.append(Sample(clocks, partial(costs, plans)))
    return samples


def main() -> None:
    names = weight_names("fft/model/cost.h")
    weights, kilohertz = np.zeros(len(names)), ctypes.c_int()
    probe.probe_cost.restype = ctypes.c_double
    check(probe.probe_open(at(weights), ctypes.byref(kilohertz)))
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    transforms = [random_transform() for _ in range(count)]
    report(measure(transforms, weights, kilohertz.value), names, weights)


if __name__ == "__main__":
    main()
