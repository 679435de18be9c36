"""Taichi needs nothing to run, but the report must say what its memory hides."""

from typing import Any

from heddle_hooks import driver, is_checking


def after_import(taichi: Any) -> None:
    if is_checking():
        driver.count_unchecked(
            b"processes with Taichi, whose arrays and fields have no bounds of their own"
        )
