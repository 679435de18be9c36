"""What the tuners share: their probe, and fitting a cost model's weights to timings."""

import ctypes
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from scipy.optimize import least_squares

Array = Any
KERNELS = Path(__file__).parents[3] / "src/kernels"
# Costs this close, as a ratio, share the choice between them while the weights are fitted.
TIE = 0.008

probe = ctypes.CDLL(sys.argv[1])
probe.heddle_last_error.restype = ctypes.c_char_p
random = np.random.default_rng(1)


@dataclass
class Sample:
    """The ways to do one job: their times, and their costs under some weights."""

    clocks: Array
    costs: Callable[[Array], Array]


def at(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.data.ptr if isinstance(array, cupy.ndarray) else array.ctypes.data)


def check(status: int) -> None:
    if status:
        sys.exit(probe.heddle_last_error().decode())


def weight_names(header: str) -> list[str]:
    fields = re.findall(r"^    double ([^;(]*);", (KERNELS / header).read_text(), re.MULTILINE)
    return ", ".join(fields).split(", ")


def misfit(sample: Sample, weights: Array) -> Array:
    """Only the order of the faster ways matters, so an error that all share counts little."""
    logs = np.log(sample.costs(weights))
    slowness = np.log(sample.clocks / sample.clocks.min())
    errors, importance = logs - np.log(sample.clocks), np.clip(1.25 - 3 * slowness, 0.3, None)
    chances = np.exp((logs.min() - logs) / TIE)
    return np.append(
        (errors - 0.8 * np.average(errors, weights=importance)) * importance,
        6 * np.average(slowness, weights=chances),
    )


def fit(samples: list[Sample], weights: Array) -> Array:
    def residuals(logs: Array) -> Array:
        drift = 0.03 * (logs - np.log(weights))
        return np.concatenate([drift, *(misfit(sample, np.exp(logs)) for sample in samples)])

    best = least_squares(residuals, np.log(weights), loss="soft_l1", f_scale=0.015, max_nfev=60)
    return np.exp(best.x)


def regret(samples: list[Sample], weights: Array) -> float:
    ratios = [s.clocks[s.costs(weights).argmin()] / s.clocks.min() for s in samples]
    return float(np.exp(np.log(ratios).mean()) - 1)


def report(samples: list[Sample], names: list[str], weights: Array) -> None:
    fitted = fit(samples, weights)
    print(f"The choice is {regret(samples, weights):.1%} slower than the best way timed.")
    print(f"With these weights it would be {regret(samples, fitted):.1%}:")
    for name, weight in zip(names, fitted, strict=True):
        print(f"    .{name} = {weight:.3g},")
