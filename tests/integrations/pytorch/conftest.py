"""This folder is a user's project, which needs nothing of Heddle."""

import pytest
import torch


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False
