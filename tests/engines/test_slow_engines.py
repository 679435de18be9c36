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
    ],
)
@pytest.mark.parametrize("mode", ["run", "check", "profile"])
def test_engines_agree_widely(tmp_path, script, arguments, mode):
    compare_engines(tmp_path, script, arguments, mode=mode)


@needs_llvm
@pytest.mark.parametrize("vectors", ["avx512", "avx2"])
@pytest.mark.parametrize("mode", ["run", "check"])
def test_instructions_agree(tmp_path, mode, vectors):
    compare_engines(tmp_path, "instruction_forms.py", (0, 1), vectors, mode)
