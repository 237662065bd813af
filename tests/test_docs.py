"""The documentation's code runs, its links resolve, and its reference is complete."""

import re
from pathlib import Path
from types import ModuleType

import pytest

import netsim as ns

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "plots/README.md", *sorted(ROOT.glob("docs/*.md"))]


def extract_python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def get_page_id(page):
    return str(page.relative_to(ROOT))


def format_anchor(heading):
    return re.sub(r"[^\w -]", "", heading).replace(" ", "-")


@pytest.mark.parametrize("page", list(filter(extract_python_blocks, PAGES)), ids=get_page_id)
def test_code_blocks_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in extract_python_blocks(page):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_links_resolve_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [format_anchor(heading) for heading in headings]


def test_the_chapter_cites_existing_tests():
    chapter = (ROOT / "docs/chapter.md").read_text()
    citations = re.findall(r"\[(\w+)\]\(\.\./(tests/[^)]+)\)", chapter)
    missing = []
    for keyword, path in citations:
        # A keyword is part of a test's name, or a quoted parameter such as a scenario's name.
        pattern = rf'def test_\w*{keyword}|"{keyword}"'
        if not re.search(pattern, (ROOT / path).read_text()):
            missing.append((keyword, path))
    assert citations and not missing


def test_the_reference_lists_every_public_name():
    names = {name for name in dir(ns) if not name.startswith("_")}
    names = {name for name in names if not isinstance(getattr(ns, name), ModuleType)}
    documented_names = set(re.findall(r"`(\w+)", (ROOT / "docs/reference.md").read_text()))
    assert names <= documented_names
