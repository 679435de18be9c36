"""PyTorch and Triton, from a warm cache."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from measure import HEDDLE, run
from targets import ROUNDS, at_most

PYTHON = str(Path(__file__).parents[1] / ".venv/pytorch/bin/python")
JOBS = str(Path(__file__).parent / "triton_jobs.py")


def seconds_of(*command: str) -> float:
    start = time.perf_counter()
    run(list(command), {})
    return time.perf_counter() - start


def pytorch() -> None:
    turns = [
        (
            seconds_of(PYTHON, "-c", "import torch"),
            seconds_of(HEDDLE, "check", PYTHON, JOBS, "small"),
        )
        for _ in range(ROUNDS)
    ]
    alone, checked = map(min, zip(*turns, strict=True))
    print(f"\nimporting PyTorch {alone:.2f} s; checking a small Triton kernel too {checked:.2f} s")
    at_most("checking a small Triton kernel, s beyond the import", checked - alone, 2)
    for mode in ("run", "check"):
        tries = [
            json.loads(run([HEDDLE, mode, PYTHON, JOBS, "matmul"], {}).stdout) for _ in range(3)
        ]
        first, best = (min(got[name] for got in tries) for name in ("first", "best"))
        print(
            f"{mode}: Triton's fp16 matmul of 1024 cubed, {first:.3f} s at first, {best:.3f} s later"
        )
        if mode == "run":
            at_most("that matmul's first launch, s", first, 0.5)


REPORTS: dict[str, Callable[[], None]] = {"pytorch": pytorch}
