"""Builds what `load` and `load_inline` are given as `heddle build` would."""

import functools
import inspect
import json
import os
import shlex
import sys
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


def with_own_lines(source: Any, caller: Path) -> Any:
    """If the text stands as it is in the caller's file, findings then name that file."""
    if isinstance(source, list):
        return [with_own_lines(each, caller) for each in source]
    script = caller.read_text(errors="replace") if source and caller.is_file() else ""
    if not source or script.count(source) != 1:
        return source
    line = script.count("\n", 0, script.index(source)) + 1
    return f"#line {line} {json.dumps(str(caller), ensure_ascii=False)}\n{source}"


def blaming_caller(load_inline: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(load_inline)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        given = inspect.signature(load_inline).bind(*arguments, **options).arguments
        caller = Path(sys._getframe(1).f_code.co_filename).absolute()
        return load_inline(
            **given | {"cuda_sources": with_own_lines(given.get("cuda_sources"), caller)}
        )

    return wrapper


def after_import(cpp_extension: Any) -> None:
    root = cpp_extension.get_default_build_root
    cpp_extension.get_default_build_root = lambda: os.path.join(root(), "heddle")
    nvcc = f"{cpp_extension.CUDA_HOME}/bin/nvcc"
    cpp_extension.load = under_heddle_build(cpp_extension.load, nvcc)
    cpp_extension.load_inline = blaming_caller(under_heddle_build(cpp_extension.load_inline, nvcc))
