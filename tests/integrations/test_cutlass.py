"""CUTLASS's kernels for Hopper give an H100's bits, with no finding."""

import json
from pathlib import Path

import pytest
from as_a_user import HEDDLE, ROOT, run

FOLDER = Path(__file__).with_name("cutlass")
DIGESTS = dict(line.split("\t") for line in (FOLDER / "digests.tsv").read_text().splitlines())
CUTLASS = ROOT / ".venv/cutlass/cutlass_library/source"
FLAGS = "-std=c++17", "-w", "-DNDEBUG", "--expt-relaxed-constexpr", "-arch=sm_90a"
FLAGS += f"-I{CUTLASS}/include", f"-I{CUTLASS}/tools/util/include"


@pytest.mark.parametrize("form", DIGESTS)
def test_a_gemm(form):
    done = run(HEDDLE, "check", *FLAGS, f"-DFORM={form}", FOLDER / "gemm.cu")
    assert done.stdout == DIGESTS[form] + "\n"
    assert done.stderr.endswith("heddle: checked 1 launch of 1 kernel in 1 process\n")
    assert "warning" not in done.stderr and "not checked" not in done.stderr


def test_a_convolution():
    done = run(HEDDLE, "check", *FLAGS, FOLDER / "convolution.cu")
    assert done.stdout == "0 wrong\n"
    assert done.stderr.endswith("built-in suppressions used: cutlass-epilogue\n")


def profile(folder, *arguments):
    done = run(HEDDLE, "profile", "--json", folder / "report.json", *FLAGS, *arguments)
    return json.loads((folder / "report.json").read_text()), done.stderr


def test_each_of_cutes_copies_is_charged_to_its_own_line(tmp_path):
    source = FOLDER / "cute_product.cu"
    report, text = profile(tmp_path, source)
    lines = source.read_text().splitlines()
    blamed = {
        entry["kind"]: (
            lines[entry["line"] - 1].split("// ")[1],
            Path(entry["within"]["file"]).name,
        )
        for entry in report["advice"]
        if "line" in entry
    }
    assert blamed == {
        "bank-conflict": ("copies A", "copy.hpp"),
        "uncoalesced": ("stores C", "copy.hpp"),
    }
    assert {line["file"] for line in report["kernels"][0]["lines"]} == {str(source)}
    assert "cute::" not in text


def test_a_kernel_that_only_wraps_its_body_is_charged_to_the_body(tmp_path):
    report, _ = profile(tmp_path, "-DFORM=bf16_cooperative", FOLDER / "gemm.cu")
    lines = sorted(
        report["kernels"][0]["lines"], key=lambda line: -line["time_estimate"]["seconds"]
    )
    assert {Path(line["file"]).name for line in lines[:3]} == {
        "sm90_gemm_tma_warpspecialized_cooperative.hpp"
    }
