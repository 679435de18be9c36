"""A stand-in exports all that a program can call in NVIDIA's library, so that none dies unexplained."""

import re
import shutil
from pathlib import Path

import pytest
from as_a_user import CANNOT_GO_ON, HEDDLE, run

TOOLKIT = Path(shutil.which("nvcc")).resolve().parents[1]


def exported(library):
    return set(re.findall(r" T (cu\w+)", run("nm", "-D", "--defined-only", library).stdout))


@pytest.fixture(scope="module")
def declared():
    text = "".join(path.read_text("latin-1") for path in TOOLKIT.glob("include/cu*.h"))
    return set(re.findall(r"(cu\w+)\s*\(", text))


# The floor shows that the headers were read. Two libraries have fewer than 50 functions.
@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("libcudart.so.13", 50),
        ("libcublas.so.13", 50),
        ("libcublasLt.so.13", 40),
        ("libcufft.so.12", 50),
        ("libcurand.so.10", 20),
        ("libcusparse.so.12", 50),
        ("libcusolver.so.12", 50),
    ],
)
def test_every_declared_function_is_exported(name, floor, declared):
    wanted = exported(next(TOOLKIT.glob(f"lib*/{name}"))) & declared
    assert len(wanted) > floor
    assert not wanted - exported(HEDDLE.parent.parent / "lib/heddle" / name)


@pytest.mark.parametrize(
    ("header", "library", "call", "result"),
    [
        ("cufftXt.h", "cufft", "cufftXtSetGPUs(0, 0, 0)", "CUFFT_NOT_SUPPORTED"),
        ("cublasXt.h", "cublas", "cublasXtGetNumBoards(0, 0, 0)", "CUBLAS_STATUS_NOT_SUPPORTED"),
        ("cusparse.h", "cusparse", "cusparseSpMMOp(0, 0)", "CUSPARSE_STATUS_NOT_SUPPORTED"),
        ("cusolverRf.h", "cusolver", "cusolverRfAnalyze(0)", "CUSOLVER_STATUS_NOT_SUPPORTED"),
        ("cublas.h", "cublas", "cublasSasum(0, 0, 0)", "0"),
    ],
)
def test_a_missing_function_names_itself(header, library, call, result, tmp_path):
    source = tmp_path / "missing.cu"
    source.write_text(f"""#include <{header}>
        #include <stdio.h>
        int main() {{ puts({call} == {result} ? "refused" : "taken"); }}""")
    done = run(HEDDLE, "run", f"-l{library}", source, status=CANNOT_GO_ON)
    assert done.stdout == "refused\n"
    assert f"does not support {call.partition('(')[0]}\n" in done.stderr


@pytest.mark.parametrize(
    ("function", "option"),
    [("cuInit", "-lcuda"), ("cublasLtCreate", "-lcublasLt"), ("cufftCreate", "-lcufft")],
)
def test_a_link_error_names_the_library(function, option, tmp_path):
    source = tmp_path / "unlinked.cu"
    source.write_text(f'extern "C" int {function}();\nint main() {{ return {function}(); }}')
    assert f"add {option} before" in run(HEDDLE, "run", source, status=CANNOT_GO_ON).stderr
