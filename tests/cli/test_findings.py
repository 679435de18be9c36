"""How findings reach the user: past a crash, from a child, as SARIF, suppressed, after a timeout."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HEDDLE = os.environ["HEDDLE"]
SOURCE = Path(__file__).with_name("ending.cu")


def build(folder, *flags):
    source = shutil.copy(SOURCE, folder / "my 例.cu")
    command = [HEDDLE, "build", "nvcc", "-arch=sm_90", *flags, source, "-o", folder / "ending"]
    subprocess.run(command, check=True)
    return folder / "ending"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("ending"))


def check(folder, *arguments):
    report = folder / "report.json"
    done = subprocess.run(
        [HEDDLE, "check", "--json", report, *arguments],
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
    )
    return done, json.loads(report.read_text()) if report.exists() else None


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize("way", ["abort", "_exit"])
def test_findings_outlive_the_program(program, tmp_path, way):
    done, report = check(tmp_path, program, way)
    assert (done.returncode, kinds(report)) == (66, ["out-of-bounds"])
    assert report["findings"][0]["count"] == 24


def test_a_trap_is_located_and_is_no_finding(program, tmp_path):
    done, report = check(tmp_path, "--skip", "unchecked-error,leak", program, "trap")
    line = SOURCE.read_text().splitlines().index("    __trap();") + 1
    assert f"my 例.cu:{line}: thread 0 of block 0 traps" in done.stderr
    assert kinds(report) == ["out-of-bounds"]


def test_children_are_covered_and_merged(program, tmp_path):
    _, report = check(tmp_path, "sh", "-c", '"$0"; "$0"', program)
    assert [(f["kind"], f["count"]) for f in report["findings"]] == [
        ("out-of-bounds", 48),
        ("leak", 2),
    ]


def test_findings_are_the_same_on_every_run(program, tmp_path):
    reports = [check(tmp_path, program, "race")[1]["findings"] for _ in range(4)]
    assert "global-race" in [finding["kind"] for finding in reports[0]]
    assert all(report == reports[0] for report in reports)


def test_a_checker_can_be_skipped(program, tmp_path):
    _, report = check(tmp_path, "--skip", "leak,Global-Race", program, "race")
    assert kinds(report) == ["out-of-bounds"]


def test_an_unknown_checker_is_refused(program, tmp_path):
    done, _ = check(tmp_path, "--skip", "races", program)
    assert done.returncode == 125
    assert "`races` is not a checker" in done.stderr


def test_suppressions_as_an_editor_saves_them(program, tmp_path):
    rules = tmp_path / "rules"
    rules.write_text(
        "\ufeff# ours\r\n\r\nLEAK\r\nout-of-bounds  my 例.cu:8 \r\n* accum*  # known\r\n"
    )
    done, report = check(tmp_path, "--suppressions", rules, program, "race")
    assert (done.returncode, kinds(report)) == (0, [])
    assert report["suppressed"] >= 3


def test_a_bad_suppression_names_its_line(program, tmp_path):
    rules = tmp_path / "rules"
    rules.write_text("leak\nleeks a.cu\n")
    done, _ = check(tmp_path, "--suppressions", rules, program)
    assert done.returncode == 125
    assert "line 2: `leeks`" in done.stderr


def test_a_timeout_shows_where_the_kernel_is(program, tmp_path):
    done, report = check(tmp_path, "--timeout", "3", program, "spin")
    stopped = [finding for finding in report["findings"] if finding["kind"] == "interrupted"]
    assert done.returncode == 66
    assert [(f["kernel"], f["locations"][0]["line"]) for f in stopped] == [("wait_for_ever", 18)]


def test_sarif(program, tmp_path):
    check(tmp_path, "--sarif", tmp_path / "out.sarif", program)
    log = json.loads((tmp_path / "out.sarif").read_text())
    first = log["runs"][0]["results"][0]
    place = first["locations"][0]["physicalLocation"]
    assert (log["version"], first["ruleId"], first["level"]) == ("2.1.0", "out-of-bounds", "error")
    assert place["artifactLocation"]["uri"].endswith("/my%20%E4%BE%8B.cu")
    assert place["region"]["startLine"] == 8
    rules = log["runs"][0]["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in rules} == {each["ruleId"] for each in log["runs"][0]["results"]}
    assert all(rule["shortDescription"]["text"] for rule in rules)
