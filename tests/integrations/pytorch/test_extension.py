"""The extension is installed already, or else is built here."""

import importlib
from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import load


@pytest.fixture(scope="module")
def scaling():
    if importlib.util.find_spec("scaling"):
        return importlib.import_module("scaling")
    return load("scaling", [str(Path(__file__).parent / "extension/scale.cu")])


def test_correct_use(scaling):
    x = torch.randn(100)
    torch.testing.assert_close(scaling.scale(x.cuda(), 3, 99).cpu(), 3 * x + 1)


def test_one_element_too_many(scaling):
    scaling.scale(torch.ones(100, device="cuda"), 3, 100)
