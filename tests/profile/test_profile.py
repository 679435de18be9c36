"""heddle profile, its page, and the rules of --device."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

RECORDED = Path(__file__).parent

# ptxas turns their short branches into predicates, and then merges the loads.
KNOWN_TO_DIFFER = {"row_of_four<0>", "row_of_four<1>"}

SOURCE = """
#include <stdlib.h>
#include <string.h>
__constant__ float table[32];
__global__ void scale(float *p) { p[threadIdx.x] = p[threadIdx.x] * 2 + 1; } // <b>"&amp;</b>
__global__ void count(float *p) { atomicAdd(p, table[threadIdx.x % 32]); }
__global__ void precise(float *p) { p[0] = p[1] * 0.1 + p[2]; }
__global__ void deep(float *p, int i) { float a[5000]; a[i] = 1; p[0] = a[i * i] + sinf(p[1]); }
int main(int, char **words) {
    float *p;
    int times = atoi(words[1]);
    cudaMalloc(&p, 4096);
    cudaMemset(p, 0, 4096);
    for (int i = 0; i < times; i++) scale<<<1, 32>>>(p);
    if (!strcmp(words[2], "abort")) abort();
    if (!strcmp(words[2], "count")) count<<<4, 256>>>(p);
    if (!strcmp(words[2], "large")) scale<<<1, 1024>>>(p);
    if (!strcmp(words[2], "double")) precise<<<1, 1>>>(p);
    if (!strcmp(words[2], "deep")) deep<<<1, 1>>>(p, 0);
    float first;
    cudaGetLastError();
    return cudaMemcpy(&first, p, 4, cudaMemcpyDeviceToHost) || cudaFree(p);
}
"""


def run(folder, verb, *arguments):
    files = ["--json", folder / "report.json", "--html", folder / "page.html"]
    command = [os.environ["HEDDLE"], verb, *files, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 125, done.stderr
    return json.loads(files[1].read_text()) | {"text": done.stderr, "page": files[3]}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return run(tmp_path_factory.mktemp("kernels"), "profile", RECORDED / "kernels.cu")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (folder / "<i>.cu").write_text(SOURCE)
    (folder / "a.cu").write_text('#include "<i>.cu"')
    command = [
        "nvcc",
        "-arch=sm_90",
        "-lineinfo",
        "-cudart",
        "shared",
        folder / "a.cu",
        "-o",
        "app",
    ]
    subprocess.run(command, cwd=folder, check=True)
    return lambda verb, times, what, *options: run(
        folder, verb, *options, folder / "app", times, what
    )


def advice_on(report, kernel):
    return {entry["kind"]: entry for entry in report["advice"] if entry["kernel"] == kernel}


def source_at(entry):
    return Path(entry["file"]).read_text().splitlines()[entry["line"] - 1]


def test_counters_are_those_of_an_h100(report):
    rows = list(csv.reader((RECORDED / "kernels.tsv").read_text().splitlines(), delimiter="\t"))[1:]
    differing = set()
    for row, launch in zip(rows, report["launches"], strict=True):
        groups = launch["shared_wavefronts"], launch["global_sectors"]
        if [str(group[kind]) for group in groups for kind in ("load", "store")] != row[1:]:
            differing.add(launch["kernel"])
    assert differing == KNOWN_TO_DIFFER


def test_a_box_that_several_lanes_store_counts_once(tmp_path):
    stores = run(tmp_path, "profile", "-lcuda", RECORDED / "tensor_stores.cu")["launches"]
    assert [launch["global_sectors"]["store"] for launch in stores] == [2 * 16, 2 * 32 * 16]


def test_lines_add_up_to_their_kernel(report):
    for kernel in report["kernels"]:
        for group in ("shared_wavefronts", "global_sectors", "instructions"):
            lines = sum(sum(line.get(group, {}).values()) for line in kernel["lines"])
            assert lines == sum(kernel[group].values())


def test_the_advised_layouts_are_the_ones_that_work(report):
    conflict = advice_on(report, "transpose<0>")["bank-conflict"]
    assert "reads a column" in source_at(conflict)
    assert "[32] become [33]" in conflict["hint"]
    assert "[r][c ^ (r % 32)]" in conflict["hint"]
    assert advice_on(report, "transpose<1>") == advice_on(report, "swizzled") == {}
    assert "bank   0  1  2" in report["text"]


def test_advice_names_the_line_and_is_ranked(report):
    assert "random indices" in source_at(advice_on(report, "gather")["uncoalesced"])
    assert "trip counts" in source_at(advice_on(report, "collatz")["divergence"])
    assert "local array" in source_at(advice_on(report, "private_counts")["local-memory"])
    wastes = [entry["wasted_cycles"] for entry in report["advice"]]
    assert wastes == sorted(wastes, reverse=True)
    savings = [entry["seconds_saved"] for entry in report["advice"]]
    assert savings == sorted(savings, reverse=True) and savings[0] > 0


def test_bounds_count_each_byte_once(report):
    bound = next(k for k in report["kernels"] if k["kernel"] == "matmul<float, 32>")[
        "roofline_bound"
    ]
    assert (bound["flops"], bound["bytes"]) == (2 * 64**3, 2 * 64 * 64 * 4)
    assert report["copies"]["bytes_to_device"] == report["copies"]["bytes_to_host"] == 131072
    assert report["program"]["copy_seconds_bound"] == pytest.approx(131072 / 64e9)
    assert "nothing was timed" in report["text"]


def test_totals_cover_more_launches_than_are_listed(small):
    many = small("profile", 10050, "count")
    scale = many["kernels"][0]
    assert (len(many["launches"]), scale["launches"]) == (10000, 10050)
    assert scale["global_sectors"]["load"] == 4 * 10050
    assert set(advice_on(many, "count")) == {"atomic-contention", "constant-serialised"}
    assert small("profile", 3, "abort")["kernels"][0]["launches"] >= 1
    assert [launch["block"] for launch in small("check", 2, "-")["launches"]] == [[32, 1, 1]] * 2


@pytest.mark.parametrize(
    ("what", "options", "words"),
    [
        ("large", ["--device", "gtx285"], "the most is 512"),
        ("double", ["--device", "9800gt"], "doubles"),
        ("double", ["--device", "gtx285"], None),
        ("deep", ["--device", "9800gt"], "local memory"),
        ("deep", ["--device", "gtx580"], None),
        ("large", ["--device", "gtx580", "--registers", "scale=45"], "45 registers"),
        ("large", ["--device", "gtx680", "--registers", "45"], None),
    ],
)
def test_a_card_brings_its_rules(small, what, options, words):
    messages = [finding["message"] for finding in small("run", 1, what, *options)["findings"]]
    assert [words in message for message in messages] == ([True] if words else [])


def test_an_old_cards_registers_are_an_estimate(small):
    old = small("profile", 1, "-", "--device", "gtx285")
    assert old["kernels"][0]["occupancy"]["registers_estimated"]
    assert "est. " in old["text"]


def test_the_page_is_self_contained_and_keeps_text_as_text(small):
    page = small("profile", 1, "large", "--device", "gtx285")["page"].read_text()
    assert "the launch is refused" in page
    assert "&#60;b&#62;&#34;&#38;amp;" in page
    assert not re.search(r"<i>|<script|src=|href=[^#]|url\(", page)


@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs Chromium")
def test_a_browser_lays_the_page_out(report, tmp_path):
    probe = """<script>document.title = JSON.stringify({
        overflow: document.documentElement.scrollWidth > innerWidth,
        pictures: [...new Set([...document.querySelectorAll('svg')]
            .filter(picture => picture.getBBox().width > 100).map(picture => picture.ariaLabel))],
        broken: [...document.links].filter(link => !document.querySelector(link.hash)).length,
        heats: new Set([...document.querySelectorAll('.source tr')]
            .map(row => getComputedStyle(row).backgroundColor)).size})</script>"""
    page = tmp_path / "page.html"
    page.write_text(report["page"].read_text() + probe)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = ["chromium", *options, f"--user-data-dir={tmp_path}", "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seen = json.loads(re.search("<title>(.*?)</title>", shown)[1])
    assert {"lanes against banks", "sectors", "roofline", "Threads a block"} <= set(
        seen["pictures"]
    )
    assert (seen["overflow"], seen["broken"]) == (False, 0)
    assert seen["heats"] > 5
