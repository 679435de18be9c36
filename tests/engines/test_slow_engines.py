"""The comparison of the engines, over more kernels and over single instructions."""

import pytest
from test_engines import compare_engines, needs_llvm


@needs_llvm
@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        ("indexed_kernels.py", (0, 40)),
        ("gathering_kernels.py", (0, 60)),
        ("general_kernels.py", (0, 60)),
        ("instruction_forms.py", (0, 1)),
    ],
)
def test_engines_agree_widely(tmp_path, script, arguments):
    compare_engines(tmp_path, script, arguments)
