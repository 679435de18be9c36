"""What pip installs from the checkout's last commit, used with no checkout and no system CUDA."""

import shutil
import sys

import pytest
from as_a_user import EXAMPLES, FOUND_ERRORS, ROOT, run

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(saxpy CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_executable(saxpy saxpy_wrong.cu)
target_link_libraries(saxpy CUDA::cudart CUDA::cuda_driver CUDA::nvrtc)
"""
TEST = """import ctypes
def test_a_copy_to_nowhere():
    ctypes.CDLL("libcudart.so").cudaMemcpy(None, b"text", ctypes.c_size_t(4), 1)
"""


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel") / "venv"
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", f"git+file://{ROOT}", "pytest", "numpy")
    return folder


@pytest.fixture
def alone(venv, tmp_path):
    """Runs a command in a private view of the files, where those folders are empty."""
    hide = 'for f in "$0" /usr/local/cuda*/; do mount -t tmpfs none "$f"; done; exec "$@"'
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    settings = [f"PATH={venv}/bin:/usr/bin", f"HOME={tmp_path}"]
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, ROOT, "env", "-i"]
    return lambda *command, status=0: run(*prefix, *settings, *command, cwd=tmp_path, status=status)


def test_a_source_file(alone):
    done = alone("heddle", "check", "saxpy_wrong.cu", status=FOUND_ERRORS)
    assert "saxpy_wrong.cu:8: error" in done.stderr
    assert "compiled in" in alone("heddle", "run", "--engine=jit", "--verbose", "saxpy.cu").stderr


def test_a_cmake_project(alone, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    alone("heddle", "build", "cmake", "-B", "build")
    alone("heddle", "build", "cmake", "--build", "build")
    done = alone("heddle", "check", "build/saxpy", status=FOUND_ERRORS)
    assert "saxpy_wrong.cu:8: error" in done.stderr


def test_the_debugger(alone, tmp_path):
    (tmp_path / "commands").write_text("break multiply\nrun\nfinish\nwhy c[13]\n")
    assert "a[12..27]" in alone("sh", "-c", "heddle debug wrong_numbers.cu <commands").stdout
    alone("test", "-f", alone("heddle", "debug", "--help").stdout.split()[-1])


def test_the_python_package(alone):
    assert alone("heddle", "run", "python", "python/arrays.py").stdout.count("agrees") == 6


def test_the_pytest_option(alone, tmp_path):
    (tmp_path / "test_copy.py").write_text(TEST)
    done = alone("pytest", "--heddle", "test_copy.py", status=FOUND_ERRORS)
    assert "test_copy.py:3: error" in done.stdout and "1 failed" in done.stdout


def test_the_package_alone(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    source = shutil.copytree(ROOT / "python", tmp_path / "python")
    run(tmp_path / "venv/bin/pip", "install", source)
    assert (
        "fft" in run(tmp_path / "venv/bin/python", "-c", "from heddle import *; print(fft)").stdout
    )
