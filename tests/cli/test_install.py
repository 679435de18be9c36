"""An installed tree, after it has been moved."""

import re

import pytest
from as_a_user import EXAMPLES, FOUND_ERRORS, HEDDLE, VENV_PYTHON, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", HEDDLE.parent.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_it_does_its_main_job_with_its_own_libraries(prefix):
    done = run(prefix / "bin/heddle", "check", "saxpy_wrong.cu", cwd=EXAMPLES, status=FOUND_ERRORS)
    assert "saxpy_wrong.cu:8: error" in done.stderr
    for path in [*prefix.glob("lib/**/*.so*"), *prefix.glob("bin/*"), *prefix.glob("libexec/*")]:
        assert str(HEDDLE.parent.parent) not in run("readelf", "--dynamic", path).stdout


def test_the_cmake_package(prefix, tmp_path):
    run("cmake", "-S", EXAMPLES / "consumer", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run("ctest", "--test-dir", tmp_path, "--no-tests=error")
    assert (tmp_path / "report.json").exists()


def test_pkg_config(prefix, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "heddle", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("cc", EXAMPLES / "consumer/sum.c", "-o", tmp_path / "sum", *flags.stdout.split())
    assert run(tmp_path / "sum").stdout == "10\n"


def test_the_python_package_finds_its_library(prefix):
    script = "import heddle._library as own; print(own.library())"
    done = run(VENV_PYTHON, "-c", script, PYTHONPATH=prefix / "lib/python3/dist-packages")
    assert str(prefix) in done.stdout


def test_the_man_page_has_every_command(prefix):
    commands = re.findall(r"^  heddle (\w+)", run(HEDDLE, "--help").stdout, re.MULTILINE)
    page = (prefix / "share/man/man1/heddle.1").read_text()
    assert len(commands) > 5 and all(f".TP\n.B {name}\n" in page for name in commands)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ch", "check"), ("check --sar", "--sarif"), ("check --skip leak,wa", "leak,warp-sync")],
)
def test_completion(prefix, typed, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _heddle "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/heddle"
    assert run("bash", "-c", script, completion, HEDDLE, *typed.split()).stdout == offered + "\n"
