"""Reads the tables in src/ptx, which say what Heddle supports."""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parents[2] / "src" / "ptx"


class Row(NamedTuple):
    types: str
    roles: list
    family: str


def spellings(file, macro, section=None):
    """Of several spellings of one name, the first."""
    text = (FOLDER / file).read_text()
    text = text.partition(f"/* {section} */")[2].partition("\n\n")[0] if section else text
    first = {}
    for name, spelling in re.findall(rf'^({macro}\(\w+), +"(.*?)"', text, re.MULTILINE):
        first.setdefault(name, spelling)
    return list(first.values())


TYPES = spellings("types.def", "TYPE")
MODIFIERS = spellings("modifiers.def", "(?:MODIFIER|SPACE|ORDER|SCOPE|PROXY)")
TEXTURE_MODIFIERS = spellings("modifiers.def", "MODIFIER", "Textures and surfaces")
LATER_MODIFIERS = spellings("modifiers.def", "MODIFIER", "Only sm_100 and later")
LATER_ROWS = {"st.bulk", "clusterlaunchcontrol.try_cancel", "clusterlaunchcontrol.query_cancel"}
SPECIALS = spellings("specials.def", "SPECIAL")
ROWS = {
    spelling: Row(types, roles.split(","), family)
    for spelling, types, roles, family in re.findall(
        r'^OP\(\w+, +"([\w.]+)", +(.*?), +"(.*?)", +\w+, +(\w+)\)',
        (FOLDER / "ops.def").read_text(),
        re.MULTILINE,
    )
}
TYPE_SETS = dict(re.findall(r"^ +(\w+) = ([\w |]+),", (FOLDER / "type_sets.h").read_text(), re.M))


def types_in(expression):
    """The types in a set such as `INTS | F32`. Empty for ANY and UNTYPED."""
    names = [name.strip() for name in expression.split("|")]
    found = [name.lower() for name in names if name.lower() in TYPES]
    return found + [
        each for name in names if name in TYPE_SETS for each in types_in(TYPE_SETS[name])
    ]


def opcode_of(mnemonic):
    """Empty if the table has none."""
    while mnemonic and mnemonic not in ROWS:
        mnemonic = mnemonic.rpartition(".")[0]
    return mnemonic


def types_of(mnemonic):
    return [word for word in mnemonic.split(".") if word in TYPES]
