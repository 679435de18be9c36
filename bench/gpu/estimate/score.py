"""Sets Heddle's estimate of each case beside its time on an H100."""

import csv
import json
import math
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import median

FLAGS = "-O3", "-std=c++17", "--extended-lambda", "-arch=sm_90a"
DIFFERENT = 1.2  # two variants' times, for their order to count


@dataclass
class Case:
    name: str
    kind: str
    kernel: str
    measured: float
    after_a_fill: float
    estimated: float
    bound: float
    limited_by: str


def cases_of(heddle: Path | str, source: Path, only: str = "") -> list[Case]:
    """Fails unless each case gives the result that it gave on the card."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = [heddle, "profile", "--json", report, *FLAGS, source, "--", only]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        launches = json.loads(report.read_text())["launches"]
    lines = source.with_suffix(".tsv").read_text().splitlines()
    timed = {name: rest for name, *rest in csv.reader(lines, delimiter="\t")}
    cases = []
    printed = csv.reader(done.stdout.splitlines(), delimiter="\t")
    for (name, kind, checksum), launch in zip(printed, launches, strict=True):
        wanted, seconds, after_a_fill = map(float, timed[name][1:])
        if not math.isclose(float(checksum), wanted, rel_tol=0.01):
            raise RuntimeError(f"{name} gives {checksum}, and gave {wanted} on the card")
        estimate = launch["time_estimate"]
        times = seconds, after_a_fill, estimate["seconds"], launch["roofline_bound"]["seconds"]
        cases.append(Case(name, kind, launch["kernel"], *times, estimate["limited_by"]))
    return cases


@dataclass
class Score:
    cases: int
    median_error: float
    within_twice: int
    pairs: int
    pairs_in_order: int


def score(cases: list[Case], guess: str = "estimated", truth: str = "measured") -> Score:
    times = [
        (case.name.split("/")[0], getattr(case, truth), getattr(case, guess)) for case in cases
    ]
    orders = [
        (a - b) * (a_guess - b_guess) > 0
        for (family, a, a_guess), (other, b, b_guess) in combinations(times, 2)
        if family == other and max(a, b) >= DIFFERENT * min(a, b)
    ]
    ratios = [guessed / real for _, real, guessed in times]
    error = median(abs(ratio - 1) for ratio in ratios)
    return Score(len(cases), error, sum(0.5 <= r <= 2 for r in ratios), len(orders), sum(orders))
