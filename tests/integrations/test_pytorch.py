"""`heddle check pytest` on the project in pytorch/, with PyPI's wheels."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from as_a_user import FOUND_ERRORS, HEDDLE, ROOT, blamed, run

PROJECT = Path(__file__).parent / "pytorch"
PYTHON = ROOT / ".venv/pytorch/bin/python"
CORRECT = ["test_triton.py", "test_training.py", "test_idioms.py"]


def pytest_under(*heddle, files, folder, status=0, **variables):
    """Gives the report, and each test's failure, which is None if it passed."""
    report, results = folder / "report.json", folder / "results.xml"
    command = [PYTHON, "-m", "pytest", "-p", "no:cacheprovider", "--junit-xml", results, *files]
    run(HEDDLE, *heddle, "--json", report, *command, cwd=PROJECT, status=status, **variables)
    cases = list(ElementTree.parse(results).iter("testcase"))
    assert all(case.find("skipped") is case.find("error") is None for case in cases)
    return report, {case.get("name"): case.findtext("failure") for case in cases}


def marked_faults(file):
    lines = [line.strip() for line in file.read_text().splitlines()]
    return {(line.split("FAULT: ")[1], file.name, line) for line in lines if "FAULT: " in line}


@pytest.mark.parametrize("heddle", [["check"], ["run"], ["check", "--seed", "1"]], ids=" ".join)
def test_correct_programs(tmp_path, heddle):
    report, failures = pytest_under(*heddle, files=CORRECT, folder=tmp_path)
    report = json.loads(report.read_text())
    assert len(failures) > 70 and report["findings"] == []
    assert report["coverage"]["operators"] > 1000 and report["coverage"]["launches"] > 100


def test_planted_faults(tmp_path):
    report, failures = pytest_under(
        "check", files=["test_faults.py"], folder=tmp_path, status=FOUND_ERRORS
    )
    assert set(blamed(report)) == marked_faults(PROJECT / "test_faults.py")
    for message in failures.values():
        assert re.match(r"test_faults.py:\d+: error: .*\n.* # FAULT: ", message)
        assert ".c:" not in message and "site-packages" not in message


def check_extension(folder, source, **variables):
    report, failures = pytest_under(
        "check", files=["test_extension.py"], folder=folder, status=FOUND_ERRORS, **variables
    )
    assert set(blamed(report)) == marked_faults(source)
    assert failures["test_correct_use"] is None
    message = failures["test_one_element_too_many"]
    assert "called from test_one_element_too_many at test_extension.py:" in message


def test_an_extension_that_is_loaded(tmp_path):
    check_extension(tmp_path, PROJECT / "extension/scale.cu")


def test_an_inline_extension_is_blamed_in_its_python_file(tmp_path):
    script, report = PROJECT / "inline_extension.py", tmp_path / "report.json"
    run(
        HEDDLE,
        "check",
        "--json",
        report,
        PYTHON,
        script,
        status=FOUND_ERRORS,
        XDG_CACHE_HOME=tmp_path,
    )
    assert [each.name for each in (tmp_path / "torch_extensions").iterdir()] == ["heddle"]
    assert set(blamed(report)) == marked_faults(script)


def test_an_extension_that_is_installed(tmp_path):
    source, packages = shutil.copytree(PROJECT / "extension", tmp_path / "source"), tmp_path / "lib"
    install = ["pip", "install", "--no-build-isolation", "--target", packages, "."]
    run(HEDDLE, "build", PYTHON, "-m", *install, cwd=source)
    assert [each.name for each in (source / "build").iterdir()] == ["heddle"]
    check_extension(tmp_path, source / "scale.cu", PYTHONPATH=packages)


def test_a_failed_assertion_stops_the_kernel_and_not_python(tmp_path):
    (tmp_path / "script.py").write_text("""import torch, triton, triton.language as tl
@triton.jit
def insist(x):
    tl.device_assert(tl.load(x) < 0, "it must be negative")
insist[(1,)](torch.ones(1, device="cuda"), debug=True)
try:
    torch.cuda.synchronize()
except RuntimeError as error:
    print(error)
""")
    done = run(HEDDLE, "check", PYTHON, tmp_path / "script.py")
    assert "device-side assert" in done.stdout
    assert re.search("script.py:4: .*it must be negative", done.stderr)


def test_no_choice_of_a_tuner_is_kept_where_a_card_would_find_it(tmp_path):
    homes = {name: tmp_path / name for name in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")}
    files = [*CORRECT, "-k", "flash_attention or convolutions"]
    pytest_under("run", files=files, folder=tmp_path, TRITON_CACHE_AUTOTUNING=1, **homes)
    assert list(homes["TRITON_CACHE_DIR"].rglob("*.cubin"))
    assert not [*tmp_path.rglob("*.autotune.json"), *tmp_path.rglob("*.best_config")]
    assert [each.name for each in homes["TORCHINDUCTOR_CACHE_DIR"].iterdir()] == ["heddle"]


def test_operators_agree_with_the_cpu():
    command = [HEDDLE, "check", PYTHON, PROJECT / "every_operator.py"]
    got = json.loads(run(*command).stdout)
    assert got["count"] > 600 and len(got["wrong"]) <= got["count"] // 100, got["wrong"]
