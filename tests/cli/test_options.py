"""Every command reads its options, and nvcc's, in the same way."""

import json

import pytest
from as_a_user import CANNOT_GO_ON, HEDDLE, run

SOURCE = """
#include <stdio.h>
__global__ void k(float *p) { p[0] = p[1] * p[2] + ANSWER; }
int main() { printf("%d", ANSWER); }
"""
FOR_NVCC = [
    "--fmad=false",
    "--std",
    "c++17",
    "--define-macro",
    "ANSWER=42",
    "-O",
    "2",
    "--ftz=true",
]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a.cu").write_text(SOURCE)
    return tmp_path / "a.cu"


def test_check_and_inspect_take_the_same_options_for_nvcc(source):
    assert run(HEDDLE, "check", *FOR_NVCC, source).stdout == "42"
    answer = json.loads(run(HEDDLE, "inspect", *FOR_NVCC, "--json", source).stdout)
    assert [kernel["kernel"] for kernel in answer["kernels"]] == ["k"]


@pytest.mark.parametrize(
    "command", ["check", "compare", "inspect", "occupancy", "devices", "bench"]
)
def test_a_misspelt_option_is_named(command):
    said = run(HEDDLE, command, "--fmadd", status=CANNOT_GO_ON).stderr
    assert said == f"heddle: there is no option --fmadd; `heddle {command} --help` lists them\n"


@pytest.mark.parametrize("words", ["check --device", "inspect -I", "bench --output"])
def test_a_missing_value_is_named(words):
    said = run(HEDDLE, *words.split(), status=CANNOT_GO_ON).stderr
    assert said == f"heddle: {words.split()[1]} needs a value\n"


def test_what_follows_the_program_is_its_own():
    assert run(HEDDLE, "run", "--gpus=2", "echo", "--json", "--", "-x").stdout == "--json -- -x\n"
