"""Keeps torch.compile's files apart from a real card's, even in a folder that the program chose."""

from pathlib import Path
from typing import Any

# src/toolkit/library_files.c knows by it that the files below were generated.
LANDMARK = "generated-under-heddle"


def after_import(folders: Any) -> None:
    chosen = folders.cache_dir

    def cache_dir() -> str:
        folder = Path(chosen(), "heddle")
        if not (folder / LANDMARK).exists():
            folder.mkdir(exist_ok=True)
            (folder / LANDMARK).touch()
        return str(folder)

    folders.cache_dir = cache_dir
