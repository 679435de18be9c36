"""Heddle when the machine or the program fails, and at its stated limits."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

HEDDLE = os.environ["HEDDLE"]
SOURCE = Path(__file__).with_name("faults.cu")
FOUND_ERRORS, CANNOT_GO_ON = 66, 125
HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def heddle(*words, **settings):
    environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
    return subprocess.run([HEDDLE, *words], env=environment, timeout=300, check=False, **PIPES)


def kinds(report):
    return [finding["kind"] for finding in json.loads(report.read_text())["findings"]]


def build(folder, *options):
    done = heddle("build", "nvcc", *options, "-o", folder / "faults", SOURCE, "-lcuda")
    assert done.returncode == 0, done.stderr
    return folder / "faults"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built"))


@pytest.mark.parametrize("mode", ["run", "check"])
def test_memory_running_out_is_an_error_that_the_program_survives(program, mode):
    done = heddle(mode, program, "memory")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_forked_child_is_refused_as_on_a_card(program):
    done = heddle("run", program, "fork")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_killed_program_keeps_its_findings(program, tmp_path):
    done = heddle("check", "--json", tmp_path / "r.json", program, "killed")
    assert (done.returncode, kinds(tmp_path / "r.json")) == (FOUND_ERRORS, ["out-of-bounds"])
    assert "Killed" in done.stderr


def test_an_interrupt_says_where_the_kernel_is(program, tmp_path):
    command = [HEDDLE, "check", "--json", tmp_path / "r.json", program, "spin"]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}, **PIPES) as running:
        assert running.stdout.readline() == "launched\n"
        running.send_signal(signal.SIGINT)
        said = running.communicate(timeout=100)[1]
    assert running.returncode != 0
    assert "faults.cu:" in said
    assert kinds(tmp_path / "r.json")
    assert os.listdir(tmp_path) == ["r.json"]


def test_a_full_disk_loses_no_finding(program):
    assert heddle("check", program, "full-disk").returncode == FOUND_ERRORS


def test_a_report_that_does_not_fit_leaves_the_old_one(program, tmp_path):
    report = tmp_path / "r.html"
    assert heddle("run", "--html", report, program).returncode == 0  # fills the cache too
    old = report.read_text()
    # The shared counters fit in 2 KiB, and the page does not.
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 4; exec "$@"', "sh"]
    done = subprocess.run(
        [*limited, HEDDLE, "run", "--html", report, program], check=False, **PIPES
    )
    assert done.returncode == CANNOT_GO_ON
    assert f"cannot write {report}" in done.stderr
    assert (os.listdir(tmp_path), report.read_text()) == (["r.html"], old)


def test_a_cache_that_cannot_be_written(program):
    nowhere = program / "cache"
    assert heddle("check", program, "overrun", HEDDLE_CACHE=nowhere).returncode == FOUND_ERRORS
    done = heddle("run", "-lcuda", SOURCE, HEDDLE_CACHE=nowhere)
    assert done.returncode == CANNOT_GO_ON
    assert "set HEDDLE_CACHE" in done.stderr


def test_a_cache_that_others_can_write_is_not_used(program, tmp_path):
    assert heddle("run", program, "overrun", HEDDLE_CACHE=tmp_path).returncode == FOUND_ERRORS
    entries = list(tmp_path.glob("*/*/*"))
    assert entries
    for entry in entries:
        entry.parent.chmod(0o777)
        entry.unlink()
    assert heddle("run", program, "overrun", HEDDLE_CACHE=tmp_path).returncode == FOUND_ERRORS
    assert not list(tmp_path.glob("*/*/*"))


def test_many_at_once_share_a_private_cache_and_survive_its_damage(program, tmp_path):
    command, cache = [HEDDLE, "check", program, "overrun"], tmp_path / "cache"
    environment = {**os.environ, "HEDDLE_CACHE": str(cache)}
    for _ in range(2):
        runs = [subprocess.Popen(command, env=environment, **PIPES) for _ in range(8)]
        assert len({run.communicate() for run in runs}) == 1
        assert {run.returncode for run in runs} == {FOUND_ERRORS}
        entries = [path for path in cache.rglob("*") if path.is_file()]
        assert entries
        for entry in entries:
            assert entry.suffix != ".part"
            assert entry.parent.stat().st_mode & 0o077 == 0
            entry.write_bytes(entry.read_bytes().replace(b"st.", b"ld."))


def test_odd_names_stay_text_and_a_damaged_program_is_rebuilt(tmp_path):
    folder, cache = tmp_path / "it's <script> 日本語", tmp_path / "a cache"
    source = folder / "a b.cu"
    folder.mkdir()
    source.write_text(
        "__global__ void store(int *p) { p[1] = 1; } // </script><script>\n"
        "int main() { int *p; cudaMalloc(&p, 4); store<<<1, 1>>>(p); return cudaFree(p); }\n"
    )
    reports = [f"--{form}={folder / form}" for form in ("json", "html", "sarif")]
    for _ in range(2):
        done = heddle("check", *reports, source, HEDDLE_CACHE=cache)
        assert done.returncode == FOUND_ERRORS, done.stderr
        assert f"{source}:1" in done.stderr
        (finding,) = json.loads((folder / "json").read_text())["findings"]
        assert finding["locations"][0]["file"] == str(source)
        assert json.loads((folder / "sarif").read_text())["runs"][0]["results"]
        page = (folder / "html").read_text()
        assert "<script> 日本語" not in page
        assert "// </script>" not in page
        (built,) = cache.glob("*/programs/*")
        os.truncate(built, 5000)


def test_a_program_built_with_address_sanitizer(tmp_path):
    program = build(tmp_path, "-Xcompiler", "-fsanitize=address")
    clean, faulty = heddle("check", program), heddle("check", program, "overrun")
    assert (clean.returncode, faulty.returncode) == (0, FOUND_ERRORS), clean.stderr + faulty.stderr
    assert "Sanitizer" not in clean.stderr + faulty.stderr


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_a_program_under_gdb(program):
    steps = ["-ex", "break overrun", "-ex", "run", "-ex", "continue"]
    done = heddle("check", "gdb", "-nx", "-batch", *steps, "--args", program, "overrun")
    assert done.returncode == FOUND_ERRORS, done.stdout + done.stderr
    assert "Breakpoint 1," in done.stdout
    assert "exited normally" in done.stdout


def test_endless_recursion_is_a_finding(program):
    done = heddle("run", program, "recurse")
    assert done.returncode == FOUND_ERRORS
    assert "stack" in done.stderr


def test_printing_stops_at_its_limit_and_says_so(program):
    done = heddle("run", program, "chatter")
    assert 0 < len(done.stdout) < 1500 * 60000
    assert "cudaLimitPrintfFifoSize" in done.stderr


def chain(length):
    calls = "".join(f".func f{i}() {{ call f{i - 1}; }}\n" for i in range(1, length))
    return f".func f0() {{ ret; }}\n{calls}.entry k() {{ call f{length - 1}; }}"


USES_A = ".entry k() { st.global.u32 [a], 1; }"
PAST_LIMITS = {
    "scopes": (".entry k() " + "{" * 100000 + "}" * 100000, "256"),
    "expression": (".global .u32 a = " + "(" * 100000 + "1" + ")" * 100000 + ";" + USES_A, "256"),
    "calls": (chain(20000), "1024"),
    "registers": (".entry k() { .reg .b32 %r<2000000000>; ret; }", "registers"),
    "frame": (".entry k() { .local .b8 a[2000000000]; st.local.u8 [a], 1; }", "local"),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_ptx_past_a_limit_is_refused_by_name(program, tmp_path, limit):
    text, words = PAST_LIMITS[limit]
    (tmp_path / "k.ptx").write_text(HEADER + text)
    done = heddle("run", program, "load", tmp_path / "k.ptx")
    assert done.returncode in (3, CANNOT_GO_ON)
    assert words in done.stderr


def test_a_module_past_the_limit_is_refused_unread(program, tmp_path):
    with (tmp_path / "k.ptx").open("w") as file:
        file.truncate(3 << 30)
    done = heddle("run", program, "load", tmp_path / "k.ptx")
    assert done.returncode in (3, CANNOT_GO_ON)
    assert "1024 MiB" in done.stderr
