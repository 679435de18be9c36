"""Programs print on the virtual GPU what they printed on an H100. See docs/internals/conformance.md."""

import re
import subprocess
from pathlib import Path

import pytest
from as_a_user import HEDDLE

RECORDED = Path(__file__).parent
FLAGS = ["-std=c++20", "--extended-lambda", "-w", "-lcuda", "-lcublas", "-lcufft"]
ANSWERING = "runtime_edges", "driver_edges", "options", "library_options"
ANSWERING += "clusters", "tensor_maps", "sharing", "conditionals", "nested"
ANSWERING += "sparse_edges", "math_edges"
# The card cuts the sum of two slices in a way that shows in one lookup of a thousand.
KNOWN_TO_DIFFER = "f32 3D\t"


def printed(program, *arguments):
    source = RECORDED / f"{program}.cu"
    own = re.search(r"^// FLAGS: (.*)", source.read_text(), re.MULTILINE)
    command = [HEDDLE, "run", *FLAGS, *(own[1].split() if own else []), source, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def groups(program):
    text = (RECORDED / f"{program}.tsv").read_text()
    found = re.findall(r"^# (\w+)\n([^#]*)", text, re.MULTILINE)
    return [pytest.param(program, name, answers, id=name) for name, answers in found]


@pytest.mark.parametrize(
    ("program", "group", "answers"), [group for program in ANSWERING for group in groups(program)]
)
def test_the_api_answers_as_the_card_does(program, group, answers):
    assert printed(program, group) == answers


@pytest.mark.parametrize("program", ["numerics", "filtering", "tensor_copies"])
def test_results_have_the_cards_bits(program):
    def compared(text):
        return [line for line in text.splitlines() if not line.startswith(KNOWN_TO_DIFFER)]

    assert compared(printed(program)) == compared((RECORDED / f"{program}.tsv").read_text())
