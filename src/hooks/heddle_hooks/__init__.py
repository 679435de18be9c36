"""Fits Python frameworks to the virtual GPU. Each costs nothing until the program imports it."""

import os
import sys

# For a framework's module: the module here, whose before_import() and after_import() are called.
HOOKS = {
    "torch": "pytorch",
    "torch._inductor.config": "pytorch.inductor",
    "torch._inductor.runtime.benchmarking": "pytorch.inductor_timing",
    "torch._inductor.runtime.cache_dir_utils": "pytorch.inductor_cache",
    "torch._inductor.runtime.triton_heuristics": "pytorch.inductor_tuning",
    "torch.autograd.profiler": "pytorch.profiler",
    "torch.utils.cpp_extension": "pytorch.extensions",
    "triton": "triton_hooks",
    "taichi": "taichi_hooks",
    "_pytest.config": "pytest_hooks",
}


def install() -> None:
    from heddle_hooks.imports import ImportWatcher

    sys.meta_path.insert(0, ImportWatcher())


def is_checking() -> bool:
    return os.environ.get("HEDDLE_MODE") in ("check", "debug")


def is_debugging() -> bool:
    return "HEDDLE_DEBUGGER" in os.environ
