"""Each test has one fault and asserts nothing, so only Heddle can fail it. A mark gives the kind
and the line to blame, for the test that follows or holds it."""

import pytest
import torch
import triton
import triton.language as tl


def ones(*shape):
    return torch.ones(*shape, device="cuda")


@triton.jit
def double(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, 2 * tl.load(x + i, i < n))  # FAULT: out-of-bounds


@pytest.mark.parametrize("n", [1000, 1023])
def test_a_missing_mask(n):
    double[(4,)](ones(n), torch.empty(n, device="cuda"), n, 256)


@triton.jit
def add_rows(x, total, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * BLOCK + j)
    tl.store(total + j, tl.load(total + j) + row)  # FAULT: global-race


def test_a_race_between_programs():
    add_rows[(8,)](ones(8, 128), torch.zeros(128, device="cuda"), 128)


@triton.jit
def append(log, length, BLOCK: tl.constexpr):
    end = tl.load(length)  # FAULT: global-race
    tl.store(length, end + BLOCK)
    tl.store(log + end + tl.arange(0, BLOCK), 1)


def test_every_warp_uses_what_one_thread_replaces():
    append[(1,)](ones(512), torch.zeros(1, dtype=torch.int32, device="cuda"), 128)


@triton.jit
def shift(x, BLOCK: tl.constexpr):
    values = tl.load(x + 1 + tl.arange(0, BLOCK))  # FAULT: global-race
    tl.store(x + tl.arange(0, BLOCK), values)


def test_a_shift_in_place():
    shift[(1,)](torch.arange(65.0, device="cuda"), 64)


@triton.jit
def add_rows_atomically(x, total, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    tl.atomic_add(total + j, tl.load(x + tl.program_id(0) * BLOCK + j))  # FAULT: uninitialized


def test_an_accumulator_from_empty():
    total = torch.empty(128, device="cuda")
    add_rows_atomically[(8,)](ones(8, 128), total, 128)
    print(total.mean().item())


def test_an_accumulator_from_empty_that_is_never_read():
    add_rows_atomically[(8,)](ones(8, 128), torch.empty(128, device="cuda"), 128)


def test_an_operator_adds_to_empty():
    total = torch.empty(8, device="cuda")
    total += ones(8)  # FAULT: uninitialized
    print(total.cpu())


def test_one_element_too_many_is_used():
    x = torch.empty(4, 8, device="cuda")
    x[:, :5] = 1
    doubled = x * 2  # FAULT: uninitialized
    print(doubled[:, :6].sum().item())


def test_a_row_that_was_not_written_is_read():
    x = torch.empty(10, 4, device="cuda")
    x[torch.tensor([7, 2], device="cuda")] = 1
    rows = x[torch.tensor([7, 3], device="cuda")]  # FAULT: uninitialized
    print(rows.sum().item())


def test_a_comparison_with_empty():
    print(torch.equal(torch.empty(4, device="cuda"), ones(4) * 0))  # FAULT: uninitialized


def test_a_side_stream_with_no_wait():
    x = ones(1000)
    with torch.cuda.stream(torch.cuda.Stream()):
        x.sum()  # FAULT: stream-race
    torch.cuda.synchronize()


@triton.jit
def copy(x, out, BLOCK: tl.constexpr):
    values = tl.load(x + tl.arange(0, BLOCK))  # FAULT: stream-race
    tl.store(out + tl.arange(0, BLOCK), values)


def test_a_kernel_in_a_side_stream_with_no_wait():
    x = ones(128)
    with torch.cuda.stream(torch.cuda.Stream()):
        copy[(1,)](x, torch.empty_like(x), 128)
    torch.cuda.synchronize()


def test_parts_that_overlap():
    x, streams = torch.zeros(8, 8, device="cuda"), [torch.cuda.Stream(), torch.cuda.Stream()]
    torch.cuda.synchronize()
    for step, stream in enumerate(streams, 2):
        with torch.cuda.stream(stream):
            x[:, 1::step].add_(step)  # FAULT: stream-race
    torch.cuda.synchronize()


def test_a_missing_record_stream():
    x = ones(1000)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        x.sum()
    del x
    torch.zeros(500, device="cuda")  # FAULT: stream-race
    torch.cuda.synchronize()


def test_a_side_stream_writes_a_block_that_is_still_in_use():
    ones(1000).sum()
    out = torch.empty(1000, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        out.zero_()  # FAULT: stream-race
    torch.cuda.synchronize()


def test_a_copy_to_pinned_memory_is_not_waited_for():
    x = ones(1000).to("cpu", non_blocking=True)
    x.sum()  # FAULT: stream-race
    torch.cuda.synchronize()


def test_a_graph_outlives_its_input():
    x, graph = ones(4), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.add_(1)  # FAULT: use-after-free
    del x
    graph.replay()
    torch.cuda.synchronize()
