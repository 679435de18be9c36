"""What a Python program gets under Heddle: its own lines in findings, and failing tests.
They need no framework; tests/integrations has those."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from as_a_user import CANNOT_GO_ON, FOUND_ERRORS, HEDDLE, run

CARD = """import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p
cuda, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
def allocate(size):
    address = c_uint64()
    cuda.cuMemAlloc_v2(byref(address), c_size_t(size))
    return address
def clear(address, size):
    cuda.cuMemsetD8_v2(address, 0, c_size_t(size))
def use(size):
    buffer = allocate(16)
    clear(buffer, size)
    cuda.cuMemFree_v2(buffer)
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "études"
    folder.mkdir()
    (folder / "card.py").write_text(CARD)
    return folder


def check(project, script, status):
    (project / "script.py").write_text(script)
    command = ["check", "--json", "report.json", sys.executable, "script.py"]
    done = run(HEDDLE, *command, cwd=project, status=status)
    return done, json.loads((project / "report.json").read_text())


def test_each_place_has_its_python_stack(project):
    script = "import card, functools\nfunctools.singledispatch(card.use)(17)\n"
    done, report = check(project, script, FOUND_ERRORS)
    (finding,) = report["findings"]
    for place, line, call in zip(finding["locations"], (10, 7), (13, 12), strict=True):
        assert (place["file"], place["line"]) == (str(project / "card.py"), line)
        callers = [(each["function"], each["line"]) for each in place["called_from"]]
        assert callers == [("use", call), ("<module>", 2)]
    assert "called from use at card.py:13" in done.stderr and ".c:" not in done.stderr


def test_a_project_is_no_library_for_the_names_of_its_files(project):
    for name in ("pytest_hooks.py", "torch_version.py", "gpuarray.py"):
        (project / name).touch()
    (finding,) = check(project, "import card\ncard.use(17)\n", FOUND_ERRORS)[1]["findings"]
    assert [each["line"] for each in finding["locations"][0]["called_from"]] == [13, 2]


def test_a_thread_has_its_own_stack(project):
    script = "import card, threading\ndef work():\n    card.cuda.cuCtxSetCurrent(card.context)\n"
    script += "    card.use(17)\nthreading.Thread(target=work).start()\n"
    (finding,) = check(project, script, FOUND_ERRORS)[1]["findings"]
    assert [each["function"] for each in finding["locations"][0]["called_from"]] == ["use", "work"]


def test_a_buffer_that_python_never_frees_is_a_leak(project):
    (finding,) = check(project, "import card\ncard.allocate(8)\n", 0)[1]["findings"]
    assert finding["kind"] == "leak"


def test_the_programs_own_sitecustomize_and_path_stay(project):
    (project / "sitecustomize.py").write_text("print('customized')\n")
    command = [sys.executable, "-c", "import sys; print(sys.path)"]
    plain = run(*command, PYTHONPATH=project).stdout
    assert "customized" in plain
    assert run(HEDDLE, "run", *command, PYTHONPATH=project).stdout == plain


TESTS = """import card, pytest, subprocess, sys
def test_before(): card.use(16)
@pytest.mark.parametrize("size", [17, 16, 18])
def test_sizes(size): card.use(size)
def test_a_child(): subprocess.run([sys.executable, "-c", "import card; card.use(99)"])
def test_a_warning(): subprocess.run([sys.executable, "-c", "import card; card.allocate(8)"])
def test_its_own_failure():
    card.use(17)
    assert 1 == 2
def test_after(): card.use(16)
"""


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_the_test_that_caused_an_error_fails(project, options):
    (project / "test_card.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "--junit-xml", "results.xml"]
    done = run(HEDDLE, "check", *options, *command, cwd=project, status=FOUND_ERRORS)
    cases = ElementTree.parse(project / "results.xml").iter("testcase")
    failures = {case.get("name"): case.findtext("failure") for case in cases if len(case)}
    if options:
        assert "[leak]" in failures.pop("test_a_warning")
    assert [*failures] == [
        "test_sizes[17]",
        "test_sizes[18]",
        "test_a_child",
        "test_its_own_failure",
    ]
    assert all(message.startswith("card.py:10: error: ") for message in failures.values())
    assert "called from test_sizes at test_card.py:4" in failures["test_sizes[18]"]
    assert "assert 1 == 2" in done.stdout


def test_tests_in_another_network_namespace(project):
    (project / "test_card.py").write_text(TESTS)
    apart = ["unshare", "--user", "--net"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no such namespace")
    command = [*apart, sys.executable, "-m", "pytest", "-k", "sizes"]
    done = run(HEDDLE, "check", *command, cwd=project, status=FOUND_ERRORS)
    assert "2 failed, 1 passed" in done.stdout


OPERATOR = """import card
from ctypes import *
from heddle_hooks import driver
def stream():
    made = c_void_p()
    card.cuda.cuStreamCreate(byref(made), 1)
    return made
def write(buffer, first, stride):
    one = c_int64 * 1
    column = driver.Operand(b"x", driver.WRITE, buffer.value + 4 * first, 4, 1, one(4), one(stride))
    assert driver.use_operands(driver.Turn(b"fill", stream()), column, 1) == 0
    driver.count_operator()
buffer = card.allocate(64)
write(buffer, 0, 2)
write(buffer, 1, %d)
card.cuda.cuCtxSynchronize(), card.cuda.cuMemFree_v2(buffer)
"""


@pytest.mark.parametrize(("stride", "kinds"), [(2, []), (3, ["stream-race"])])
def test_operators_race_only_where_their_elements_meet(project, stride, kinds):
    done, report = check(project, OPERATOR % stride, FOUND_ERRORS if kinds else 0)
    assert [each["kind"] for each in report["findings"]] == kinds
    assert report["coverage"]["operators"] == 2 and "2 operators on the CPU" in done.stderr


@pytest.mark.parametrize(("package", "title"), [("cupy", "CuPy"), ("jax_plugins", "JAX")])
def test_a_framework_with_the_static_runtime_is_told_in_two_lines(project, package, title):
    (project / package).mkdir()
    (project / package / "__init__.py").write_text("import card\ncard.cuda.cuGetExportTable(0, 0)")
    command = [HEDDLE, "run", sys.executable, "-c", f"import {package}"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == CANNOT_GO_ON
    assert done.stderr.startswith(f"heddle: {title} needs a real card")
    assert len(done.stderr.splitlines()) == 2
