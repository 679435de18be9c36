"""Deletes each barrier, fence and wait in turn from the tests' correct programs.

Each deletion must give a finding, unless its line is marked `// REDUNDANT: why`, or `// UNSEEN: why`
for a mistake that the checkers are known to miss.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from as_a_user import HEDDLE, ROOT

# The tests of the API wait in order to see a status or a time, and are left out.
PROGRAMS = [
    "tests/programs/check/no_races.cu",
    "tests/programs/check/idioms.cu",
    "tests/programs/check/stream_idioms.cu",
    "tests/programs/isa/libraries.cu",
]
STATEMENT = re.compile(
    r"""^\s*(
        __sync(threads|warp)\( | __threadfence | __pipeline_wait | asm\ volatile\("bar\.
        | [\w:<>().]*\.(sync|wait|consumer_wait|arrive_and_wait|join|get)\( | cg::(sync|wait)\(
        | OK\(cuda(Device|Stream|Event)Synchronize | OK\(cudaStreamWaitEvent
    ).*;(?=\s*(//.*)?$)""",
    re.VERBOSE,
)
# Without these the program is no longer one that runs to its end.
KEPT = re.compile(r"\.join\(|// REQUIRED")


def deletions(name):
    lines = (ROOT / name).read_text().splitlines()
    return [
        (name, number)
        for number, line in enumerate(lines)
        if STATEMENT.match(line) and not KEPT.search(line)
    ]


def outcome(deletion):
    name, number = deletion
    source = ROOT / name
    lines = source.read_text().splitlines()
    way = next(
        (line[len("// RUN: ") :] for line in lines if line.startswith("// RUN: check")), "check"
    )
    mark = re.search(r"// (REDUNDANT|UNSEEN)", lines[number])
    lines[number] = STATEMENT.sub(";", lines[number])
    with tempfile.TemporaryDirectory() as folder:
        mutant, report = Path(folder) / source.name, Path(folder) / "report.json"
        mutant.write_text("\n".join(lines))
        options = [
            *shlex.split(way),
            f"-I{source.parent}",
            "--skip",
            "leak",
            "--timeout",
            "60",
            "--json",
            report,
        ]
        subprocess.run([HEDDLE, *options, mutant], capture_output=True, check=False)
        is_found = bool(json.loads(report.read_text())["findings"])
    if is_found != bool(mark):
        return mark[1].lower() if mark else "found"
    print(f"{name}:{number + 1}: {'is marked, but is found' if is_found else 'is missed'}")
    return "wrong"


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        tally = Counter(pool.map(outcome, [each for name in PROGRAMS for each in deletions(name)]))
    print(dict(tally))
    sys.exit(tally["wrong"] > 0)
