"""Each speed target beside what this machine gives. Both sides of a ratio come from one run."""

import json
import os
import re
import tempfile
import time
from collections.abc import Callable
from statistics import geometric_mean

from measure import (
    EIGHT_KINDS,
    FENCED,
    FIRST_FOUR,
    HEDDLE,
    KERNELS,
    KINDS,
    OTHERS,
    command_for,
    has_twin,
    measure,
    program,
    run,
)

# The twins of the rest need no barriers, and so do less.
SAME_WORK = [kernel for kernel in FIRST_FOUR + OTHERS if kernel not in ("matmul", "sum", "scan")]
OCLGRIND_SIZES = {"saxpy": 1 << 19, "matmul": 96, "sum": 1 << 16, "mandelbrot": 128}
GROWTH_SIZE = 1 << 21
ROUNDS = 5
PRODUCT_MFLOP = 2 * 512**3 / 1e6

best: dict[tuple[str, str], float] = {}


def ratio(kernels: list[str], above: str, below: str) -> float:
    return geometric_mean(best[kernel, above] / best[kernel, below] for kernel in kernels)


def take_turns(kernel: str, ways: list[str]) -> None:
    """A machine's speed drifts, so each way runs several times among the others."""
    rounds = [[measure(kernel, way)["best_ms"] for way in ways] for _ in range(ROUNDS)]
    for way, times in zip(ways, zip(*rounds, strict=True), strict=True):
        best[kernel, way] = min(times)


def table(kernels: list[str], ways: list[str]) -> None:
    print(f"\n{'ms':12}" + "".join(f"{way:>18}" for way in ways))
    for kernel in kernels:
        take_turns(kernel, [way for way in ways if has_twin(kernel, way)])
        cells = [f"{best[kernel, way]:.1f}" if has_twin(kernel, way) else "-" for way in ways]
        print(f"{kernel:12}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


def at_most(what: str, value: float, limit: float) -> None:
    print(
        f"{what:58}{value:9.2f}   at most {limit:<6g}{'' if value <= limit else 'MISSED'}",
        flush=True,
    )


def at_least(what: str, value: float, limit: float) -> None:
    print(
        f"{what:58}{value:9.2f}  at least {limit:<6g}{'' if value >= limit else 'MISSED'}",
        flush=True,
    )


def engines() -> None:
    twinned = FIRST_FOUR + OTHERS
    table(KERNELS, ["jit", "interpreter", "pocl", "c"])
    at_least("PoCL / jit, first four", ratio(FIRST_FOUR, "pocl", "jit"), 3)
    at_least("PoCL / jit, all", ratio(twinned, "pocl", "jit"), 2)
    at_least("PoCL / jit, worst", min(ratio([kernel], "pocl", "jit") for kernel in twinned), 0.8)
    at_most("jit / C, same work", ratio(SAME_WORK, "jit", "c"), 2)
    at_most("interpreter / PoCL, first four", ratio(FIRST_FOUR, "interpreter", "pocl"), 3)


def kinds() -> None:
    """Times as multiples of the plain loop's, which uses all of the host's vectors."""
    ways = ["jit", "check", "jit-avx2", "check-avx2"]
    print(f"\n{'x loop':12}{'loop, ms':>18}" + "".join(f"{way:>18}" for way in ways))
    for kind in KINDS:
        rounds = [[measure(kind, way) for way in ways] for _ in range(ROUNDS)]
        best[kind, "loop"] = min(got["loop_ms"] for turn in rounds for got in turn)
        for way, tries in zip(ways, zip(*rounds, strict=True), strict=True):
            best[kind, way] = min(got["best_ms"] for got in tries)
        cells = "".join(f"{ratio([kind], way, 'loop'):18.1f}" for way in ways)
        print(f"{kind:12}{best[kind, 'loop']:18.2f}{cells}", flush=True)
    for vectors in ("", "-avx2"):
        jit, check = "jit" + vectors, "check" + vectors
        at_most(f"{jit} / loop, eight kinds", ratio(EIGHT_KINDS, jit, "loop"), 3)
        at_most(f"{jit} / loop, all ten", ratio(KINDS, jit, "loop"), 3)
        at_most(f"{jit} / loop, worst", max(ratio([kind], jit, "loop") for kind in KINDS), 10)
        at_most(f"{check} / loop, eight kinds", ratio(EIGHT_KINDS, check, "loop"), 12)
        for kind in ("tensor", "wgmma"):
            at_least(f"{jit}: {kind}, GFLOP/s", PRODUCT_MFLOP / best[kind, jit], 15)


def hardware() -> None:
    table(FIRST_FOUR, ["one-core", "two-cores", "interpreter-avx2", "jit-avx2"])
    at_least("interpreter, one core / two", ratio(FIRST_FOUR, "one-core", "two-cores"), 1.8)
    at_least("AVX2 alone, interpreter / jit", ratio(FIRST_FOUR, "interpreter-avx2", "jit-avx2"), 1)


def hello() -> tuple[float, float]:
    """The time, and the peak memory of the largest process."""
    start = time.perf_counter()
    done = run(["/usr/bin/time", "-f", "%M", HEDDLE, "run", program("hello")], {})
    return (time.perf_counter() - start) * 1e3, int(done.stderr.split()[-1]) * 1024 / 1e6


def compile_ms(kernel: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        settings = {"HEDDLE_ENGINE": "jit", "HEDDLE_ENGINE_LOG": "1", "HEDDLE_CACHE": cache}
        log = run(command_for(kernel, "jit", runs=1), settings).stderr
    return float(re.findall(r"compiled in ([\d.]+) ms", log)[0])


def latency() -> None:
    print()
    milliseconds, megabytes = min(hello() for _ in range(10))
    at_most("hello world, ms", milliseconds, 50)
    at_most("hello world, MB", megabytes, 50)
    at_most("empty launch, microseconds", measure("empty", "auto")["best_ms"] * 1e3, 5)
    for kernel in FIRST_FOUR:
        at_most(f"compiling {kernel}, ms", min(compile_ms(kernel) for _ in range(2)), 200)


def checked(kernel: str, size: int) -> tuple[float, float, float]:
    """The time, the memory beyond that of a plain run, and the bytes touched."""
    got = measure(kernel, "check", size)
    plain = measure(kernel, "jit", size, runs=1)
    return got["best_ms"], got["peak_bytes"] - plain["peak_bytes"], got["bytes"]


def observers() -> None:
    twelve = FIRST_FOUR + OTHERS
    for vectors in ("", "-avx2"):
        table(twelve, [way + vectors for way in ("jit", "check", "profile")])
        for way in ("check", "profile"):
            at_most(f"{way} / jit{vectors}", ratio(twelve, way + vectors, "jit" + vectors), 12)
    table(FIRST_FOUR, ["interpreter", "check-interpreter", "profile-interpreter"])
    for way, limit in (("check", 10), ("profile", 3)):
        at_most(
            f"interpreted, {way} / run",
            ratio(FIRST_FOUR, f"{way}-interpreter", "interpreter"),
            limit,
        )
    for kernel in ("saxpy", "sum"):
        tries = [
            (checked(kernel, GROWTH_SIZE), checked(kernel, 10 * GROWTH_SIZE)) for _ in range(ROUNDS)
        ]
        small, large = sorted(tries, key=lambda pair: pair[1][0] / pair[0][0])[len(tries) // 2]
        at_most(f"{kernel}: shadow memory / bytes touched", large[1] / large[2], 8)
        at_most(f"{kernel}: check's time at ten times the size", large[0] / small[0], 12)
        at_most(f"{kernel}: shadow memory at ten times the size", large[1] / small[1], 12)


def checkers() -> None:
    """BASELINE names the command of another build, to compare with."""
    table(FENCED, ["check-one-core", "check"])
    for kernel in FENCED:
        at_least(
            f"{kernel}: check, one core / two", ratio([kernel], "check-one-core", "check"), 1.5
        )
    for kernel in FIRST_FOUR + OTHERS:
        _, shadow, touched = checked(kernel, 0)
        at_most(f"{kernel}: shadow memory / bytes touched", shadow / touched, 8)
    if "BASELINE" in os.environ:
        kernels = [*KERNELS, "last_block"]
        table(kernels, ["check-baseline", "check"])
        at_most("check / baseline, all", ratio(kernels, "check", "check-baseline"), 1.5)
        worst = max(ratio([kernel], "check", "check-baseline") for kernel in kernels)
        at_most("check / baseline, worst", worst, 1.5)


def debugging() -> None:
    table([*KERNELS], ["jit", "debug"])
    at_most("debug before its breakpoint / run", ratio(KERNELS, "debug", "jit"), 1.1)
    print(f"the worst of them: {max(ratio([kernel], 'debug', 'jit') for kernel in KERNELS):.2f}")
    take_turns("empty", ["jit", "debug"])
    print(f"an empty launch: {best['empty', 'jit']:.4g} ms, and {best['empty', 'debug']:.4g} ms")


def libraries() -> None:
    print()
    for mode, limit in (("run", 1.5), ("check", None)):
        got = json.loads(run([HEDDLE, mode, program("sgemm")], {}).stdout)
        print(f"{mode}: cublasSgemm {got['best_ms']:.1f} ms, OpenBLAS {got['peer_ms']:.1f} ms")
        if limit:
            at_most("cublasSgemm / OpenBLAS, 2048 cubed", got["best_ms"] / got["peer_ms"], limit)


def oclgrind() -> None:
    print(f"\n{'ms':12}{'size':>18}{'check':>18}{'oclgrind':>18}")
    gains = []
    for kernel, size in OCLGRIND_SIZES.items():
        # Oclgrind runs once, so this side's first launch counts, with its page faults.
        ours = measure(kernel, "check-auto", size)["first_ms"]
        theirs = measure(kernel, "oclgrind", size)["best_ms"]
        print(f"{kernel:12}{size:18}{ours:18.1f}{theirs:18.1f}", flush=True)
        gains.append(theirs / ours)
    at_least("oclgrind / check", geometric_mean(gains), 100)


REPORTS: dict[str, Callable[[], None]] = {
    report.__name__: report
    for report in (
        engines,
        kinds,
        hardware,
        latency,
        observers,
        checkers,
        debugging,
        libraries,
        oclgrind,
    )
}
