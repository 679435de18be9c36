"""Runs one kernel in one way: under a mode or engine of Heddle, or on a peer."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", Path(__file__).parent.parent / "build")).resolve()
HEDDLE = str(BUILD / "bin" / "heddle")

FIRST_FOUR = ["saxpy", "matmul", "sum", "mandelbrot"]
OTHERS = ["stencil", "transpose", "histogram", "scan", "nbody", "spmv", "collatz", "fir"]
KERNELS = [*FIRST_FOUR, *OTHERS, "sort"]
# These have fences, and programs of their own.
FENCED = ["sort", "last_block"]
OWN_PROGRAMS = [*FENCED, "one_block"]
# Kinds of instruction, in rates.cu, which also times a plain loop for each.
EIGHT_KINDS = ["math", "texture", "half", "tensor", "cp.async", "local", "atomic", "softmax"]
KINDS = [*EIGHT_KINDS, "mbarrier", "wgmma"]


@dataclass(frozen=True)
class Way:
    backend: str
    prefix: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    runs: int = 10


def on_heddle(mode: str, engine: str, runs: int, **settings: str) -> Way:
    return Way("cuda", [HEDDLE, mode], {"HEDDLE_ENGINE": engine, **settings}, runs)


WAYS = {
    "jit": on_heddle("run", "jit", 10),
    "auto": on_heddle("run", "auto", 10),
    "interpreter": on_heddle("run", "interpreter", 3),
    "one-core": on_heddle("run", "interpreter", 3, HEDDLE_THREADS="1"),
    "two-cores": on_heddle("run", "interpreter", 3, HEDDLE_THREADS="2"),
    "jit-avx2": on_heddle("run", "jit", 10, HEDDLE_VECTORS="avx2"),
    "interpreter-avx2": on_heddle("run", "interpreter", 3, HEDDLE_VECTORS="avx2"),
    "check": on_heddle("check", "jit", 4),
    "check-interpreter": on_heddle("check", "interpreter", 2),
    "check-avx2": on_heddle("check", "jit", 4, HEDDLE_VECTORS="avx2"),
    "check-auto": on_heddle("check", "auto", 4),
    "check-one-core": on_heddle("check", "jit", 4, HEDDLE_THREADS="1"),
    "check-baseline": Way(
        "cuda", [os.environ.get("BASELINE", HEDDLE), "check"], {"HEDDLE_ENGINE": "jit"}, 4
    ),
    "profile": on_heddle("profile", "jit", 4),
    "profile-avx2": on_heddle("profile", "jit", 4, HEDDLE_VECTORS="avx2"),
    "profile-interpreter": on_heddle("profile", "interpreter", 2),
    # Its breakpoint is in a kernel that is never launched.
    "debug": Way(
        "cuda", [HEDDLE, "debug", "--ex", "break later", "--ex", "run"], {"HEDDLE_ENGINE": "jit"}
    ),
    "pocl": Way("opencl", runs=6),
    "c": Way("c"),
    "oclgrind": Way("opencl", ["oclgrind", "--data-races", "--uninitialized"], runs=1),
}


@functools.cache
def program(name: str) -> str:
    target = f"bench-{name}"
    run(["cmake", "--build", str(BUILD), "--target", target], {})
    return str(BUILD / "bench" / target)


def run(command: list[str], settings: dict[str, str]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, **settings}
    done = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done


def command_for(kernel: str, way: str, size: int = 0, runs: int = 0) -> list[str]:
    chosen = WAYS[way]
    binary = program(
        kernel if kernel in OWN_PROGRAMS else "rates" if kernel in KINDS else chosen.backend
    )
    return [*chosen.prefix, binary, kernel, str(size), str(runs or chosen.runs)]


def has_twin(kernel: str, way: str) -> bool:
    return kernel not in OWN_PROGRAMS + KINDS or WAYS[way].backend == "cuda"


def measure(
    kernel: str, way: str, size: int = 0, runs: int = 0, **settings: str
) -> dict[str, float]:
    """What bench/main.c prints, once it has verified the result."""
    # The twins that verify a result must not leave threads spinning beside the one being timed.
    waiting = {} if way == "c" else {"OMP_WAIT_POLICY": "passive"}
    done = run(command_for(kernel, way, size, runs), {**WAYS[way].settings, **waiting, **settings})
    figures: dict[str, float] = json.loads(
        done.stdout[done.stdout.index("{") : done.stdout.rindex("}") + 1]
    )
    return figures
