"""The time estimate: against an H100's times, and what it says of why."""

import json
import sys
from pathlib import Path

import pytest
from as_a_user import HEDDLE, ROOT, run

CASES = ROOT / "bench/gpu/estimate"
sys.path.insert(0, str(CASES))
from score import cases_of, score  # noqa: E402


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    source = Path(__file__).with_name("limits.cu")
    run(HEDDLE, "build", "nvcc", "-arch=sm_80", source, "-lcublas", "-o", folder / "app")

    def report(*options, what="", **variables):
        done = run(
            HEDDLE, "profile", "--json", "r.json", *options, "./app", what, cwd=folder, **variables
        )
        return json.loads((folder / "r.json").read_text()) | {"text": done.stderr}

    return report


@pytest.fixture(scope="module")
def report(profile):
    return profile()


def estimates(report):
    return {launch["kernel"]: launch["time_estimate"] for launch in report["launches"]}


@pytest.mark.parametrize(
    ("source", "only"),
    [("gathering", ""), ("streams", "1024"), ("products", "256/"), ("features", "/1")],
)
def test_it_is_near_an_h100s_times(source, only):
    cases = cases_of(HEDDLE, CASES / "tuning" / f"{source}.cu", only)
    found = score(cases)
    assert found.median_error < 0.15
    assert found.within_twice == found.cases >= 8
    assert found.pairs_in_order >= 0.95 * found.pairs


def test_it_names_the_limit(report):
    limits = {name: estimate["limited_by"] for name, estimate in estimates(report).items()}
    assert (
        limits.items()
        >= {
            "streams": "memory",
            "chases": "memory_latency",
            "chains<1>": "dependencies",
            "alone": "idle",
            "banks<32>": "shared",
            "one_address": "atomics",
            "tiny_blocks": "block_starts",
            "multiplies": "tensor",
            "locks": "atomics",
        }.items()
    )
    assert "shared-memory bandwidth" in report["text"]


def test_the_parts_make_the_whole(report):
    for kernel in report["kernels"]:
        estimate = kernel["time_estimate"]
        on_lines = sum(line["time_estimate"]["seconds"] for line in kernel["lines"])
        assert sum(estimate["parts"].values()) == pytest.approx(estimate["seconds"])
        assert 0 < on_lines <= estimate["seconds"]


def test_a_saving_is_what_the_mended_kernel_gains(report):
    times = {name: estimate["seconds"] for name, estimate in estimates(report).items()}
    saved = {(entry["kernel"], entry["kind"]): entry["seconds_saved"] for entry in report["advice"]}
    assert saved["banks<32>", "bank-conflict"] == pytest.approx(
        times["banks<32>"] - times["banks<1>"], rel=0.05
    )
    assert 0 < saved["chains<1>", "exposed-latency"] < times["chains<1>"] - times["chains<4>"]
    assert {("alone", "small-grid"), ("tiny_blocks", "short-blocks")} < set(saved)
    assert saved["keeps_tasks", "uneven-work"] > 0.9 * times["keeps_tasks"]
    assert ("takes_tasks", "uneven-work") not in saved
    assert saved["locks", "partial-warps"] < 1e-6 < saved["locks", "atomic-contention"]
    assert not any(kernel == "streams" for kernel, _ in saved)


def test_warps_that_share_a_queue_are_taken_to_share_the_work(report):
    found = estimates(report)
    assert found["takes_tasks"]["seconds"] < 20e-6
    assert found["keeps_tasks"]["seconds"] > 1e-3


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
def test_it_does_not_depend_on_how_the_kernel_was_run(profile, report, engine):
    for name, estimate in estimates(profile(HEDDLE_ENGINE=engine)).items():
        assert estimate["seconds"] == pytest.approx(estimates(report)[name]["seconds"], rel=0.01), (
            name
        )


def test_turns_in_vain_at_a_lock_cost_nothing(profile, report):
    waited = estimates(profile(what="locked"))["locks"]
    assert waited["seconds"] == pytest.approx(estimates(report)["locks"]["seconds"], rel=0.001)


def test_another_cards_estimate_says_that_it_is_not_validated(profile, report):
    other = profile("--device", "rtx3060", "--kernel", "streams")
    here, there = estimates(report)["streams"], estimates(other)["streams"]
    assert (here["validated"], there["validated"]) == (True, False)
    assert 8 < there["seconds"] / here["seconds"] < 11
    assert "not validated" in other["text"] and "not validated" not in report["text"]
    assert other["program"]["time_estimate"]["leaves_out"] == {
        "launches that were not profiled": 12
    }


@pytest.mark.parametrize(
    ("what", "seconds"), [("pageable", 720e-6), ("pinned", 170e-6), ("rows", 170e-6)]
)
def test_the_programs_time_has_its_copies_and_launches(profile, what, seconds):
    report = profile(what=what)
    total = report["program"]["time_estimate"]
    parts = [total[f"{part}_seconds"] for part in ("kernel", "launch", "copy")]
    assert total["copy_seconds"] == pytest.approx(seconds, rel=0.15)
    assert all(parts) and sum(parts) == pytest.approx(total["seconds"])
    assert report["copies"]["count"] == 1
    assert "Copying outweighs computing" in report["text"]


def test_it_says_what_it_leaves_out(profile):
    report = profile(what="unseen")
    assert report["program"]["time_estimate"]["leaves_out"] == {"printf": 1, "library routines": 1}
    assert "They leave out: printf; library routines." in report["text"]
    assert report["copies"]["count"] == 0
