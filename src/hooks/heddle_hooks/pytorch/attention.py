"""The fused kinds of attention, which all compute the same, a head at a time."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch

from heddle_hooks.pytorch.card_only import OwnKernel, kept_by_dropout, summing_type
from heddle_hooks.pytorch.views import CPU, Arguments, replaced

SEED_RESULTS = ("rng_state", "philox_seed")


def blank_results(op: Any, a: Arguments) -> Any:
    """Zeros, in the shapes and strides that a card gives and compiled graphs count on."""

    def like(tensor: Any, device: Any) -> Any:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=device)

    given = {name: value for name, value in a.items() if name != "generator"}
    shapes = op(**replaced(torch.Tensor, lambda tensor: like(tensor, "meta"), given))
    return replaced(torch.Tensor, lambda tensor: like(tensor, CPU).zero_(), shapes)


def scale_of(a: Arguments) -> float:
    return float(1 / math.sqrt(a["query"].shape[-1]) if a["scale"] is None else a["scale"])


def heads(op: Any, a: Arguments, seed: int) -> Iterator[tuple[Any, ...]]:
    """The index of each head and of its keys, its scores, and what dropout multiplies them by."""
    query, key, bias, p = a["query"], a["key"], a.get("attn_bias"), a["dropout_p"]
    batch, count, rows, _ = query.shape
    wide, generator, columns = summing_type(query), torch.Generator(CPU), key.shape[2]
    generator.manual_seed(seed)
    diagonal = columns - rows if "flash" in op.name() else 0
    for b, h in itertools.product(range(batch), range(count)):
        shared = b, h * key.shape[1] // count
        scores = query[b, h].to(wide) @ key[shared].to(wide).T * scale_of(a)
        if bias is not None:
            scores += bias.expand(batch, count, rows, columns)[b, h]
        if a["is_causal"]:
            scores.masked_fill_(
                torch.ones_like(scores, dtype=torch.bool).triu(diagonal + 1), -math.inf
            )
        kept = (
            kept_by_dropout(scores.shape, p, generator) * (1 / (1 - p) if p < 1 else 0) if p else 1
        )
        yield (b, h), shared, scores, kept


def weights_of(scores: Any, logsumexp: Any) -> Any:
    """A row that is masked whole attends to nothing."""
    return (scores - logsumexp.masked_fill(logsumexp.isneginf(), 0)[:, None]).exp()


def forward(op: Any, a: Arguments) -> Any:
    results = blank_results(op, a)
    output, sums = results[:2]
    seed = a["generator"].initial_seed() % (1 << 63)
    for result, declared in zip(results, op._schema.returns, strict=True):
        if declared.name in SEED_RESULTS:
            result.view(torch.int64).fill_(seed)
    for head, shared, scores, kept in heads(op, a, seed):
        logsumexp = scores.logsumexp(1)
        output[head] = (weights_of(scores, logsumexp) * kept) @ a["value"][shared].to(scores.dtype)
        if sums is not None and sums.numel():
            sums[head].view(-1)[: len(logsumexp)] = logsumexp
    return results


def backward(op: Any, a: Arguments) -> Any:
    results = blank_results(op, a)
    wide = summing_type(a["query"])
    query, key, value, output = (a[name].to(wide) for name in ("query", "key", "value", "out"))
    grad = a["grad_out" if "grad_out" in a else "grad_out_"].to(wide)
    of_query, of_key, of_value = map(torch.zeros_like, (query, key, value))
    of_bias = results[3] if len(results) > 3 else None
    seed = int(a["philox_seed"].view(torch.int64).flatten()[0]) if a["dropout_p"] else 0
    for head, shared, scores, kept in heads(op, a, seed):
        weights = weights_of(scores, a["logsumexp"][head].flatten()[: len(scores)])
        of_value[shared] += (weights * kept).T @ grad[head]
        mean = (grad[head] * output[head]).sum(1, keepdim=True)
        of_scores = weights * (grad[head] @ value[shared].T * kept - mean)
        of_query[head] = of_scores @ key[shared] * scale_of(a)
        of_key[shared] += of_scores.T @ query[head] * scale_of(a)
        if of_bias is not None:
            of_bias[head] = of_scores
    for result, gradient in zip(results, (of_query, of_key, of_value), strict=False):
        result.copy_(gradient)
    return results


KERNELS: dict[str, OwnKernel] = {
    f"_scaled_dot_product_{kind}_attention{suffix}": kernel
    for kind in ("flash", "efficient", "cudnn")
    for suffix, kernel in (("", forward), ("_backward", backward))
}
