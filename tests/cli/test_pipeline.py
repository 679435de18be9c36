"""Each fence, wait and arrival of examples/pipeline.cu is needed, and is missed at the right place."""

import json
import re

import pytest
from as_a_user import EXAMPLES, FOUND_ERRORS, HEDDLE, ROOT, run

SOURCE = (EXAMPLES / "pipeline.cu").read_text()
FLAGS = "-w", "-arch=sm_90a", "-lcuda"
ORDERING = re.compile(
    r"^ +(asm volatile\(\"wgmma\.(?:fence|commit|wait).*|(?:wait|arrive_in_block|__barrier_sync_count"
    r"|ptx::(?:fence|barrier_cluster|mbarrier_arrive_expect|cp_async_bulk_(?:wait|commit))\w*)\([^;]*;)",
    re.MULTILINE,
)
PRODUCT, STAGING, STORE = "multiply(c,", "= c[i];", "&maps.c"
# What is deleted; then a finding's kind, the statement that it blames, and what its fix names.
DELETIONS = [
    ("wait(&shared.empty", "async-race", "expect_tx", "wait on the mbarrier at which its readers"),
    ("expect_tx", "deadlock", "wait(&shared.full", "put mbarrier.arrive.expect_tx"),
    ("wait(&shared.full", "async-race", PRODUCT, "wait on that copy's mbarrier"),
    ("wgmma.fence", "async-race", PRODUCT, "put wgmma.fence"),
    ("wgmma.commit_group", "async-race", STAGING, "put wgmma.commit_group"),
    ("wgmma.wait_group", "async-race", STAGING, "wgmma.wait_group"),
    ("arrive_in_block", "deadlock", "wait(&shared.empty", "a missing arrival"),
    ("wait_group_read", "async-race", STAGING, "cp.async.bulk.wait_group.read"),
    ("sync_count(1", "async-race", STAGING, "put a barrier"),
    ("fence_proxy_async", "async-race", STORE, "put fence.proxy.async.shared::cta"),
    ("sync_count(2", "async-race", STORE, "then a barrier"),
    ("commit_group()", "async-race", STAGING, "cp.async.bulk.commit_group"),
    ("fence_mbarrier_init", "async-race", "stage.b[own_half]", "put fence.mbarrier_init"),
    ("arrive(ptx::sem_relaxed", "barrier-divergence", "sem_acquire", "put barrier.cluster.arrive"),
    ("wait(ptx::sem_acquire", "shared-race", "arrive_in_block", "cluster.sync() before the first"),
    ("wait_group(ptx", "async-race", STORE, "before the block exits"),
    ("cluster_arrive()", "barrier-divergence", "cluster_wait()", "put barrier.cluster.arrive"),
    ("cluster_wait()", "use-after-free", "arrive_in_block", "cluster.sync() after the last"),
]


def without(text, words):
    (found,) = [each for each in ORDERING.finditer(text) if words in each[1]]
    return text[: found.start(1)] + ";" + "\n" * found[1].count("\n") + text[found.end(1) :]


def blamed_statements(finding, text):
    """The first place, and the calls through which it was reached."""
    first = finding["locations"][0]
    places = [first, *first.get("called_from", [])]
    return " ".join(text.splitlines()[place["line"] - 1] for place in places)


def check(text, folder, *options):
    (folder / "pipeline.cu").write_text(text)
    command = HEDDLE, "check", *options, *FLAGS, "pipeline.cu"
    return run(*command, cwd=folder, status=FOUND_ERRORS).stderr


@pytest.mark.parametrize("way", [["check"], ["check", "--seed", "1"], ["run", "--engine", "jit"]])
def test_the_whole_pipeline_is_right(way):
    done = run(HEDDLE, *way, *FLAGS, EXAMPLES / "pipeline.cu")
    assert done.stdout == "0 of 6144 results are wrong\n" and "warning" not in done.stderr


def test_every_statement_that_orders_is_deleted_once():
    assert len(DELETIONS) == len(ORDERING.findall(SOURCE))
    assert len({without(SOURCE, row[0]) for row in DELETIONS}) == len(DELETIONS)


@pytest.mark.parametrize(
    ("deleted", "kind", "place", "fix"), DELETIONS, ids=[row[0] for row in DELETIONS]
)
def test_a_deletion_is_found(tmp_path, deleted, kind, place, fix):
    text = without(SOURCE, deleted)
    printed = check(text, tmp_path, "--json", "report.json")
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert any(
        each["kind"] == kind and place in blamed_statements(each, text) and fix in each["hint"]
        for each in findings
    ), printed


def test_a_wait_is_blamed_on_its_caller_when_nothing_is_inlined(tmp_path):
    printed = check(without(SOURCE, "arrive_in_block"), tmp_path, "-G")
    assert re.search(r"\[deadlock\]\n +\d+ \| +wait\(&shared.empty", printed)


def test_the_guide_quotes_what_is_printed(tmp_path):
    hangs = SOURCE.replace("(round + 1) % 2", "round % 2")
    races = SOURCE.replace("wait_group.sync.aligned 0", "wait_group.sync.aligned 1")
    unfenced = without(SOURCE, "fence_proxy_async")
    printed = "".join(check(text, tmp_path) for text in (hangs, races, unfenced))
    quotes = re.findall(r"```text\n(.*?)```", (ROOT / "docs/guides/hopper.md").read_text(), re.S)
    assert len(quotes) == 3
    for line in "".join(quotes).splitlines():
        assert line.strip() in printed


def test_the_profile_counts_copies_and_products(tmp_path):
    report = tmp_path / "report.json"
    done = run(HEDDLE, "profile", "--json", report, *FLAGS, EXAMPLES / "pipeline.cu")
    # Each block fetches its rows of A for each of three tiles, and half of B; and C is stored.
    sectors = (3 * 128 * 320 * 2 + 48 * 320 * 2 + 128 * 48 * 4) // 32
    assert re.search(rf"^gemm .* {sectors} \(ideal\)", done.stderr, re.MULTILINE)
    assert "% tensor" in done.stderr and "atomic-contention" not in done.stderr
