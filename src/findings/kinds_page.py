"""Prints docs/reference/kinds.md from kinds.def."""

import re
from pathlib import Path

INTRODUCTION = """\
# Kinds of finding

<!-- Written by `make docs`. -->

These names appear in messages, JSON and SARIF, and in suppressions files. [Findings](findings.md) has
an example of each. Only `heddle check` looks for those that `--skip` takes; every mode finds the rest.

| Kind | Meaning | `--skip` takes it |
|---|---|---|"""


def main() -> None:
    table = Path(__file__).with_name("kinds.def").read_text()
    print(INTRODUCTION)
    for kind, when, summary in re.findall(r'KIND\(\w+, +"(.*?)", +(\w+), +\w+,\s+"(.*?)"\)', table):
        print(f"| `{kind}` | {summary} | {'yes' if when == 'CHECKED' else 'no'} |")


if __name__ == "__main__":
    main()
