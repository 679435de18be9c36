"""Running commands as a user would, for the tests of builds, examples and packages."""

import json
import os
import subprocess
from pathlib import Path

HEDDLE = Path(os.environ["HEDDLE"])
ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
VENV_PYTHON = ROOT / ".venv/bin/python"
FOUND_ERRORS, CANNOT_GO_ON = 66, 125


def run(*command, status=0, cwd=None, **variables):
    """Returns the finished process, which must have ended with this status."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(
        [str(word) for word in command], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def blamed(report):
    """The kind, file name and source text of each error in a JSON report."""
    errors = [
        each for each in json.loads(report.read_text())["findings"] if each["severity"] == "error"
    ]
    places = [
        (each["kind"], Path(each["locations"][0]["file"]), each["locations"][0]["line"])
        for each in errors
    ]
    return [
        (kind, path.name, path.read_text().splitlines()[line - 1].strip())
        for kind, path, line in places
    ]


def check_python_example(name, statement, folder, **variables):
    """Each prints the sum of ten squares, and with `wrong` overruns its buffer at this statement."""
    script, report = EXAMPLES / "python" / name, folder / "report.json"
    assert run(HEDDLE, "check", VENV_PYTHON, script, **variables).stdout == "285\n"
    subprocess.run(
        [HEDDLE, "check", "--json", report, VENV_PYTHON, script, "wrong"],
        env=os.environ | variables,
    )
    assert blamed(report) == [("out-of-bounds", name, statement)]
