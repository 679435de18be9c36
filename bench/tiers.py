"""What the default engine costs beside the better one, and how long long kernels take to compile."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from measure import HEDDLE, command_for, run
from targets import at_most

ROOT = Path(__file__).parent.parent
CUTLASS = ROOT / ".venv/cutlass/cutlass_library/source"
ENGINES = ["auto", "interpreter", "jit"]
ROUNDS = 3
# A kernel, its size if not the usual one, and how often it is launched.
PROGRAMS = [
    ("saxpy", 0, 1),
    ("saxpy", 1 << 14, 20000),
    ("matmul", 0, 1),
    ("matmul", 0, 7),
    ("matmul", 64, 5000),
    ("sum", 0, 1),
    ("sum", 0, 30),
    ("mandelbrot", 0, 2),
    ("nbody", 0, 100),
    ("spmv", 0, 6),
    ("texture", 0, 7),
    ("tensor", 0, 7),
    ("mbarrier", 0, 7),
    ("sort", 1 << 20, 1),
    ("sort", 1 << 22, 2),
    ("sort", 1 << 20, 30),
    ("one_block", 0, 1),
]


def whole_process_seconds(mode: str, engine: str, arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        settings = {"HEDDLE_CACHE": cache, "OMP_WAIT_POLICY": "passive"}
        start = time.perf_counter()
        run([HEDDLE, mode, "--engine", engine, *arguments], settings)
        return time.perf_counter() - start


def choosing() -> None:
    for mode in ("run", "check"):
        print(f"\n{mode + ', seconds':30}" + "".join(f"{each:>13}" for each in [*ENGINES, "ratio"]))
        ratios = []
        for kernel, size, launches in PROGRAMS:
            arguments = command_for(kernel, "auto", size, launches)[2:]
            rounds = [
                [whole_process_seconds(mode, engine, arguments) for engine in ENGINES]
                for _ in range(ROUNDS)
            ]
            auto, *others = (min(times) for times in zip(*rounds, strict=True))
            ratios.append(auto / min(others))
            cells = "".join(f"{figure:13.2f}" for figure in (auto, *others, ratios[-1]))
            print(f"{f'{kernel} {size or str()} x{launches}':30}{cells}", flush=True)
        at_most(f"{mode}: auto / the better engine, mean", geometric_mean(ratios), 1.3)
        at_most(f"{mode}: auto / the better engine, worst", max(ratios), 1.3)


def compile_seconds(mode: str, program: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        command = [HEDDLE, mode, "--engine", "jit", "--verbose", program]
        # CUB's program has one fault on purpose, so its status says nothing.
        log = subprocess.run(
            command,
            env={**os.environ, "HEDDLE_CACHE": cache},
            capture_output=True,
            text=True,
            check=False,
        ).stderr
    times = [float(ms) / 1e3 for ms in re.findall(r"compiled in ([\d.]+) ms", log)]
    if not times:
        raise SystemExit(f"{' '.join(command)} compiled nothing:\n{log}")
    return times


def report_longest(name: str, modes: list[str], nvcc_arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/program"
        run([HEDDLE, "build", "nvcc", "-w", "-o", built, *nvcc_arguments], {})
        for mode in modes:
            tries = [compile_seconds(mode, built) for _ in range(2)]
            times = [min(pair) for pair in zip(*tries, strict=False)]
            at_most(f"{name}, {mode}: longest of {len(times)}, seconds", max(times), 3)


def compiling() -> None:
    print()
    report_longest(
        "CUB and Thrust",
        ["run", "check", "profile"],
        ["-arch=sm_90", str(ROOT / "tests/programs/check/libraries.cu")],
    )
    if not CUTLASS.exists():
        print("CUTLASS is left out: `make setup-integrations` installs it")
        return
    flags = ["-std=c++17", "-DNDEBUG", "--expt-relaxed-constexpr", "-arch=sm_90a"]
    flags += [
        f"-I{CUTLASS}/include",
        f"-I{CUTLASS}/tools/util/include",
        str(ROOT / "tests/integrations/cutlass/gemm.cu"),
    ]
    for form in ("bf16_stream_k", "tf32_from_registers", "fp8_cooperative"):
        # Under `check`, the interpreter follows the registers of `wgmma`.
        report_longest(form, ["run", "profile"], [*flags, f"-DFORM={form}"])


REPORTS: dict[str, Callable[[], None]] = {
    report.__name__: report for report in (choosing, compiling)
}
