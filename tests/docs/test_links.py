"""Every link of the manual leads somewhere, and the index leads to every page."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]
INDEX = ROOT / "docs" / "README.md"
MANUAL = sorted(INDEX.parent.rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]

CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`[^`]*`")
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)")


def prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub names them: a heading that repeats gets -1, -2 and so on."""
    names = Counter(
        re.sub(r"[^\w -]", "", LINK.sub("", heading).strip().lower()).replace(" ", "-")
        for heading in HEADING.findall(prose(page))
    )
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each relative link."""
    urls = map(urlsplit, LINK.findall(CODE_SPAN.sub("", prose(page))))
    return [
        ((page.parent / unquote(url.path)).resolve() if url.path else page, url.fragment)
        for url in urls
        if not url.scheme and not url.netloc
    ]


def resolves(target: Path, anchor: str) -> bool:
    if not target.exists() or not target.is_relative_to(ROOT):
        return False
    return not anchor or (target.suffix == ".md" and anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page: Path) -> None:
    broken = [
        f"{target}#{anchor}" for target, anchor in links(page) if not resolves(target, anchor)
    ]
    assert broken == []


def test_the_index_leads_to_every_page() -> None:
    unreached, waiting = set(MANUAL) - {INDEX}, [INDEX]
    while waiting:
        found = unreached & {target for target, _ in links(waiting.pop())}
        unreached -= found
        waiting += found
    assert unreached == set()
