"""Every instruction, and random kernels, against what an H100 gave. See docs/internals/conformance.md."""

import os
import subprocess
import sys
from pathlib import Path

import page
import pytest
import suite
import tables

FOLDER = Path(__file__).parent
# These end a launch or need a texture object, so the test programs cover them.
TESTED_ELSEWHERE = {"trap", "brkpt", "tex", "tld4", "txq", "suld", "sust", "suq"}
# tests/recorded/tensor_copies.cu has these.
RECORDED_ELSEWHERE = {"im2col", "im2col_no_offs"}
# An H100 lacks these, so tests/programs/isa/blackwell.cu goes by the PTX ISA.
LATER_TYPES = dict.fromkeys(("add", "sub", "mul", "fma"), "f32x2")
LATER_TYPES |= {"st.async": "b8 u8 s8 b16 u16 s16", "red.async": "s64"}
ALL_VECTORS = ["--vectors", "avx512", "avx2", "baseline"]
needs_jit = pytest.mark.skipif(os.environ.get("HEDDLE_HAS_JIT") == "0", reason="built without LLVM")


def replay(engine, *options):
    command = [os.environ["HEDDLE"], "run", sys.executable, "-B", FOLDER / "replay.py", *options]
    settings = os.environ | {"HEDDLE_ENGINE": engine}
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def words():
    return page.words_by_opcode()


def test_every_instruction_gives_what_the_card_gives():
    replay("interpreter", *ALL_VECTORS)


def test_random_kernels_give_what_the_card_gives():
    replay("interpreter", "--kernels", str(suite.KERNEL_COUNT), *ALL_VECTORS)


@needs_jit
def test_compiled_instructions_give_what_the_card_gives():
    replay("jit", "--every", "61")


@needs_jit
def test_compiled_kernels_give_what_the_card_gives():
    replay("jit", "--kernels", "12")


def test_every_row_and_type_has_a_recording(words):
    for opcode in tables.ROWS.keys() - TESTED_ELSEWHERE - tables.LATER_ROWS:
        assert opcode in words
        missing = set(tables.types_in(tables.ROWS[opcode].types)) - words[opcode]
        assert missing == set(LATER_TYPES.get(opcode, "").split()), opcode


def test_every_modifier_and_type_has_a_recording(words):
    used = set().union(*words.values(), *(opcode.split(".") for opcode in words))
    excused = {*tables.TEXTURE_MODIFIERS, *tables.LATER_MODIFIERS, "f32x2", *RECORDED_ELSEWHERE}
    assert set(tables.MODIFIERS + tables.TYPES) - used <= excused


def test_the_page_of_instructions_is_current(words):
    assert page.PAGE.read_text() == page.page(words), "run `make docs`"
