"""A header's instructions are charged to the line that calls them."""

import json
import re
from pathlib import Path

import pytest
from as_a_user import HEDDLE, run

HEADER = (
    """
template <class T> __device__ T fetch(const T *from) { return *from; }
template <class T> __device__ void move(T *to, const T *from) { *to = fetch(from); }
__device__ inline void body(float *p) {
"""
    + "".join(f"    p[threadIdx.x + {32 * i}] *= {i + 2};\n" for i in range(8))
    + "}\n"
)

SOURCE = """#include "helper.h"
template <int> struct ARatherLongNameForAPolicy {};
__device__ void twice(float *p) { *p *= 2; }
template <class Policy> __global__ void shuffle(float *a, float *b) {
    __shared__ float s[64 * 32];
    move(s + threadIdx.x * 32, a + threadIdx.x);
    __syncthreads();
    move(b + threadIdx.x, s + threadIdx.x / 32 * 32);
    twice(a + threadIdx.x);
}
__global__ void wrapper(float *p) { body(p); }
template <class, class> struct AnotherLongName {};
template <int N> using Policy = AnotherLongName<ARatherLongNameForAPolicy<N>, float>;
int main() {
    float *a;
    cudaMalloc(&a, 4096);
    cudaMemset(a, 0, 4096);
    shuffle<Policy<1>><<<1, 64>>>(a, a + 64);
    shuffle<Policy<2>><<<1, 64>>>(a, a + 64);
    wrapper<<<1, 32>>>(a);
    return cudaFree(a);
}
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("callers")
    (folder / "helper.h").write_text(HEADER)
    (folder / "a.cu").write_text(SOURCE)
    done = run(HEDDLE, "profile", "--json", "r.json", "--html", "r.html", "a.cu", cwd=folder)
    more = {"text": done.stderr, "page": (folder / "r.html").read_text()}
    return json.loads((folder / "r.json").read_text()) | more


def place(line):
    return f"{Path(line['file']).name}:{line['line']}"


def lines_of(report, name):
    kernel = next(kernel for kernel in report["kernels"] if kernel["kernel"].startswith(name))
    return {place(line): line for line in kernel["lines"]}


def test_each_call_of_a_helper_has_its_own_cost(report):
    lines = lines_of(report, "shuffle")
    assert all(where.startswith("a.cu") for where in lines)
    assert lines["a.cu:6"]["shared_wavefronts"]["store"] == 64
    assert lines["a.cu:8"]["shared_wavefronts"]["load"] == 2
    advice = report["advice"][0]
    assert (place(advice), place(advice["within"])) == ("a.cu:6", "helper.h:3")
    assert "a.cu:6 (within helper.h:3): in shuffle<" in report["text"]


def test_the_calls_are_kept_as_a_tree(report):
    (move,) = lines_of(report, "shuffle")["a.cu:6"]["inlined"]
    (fetch,) = move["inlined"]
    assert (place(move), move["shared_wavefronts"], move["global_sectors"]) == ("helper.h:3", 64, 8)
    assert (place(fetch), fetch["global_sectors"]) == ("helper.h:2", 8)
    assert re.search(r"<details.*>helper\.h:3<.*\n.*>helper\.h:2<.*return \*from", report["page"])


def test_a_function_beside_the_kernel_keeps_its_line(report):
    assert [place(line) for line in lines_of(report, "shuffle")["a.cu:3"]["called_from"]] == [
        "a.cu:9"
    ]


def test_a_body_in_a_header_keeps_its_lines(report):
    assert {f"helper.h:{line}" for line in range(5, 13)} <= set(lines_of(report, "wrapper"))


def test_long_names_are_short_and_still_differ(report):
    names = {kernel["short_name"] for kernel in report["kernels"]}
    assert names == {"wrapper", "shuffle<AnotherLongName<...>>", "shuffle<AnotherLongName<...>> #2"}
    assert "ARatherLong" not in report["text"]
