"""Reads the rows of libraries.def for which Heddle builds a library of its own."""

import re
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("libraries.def")


class Library(NamedTuple):
    name: str
    title: str
    prefix: str
    majors: str
    status: str
    refusal: str
    headers: str
    graphics_headers: str = ""


def libraries() -> dict[str, Library]:
    rows = re.findall(r"^STAND_IN\((.*?)\)", TABLE.read_text(), re.MULTILINE | re.DOTALL)
    listed = (Library(*(field.strip().strip('"') for field in row.split(","))) for row in rows)
    return {library.name: library for library in listed}
