"""`instruction_forms.py FIRST STEP` prints a digest of what every STEPth conformance case writes,
among those for the instructions that compiled code may do without their handlers."""

import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "conformance"))
import suite

from driver import Gpu

COMPILED = re.compile(
    r"(add|sub|neg|mul|mad|shl|shr|and|or|xor|not|abs|min|max|popc|clz|brev|bfe|shf|div|rem|selp"
    r"|fma|rcp|sqrt|rsqrt|ex2|copysign|bfi|lop3|prmt|setp|cvta?|mov|ld|st|shfl|vote|cp\.async)\b"
    r"(?!.*(e4m3|e5m2|tf32|satfinite|relu))"
)

if __name__ == "__main__":
    chosen = [case for case in suite.instruction_cases() if COMPILED.match(case.name)]
    cases = chosen[int(sys.argv[1]) :: int(sys.argv[2])]
    for case, output in zip(cases, Gpu().run(cases), strict=False):
        print(case.name, suite.digest(output))
