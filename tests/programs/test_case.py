"""The runner of the cases can fail, and for the right reasons."""

import sys
from pathlib import Path

import pytest
from as_a_user import run

SOURCE = """__global__ void k(int *p) {{ p[1] = 0; }} {access}
int main() {{ int *p; cudaMalloc(&p, 4); {allocation}
    k<<<1, 1>>>(p); cudaFree(p); }}
"""
MARK = "// FINDING: out-of-bounds"


@pytest.mark.parametrize(
    ("access", "allocation", "complaint"),
    [
        (MARK, "// NOTE: allocation", ""),
        (MARK, "// NOTE: launch", "line 2: no finding has its launch here"),
        ("", MARK, "line 2: no out-of-bounds finding"),
        ("", "", "line 1: unmarked out-of-bounds finding"),
    ],
)
def test_only_the_first_location_counts(access, allocation, complaint, tmp_path):
    source = tmp_path / "case.cu"
    source.write_text(SOURCE.format(access=access, allocation=allocation))
    done = run(sys.executable, Path(__file__).with_name("case.py"), source, status=bool(complaint))
    assert complaint in done.stderr
