"""Triton: the PTX of its cubins, and autotuning where time means nothing."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from heddle_hooks import is_checking, is_debugging


def parameter_list(ir: str) -> str:
    """The kernel's names and types, which its PTX lacks. src/debug/state/parameters.c reads it."""
    heading = re.search(r"tt\.func public .*", ir)
    found = re.findall(r"[(,] ?%(\w+): (?:!tt\.ptr<(\w+)|([\w!]+))", heading[0] if heading else "")
    listed = ", ".join(f"{name} {plain or target + '*'}" for name, target, plain in found)
    return f"\n// Parameters for heddle debug: {listed}\n"


def keep_ptx(module: Any, function: Any, name: str, files: dict[str, str], digest: str) -> None:
    """The cubin may have been made before Heddle's cache was cleared, or without Heddle."""
    from heddle_hooks import driver

    by_suffix = {Path(key).suffix: Path(path) for key, path in files.items()}
    if {".cubin", ".ptx"} <= by_suffix.keys():
        cubin, ptx = by_suffix[".cubin"].read_bytes(), by_suffix[".ptx"].read_bytes()
        if is_debugging() and ".ttir" in by_suffix:
            ptx += parameter_list(by_suffix[".ttir"].read_text(errors="replace")).encode()
        driver.keep_ptx(cubin, len(cubin), ptx)


def benchmarker_of(tuner: Any) -> Callable[..., list[float]]:
    """All configurations tie, so the first that fits the card is chosen. Any of them may win on a
    real card, so `check` runs each once."""

    def benchmark(launch: Callable[[], None], quantiles: Any) -> list[float]:
        # Each tuning has a dictionary of its own.
        runs_each = is_checking() and not is_debugging()
        if runs_each or getattr(tuner, "heddle_tuned", None) is not tuner.nargs:
            launch()
            tuner.heddle_tuned = tuner.nargs
        return [1.0] * len(quantiles)

    return benchmark


def tune_without_cache(tuner: Any, key: Any, configs: Any, tune: Callable[[], None]) -> bool:
    tune()
    return False


def after_import(triton: Any) -> None:
    tuner = getattr(getattr(triton, "runtime", None), "Autotuner", None)
    if not tuner:
        return  # a module of the program's own
    # Older releases assign to it.
    tuner.do_bench = property(benchmarker_of, lambda tuner, value: None)
    tuner.check_disk_cache = tune_without_cache
    hooks = getattr(getattr(triton, "knobs", None), "runtime", None)
    if hasattr(hooks, "kernel_load_start_hook"):
        triton.knobs.runtime.kernel_load_start_hook.add(keep_ptx)
