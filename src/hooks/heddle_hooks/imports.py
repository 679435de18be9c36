"""Calls a hook before and after a framework's module is run. It is loaded into every Python
process, so it imports nothing that is not there already."""

from __future__ import annotations

import sys

from heddle_hooks import HOOKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class HookedLoader:
    def __init__(self, loader: Any, name: str) -> None:
        self._loader, self._name = loader, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        hook = __import__(f"heddle_hooks.{HOOKS[self._name]}", fromlist=["_"])
        if hasattr(hook, "before_import"):
            hook.before_import()
        self._loader.exec_module(module)
        if hasattr(hook, "after_import"):
            hook.after_import(sys.modules[self._name])


class ImportWatcher:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in HOOKS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = finder.find_spec(name, path, target)
            if spec:
                # A folder that merely has the name is a namespace, with no loader.
                spec.loader = spec.loader and HookedLoader(spec.loader, name)
                return spec  # type: ignore[no-any-return]
        return None
