"""Where reports go, and that what they and the messages say is safe and points the right way."""

import json
import shutil
import subprocess

import pytest
from as_a_user import CANNOT_GO_ON, EXAMPLES, FOUND_ERRORS, HEDDLE, run

OVERRUN = """
#include <cuda/mine.cuh>
__global__ void k(int *p) { outer(p); } // \x1b[2J \xc2\x9b
int main() { int *p; cudaMalloc(&p, 4); k<<<1, 2>>>(p); cudaFree(p); }
"""
HEADER = """__device__ inline void inner(int *p) { p[threadIdx.x] = 0; } // \x1b]0;title\x07
__device__ inline void outer(int *p) { inner(p); }
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    top = tmp_path_factory.mktemp("repository")
    for folder in ".git", "src", "include/cuda", "build":
        (top / folder).mkdir(parents=True)
    (top / "src/app.cu").write_bytes(OVERRUN.encode("latin-1"))
    (top / "include/cuda/mine.cuh").write_text(HEADER)
    build = "nvcc", "-I", top / "build/../include", top / "src/app.cu", "-o"
    run(HEDDLE, "build", *build, top / "build/app")
    run(HEDDLE, "build", *build, top / "build/debug", "-G")
    run(*build, top / "build/bare", "-cudart", "shared")
    return top


@pytest.mark.parametrize("option", ["--json", "--html", "--sarif"])
@pytest.mark.parametrize("victim", ["helper.cu", "app", "notes.txt", "package.json", "link"])
def test_a_report_replaces_nothing_but_a_report(tmp_path, option, victim):
    for name in "helper.cu", "app", "notes.txt", "package.json":
        (tmp_path / name).write_text('{"schema": 1, "name": "mine"}')
    (tmp_path / "link").symlink_to("notes.txt")
    done = run(HEDDLE, "check", option, victim, "touch", "ran", cwd=tmp_path, status=CANNOT_GO_ON)
    assert victim in done.stderr
    assert "mine" in (tmp_path / victim).read_text()
    assert not (tmp_path / "ran").exists()


def test_a_file_that_the_program_makes_is_not_replaced_either(tmp_path):
    command = "--json", "out", "sh", "-c", "echo data > out"
    run(HEDDLE, "run", *command, cwd=tmp_path, status=CANNOT_GO_ON)
    assert (tmp_path / "out").read_text() == "data\n"


@pytest.mark.parametrize(
    "command",
    [
        "check --json FILE true",
        "check --html FILE true",
        "check --sarif FILE true",
        "devices h100 --json FILE",
        "devices h100 --save FILE",
        "occupancy --block 128 --registers 32 --json FILE",
        "bench sum --max-size 64 --json=FILE",
    ],
)
def test_each_kind_of_report_replaces_its_like_and_an_empty_file(tmp_path, command):
    words = command.replace("FILE", "report").split()
    (tmp_path / "report").touch()
    for _ in range(2):
        run(HEDDLE, *words, cwd=tmp_path)
    (tmp_path / "report").write_text("notes")
    assert subprocess.run([HEDDLE, *words], cwd=tmp_path, capture_output=True).returncode != 0
    assert (tmp_path / "report").read_text() == "notes"


def test_a_report_on_redirected_output_follows_the_programs_own(tmp_path):
    run("sh", "-c", '"$0" run --json /dev/stdout echo first > out', HEDDLE, cwd=tmp_path)
    assert (tmp_path / "out").read_text().startswith("first\n{")


def test_two_reports_cannot_share_a_file(tmp_path):
    command = "check", "--json", "r", "--sarif", "r", "true"
    assert "both name r" in run(HEDDLE, *command, cwd=tmp_path, status=CANNOT_GO_ON).stderr


@pytest.mark.parametrize("program", ["./app", "./debug"])
def test_the_chain_of_calls_leads_from_the_users_header_to_the_kernel(repository, program):
    command = HEDDLE, "check", "--json", "r.json", program
    said = run(*command, cwd=repository / "build", status=FOUND_ERRORS).stderr
    blamed = json.loads((repository / "build/r.json").read_text())["findings"][0]["locations"][0]
    chain = [(at["file"].split("/")[-1], at["line"]) for at in (blamed, *blamed["called_from"])]
    assert chain == [("mine.cuh", 1), ("mine.cuh", 2), ("app.cu", 3)]
    assert said.count("called from here") == 2
    assert not set(said) & set("\x1b\x07\x9b")
    assert r"\x1b[2J" in said


def test_a_profile_charges_the_caller_and_keeps_the_calls(repository, tmp_path):
    report = tmp_path / "report.json"
    done = run(HEDDLE, "profile", "--json", report, repository / "build/app", status=FOUND_ERRORS)
    (line,) = json.loads(report.read_text())["kernels"][0]["lines"]
    (outer,) = line["inlined"]
    (inner,) = outer["inlined"]
    places = [(each["file"].rsplit("/", 1)[1], each["line"]) for each in (line, outer, inner)]
    assert places == [("app.cu", 3), ("mine.cuh", 2), ("mine.cuh", 1)]
    assert "\napp.cu:3 " in done.stderr


@pytest.mark.parametrize(
    ("program", "folder", "uri"),
    [
        ("app", "build", "include/cuda/mine.cuh"),
        ("app", "..", "include/cuda/mine.cuh"),
        ("bare", "build", "build/bare"),
    ],
)
def test_every_sarif_result_has_a_place_in_the_repository(repository, program, folder, uri):
    log = repository / "build/out.sarif"
    command = HEDDLE, "check", "--sarif", log, repository / "build" / program
    run(*command, cwd=repository / folder, status=FOUND_ERRORS)
    (result,) = json.loads(log.read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri


def test_host_lines_need_no_table_of_address_ranges(repository):
    run("objcopy", "-R", ".debug_aranges", "app", "plain", cwd=repository / "build")
    said = run(HEDDLE, "check", repository / "build/plain", status=FOUND_ERRORS).stderr
    assert "app.cu:4: note: the launch is here" in said


def test_a_compilers_errors_cannot_drive_the_terminal(tmp_path):
    (tmp_path / "bad.cu").write_text("#error \x1b[2J\n")
    assert "\x1b" not in run(HEDDLE, "run", tmp_path / "bad.cu", status=CANNOT_GO_ON).stderr


def test_a_broken_ptx_file_goes_by_its_own_name(tmp_path):
    text = ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { oops; }\n.what\n"
    (tmp_path / "mine.ptx").write_text(text)
    load = "import ctypes as c; d = c.CDLL('libcuda.so.1'); h = c.c_void_p(); d.cuInit(0); "
    load += "d.cuCtxCreate_v2(c.byref(h), 0, 0); d.cuModuleLoad(c.byref(h), b'mine.ptx')"
    for command in ("inspect", "mine.ptx"), ("run", "python3", "-c", load):
        said = run(HEDDLE, *command, cwd=tmp_path, status=CANNOT_GO_ON).stderr
        assert "mine.ptx" in said
        assert "/heddle-" not in said


@pytest.mark.parametrize(
    ("command", "status", "hint"),
    [
        ("chekc true", CANNOT_GO_ON, "`heddle check`"),
        ("memcheck true", CANNOT_GO_ON, "`heddle check`"),
        ("device", CANNOT_GO_ON, "`heddle devices`"),
        ("true", CANNOT_GO_ON, "`heddle run true`"),
        ("--device a100 check true", CANNOT_GO_ON, "options follow the command"),
        ("check --timout 3 true", CANNOT_GO_ON, "did you mean --timeout?"),
        ("run true --json r.json", 0, "put it before true"),
    ],
)
def test_a_slip_gets_a_hint(command, status, hint):
    assert hint in run(HEDDLE, *command.split(), status=status).stderr


def test_two_dashes_say_that_the_options_are_the_programs():
    assert run(HEDDLE, "run", "--", "true", "--seed", "1").stderr == ""


def test_only_a_library_that_was_built_here_gets_a_command_to_rebuild_it(tmp_path):
    shutil.copy(EXAMPLES / "saxpy.cu", tmp_path)
    run("nvcc", "-shared", "-Xcompiler", "-fPIC", "saxpy.cu", "-o", "libsaxpy.so", cwd=tmp_path)
    command = HEDDLE, "run", "python3", "-c", "import ctypes; ctypes.CDLL('./libsaxpy.so').main()"
    assert " -o " in run(*command, cwd=tmp_path, status=CANNOT_GO_ON).stderr
    (tmp_path / "saxpy.cu").unlink()
    said = run(*command, cwd=tmp_path, status=CANNOT_GO_ON).stderr
    assert "its makers" in said
    assert " -o " not in said
