"""Scripted sessions of `heddle debug`."""

import os
import re
import shlex
import subprocess

from as_a_user import HEDDLE, ROOT

HERE = ROOT / "tests/debug"
# The sanitized build needs these in every program.
LINK_OPTIONS = shlex.split(os.environ.get("HEDDLE_LINK_OPTIONS", ""))


def line_of(source, mark):
    """The number of the one line that ends with this comment."""
    lines = source.read_text().splitlines()
    [number] = [
        index + 1 for index, line in enumerate(lines) if line.endswith((f"// {mark}", f"# {mark}"))
    ]
    return number


def transcript(target, commands, **variables):
    """`target` is the rest of the command line. Findings are in their place among the answers."""
    is_source = any(str(word).endswith(".cu") for word in target)
    words = [word for command in commands for word in ("--ex", command)]
    done = subprocess.run(
        [HEDDLE, "debug", *words, *(LINK_OPTIONS if is_source else []), *map(str, target)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | variables,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout
    assert not re.search("Sanitizer|runtime error", done.stdout), done.stdout
    return done.stdout


def answers(target, *commands, **variables):
    """What each command printed."""
    parts = re.split(r"^\(heddle\) .*\n", transcript(target, commands, **variables), flags=re.M)[1:]
    assert len(parts) == len(commands), parts
    return [part.rstrip("\n") for part in parts]


def value(answer):
    assert not answer.startswith("error"), answer
    return answer.split(" = ", 1)[1]


def shown_line(answer):
    """The number of the last source line in it."""
    return int(re.findall(r"^ *(\d+) \| ", answer, flags=re.M)[-1])
