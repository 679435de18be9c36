"""heddle compare. first_release.json is what Heddle 0.1.0 wrote for versions.cu."""

import json
import re
from pathlib import Path

import pytest
from as_a_user import CANNOT_GO_ON, HEDDLE, run

SOURCE = Path(__file__).with_name("versions.cu")
FIRST_RELEASE = SOURCE.with_name("first_release.json")
REGRESSED = 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    run(HEDDLE, "profile", "--json", folder / "good.json", SOURCE)
    run(HEDDLE, "profile", "--json", folder / "bad.json", "-DWORSE", SOURCE)
    return folder


@pytest.fixture
def compare(folder):
    return lambda *words, status=0: run(HEDDLE, "compare", *words, status=status, cwd=folder)


def edited(folder, edit):
    """The good report, with its kernels changed."""
    report = json.loads((folder / "good.json").read_text())
    edit({kernel["kernel"]: kernel for kernel in report["kernels"]}, report)
    (folder / "edited.json").write_text(json.dumps(report))
    return "edited.json"


def kernels_of(done):
    return {kernel["kernel"]: kernel for kernel in json.loads(done.stdout)["kernels"]}


def test_it_shows_what_changed_and_names_the_line(compare):
    text = compare("good.json", "bad.json").stdout
    assert re.search(r"bank conflicts +0 +253,952 +from none\n", text)
    assert re.search(r"estimated time .* \+\d+%\n", text)
    assert "versions.cu:16: bank conflicts in tile" in text
    assert "fill" not in text and text.endswith("1 of 2 kernels changed.\n")


@pytest.mark.parametrize(
    ("old", "new", "tolerance", "status"),
    [
        ("good", "bad", "5%", REGRESSED),
        ("good", "bad", "time=10", REGRESSED),
        ("good", "bad", "Bank-Conflicts=1000%", REGRESSED),
        ("good", "bad", "time=500%,sectors=0", 0),
        ("good", "bad", "time=500%,500%", REGRESSED),
        ("bad", "good", "0", 0),
        ("good", "good", "0", 0),
    ],
)
def test_a_tolerance_decides_the_status(compare, old, new, tolerance, status):
    done = compare(f"{old}.json", f"{new}.json", "--tolerance", tolerance, status=status)
    assert ("beyond the tolerance" in done.stdout) == (status == REGRESSED)


@pytest.mark.parametrize(
    ("name", "group", "member"),
    [
        ("registers", "occupancy", "registers"),
        ("sectors", "global_sectors", "store"),
        ("time", "time_estimate", "seconds"),
    ],
)
def test_each_figure_is_held_to_its_own_tolerance(folder, compare, name, group, member):
    def edit(kernels, _):
        kernels["fill"][group][member] *= 2

    worse = edited(folder, edit)
    compare("good.json", worse, "--tolerance", f"{name}=99%", status=REGRESSED)
    compare("good.json", worse, "--tolerance", f"0,{name}=100%")


def test_kernels_are_paired_across_a_change_of_name(folder, compare):
    def edit(kernels, _):
        kernels["transpose"].update(kernel="transpose<16>", symbol="a")
        kernels["fill"].update(kernel="clear", symbol="b")

    kernels = kernels_of(compare("good.json", edited(folder, edit), "--json"))
    assert {name: kernel["was"] for name, kernel in kernels.items()} == {
        "transpose<16>": "transpose",
        "clear": "fill",
    }


def test_a_new_kernel_counts_in_the_total(folder, compare):
    def edit(kernels, report):
        report["kernels"].append(kernels["fill"] | {"kernel": "<i>\x1b", "symbol": "c"})

    words = "good.json", edited(folder, edit), "--tolerance", "5%", "--html", "page.html"
    for _ in range(2):  # the page may replace itself
        text = compare(*words, status=REGRESSED).stdout
    page = (folder / "page.html").read_text()
    assert ", which is new" in text and "\x1b" not in text
    assert "&#60;i&#62;" in page and "beyond the tolerance" in page
    assert not re.search(r"<i>|<script|src=|href=|url\(", page)
    assert ", which has gone" in compare("edited.json", "good.json").stdout


def test_it_reads_the_first_releases_reports(compare):
    compare(FIRST_RELEASE, "good.json", "--tolerance", "0")
    done = compare(FIRST_RELEASE, "bad.json", "--tolerance", "5%", "--json", status=REGRESSED)
    figures = kernels_of(done)["transpose"]["figures"]
    assert (figures["bank_conflicts"]["old"], figures["bank_conflicts"]["new"]) == (0, 253952)
    assert figures["estimated_seconds"]["old"] is None
    assert "Not compared" in json.loads(done.stdout)["notes"][0]
    done = compare(FIRST_RELEASE, "bad.json", "--tolerance", "time=5%", status=CANNOT_GO_ON)
    assert "`time` in both reports" in done.stderr


def test_a_report_saved_on_windows_is_the_same(folder, compare):
    text = (folder / "good.json").read_text()
    (folder / "windows.json").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert compare("good.json", "windows.json").stdout == "0 of 2 kernels changed.\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1"),
        ("[1]", "not a report of Heddle's"),
        ('{"schema": 2, "mode": "profile"}', "a later Heddle"),
        ('{"schema": 1, "mode": "check"}', "the report of `heddle check`"),
        ('{"schema": 1, "mode": "profile", "kernels": []}', "no kernel ran"),
        ('{"schema": 1, "mode": "profile", "kernels": [7]}', "kernel 1 has no name"),
    ],
)
def test_what_is_no_profile_is_refused(folder, compare, text, message):
    (folder / "odd.json").write_text(text)
    assert message in compare("good.json", "odd.json", status=CANNOT_GO_ON).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give two reports"),
        (["absent.json"], "cannot read absent.json"),
        (["bad.json", "--tolerance", "-1"], "takes percentages"),
        (["bad.json", "--tolerance", "5%,"], "takes percentages"),
        (["bad.json", "--tolerance", "speed=5"], "no figure `speed`"),
        (["bad.json", "--html", "good.json"], "would replace good.json"),
        (["bad.json", "--json=good.json"], "would replace good.json"),
    ],
)
def test_bad_arguments(compare, words, message):
    assert message in compare("good.json", *words, status=CANNOT_GO_ON).stderr
