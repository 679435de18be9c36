"""CUTLASS's kernels for Hopper give an H100's bits, with no finding."""

from pathlib import Path

import pytest
from as_a_user import HEDDLE, ROOT, run

FOLDER = Path(__file__).with_name("cutlass")
DIGESTS = dict(line.split("\t") for line in (FOLDER / "digests.tsv").read_text().splitlines())
CUTLASS = ROOT / ".venv/cutlass/cutlass_library/source"
FLAGS = "-std=c++17", "-w", "-DNDEBUG", "--expt-relaxed-constexpr", "-arch=sm_90a"
FLAGS += f"-I{CUTLASS}/include", f"-I{CUTLASS}/tools/util/include"


@pytest.mark.parametrize("form", DIGESTS)
def test_a_gemm(form):
    done = run(HEDDLE, "check", *FLAGS, f"-DFORM={form}", FOLDER / "gemm.cu")
    assert done.stdout == DIGESTS[form] + "\n"
    assert done.stderr.endswith("heddle: checked 1 launch of 1 kernel in 1 process\n")
    assert "warning" not in done.stderr and "not checked" not in done.stderr


def test_a_convolution():
    done = run(HEDDLE, "check", *FLAGS, FOLDER / "convolution.cu")
    assert done.stdout == "0 wrong\n"
    assert done.stderr.endswith("built-in suppressions used: cutlass-epilogue\n")
