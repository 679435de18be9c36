"""Compiled code must give the interpreter's bits and findings, and its cache must be harmless."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

HEDDLE = Path(os.environ["HEDDLE"])
SCRIPTS = Path(__file__).parent

needs_llvm = pytest.mark.skipif(
    os.environ.get("HEDDLE_HAS_JIT") == "0", reason="built without LLVM"
)


class Outcome(NamedTuple):
    digests: list
    report: dict
    log: str


def start(folder, engine, script, arguments, heddle=HEDDLE, mode="run", **settings):
    options = ["--engine", engine, "--verbose", "--json", folder / f"{engine}.json"]
    command = [
        heddle,
        mode,
        *options,
        sys.executable,
        "-B",
        SCRIPTS / script,
        *map(str, arguments),
    ]
    environment = {**os.environ, "HEDDLE_THREADS": "1", **settings}
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def run(folder, engine, script, arguments, **settings):
    process = start(folder, engine, script, arguments, **settings)
    printed, log = process.communicate()
    assert process.returncode in (0, 66), log
    report = json.loads((folder / f"{engine}.json").read_text())
    return Outcome(printed.splitlines(), without_addresses(report), log)


def without_addresses(report):
    """Where the host's code and buffers lie differs from run to run."""
    kept = {key: report.get(key) for key in ("findings", "coverage", "kernels")}
    return json.loads(re.sub(r"0x[0-9a-f]{9,}", "ADDRESS", json.dumps(kept)))


def compare_engines(folder, script, arguments, vectors="avx512", mode="run"):
    wanted = run(folder, "interpreter", script, arguments, mode=mode, HEDDLE_VECTORS=vectors)
    got = run(folder, "jit", script, arguments, mode=mode, HEDDLE_VECTORS=vectors)
    assert got.digests == wanted.digests
    assert got.report == wanted.report
    assert got.log.count("compiled in") + got.log.count("in the cache") >= len(got.digests) > 0
    assert "compiled in" not in wanted.log


@needs_llvm
@pytest.mark.parametrize(
    ("script", "seeds", "vectors"),
    [
        ("indexed_kernels.py", (0, 24), "avx512"),
        ("indexed_kernels.py", (60, 66), "avx2"),
        ("indexed_kernels.py", (80, 82), "baseline"),
        ("gathering_kernels.py", (0, 12), "avx512"),
        ("general_kernels.py", (1, 4), "avx512"),
    ],
)
def test_engines_agree(tmp_path, script, seeds, vectors):
    compare_engines(tmp_path, script, seeds, vectors)


@needs_llvm
@pytest.mark.parametrize("mode", ["check", "profile"])
@pytest.mark.parametrize(
    ("script", "seeds", "vectors"),
    [
        ("indexed_kernels.py", (100, 112), "avx512"),
        ("indexed_kernels.py", (120, 123), "avx2"),
        ("gathering_kernels.py", (20, 24), "avx512"),
        ("general_kernels.py", (5, 7), "avx512"),
    ],
)
def test_observers_hear_the_same(tmp_path, script, seeds, vectors, mode):
    compare_engines(tmp_path, script, seeds, vectors, mode)


@needs_llvm
def test_cache_is_used_and_survives_damage_and_rivals(tmp_path):
    cache = tmp_path / "cache"
    job = (tmp_path, "jit", "indexed_kernels.py", (0, 2))
    rivals = [start(*job, HEDDLE_CACHE=str(cache)) for _ in range(3)]
    printed = {rival.communicate()[0] for rival in rivals}
    again = run(*job, HEDDLE_CACHE=str(cache))
    assert printed == {"\n".join(again.digests) + "\n"}
    assert again.log.count("found in the cache") == 2

    first, second = cache.glob("*/native/*")
    first.write_bytes(first.read_bytes()[:200])
    second.write_bytes(second.read_bytes().replace(b"ELF", b"ELK"))
    repaired = run(*job, HEDDLE_CACHE=str(cache))
    assert repaired.digests == again.digests
    assert repaired.log.count("compiled in") == 2


def built(name, folder):
    """nvcc crashes with a sanitizer's runtime preloaded, which the program itself needs."""
    source = SCRIPTS.parent / f"programs/engines/{name}.cu"
    command = ["nvcc", "-cudart=shared", "-arch=sm_90", "-lineinfo", "-o", folder / name, source]
    subprocess.run(command, env=os.environ | {"LD_PRELOAD": ""}, check=True)
    return folder / name


@pytest.fixture(scope="module")
def long_blocks(tmp_path_factory):
    return built("long_blocks", tmp_path_factory.mktemp("programs"))


@needs_llvm
def test_a_kernel_whose_buffers_were_guessed_wrongly_is_compiled_again(tmp_path):
    program = built("guessed_buffers", tmp_path)
    command = [HEDDLE, "run", "--engine", "jit", "--verbose", program]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert log.count("not in its parameter's buffer") == 2
    assert len(re.findall("gather, .*(compiled in|in the cache)", log)) == 2


def run_program(folder, mode, engine, *program):
    report = folder / "report.json"
    command = [HEDDLE, mode, "--engine", engine, "--verbose", "--json", report, *program]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 66), done.stderr
    return Outcome(
        done.stdout.splitlines(), without_addresses(json.loads(report.read_text())), done.stderr
    )


@needs_llvm
@pytest.mark.parametrize("mode", ["run", "check", "profile"])
def test_long_blocks_are_taken_over_half_way(tmp_path, long_blocks, mode):
    # The sanitizers slow the interpreter, so fewer laps last as long.
    program = long_blocks, "400000" if "asan" in os.environ.get("LD_PRELOAD", "") else "2000000"
    wanted = run_program(tmp_path, mode, "interpreter", *program)
    got = run_program(tmp_path, mode, "auto", *program)
    assert len(got.digests) == 3
    assert got.digests == wanted.digests
    assert got.report == wanted.report
    assert "to take over blocks that have begun" in got.log
    if mode == "check":
        assert [each["kind"] for each in got.report["findings"]] == ["shared-race", "uninitialized"]


def test_kernels_run_without_the_plugin(tmp_path):
    for part in ("bin", "lib"):
        ignored = shutil.ignore_patterns("libheddle-jit.so", "*.a")
        shutil.copytree(HEDDLE.parent.parent / part, tmp_path / part, True, ignored)
    job = ("indexed_kernels.py", (0, 2))
    got = run(tmp_path, "jit", *job, heddle=tmp_path / "bin" / "heddle")
    assert got.digests == run(tmp_path, "interpreter", *job).digests
    assert "stays on the interpreter: the compiler cannot be loaded" in got.log


def test_an_unknown_engine_is_refused():
    done = subprocess.run(
        [HEDDLE, "run", "--engine", "turbo", "true"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 125
    assert "--engine takes interpreter, jit or auto, not `turbo`" in done.stderr
