"""Runs a program under `heddle check`. It must succeed, without even a warning.

The programs make NaNs on purpose, to see them come out as they should.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    report = Path(folder) / "report.json"
    command = [
        os.environ["HEDDLE"],
        "check",
        "--skip",
        "arithmetic",
        "--json",
        report,
        *sys.argv[1:],
    ]
    status = subprocess.run(command, check=False).returncode
    sys.exit(status or len(json.loads(report.read_text())["findings"]) > 0)
