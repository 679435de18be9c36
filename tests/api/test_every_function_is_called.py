"""Each function that the manual lists as working is called by a program in programs/api.

The dynamic linker is the witness: with lazy binding, it binds a function at its first call.
"""

import os
import re
import shlex
import tempfile
from pathlib import Path

import pytest
from as_a_user import HEDDLE, ROOT, run

PAGE = ROOT / "docs/reference/api-functions.md"
TESTS = ROOT / "tests"
PROGRAMS = TESTS / "programs/api"
VARIANT = re.compile(r"(_v\d+)?(_ptds|_ptsz)?$")


def bound_while_running(log):
    """What a process bound for itself once it had started, given its LD_DEBUG=bindings log.

    This leaves out the runtime's calls to the driver, and functions whose address is merely taken.
    """
    started = re.search(r"transferring control: (.*)", log)
    if not started:
        return set()
    binding = (
        rf"binding file {re.escape(started[1])} \[0\] to .*/libcuda(?:rt)?\.so[.\d]* \[0\]: "
        r"normal symbol `(cu\w+)'"
    )
    return {VARIANT.sub("", name) for name in re.findall(binding, log[started.end() :])}


def trace(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        variables = {"LD_BIND_NOW": "", "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": f"{folder}/log"}
        run(HEDDLE, *arguments, cwd=TESTS, **variables)
        logs = [log.read_text() for log in Path(folder).iterdir()]
    return set().union(*map(bound_while_running, logs))


def called_by(source):
    way = re.search(r"^// RUN: (.*)", source.read_text(), re.MULTILINE)
    command = shlex.split(way[1] if way else "check")
    # Named as CTest names it, a case is in the cache already.
    path = os.path.relpath(source, TESTS)
    found = trace(*command, path)
    # Some compilers have everything bound at the start, unless they are told otherwise.
    return found or trace(*command, "-Xlinker=-zlazy", path)


def listed(heading):
    section = PAGE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(cu\w+)`", section))


@pytest.fixture(scope="module")
def called():
    sources = sorted(PROGRAMS.glob("*.cu"))
    correct = [source for source in sources if "// FINDING:" not in source.read_text()]
    return set().union(*map(called_by, correct))


@pytest.mark.parametrize("heading", ["Runtime API", "Driver API"])
def test_every_listed_function_is_called(heading, called):
    functions = listed(heading)
    assert functions
    missing = sorted(functions - called)
    assert not missing, f"no program in {PROGRAMS} calls {', '.join(missing)}"


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_only_the_programs_own_calls_count(binding, tmp_path):
    source = tmp_path / "calls.cu"
    source.write_text(f"""// RUN: check -lcuda -Xlinker=-z{binding} -default-stream per-thread
        #include <cuda.h>
        auto *volatile only_named = cudaDeviceReset;
        int main(int count, char **) {{
            void *block;
            if (count > 1)
                cudaDeviceSynchronize();
            return cudaMalloc(&block, 4) || cuMemsetD8((CUdeviceptr)block, 0, 4) || cudaFree(block);
        }}""")
    assert called_by(source) == {"cudaMalloc", "cuMemsetD8", "cudaFree"}
