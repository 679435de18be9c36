"""Runs one CUDA program under Heddle and compares the outcome with what its source says.

    // RUN: check --gpus 2 -G     a way to run it (any number; the default is `check`)
    // FINDING: kind [words]      a finding of this kind blames this line first, and says the words
    // ERROR: kind [words]     the same, and it is an error; likewise WARNING
    // NOTE: role              a finding has this line as another of its places, such as its launch
    // NOT SANITIZED: why      `make sanitize` leaves it out

Every finding must be marked. With no error marked, the program must exit with 0. If NAME.out lies
beside it, that is what it must print. Any arguments after the file are further options for Heddle.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

FOUND_ERRORS = 66
SEVERITIES = {"FINDING": None, "ERROR": "error", "WARNING": "warning"}


def run(source, arguments):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = [os.environ["HEDDLE"], *arguments, "--json", report, source]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        findings = json.loads(report.read_text())["findings"] if report.exists() else []
    return done, findings


def fits(finding, source, mark):
    line, kind, words, severity = mark
    first = finding["locations"][0]
    place = Path(first.get("file", "")).name, first.get("line")
    text = f"{finding['message']} {finding['hint']}"
    wanted = kind, (source.name, line), severity or finding["severity"]
    return (finding["kind"], place, finding["severity"]) == wanted and words in text


def notes_in(findings, source):
    return {
        (at.get("line"), at["role"])
        for finding in findings
        for at in finding["locations"][1:]
        if Path(at.get("file", "")).name == source.name
    }


def problems(source, arguments, marks, notes):
    done, findings = run(source, arguments)
    for mark in marks:
        if not any(fits(finding, source, mark) for finding in findings):
            yield f"line {mark[0]}: no {mark[1]} {mark[3] or 'finding'} that says {mark[2]!r}"
    for finding in findings:
        if not any(fits(finding, source, mark) for mark in marks):
            line = finding["locations"][0].get("line")
            yield f"line {line}: unmarked {finding['kind']} finding: {finding['message']}"
    for line, role in sorted(notes - notes_in(findings, source)):
        yield f"line {line}: no finding has its {role} here"
    status = FOUND_ERRORS if any(finding["severity"] == "error" for finding in findings) else 0
    if done.returncode != status:
        yield f"exit status {done.returncode}, not {status}; it printed:\n{done.stdout}"
    output = source.with_suffix(".out")
    if output.exists() and done.stdout != output.read_text():
        yield f"it printed:\n{done.stdout}"


def main():
    source = Path(sys.argv[1])
    text = source.read_text()
    marks = [
        (number, found[2], found[3].strip(), SEVERITIES[found[1]])
        for number, line in enumerate(text.splitlines(), 1)
        for found in re.finditer(r"// (FINDING|ERROR|WARNING): (\S+)(.*?)(?=// [A-Z]+:|$)", line)
    ]
    notes = {
        (number, found[1].strip())
        for number, line in enumerate(text.splitlines(), 1)
        if (found := re.search(r"// NOTE: ([^/]*)", line))
    }
    failures = [
        f"{source} ({way}): {problem}"
        for way in re.findall(r"^// RUN: (.*)", text, re.MULTILINE) or ["check"]
        for problem in problems(source, shlex.split(way) + sys.argv[2:], marks, notes)
    ]
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
