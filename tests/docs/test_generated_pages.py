"""The pages that `make docs` writes are current."""

import sys

import pytest
from as_a_user import HEDDLE, ROOT, run


@pytest.mark.parametrize(
    ("page", "script"),
    [("kinds.md", "findings/kinds_page.py"), ("api-functions.md", "exports/function_page.py")],
)
def test_the_page_is_current(page, script):
    written = run(sys.executable, "-B", ROOT / "src" / script, HEDDLE.parent.parent / "lib/heddle")
    assert written.stdout == (ROOT / "docs/reference" / page).read_text(), "run `make docs`"
