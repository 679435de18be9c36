"""A cubin that was made under Heddle runs in a later process, and any other is refused by name."""

import sys
from pathlib import Path

import pytest
from as_a_user import CANNOT_GO_ON, HEDDLE, run

KERNEL = 'extern "C" __global__ void greet() { printf("hello\\n"); }'
LOAD = """
import sys
from ctypes import *
cuda, handle = CDLL("libcuda.so.1"), c_void_p()
CDLL("libcudart.so.13").cudaFree(None)
if not (status := cuda.cuModuleLoad(byref(handle), sys.argv[1].encode())):
    cuda.cuModuleGetFunction(byref(handle), handle, b"greet")
    cuda.cuLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, None, None, None)
    cuda.cuCtxSynchronize()
else:
    print(status)
"""
COMPILE = f"""
import sys
from ctypes import *
nvrtc, program, size = CDLL(sys.argv[1]), c_void_p(), c_size_t()
nvrtc.nvrtcCreateProgram(byref(program), {KERNEL.encode()!r}, b"greet.cu", 0, None, None)
nvrtc.nvrtcCompileProgram(program, 1, (c_char_p * 1)(b"-arch=sm_90"))
nvrtc.nvrtcGetCUBINSize(program, byref(size))
nvrtc.nvrtcGetCUBIN(program, cubin := create_string_buffer(size.value))
open("greet.cubin", "wb").write(cubin.raw)
"""


def load(folder, status=0):
    return run(HEDDLE, "run", sys.executable, "-c", LOAD, "greet.cubin", cwd=folder, status=status)


def make(folder, *before, arch="sm_90"):
    (folder / "greet.cu").write_text(f"#include <stdio.h>\n{KERNEL}")
    run(*before, "nvcc", "-cubin", f"-arch={arch}", "greet.cu", cwd=folder)


@pytest.mark.parametrize("command", ["build", "run"])
def test_nvccs_cubin_runs_later(command, tmp_path):
    make(tmp_path, HEDDLE, command)
    assert load(tmp_path).stdout == "hello\n"


@pytest.mark.parametrize("name", ["libnvrtc.so.13", "libnvrtc.so", "{toolkit}/lib64/libnvrtc.so"])
def test_nvrtcs_cubin_runs_later_however_it_was_loaded(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HEDDLE_CACHE", str(tmp_path / "cache"))
    toolkit = Path(run("which", "nvcc").stdout.strip()).resolve().parents[1]
    run(HEDDLE, "run", sys.executable, "-c", COMPILE, name.format(toolkit=toolkit), cwd=tmp_path)
    assert load(tmp_path).stdout == "hello\n"


def test_a_cubin_from_elsewhere_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HEDDLE_CACHE", str(tmp_path / "cache"))
    make(tmp_path)
    done = load(tmp_path, CANNOT_GO_ON)
    assert done.stdout == "209\n"
    assert "Make it again under `heddle run` or `heddle build`" in done.stderr


def test_a_cubin_for_another_card_is_refused_as_on_the_card(tmp_path):
    make(tmp_path, HEDDLE, "run", arch="sm_80")
    done = load(tmp_path, CANNOT_GO_ON)
    assert done.stdout == "209\n"
    assert "a cubin for sm_80, which the h100 would not run" in done.stderr


def test_a_cubin_that_was_cut_short_is_refused(tmp_path):
    make(tmp_path, HEDDLE, "run")
    cubin = tmp_path / "greet.cubin"
    cubin.write_bytes(cubin.read_bytes()[:-8])
    assert "has been cut short" in load(tmp_path, CANNOT_GO_ON).stderr
