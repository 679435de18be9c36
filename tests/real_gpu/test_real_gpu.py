"""--device gpu, heddle devices and heddle doctor, against a mock of NVIDIA's libraries."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HEDDLE = Path(os.environ["HEDDLE"])
MOCK = Path(__file__).with_name("vendor.c")


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    if not (HEDDLE.parent.parent / "lib/heddle/libheddle-trace.so").exists():
        pytest.skip("the toolkit has no CUPTI")
    folder = tmp_path_factory.mktemp("mock")
    toolkit = Path(shutil.which("nvcc")).resolve().parent.parent
    includes = [f"-I{toolkit}/{part}include" for part in ("", "extras/CUPTI/")]
    subprocess.run(
        [
            "cc",
            "-D_GNU_SOURCE",
            "-g",
            "-fPIC",
            "-shared",
            *includes,
            MOCK,
            "-o",
            folder / "libcuda.so.1",
        ],
        check=True,
    )
    (folder / "libcupti.so.13").symlink_to("libcuda.so.1")
    subprocess.run(["cc", "-L.", "-l:libcuda.so.1", "-o", "app"], cwd=folder, check=True)
    return folder


def heddle(folder, verb, *arguments, **settings):
    report = folder / "report.json"
    environment = os.environ | {"LD_LIBRARY_PATH": str(folder)} | settings
    command = [HEDDLE, verb, "--json", report, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return done, json.loads(report.read_text()) if done.returncode != 125 else None


def test_misuse_is_explained(mock):
    done, report = heddle(mock, "check", "--device", "gpu", mock / "app")
    messages = [finding["message"] for finding in report["findings"]]
    assert done.returncode == 66
    assert "need the virtual GPU" in done.stderr
    expected = [
        "cudaMemcpy writes 800 bytes to a 400-byte buffer allocated at vendor.c",
        "128 registers a thread at 1024 threads",
        "the launch fails with cudaErrorLaunchOutOfResources",
        "which was already freed at vendor.c",
    ]
    assert [words for words in expected if not any(words in each for each in messages)] == []
    _, report = heddle(mock, "check", "--device", "gpu", mock / "app", "reads-the-error")
    assert "unchecked-error" not in {finding["kind"] for finding in report["findings"]}


def test_times_are_measured(mock):
    _, report = heddle(mock, "profile", "--device", "gpu", mock / "app")
    (launch,) = report["launches"]
    assert (launch["kernel"], launch["occupancy"]["blocks"]) == ("work", 2)
    assert report["program"]["kernel_seconds_measured"] == pytest.approx(5e-6)
    assert report["program"]["copy_seconds_measured"] == pytest.approx(2e-6)


def test_devices_prefers_the_real_card(mock):
    assert heddle(mock, "devices")[1]["cards"][0]["name"] == "Mock 8.6"
    assert heddle(mock, "devices", MOCK_PROBLEM="100")[1]["virtual"]
    done, _ = heddle(mock, "run", "--device", "gpu", mock / "app", MOCK_PROBLEM="100")
    assert "heddle doctor" in done.stderr


def diagnose(folder, **settings):
    done, report = heddle(folder, "doctor", **settings)
    checks = {check["check"]: check for check in report["checks"]}
    assert done.returncode == 1
    assert all(check["fix"] for check in checks.values() if check["status"] == "failed")
    return checks


def test_doctor_finds_a_driver_that_is_too_old(mock):
    checks = diagnose(mock)
    assert "upgrade the driver" in checks["version fit"]["fix"]
    assert checks["test launch"]["status"] == "failed"
    assert checks["test build"]["status"] == checks["virtual GPU"]["status"] == "ok"


def test_doctor_leads_with_what_works(mock):
    lines = heddle(mock, "doctor", MOCK_PROBLEM="100")[0].stdout.splitlines()
    statuses = [line.split()[0] for line in lines if line.startswith(("ok ", "failed "))]
    assert lines[0].startswith("Heddle works here")
    assert statuses == sorted(statuses, reverse=True)
    assert "failed" in statuses


@pytest.mark.parametrize(
    ("problem", "words"), [("34", "stub"), ("803", "reboot"), ("100", "hides")]
)
def test_doctor_knows_why_a_driver_does_not_start(mock, problem, words):
    checks = diagnose(mock, MOCK_PROBLEM=problem, CUDA_VISIBLE_DEVICES="", PATH="/absent")
    assert words in checks["driver"]["fix"]
    assert "install g++" in checks["host compiler"]["fix"]
