"""usage: agreement.py COUNT

Compares `heddle check` with the reference detector on this many random programs.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from as_a_user import HEDDLE, VENV_PYTHON

BATCH = 50
RACE_ROLES = {"access", "other access", "same cause"}


def program_of(finding):
    names = [Path(place.get("file", "")).name for place in finding["locations"]]
    return next(
        (name.split("_")[0] for name in names if name[:1] == "p" and name[1:2].isdigit()), None
    )


def disagreements(program, findings):
    """The product names at least one race of each variable that has any, and only true ones."""
    name, races = program["name"], program["races"]
    inside = [each for each in findings if each["kind"] != "stream-race"]
    pairs = {frozenset(race[1:]) for race in races}
    racy_lines, reported = set().union(*pairs), set()
    for finding in inside:
        lines = [place["line"] for place in finding["locations"] if place["role"] in RACE_ROLES]
        if frozenset(lines[:2]) not in pairs or not racy_lines.issuperset(lines):
            yield f"{name}: lines {lines} do not race: {finding['message']}"
        reported |= {program["variable_at"].get(str(line)) for line in lines}
    for variable in {race[0] for race in races} - reported:
        yield f"{name}: missed {[race[1:] for race in races if race[0] == variable]}"
    if program["has_stream_race"] != (len(inside) < len(findings)):
        yield f"{name}: {'missed a' if program['has_stream_race'] else 'false'} stream race"


def compare_batch(first, *options):
    """Returns the disagreements, and a count of what was compared."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        script = Path(__file__).with_name("random_programs.py")
        command = [
            HEDDLE,
            "check",
            "--skip",
            "uninitialized,leak,barrier-divergence",
            *options,
            "--json",
            report,
        ]
        done = subprocess.run(
            [*command, VENV_PYTHON, "-B", script, str(first), str(BATCH)],
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.stdout and done.returncode in (0, 66), done.stderr[-2000:]
        findings = json.loads(report.read_text())["findings"]
    problems = [f"from no program: {each['message']}" for each in findings if not program_of(each)]
    tally = Counter()
    for program in json.loads(done.stdout):
        problems += disagreements(
            program, [each for each in findings if program_of(each) == program["name"]]
        )
        racy = len({race[0] for race in program["races"]})
        tally.update(
            {"programs": 1, "racy variables": racy, "stream races": program["has_stream_race"]}
        )
        tally["race-free variables"] += len(set(program["variable_at"].values())) - racy
    return problems, tally


def compare(count):
    """Every other batch runs by another schedule."""

    def run(number):
        return compare_batch(number * BATCH, *["--seed", str(number)] * (number % 2))

    with ThreadPoolExecutor(2) as pool:
        batches = list(pool.map(run, range(count // BATCH)))
    return sum((problems for problems, _ in batches), []), sum(
        (tally for _, tally in batches), Counter()
    )


if __name__ == "__main__":
    found, compared = compare(int(sys.argv[1]))
    print(*found, dict(compared), f"{len(found)} disagreements", sep="\n")
    sys.exit(bool(found))
