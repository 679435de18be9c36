"""The libraries as a whole: what they export, what they refuse, and the one for CUDA 12."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

HEDDLE = Path(os.environ["HEDDLE"])
LIBRARIES = HEDDLE.parent.parent / "lib/heddle"
CANNOT_GO_ON = 125
PRELUDE = f"""
from ctypes import *
import os, struct
cuda = CDLL("{LIBRARIES}/libcuda.so.1")
rt = CDLL("{LIBRARIES}/libcudart.so.13")
rt12 = CDLL("{LIBRARIES}/libcudart.so.12")
handle = c_void_p()
HEAD = b".version 7.0\\n.target sm_75\\n.address_size 64\\n"
class dim3(Structure):
    _fields_ = [(axis, c_uint) for axis in "xyz"]
"""


def run(script):
    command = [HEDDLE, "run", sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("call", "result", "words"),
    [
        ("rt.cudaImportExternalMemory(0, 0)", 801, "does not support cudaImportExternalMemory"),
        ("cuda.cuMemMapArrayAsync_ptsz(0, 0, 0)", 801, "does not support cuMemMapArrayAsync"),
        ("cuda.cuGetExportTable(byref(handle), 0)", 801, "-cudart shared"),
        ("cuda.cuModuleLoadData(byref(handle), b'\\x7fELF' + bytes(60))", 200, "is no cubin"),
        ("cuda.cuModuleLoadData(byref(handle), b'int main;')", 200, "not PTX, a cubin or a fatbin"),
        ("cuda.cuModuleLoadData(byref(handle), HEAD + b'.entry (')", 218, "line 4"),
    ],
)
def test_a_refusal_names_its_cause(call, result, words):
    done = run(f"rt.cudaFree(None); print({call})")
    assert (done.returncode, done.stdout) == (CANNOT_GO_ON, f"{result}\n")
    assert words in done.stderr


def test_ptx_saved_on_windows_loads():
    done = run("""
        text = b"\\xef\\xbb\\xbf// A title\\n\\n" + HEAD + b".visible .entry k() { ret; }\\n"
        rt.cudaFree(None)
        print(cuda.cuModuleLoadData(byref(handle), text.replace(b"\\n", b"\\r\\n")),
              cuda.cuModuleGetFunction(byref(handle), handle, b"k"),
              cuda.cuLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, None, None, None))
    """)
    assert (done.returncode, done.stdout) == (0, "0 0 0\n")


def test_per_thread_calls_use_another_stream():
    done = run("""
        ids = [c_uint64() for _ in range(3)]
        rt.cudaStreamGetId(None, byref(ids[0]))
        rt.cudaStreamGetId_ptsz(None, byref(ids[1]))
        rt.cudaStreamGetId(c_void_p(2), byref(ids[2]))
        print(ids[0].value != ids[1].value == ids[2].value)
    """)
    assert done.stdout == "True\n"


def test_cuda_12_has_its_own_layouts_and_errors():
    done = run("""
        card = create_string_buffer(b"?" * 1040)
        rt12.cudaGetDeviceProperties_v2(card, 0)
        # clockRate, major, multiProcessorCount, sharedMemPerBlockOptin, and the byte after the end.
        print([struct.unpack_from("i", card, at)[0] for at in (348, 360, 388, 696)], card[1032])
        rt12.cudaMallocManaged(byref(handle), c_size_t(4), 1)
        print(rt12.cudaMemPrefetchAsync(handle, c_size_t(4), -1, None))
        cuda.cuLibraryLoadData(byref(handle), HEAD + b".entry k() { ret; }", *[None] * 6)
        cuda.cuLibraryGetKernel(byref(handle), handle, b"k")
        shape = dim3(1, 1, 1), dim3(1025, 1, 1)
        print([each.cudaLaunchKernel(handle, *shape, None, None, None) for each in (rt12, rt)])
    """)
    assert done.stdout == "[1980000, 9, 132, 232448] b'?'\n0\n[9, 1]\n"


def test_a_forked_child_is_refused_as_on_a_card():
    done = run("""
        rt.cudaFree(None)
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), rt.cudaFree(None))
        else:
            os._exit(rt.cudaFree(None))
    """)
    assert (done.returncode, done.stdout) == (0, "3 0\n")
    assert "fork" in done.stderr
