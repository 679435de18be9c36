"""Holds the files under a folder to its directions.txt, and names each use that goes against it.

usage: directions.py FOLDER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
DEFINITION = re.compile(r"^(\w[^\n;{}(]*?)\b(\w+)\([^;{}]*\)\n\{", re.MULTILINE)
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)

Directions = dict[str, set[str]]


def read_directions(path: Path) -> Directions:
    directions: Directions = {}
    for line in path.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            part, _, uses = line.partition(":")
            if below := set(uses.split()) - directions.keys():
                sys.exit(f"{path}: {part} names {' '.join(sorted(below))}, which is not above it")
            directions[part] = {part, "base", *uses.split()}
    return directions


def part_of(name: PurePath, directions: Directions) -> str | None:
    def fits(part: str) -> bool:
        return name.is_relative_to(part) or PurePath("/", name).match(f"/{part}")

    return max(filter(fits, directions), key=len, default=None)


def uses_in(texts: dict[PurePath, str]) -> Iterator[tuple[PurePath, PurePath, str]]:
    """Each file, a file that it uses, and how. A call needs no include where the toolkit's headers
    declare it, so calls count too; but names are unique only inside a folder."""
    definitions = {name: DEFINITION.findall(text) for name, text in texts.items()}
    homes = {
        (name.parts[0], function): name
        for name, found in definitions.items()
        for head, function in found
        if name.suffix == ".c" and not re.search("static|ALWAYS_INLINE", head)
    }
    for name, text in texts.items():
        for included in map(PurePath, INCLUDE.findall(text)):
            if included in texts:
                yield name, included, f"includes {included}"
        own = {function for _, function in definitions[name]}
        called = set(re.findall(r"(?<![\w.>])(\w+)\(", COMMENT_OR_STRING.sub("", text))) - own
        for function in sorted(called) if name.suffix == ".c" else ():
            if home := homes.get((name.parts[0], function)):
                yield name, home, f"calls {function}()"


def violations(folder: Path) -> Iterator[str]:
    directions = read_directions(folder / "directions.txt")
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".c", ".h", ".def"))
    texts = {PurePath(path.relative_to(folder)): path.read_text() for path in paths}
    parts = {name: part_of(name, directions) for name in texts}
    for name in (name for name, part in parts.items() if not part):
        yield f"{folder / name}: directions.txt has no part for it"
    for user, used, how in uses_in(texts):
        part = parts[user]
        if part and parts[used] not in directions[part]:
            yield f"{folder / user}: {how}, and {part} may not use {parts[used]}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or 0)
