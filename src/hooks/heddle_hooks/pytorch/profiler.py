"""torch.profiler records only the host. CUPTI needs a card, and hangs without one."""

import warnings
from collections.abc import Callable
from typing import Any


def after_import(profiler: Any) -> None:
    card = profiler.ProfilerActivity.CUDA

    def without_card(start: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(config: Any, activities: Any, *rest: Any, **options: Any) -> Any:
            if card in activities:
                warnings.warn(
                    "under Heddle, torch.profiler records no kernels: use `heddle profile`",
                    stacklevel=1,
                )
            return start(config, activities - {card}, *rest, **options)

        return wrapper

    profiler._prepare_profiler = without_card(profiler._prepare_profiler)
    profiler._enable_profiler = without_card(profiler._enable_profiler)
