"""torch.compile's candidates run once each, and tie."""

from collections.abc import Callable
from typing import Any


def run_once(candidate: Callable[[], Any], *arguments: Any, **options: Any) -> float:
    candidate()
    return 1.0


def after_import(benchmarking: Any) -> None:
    benchmarking.benchmarker.benchmark_gpu = run_once
    benchmarking.benchmarker.benchmark_gpu_with_cuda_graph = run_once
