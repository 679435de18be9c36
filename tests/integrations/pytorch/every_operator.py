"""Runs PyTorch's own samples of each operator on the card and on the CPU. Prints, as JSON, how many
are not random, and the names of those among them that fail or differ."""

import itertools
import json
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map


def on_host(value):
    is_card = isinstance(value, str | torch.device) and str(value).startswith("cuda")
    return "cpu" if is_card else value.cpu() if isinstance(value, torch.Tensor) else value


def agrees(operator):
    """None if it is random, or the CPU has no answer."""
    for sample in itertools.islice(operator.sample_inputs("cuda", torch.float32), 4):
        first, rest, named = tree_map(on_host, (sample.input, sample.args, sample.kwargs))
        before = torch.get_rng_state()
        try:
            expected = operator(first, *rest, **named)
        except Exception:
            return None
        if not torch.equal(before, torch.get_rng_state()) or draws_with_own_seed(operator):
            return None
        try:
            got = tree_map(on_host, operator(sample.input, *sample.args, **sample.kwargs))
            torch.testing.assert_close(got, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
        except Exception:
            return False
    return True


def draws_with_own_seed(operator):
    return "wrapper_set_seed" in getattr(getattr(operator.op, "__code__", None), "co_names", ())


warnings.simplefilter("ignore")
verdicts = {
    operator.full_name: agrees(operator)
    for operator in op_db
    if torch.float32 in operator.supported_dtypes("cuda")
    and torch.float32 in operator.supported_dtypes("cpu")
    and "empty" not in operator.name
}
wrong = [name for name, verdict in verdicts.items() if verdict is False]
print(json.dumps({"count": sum(each is not None for each in verdicts.values()), "wrong": wrong}))
