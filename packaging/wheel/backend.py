"""scikit-build-core makes the wheel, and auditwheel then adds the system's libraries to it."""

import importlib.metadata
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]


def build_wheel(folder: str, settings: Any = None, metadata_folder: str | None = None) -> str:
    if subprocess.run(["scripts/setup", "wheel"]).returncode:
        raise SystemExit("Heddle's engine cannot be built without those packages")
    nvcc = importlib.metadata.distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13/bin/nvcc")
    settings = {"cmake.define.HEDDLE_NVCC": str(nvcc)} | (settings or {})
    with tempfile.TemporaryDirectory() as work:
        plain = Path(work, build.build_wheel(work, settings))
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", f"{work}/whole"]
        subprocess.run([*repair, "--exclude", "libnv*", plain], check=True)
        (whole,) = Path(work, "whole").iterdir()
        os.makedirs(folder, exist_ok=True)
        Path(folder, whole.name).write_bytes(whole.read_bytes())
    return whole.name
