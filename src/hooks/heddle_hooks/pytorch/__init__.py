"""PyTorch: an allocation for each tensor, no cuDNN, and where it has no PTX, operators on the CPU."""

import gc
import os
import re
import warnings
from typing import Any

ALLOCATOR_SETTINGS = ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")
# The allocator that the program would have had says none of these.
ALLOCATOR_WARNINGS = (
    "freeAsync.. was called|Attempting uncaptured free|Called record_stream on tensor whose"
)


def before_import() -> None:
    """The caching allocator packs tensors into slabs. With this backend each is a block of a pool,
    which the driver knows to be a cache's."""
    if not any(re.search(r"backend\s*:", os.environ.get(name, "")) for name in ALLOCATOR_SETTINGS):
        os.environ.update(dict.fromkeys(ALLOCATOR_SETTINGS, "backend:cudaMallocAsync"))
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
        warnings.filterwarnings("ignore", ALLOCATOR_WARNINGS)


def keep_cudnn_off(torch: Any) -> None:
    cudnn = torch.backends.cudnn
    cudnn.enabled = False
    type(cudnn).enabled = property(lambda module: False, lambda module, value: None)
    torch._C._set_cudnn_enabled = lambda value: None


def collect_outside_captures(graph: Any) -> None:
    """Our operators make far more garbage than a card's. A collection could unload an old Triton
    kernel, which a capture forbids."""
    begin, end = graph.capture_begin, graph.capture_end

    def capture_begin(self: Any, *arguments: Any, **options: Any) -> None:
        self.heddle_collects = gc.isenabled()
        begin(self, *arguments, **options)
        gc.disable()

    def capture_end(self: Any) -> None:
        try:
            end(self)
        finally:
            if getattr(self, "heddle_collects", False):
                gc.enable()

    graph.capture_begin, graph.capture_end = capture_begin, capture_end


def has_ptx_for_card(torch: Any) -> bool:
    major, minor = torch.cuda.get_device_capability()
    return any(
        int(arch) <= 10 * major + minor
        for arch in re.findall(r"compute_(\d+)\b", torch._C._cuda_getArchFlags())
    )


def start(torch: Any) -> None:
    from heddle_hooks import driver

    # This allocator calls CUDA to free a tensor, which a loader's forked worker cannot.
    os.register_at_fork(after_in_child=gc.freeze)
    if torch.cuda.get_allocator_backend() != "cudaMallocAsync":
        driver.count_unchecked(
            b"processes that chose PyTorch's caching allocator, in whose slabs tensors have no "
            b"bounds of their own"
        )
    if not has_ptx_for_card(torch):
        from heddle_hooks.pytorch.registration import register_operators

        register_operators()


def after_import(torch: Any) -> None:
    if not getattr(getattr(torch, "version", None), "cuda", None):
        return
    keep_cudnn_off(torch)
    collect_outside_captures(torch.cuda.CUDAGraph)
    # The backward pass then has the Python stack of the line that asked for it.
    torch.autograd.set_multithreading_enabled(False)
    # Not before CUDA is first used: the program may yet fork, or choose its cards.
    torch.cuda._lazy_call(lambda: start(torch))
