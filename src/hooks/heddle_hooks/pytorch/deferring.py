"""Operators that wait for their turn in a busy stream, or that a graph runs at each replay."""

import atexit
import contextlib
import itertools
import traceback
from collections.abc import Callable

import torch

from heddle_hooks import driver
from heddle_hooks.pytorch.isolation import isolated

waiting: dict[int, Callable[[int], None]] = {}
numbers = itertools.count()
devices: set[int] = set()


def run_deferred(routine: int, number: int) -> int:
    try:
        with isolated():
            waiting[number](routine)
    except torch.cuda.CudaError:
        return driver.ILLEGAL_ADDRESS  # which has been reported
    except Exception:
        traceback.print_exc()
        return driver.FAILED_ASSERTION
    return driver.SUCCESS


CALLBACK = driver.Callback(run_deferred)


def defer(turn: driver.Turn, run: Callable[[driver.Turn], object]) -> None:
    number, is_captured = next(numbers), torch.cuda.is_current_stream_capturing()

    def take_turn(routine: int) -> None:
        if not is_captured:
            del waiting[number]
        run(driver.Turn(turn.name, routine=routine))

    waiting[number] = take_turn
    devices.add(turn.device)
    torch.cuda.check_error(driver.defer(turn, CALLBACK, number))


@atexit.register
def finish() -> None:
    """They cannot run once Python has gone."""
    for device in devices:
        with contextlib.suppress(RuntimeError):
            torch.cuda.synchronize(device)
