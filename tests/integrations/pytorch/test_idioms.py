"""Correct programs that lie close to the faults in test_faults.py."""

import gc
import os

import pytest
import torch
from torch.testing import assert_close


def empty(*shape, **options):
    return torch.empty(*shape, device="cuda", **options)


def ones(*shape):
    return torch.ones(*shape, device="cuda")


def test_only_the_written_part_is_used():
    x = empty(4, 8)
    x[:, :5] = 1
    assert (x * 2)[:, :5].sum().item() == 40
    assert x.sum(0)[:5].tolist() == [4] * 5
    assert torch.where(torch.arange(8, device="cuda") < 5, x, 0).sum().item() == 20
    assert x.masked_fill(torch.arange(8, device="cuda") >= 5, 0).sum().item() == 20


def test_rows_are_written_and_read_by_index():
    x, rows = empty(10, 4), torch.tensor([7, 2], device="cuda")
    x[rows] = ones(2, 4)
    assert x[rows].sum().item() == x.index_select(0, rows).sum().item() == 8


def test_results_replace_what_was_there():
    assert torch.addmm(empty(2, 2), ones(2, 3), ones(3, 2), beta=0).sum().item() == 12
    assert torch.add(ones(3), 1, out=empty(3)).sum().item() == 6
    assert empty(100).normal_().isfinite().all()
    assert torch.zeros_like(empty(3)).sum().item() == 0


def test_streams_that_wait():
    x, side = ones(1000), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x * 2
    x.record_stream(side)
    del x
    z = ones(1000)
    torch.cuda.current_stream().wait_stream(side)
    assert (y + z).sum().item() == 3000


def test_streams_that_share_a_tensor_by_parts():
    x, streams = torch.zeros(8, 8, device="cuda"), [torch.cuda.Stream(), torch.cuda.Stream()]
    torch.cuda.synchronize()
    for column, stream in enumerate(streams):
        with torch.cuda.stream(stream):
            x[:, column::2] += column + 1
    torch.cuda.synchronize()
    assert x.sum().item() == 96


def test_a_tensor_is_dropped_early_but_nothing_takes_its_place():
    x, side = ones(1000), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        y = x * 2
    del x
    side.synchronize()
    assert y.sum().item() == 2000


def test_a_copy_to_pinned_memory_is_waited_for():
    x = ones(1000).to("cpu", non_blocking=True)
    torch.cuda.synchronize()
    assert x.sum() == 1000


def test_a_graph_runs_only_when_replayed():
    x, graph = ones(4), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x += 1
        noise = torch.rand(4, device="cuda")
    assert x.tolist() == [1] * 4
    graph.replay()
    first = noise.clone()
    graph.replay()
    assert x.tolist() == [3] * 4 and not torch.equal(first, noise)


@pytest.mark.skipif("HEDDLE_MODE" not in os.environ, reason="on a card, garbage is collected")
def test_no_garbage_is_collected_during_a_capture():
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        ones(4)
        assert not gc.isenabled()
    assert gc.isenabled()


def test_seeds_and_generators():
    state, first = torch.cuda.get_rng_state(), torch.randn(5, device="cuda")
    assert not torch.equal(first, torch.randn(5, device="cuda"))
    torch.cuda.set_rng_state(state)
    assert_close(first, torch.randn(5, device="cuda"))
    own = [torch.Generator("cuda").manual_seed(3) for _ in range(2)]
    assert_close(*(torch.rand(5, device="cuda", generator=each) for each in own))


def test_what_a_card_refuses_is_refused():
    with pytest.raises(RuntimeError, match="same device"):
        ones(3) + torch.ones(3)
    with pytest.raises(NotImplementedError):
        ones(2, 2).long() @ ones(2, 2).long()


def test_memory_is_counted():
    before = torch.cuda.memory_allocated()
    x = empty(1 << 20, dtype=torch.uint8)
    assert torch.cuda.memory_allocated() - before == x.numel()
    assert torch.cuda.max_memory_allocated() >= x.numel()
