"""The lint of directions catches each way of going against them."""

import sys

import pytest
from as_a_user import ROOT, run

FILES = {
    "directions.txt": "# A comment\nbase:\nlib/low:\nlib: lib/low\n",
    "lib/low/a.h": "int low(void);\n",
    "lib/low/a.c": '#include "lib/low/a.h"\n\nint low(void)\n{\n    return 0; /* high() */\n}\n',
    "lib/b.h": "int high(void);\n",
    "lib/b.c": '#include "lib/low/a.h"\n\nint high(void)\n{\n    return low();\n}\n',
}


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("lib/c.c", '#include "lib/b.h"\n', ""),
        ("lib/low/c.c", '#include "lib/b.h"\n', "includes lib/b.h, and lib/low may not use lib"),
        ("lib/low/c.c", "int f(void)\n{\n    return high();\n}\n", "calls high()"),
        ("new/c.c", "", "has no part for it"),
        ("directions.txt", "lib/low: lib\nlib: lib/low\n", "which is not above it"),
    ],
)
def test_a_change(name, text, complaint, tmp_path):
    for path, contents in (FILES | {name: text}).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(contents)
    done = run(sys.executable, ROOT / "scripts/directions.py", tmp_path, status=bool(complaint))
    assert complaint in done.stderr
