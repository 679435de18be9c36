"""What is particular to libcuda's exports: see exports/generate.py."""

import re
from collections import defaultdict

from headers import Function, Toolkit, families_of

END_CALL = "end_driver_call"


def epilogue(toolkit: Toolkit, functions: dict[str, Function]) -> str:
    """For cuGetProcAddress. The names of the typedefs say which release brought each version."""
    text = toolkit.text_of("cudaTypedefs.h") + toolkit.text_of("cudaProfilerTypedefs.h")
    releases = defaultdict(set)
    for family, release in re.findall(r"PFN_(\w+?)_v(\d+)\)", text):
        releases[family].add(int(release))
    rows = []
    for family, versions in families_of(functions).items():
        known = [0] * len(versions) + sorted(releases[family])
        for function, release in zip(reversed(versions), reversed(known), strict=False):
            variants = (function.name + suffix for suffix in ("_ptds", "_ptsz", ""))
            per_thread = next(name for name in variants if name in functions)
            rows.append(
                f'    {{"{family}", {release}, exported_{function.name}, exported_{per_thread}}},\n'
            )
    return f"const EntryPoint entry_points[] = {{\n{''.join(rows)}    {{0}}}};\n"
