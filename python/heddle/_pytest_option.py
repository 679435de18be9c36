"""`pytest --heddle`, for a project's own settings or an editor's test runner."""

import os
import sys
from typing import Any

from heddle._command import become


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--heddle", action="store_true", help="run under `heddle check`")


def pytest_load_initial_conftests(early_config: Any) -> None:
    if not early_config.known_args_namespace.heddle or "HEDDLE_CHANNEL" in os.environ:
        return
    if capture := early_config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    become(["check", sys.executable, *sys.orig_argv[1:]])
