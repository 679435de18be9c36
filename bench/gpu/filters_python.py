"""The rows of fir.cpp and dct.cpp beside CuPy and PyTorch, by the method of race/."""

import os
import re
import statistics
import sys
from functools import cache, partial

import cupy as cp
import cupyx.scipy.fft
import cupyx.scipy.ndimage
import cupyx.scipy.signal
import numpy as np
import torch
from heddle._signal import DCT_II, DCT_III
from support import plans, table
from support.arrays import random, relative_error
from support.plans import Array, Work

VALUES = 1 << 26
RUNS = 11
CALLS_IN_A_RUN = 3
LONG_CALL_MS = 5


def run_ms(work: Work, is_lone_call: bool = False) -> float:
    start, stop = cp.cuda.Event(), cp.cuda.Event()
    calls = 1 if is_lone_call else CALLS_IN_A_RUN
    if not is_lone_call:
        work()
    start.record()
    for _ in range(calls):
        work()
    stop.record()
    stop.synchronize()
    return float(cp.cuda.get_elapsed_time(start, stop)) / calls


def median_times(sides: dict[str, Work]) -> dict[str, float]:
    names = list(sides)
    is_long = {name: run_ms(sides[name], is_lone_call=True) >= LONG_CALL_MS for name in names}
    times: dict[str, list[float]] = {name: [] for name in names}
    for run in range(RUNS):
        first = run % len(names)
        for name in names[first:] + names[:first]:
            times[name].append(run_ms(sides[name], is_long[name]))
    return {name: statistics.median(times[name]) for name in names}


@cache
def copied_bytes_per_ms() -> float:
    source = random((1 << 29,))
    target = cp.empty_like(source)
    copy = partial(target.data.copy_from_device_async, source.data, source.nbytes)
    return float(2 * source.nbytes / median_times({"copy": copy})["copy"])


def row(job: str, size: str, peers: dict[str, Work], ours: Work, result: Array) -> None:
    """`ours` writes `result`, and each peer returns its own."""
    if not re.search(os.environ.get("ROWS", ""), f"{job} {size}"):
        return
    wanted = next(iter(peers.values()))()

    def agrees(got: object) -> bool:
        return relative_error(cp.asarray(got).ravel(), cp.asarray(wanted).ravel()) < 1e-5

    result.fill(np.nan)
    ours()
    if not agrees(result):
        sys.exit(f"{job} {size}: Heddle FAILED: its result differs")
    for name in [name for name, work in peers.items() if not agrees(work())]:
        print(f"{job} {size}: {name} is left out: its result differs", file=sys.stderr)
        del peers[name]

    times = median_times(peers | {"Heddle": ours})
    floor_ms = 2 * result.nbytes / copied_bytes_per_ms()
    for name in peers:
        table.print_line(job, size, name, times[name], times["Heddle"], floor_ms)


def as_tensor(array: Array) -> torch.Tensor:
    return torch.as_tensor(array)[None, None]


def as_weights(taps: Array) -> torch.Tensor:
    """PyTorch's convolutions are correlations."""
    return as_tensor(cp.flip(taps).copy())


def fir_rows() -> None:
    signal = random((VALUES,))
    for count in (16, 64, 256, 1024):
        taps, result = random((count,)), random((VALUES - count + 1,))
        peers: dict[str, Work] = {
            "CuPy oaconvolve": partial(cupyx.scipy.signal.oaconvolve, signal, taps, "valid")
        }
        if count <= 256:  # Beyond that, these take ten times as long.
            peers["CuPy"] = partial(cupyx.scipy.signal.convolve, signal, taps, "valid", "direct")
            peers["PyTorch"] = partial(torch.conv1d, as_tensor(signal), as_weights(taps))
        ours = plans.convolution(taps, "valid", signal, result)
        row("FIR, f32", f"2^26 samples, {count} taps", peers, ours, result)

    image = signal.reshape(-1, 8192)
    result = cp.empty_like(image)
    for side in (3, 5, 15):
        taps = random((side, side))
        peers = {
            "CuPy": partial(cupyx.scipy.ndimage.convolve, image, taps, mode="constant"),
            "PyTorch": partial(torch.conv2d, as_tensor(image), as_weights(taps), padding=side // 2),
        }
        ours = plans.convolution(taps, "same", image, result)
        row("2D FIR, f32", f"8,192 x 8,192, {side} x {side} taps", peers, ours, result)


def dct_row(name: str, length: int) -> None:
    source, result = (random((VALUES // length, length)) for _ in range(2))
    kind, scipy_type = {"DCT-II": (DCT_II, 2), "DCT-III": (DCT_III, 3)}[name]
    ours = plans.transform(kind, (length,), source, result)
    peer = partial(cupyx.scipy.fft.dct, source, scipy_type)
    row(f"{name}, f32", f"{length:,}, {len(source):,} of them", {"CuPy": peer}, ours, result)


def dct_rows() -> None:
    for length in (8, 1000, 1024, 4096, 1 << 16):
        dct_row("DCT-II", length)
    dct_row("DCT-III", 1024)
    source, result = (random((1, VALUES // 8192, 8192)) for _ in range(2))
    ours = plans.transform(DCT_II, source.shape[1:], source, result)
    peer = partial(cupyx.scipy.fft.dctn, source[0])
    row("2D DCT-II, f32", "8,192 x 8,192", {"CuPy": peer}, ours, result)


def main() -> None:
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    table.print_heading()
    fir_rows()
    dct_rows()


if __name__ == "__main__":
    main()
