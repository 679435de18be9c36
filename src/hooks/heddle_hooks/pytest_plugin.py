"""Fails the test that caused an error, with the finding as its message."""

import json
import os
import socket
from typing import Any

import pytest

from heddle_hooks.pytest_hooks import other_plugins
from heddle_hooks.pytorch import ALLOCATOR_WARNINGS

TOKEN_BYTES = 32  # src/base/channel.h has the protocol

# A test's own children inherit it, so their findings are the test's too.
RUNNER = os.environ["HEDDLE_TEST_RUNNER"] = str(os.getpid())
CHANNEL = os.environ["HEDDLE_CHANNEL"]
# A child may be a Python that cannot import this.
os.environ["PYTEST_PLUGINS"] = ",".join(other_plugins())


def new_errors(test_has_ended: bool) -> str:
    """What the command has found in this runner's processes since it was last asked."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(None)
        # The abstract name does not reach into another network namespace, and the path does.
        if connection.connect_ex("\0" + CHANNEL[TOKEN_BYTES:]):
            connection.connect(CHANNEL[TOKEN_BYTES:])
        question = json.dumps(
            {"in": "questions", "runner": RUNNER, "test_has_ended": test_has_ended}
        )
        connection.sendall((CHANNEL[:TOKEN_BYTES] + question).encode())
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile(encoding="utf-8", errors="replace") as answer:
            return answer.read().strip()


def pytest_itemcollected(item: Any) -> None:
    # pytest puts filters of its own in the place of the program's.
    if item.config.pluginmanager.has_plugin("warnings"):
        item.add_marker(pytest.mark.filterwarnings(f"ignore:{ALLOCATOR_WARNINGS}"))


def pytest_collection_finish() -> None:
    # These fail the run, but are no test's doing.
    new_errors(False)


def fail_on_errors(item: Any, call: Any) -> Any:
    errors, consequence = new_errors(call.when != "setup"), call.excinfo
    if errors:
        call.excinfo = pytest.CallInfo.from_call(
            lambda: pytest.fail(errors, pytrace=False), call.when
        ).excinfo
    report = (yield).get_result()
    if errors and consequence:
        report.sections.append(("the test's own failure", str(item.repr_failure(consequence))))


pytest_runtest_makereport = pytest.hookimpl(hookwrapper=True, tryfirst=True)(fail_on_errors)
