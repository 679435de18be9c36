import json
import os
import subprocess

import pytest

CANNOT_GO_ON = 125
BANNER = "%%MatrixMarket matrix "
GENERAL = BANNER + "coordinate real general\n"
FROM_WINDOWS = "\ufeff\r\n" + GENERAL.upper().replace("\n", "\r\n")


def bench(*arguments):
    """Under `heddle run`, so that the GPU is the virtual one on any machine."""
    heddle = os.environ["HEDDLE"]
    command = [heddle, "run", heddle, "bench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def report_of(*arguments):
    done = bench(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def saved(folder, text):
    path = folder / "a.mtx"
    path.write_bytes(text.encode())
    return path


def test_the_virtual_gpu_has_no_rates(tmp_path):
    done = bench("--json", tmp_path / "card.json")
    report = json.loads((tmp_path / "card.json").read_text())
    assert "virtual" in done.stdout
    assert "heddle profile" in done.stdout.splitlines()[-1]
    assert report["virtual"]
    assert report["memory_gb_per_s"] is None
    assert report["f64_gigaops_per_s"] is None


@pytest.mark.parametrize(("job", "size"), [(["sum"], 16384), (["gemm", 6], 1), (["spmv"], 2048)])
def test_a_race_checks_the_virtual_gpu_but_does_not_time_it(job, size):
    (race,) = report_of(*job, "--max-size", size)["races"]
    assert race["rows"][-1]["size"] == size
    assert race["gpu_wins_from"] is None
    for row in race["rows"]:
        assert row["results_agree"]
        assert row["cpu_seconds"] > 0
        assert row["gpu_seconds"] is None
        assert row["gpu_with_transfers_seconds"] is None
        assert 5e-6 < row["gpu_seconds_estimated"] < row["gpu_with_transfers_seconds_estimated"]


def test_a_race_with_no_card_goes_by_the_estimate(tmp_path):
    done = bench("sum", "--max-size", 1 << 26, "--json", tmp_path / "sum.json")
    *_, last_run, beyond = json.loads((tmp_path / "sum.json").read_text())["races"][0]["rows"]
    assert (last_run["results_agree"], beyond["results_agree"]) == (True, False)
    for row in last_run, beyond:
        assert 1 < row["gpu_seconds_estimated"] / (4 * row["size"] / 3.35e12) < 1.8
    assert "GPU, est." in done.stdout and "are extrapolated" in done.stdout
    assert done.stdout.count(", by the estimate.") == 2


@pytest.mark.parametrize(
    ("text", "entries", "total"),
    [
        (GENERAL + "% a note\n2 3 3\n1 1 1.5\n2 3 2D1\n1 1 -0.5", 2, 21),
        (FROM_WINDOWS + "\r\n 2 2 1\r\n2\t1 4\r\n\r\n", 1, 4),
        (BANNER + "coordinate integer symmetric\n3 3 2\n1 1 5\n3 1 7\n", 3, 19),
        (BANNER + "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n", 3, 3),
        (BANNER + "coordinate real skew-symmetric\n2 2 1\n2 1 8\n", 2, 0),
        (BANNER + "array real symmetric\n2 2\n1\n10\n100\n", 4, 121),
        (GENERAL + "0 0 0\n", 0, 0),
    ],
)
def test_matrix_market_files_as_published(tmp_path, text, entries, total):
    matrix = report_of("spmv", saved(tmp_path, text))["matrix"]
    assert (matrix["entries"], matrix["sum"]) == (entries, total)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: a Matrix Market file starts with"),
        (BANNER + "coordinate complex general\n", "1: the field is `complex`"),
        (GENERAL + "%\n3000000000 1 1\n", "3: the number of rows is 3000000000"),
        (GENERAL + "2 2 1\n0 1 1\n", "3: the row is 0, which is outside 1 to 2"),
        (GENERAL + "2 2 1\n1 1 1,5\n", "3: the value is `1,5`"),
        (GENERAL + "2 2 1\n1 1\n", "3: the value is missing"),
        (GENERAL + "2 2 2000000000\n1 1 1\n", "3: the file ends after 1 of"),
        (GENERAL + "2 2 1\n1 1 1\n\n2 2 1\n", "5: there are more entries"),
        (BANNER + "coordinate real symmetric\n2 3 0\n", "2: a matrix with a symmetry"),
        (BANNER + "coordinate real skew-symmetric\n2 2 1\n1 1 3\n", "3: a skew-symmetric"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, text, message):
    done = bench("spmv", saved(tmp_path, text))
    assert done.returncode == CANNOT_GO_ON
    assert f"a.mtx:{message}" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sort"], "no job `sort`"),
        (["sum", "5"], "takes no argument"),
        (["gemm", "-3"], "from 1 to"),
        (["sum", "--max-size", "many"], "whole number"),
        (["spmv", "absent.mtx"], "cannot read absent.mtx"),
    ],
)
def test_bad_arguments(arguments, message):
    done = bench(*arguments)
    assert done.returncode == CANNOT_GO_ON
    assert message in done.stderr
