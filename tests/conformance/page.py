"""Writes docs/reference/instructions.md from the opcode table and the recorded cases."""

import re
from collections import defaultdict
from pathlib import Path

import suite
import tables

PAGE = Path(__file__).resolve().parents[2] / "docs/reference/instructions.md"
OPENING = """# PTX instructions

<!-- Written by `make docs`. -->

The virtual GPU runs these instructions. The types and modifiers are those that are compared with an
H100: see [conformance](../internals/conformance.md). Any other instruction is
[not supported](unsupported.md#instructions).

| Instruction | Types | Modifiers |
|---|---|---|
"""
LATER = """
## sm_100 and later

What the plain targets add runs too. It follows the PTX ISA, and has not been compared with a card.

- `add`, `sub`, `mul` and `fma` on `f32x2`, and on f32 with f16 or bf16 sources
- `min` and `max` of three, and `cvt.satfinite` to tf32 with every rounding
- Loads and stores of 32 bytes, `st.bulk`, and `st.async` and `red.async` to global memory
- Bulk copies with `cp_mask`, and tensor copies with `tile::gather4`
- `clusterlaunchcontrol`. A request to cancel always fails, as a card's may, and the summary says so
"""


def words_by_opcode():
    """What follows each opcode in the cases that have a recording."""
    digests, words = suite.recorded(), defaultdict(set)
    cases = suite.instruction_cases() + suite.kernel_cases(40)
    text = "".join(case.ptx for case in cases if case.name in digests)
    for mnemonic in set(re.findall(r"(?<=[\s;{])[a-z][\w.:]*", text)):
        opcode = tables.opcode_of(mnemonic)
        words[opcode] |= set(mnemonic[len(opcode) :].split(".")[1:])
    return words


def row(opcode, words):
    if tables.ROWS[opcode].family == "texture":
        return f"| `{opcode}` | | compared through whole programs |\n"
    types = " ".join(name for name in tables.TYPES if name in words)
    return f"| `{opcode}` | {types} | {' '.join(sorted(words - set(tables.TYPES)))} |\n"


def page(words):
    recorded = sorted(tables.ROWS.keys() - tables.LATER_ROWS)
    rows = "".join(row(opcode, words.get(opcode, set())) for opcode in recorded)
    specials = ", ".join(f"`{name}`" for name in tables.SPECIALS)
    return f"{OPENING}{rows}{LATER}\n## Special registers\n\n{specials}.\n"


if __name__ == "__main__":
    PAGE.write_text(page(words_by_opcode()))
