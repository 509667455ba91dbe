"""Every link of the manual leads somewhere, and so does every page that the source names."""

import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import pytest

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("tools/skills/**/*.md")])
SOURCE_SUFFIXES = {"", ".rs", ".py", ".ts", ".tsx", ".h", ".cpp", ".mlir", ".sh", ".toml", ".md"}
NOT_SOURCE = {"target", "node_modules", "dist", "generated", "corpus", "__pycache__"}


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def anchors(page):
    """As GitHub makes them of the headings."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ +(.*?) *$", prose(page)):
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    found = re.findall(r"\]\(([^)\s]+)", text) + re.findall(r"(?m)^\[[^\]]+\]: +(\S+)", text)
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def resolves(link, page):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def source_files():
    for folder, folders, files in os.walk(ROOT):
        folders[:] = [it for it in folders if it not in NOT_SOURCE and not it.startswith(".")]
        paths = (Path(folder, name) for name in files)
        yield from (path for path in paths if path.suffix in SOURCE_SUFFIXES and path.is_file())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert [link for link in links(page) if not resolves(link, page)] == []


def test_every_page_that_the_source_names_exists():
    named = [
        (str(file.relative_to(ROOT)), link)
        for file in source_files()
        # The tests spell a path in parts.
        for text in [file.read_text(errors="replace").replace('" / "', "/")]
        for link in re.findall(r"(?<![\w-])(?<!\w/)docs/[\w/-]+\.md(?:#[\w-]+)?", text)
    ]
    assert named
    assert [(file, link) for file, link in named if not resolves(link, ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    listed = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert {str(page.relative_to(ROOT)) for page in ROOT.glob("docs/*.md")} - listed == set()


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `diff`, again\n## Flags\n## Flags\n```sh\n# Comment\n```\n"
        "[a](#the-diff-again) [b](page.md#flags-1) [c](https://example.org) `x[0](y)`\n"
        "[d](#comment) [`e`](gone.md) [f\ng](page.md#flags-2)\n"
    )
    broken = [link for link in links(page) if not resolves(link, page)]
    assert broken == ["#comment", "gone.md", "page.md#flags-2"]
