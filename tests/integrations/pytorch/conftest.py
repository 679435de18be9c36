"""This folder is a user's project, which knows nothing of Heddle."""

import pytest
import torch


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
