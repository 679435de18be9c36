"""Has pytest load pytest_plugin.py."""

import os

PLUGIN = "heddle_hooks.pytest_plugin"


def before_import() -> None:
    os.environ["PYTEST_PLUGINS"] = ",".join([*other_plugins(), PLUGIN])


def other_plugins() -> list[str]:
    names = os.environ.get("PYTEST_PLUGINS", "").split(",")
    return [name for name in names if name not in ("", PLUGIN)]
