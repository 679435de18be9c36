"""Builds what `load` and `load_inline` are given as `heddle build` would."""

import functools
import os
import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

BUILD_LOADER = Path(__file__).parents[3] / "libheddle-build-loader.so"


def before_import() -> None:
    toolkit = os.environ.get("HEDDLE_TOOLKIT")
    if toolkit and not shutil.which("nvcc") and "CUDA_PATH" not in os.environ:
        os.environ.setdefault("CUDA_HOME", toolkit)


def under_heddle_build(load: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(load)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        additions = {"LD_AUDIT": BUILD_LOADER, "PATH": sysconfig.get_path("scripts")}
        lists = {name: f"{os.environ.get(name, '')}:{more}" for name, more in additions.items()}
        with mock.patch.dict(os.environ, lists):
            return load(*arguments, **options)

    return wrapper


def after_import(cpp_extension: Any) -> None:
    cpp_extension.load = under_heddle_build(cpp_extension.load)
    cpp_extension.load_inline = under_heddle_build(cpp_extension.load_inline)
