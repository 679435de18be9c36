"""Operators on sparse and nested tensors. Their parts are copied to the host and back."""

from typing import Any

import torch

from heddle_hooks import driver
from heddle_hooks.pytorch.views import each, replaced

# Those that have kernels of their own. The rest are made of operators on dense tensors.
SPARSE = (
    "_coalesce _sparse_csr_prod _sparse_csr_sum _sparse_log_softmax "
    "_sparse_log_softmax_backward_data _sparse_mask_projection _sparse_softmax "
    "_sparse_softmax_backward_data _sparse_sparse_matmul _sparse_sum_backward _to_sparse "
    "_to_sparse_bsc _to_sparse_bsr _to_sparse_csc _to_sparse_csr add add_ addmm addmm_ addmv "
    "baddbmm bmm hspmm index_select mm mul mul_ mv sparse_mask sparse_sampled_addmm sub sub_ "
    "triangular_solve"
).split()
NESTED = (
    "_native_multi_head_attention _softmax _transformer_encoder_layer_fwd add add_ bmm "
    "native_layer_norm to_padded_tensor"
).split()
BY_KEY = {
    "SparseCUDA": SPARSE,
    "SparseCsrCUDA": SPARSE,
    "NestedTensorCUDA": NESTED,
    "CUDA": [name for name in SPARSE if name.startswith("_to_sparse")]
    + ["_nested_from_padded", "_nested_tensor_from_mask", "_nested_tensor_from_mask_left_aligned"],
}


def call_on_copies(overload: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    tensors = each(torch.Tensor, [positional, list(named.values())])
    device = next(tensor.device for tensor in tensors if tensor.is_cuda)
    copies = {id(tensor): tensor.cpu() for tensor in tensors}
    originals = {id(copies[id(tensor)]): tensor for tensor in tensors}
    positional, named = replaced(torch.Tensor, lambda t: copies[id(t)], (positional, named))

    def on_card(result: Any) -> Any:
        original = originals.get(id(result))
        if original is None or not overload._schema.is_mutable:
            return result.to(device)
        if result.layout != torch.strided:
            original.resize_as_sparse_(result.to(device))
        elif not result.is_nested:
            original.resize_(result.shape)
        return original.copy_(result.to(device))

    driver.count_operator()
    return replaced(torch.Tensor, on_card, overload(*positional, **named))
