"""One race to pi, beside GMP on the CPU."""

import json
import os
import subprocess
from pathlib import Path

from support import table


def main() -> None:
    heddle = Path(os.environ["HEDDLE_LIBRARY"]).parent.parent / "bin" / "heddle"
    command = [str(heddle), "bench", "pi", "2^24", "--json", "-"]
    race = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["pi"]
    cpu_ms, gpu_ms = 1000 * race["cpu_seconds"], 1000 * race["gpu_seconds"]
    table.print_heading()
    table.print_line("Pi", "2^24 digits", "GMP, one core", cpu_ms, gpu_ms, 0)


if __name__ == "__main__":
    main()
