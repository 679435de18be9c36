"""Prints docs/reference/api-functions.md, given the folder of the built libcuda and libcudart."""

import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

INTRODUCTION = """\
# Supported API functions

<!-- Written by `make docs`. -->

Every function of the toolkit's driver and runtime headers is exported. Those below work, in their
per-thread (`_ptds`, `_ptsz`) forms too, and a test calls each. [The CUDA API](api.md) says how they
behave. Any other is [not supported](unsupported.md).
"""
# It only explains why NVIDIA's static runtime cannot be served.
ONLY_REFUSES = {"cuGetExportTable"}
LIBRARIES = {"Runtime API": "libcudart.so.13", "Driver API": "libcuda.so.1"}
# The first pattern that a name has in it gives its group.
GROUPS = {
    "Graphs": "Graph|UserObject",
    "Memory pools": "Pool|(Malloc|Alloc|Free)Async",
    "Streams and events": "Stream|Event|HostFunc",
    "Copies and fills": "Memcpy|Memset",
    "Arrays, textures and surfaces": "Array|Tex|Surf|Channel",
    "Code and launches": "Module|Library|Link|Kernel|Func|Launch|Occupancy|Symbol",
    "Devices and contexts": "Device(?!Pointer)|Ctx",
    "Memory": "Mem|Malloc|Free|Host|Pointer",
    "Others": "",
}


def section(title: str, library: Path) -> str:
    symbols = subprocess.run(["nm", library], stdout=subprocess.PIPE, text=True, check=True).stdout
    groups = defaultdict(list)
    for name in sorted(
        set(re.findall(r" [tT] own_(cu\w+?)(?:_v\d)?$", symbols, re.MULTILINE)) - ONLY_REFUSES
    ):
        group = next(group for group, pattern in GROUPS.items() if re.search(pattern, name))
        groups[group].append(f"`{name}`")
    lists = (
        f"### {group}\n\n{textwrap.fill(', '.join(groups[group]), 100)}\n"
        for group in sorted(groups)
    )
    return "\n".join([f"## {title}\n", *lists])


def main() -> None:
    sections = (section(title, Path(sys.argv[1]) / name) for title, name in LIBRARIES.items())
    print("\n".join([INTRODUCTION, *sections]), end="")


if __name__ == "__main__":
    main()
