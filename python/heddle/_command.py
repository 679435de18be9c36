"""The `heddle` command of a wheel, which has the engine inside this package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

ENGINE = Path(__file__).resolve().parent / "engine"


def become(arguments: list[str]) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(ENGINE / "bin/heddle", ["heddle", *arguments])


def main() -> NoReturn:
    become(sys.argv[1:])
