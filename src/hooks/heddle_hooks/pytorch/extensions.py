"""Builds what `load` and `load_inline` are given as `heddle build` would."""

import functools
import os
import shlex
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

BUILD_LOADER = Path(__file__).parents[3] / "libheddle-build-loader.so"


def under_heddle_build(load: Callable[..., Any], own_nvcc: str) -> Callable[..., Any]:
    @functools.wraps(load)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        additions = {"LD_AUDIT": BUILD_LOADER, "PATH": sysconfig.get_path("scripts")}
        lists = {name: f"{os.environ.get(name, '')}:{more}" for name, more in additions.items()}
        # ninja builds again when a command changes, so a card's run never gets these objects.
        nvcc = "env UNDER_HEDDLE=1 " + os.environ.get("PYTORCH_NVCC", shlex.quote(own_nvcc))
        with mock.patch.dict(os.environ, lists, PYTORCH_NVCC=nvcc):
            return load(*arguments, **options)

    return wrapper


def after_import(cpp_extension: Any) -> None:
    nvcc = f"{cpp_extension.CUDA_HOME}/bin/nvcc"
    cpp_extension.load = under_heddle_build(cpp_extension.load, nvcc)
    cpp_extension.load_inline = under_heddle_build(cpp_extension.load_inline, nvcc)
