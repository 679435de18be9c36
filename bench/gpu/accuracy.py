"""Prints the FFT's errors beside cuFFT's, and fails if one is over twice as large."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import cupy as cp
import numpy as np
import scipy.fft
from heddle._signal import FORWARD
from support import plans
from support.arrays import random, relative_error

LENGTHS = (64, 1000, 1009, 4096, 10007, 1 << 16, 100003, 1 << 20)


def heddle_fft(source: plans.Array) -> plans.Array:
    result = cp.empty_like(source)
    plans.transform(FORWARD, source.shape[1:], source, result)()
    return result


def main() -> None:
    cases = list(product(("complex64", "complex128"), LENGTHS))
    sources = [random((max(1, (1 << 16) // length), length), dtype) for dtype, length in cases]
    with ThreadPoolExecutor() as pool:  # Most of the time is spent in NVRTC.
        results = list(pool.map(heddle_fft, sources))
    for (dtype, length), source, result in zip(cases, sources, results, strict=True):
        exact = scipy.fft.fft(source.get().astype(np.clongdouble))
        ours, theirs = (relative_error(got.get(), exact) for got in (result, cp.fft.fft(source)))
        print(f"{dtype} {length}: error {ours:.2e}, cuFFT's {theirs:.2e}")
        if not ours <= 2 * theirs:
            sys.exit("the error is over twice cuFFT's")


if __name__ == "__main__":
    main()
