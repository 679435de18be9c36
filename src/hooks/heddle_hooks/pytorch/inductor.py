"""Settings of torch.compile's backend."""

from typing import Any

SETTINGS = {
    # Its choices are made with no real times, so none may be kept or shared.
    "autotune_local_cache": False,
    "autotune_remote_cache": False,
    "bundled_autotune_remote_cache": False,
    "fx_graph_remote_cache": False,
    # Triton's own loader knows the PTX of each cubin.
    "use_static_cuda_launcher": False,
    "use_static_triton_launcher": False,
}


def after_import(config: Any) -> None:
    for name, value in SETTINGS.items():
        if hasattr(config, name):
            setattr(config, name, value)
    # Trees of graphs need the caching allocator's checkpoints, and single graphs do not.
    config.triton.cudagraph_trees = False
