"""The Python package, run in the environment that has NumPy."""

import json
from pathlib import Path

from as_a_user import EXAMPLES, HEDDLE, ROOT, VENV_PYTHON, run

VARIABLES = {"PYTHONPATH": ROOT / "python", "HEDDLE_LIBRARY": HEDDLE.parent / "../lib/libheddle.so"}


def python(script):
    return run(HEDDLE, "run", VENV_PYTHON, "-B", script, **VARIABLES)


def test_the_example():
    assert python(EXAMPLES / "python/arrays.py").stdout.count("agrees") == 6


def test_arrays_and_refusals():
    assert python(Path(__file__).with_name("python_package.py")).stderr.endswith("OK\n")


def test_streams_and_cards(tmp_path):
    script, report = Path(__file__).with_name("python_streams.py"), tmp_path / "report.json"
    options = "--gpus", 2, "--skip", "leak", "--json", report
    assert "\nOK\n" in run(HEDDLE, "check", *options, VENV_PYTHON, "-B", script, **VARIABLES).stderr
    assert json.loads(report.read_text())["findings"] == []
