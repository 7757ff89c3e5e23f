"""Every link in the manual, and every page that the source names, leads somewhere."""

import re
from urllib.parse import unquote

import pytest

from support.manual import PAGES, ROOT, anchors, links

SOURCE_FOLDERS = ("boards", "examples", "firmware", "host", "shared", "tests")
SOURCE_SUFFIXES = (".py", ".toml", ".html", ".j2", ".js", ".md", ".txt")
SOURCES = [
    path for name in SOURCE_FOLDERS for path in (ROOT / name).rglob("*") if path.suffix in SOURCE_SUFFIXES
]


def resolves(link, page):
    name, _, anchor = unquote(link).partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *(path for path in SOURCES if path.name == "README.md")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_and_anchors_resolve(page):
    assert [link for link in links(page) if not resolves(link, page)] == []


def test_the_pages_that_the_source_names_exist():
    named = [
        (path, link)
        for path in [*SOURCES, ROOT / "Makefile", ROOT / "pyproject.toml"]
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text(encoding="utf-8"))
    ]
    assert named and [(path, link) for path, link in named if not resolves(link, PAGES[0])] == []


def test_the_paths_that_the_manual_names_exist():
    pattern = rf"`((?:{'|'.join(SOURCE_FOLDERS)})/[\w/.-]+)`"
    named = {name for page in PAGES for name in re.findall(pattern, page.read_text(encoding="utf-8"))}
    paths = [name.partition("NAME")[0] for name in named]  # NAME is the reader's own
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {ROOT / link.partition("#")[0] for link in links(readme)}


def test_a_missing_file_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `run`'s folder: two\n## Same\n## Same\n\n    # Code\n\n"
        "[a](#a-runs-folder-two) [b](page.md#same-1) [c](https://example.org) ![d](gone.svg)\n\n"
        "| Links |\n| --- |\n| [e](#code) [f](page.md#same-2) |\n"
    )
    assert [link for link in links(page) if not resolves(link, page)] == [
        "gone.svg",
        "#code",
        "page.md#same-2",
    ]
