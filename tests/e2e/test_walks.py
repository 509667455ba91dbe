"""The README and the walks show what their commands really print.

With `TTL_REWRITE=1` the pages get the output of this build. Read the diff then, and the prose too.
"""

import os
import re

import pytest

from harness import ROOT, excerpts
from harness.walks import BLOCK, follow

WALKS = ["first-profile", "tuning-a-kernel", "a-slow-model", "a-full-l1", "a-gate-in-ci"]
PAGES = [ROOT / "README.md", *(ROOT / "docs" / f"{name}.md" for name in WALKS)]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def compare(excerpt, output):
    if not excerpts.matches(excerpt, output):
        assert excerpt == excerpts.renewed(excerpt, output), "TTL_REWRITE=1 rewrites the page"
        pytest.fail(f"the page shows\n{excerpt}\nbut the output is\n{output}")
    return excerpt


@every_page
def test_the_output_shown_is_real(workspace, page):
    if os.environ.get("TTL_REWRITE"):
        page.write_text(follow(page.read_text(), workspace, excerpts.renewed))
    else:
        follow(page.read_text(), workspace, compare)


@every_page
def test_a_command_that_the_prose_names_has_those_flags(workspace, page):
    for span in re.findall(r"`((?:ttlc|ttl-trace|make)\s[^`]+)`", BLOCK.sub("", page.read_text())):
        program, first, *_ = words = span.split()
        if program == "make":
            assert f"\n{first}:" in (ROOT / "Makefile").read_text(), span
            continue
        run = workspace.ttlc if program == "ttlc" else workspace.trace
        usage = run(*re.findall(r"^[a-z]+$", first), "--help").stdout
        flags = {word for word in words if word.startswith("-")}
        assert flags <= set(re.findall(r"--?[a-z][\w-]*", usage)), span


def test_ci_calls_the_test_command_of_the_readme():
    assert re.search(r"(?m)^make test\s", PAGES[0].read_text())
    assert re.search(r"(?m)^make (\S+ )*test\s", (ROOT / ".ci" / "run").read_text())


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\npython -m tracy -r model.py\n```\n", "this command is not run"),
        ("```bash\nttlc --version\n```\n", "a block of `bash` is not run"),
        ("Run\n\n    ttlc --version\n", "code outside a block"),
        ("```sh\nmake nothing\n```\n", "exit status 2, not 0"),
        ("```sh\nttl-trace lines\n```\n", "exit status 1, not 0"),
        ("```sh\nttl-trace --version  # exits with 1\n```\n", "exit status 0, not 1"),
        ("```sh\nttl-trace --version\n```\n```text\nttl-trace\n```\n", "rewrites the page"),
        ("```text\nVerdict\n```\n", "no command printed this"),
        ("```diff\n-BLOCK = 1\n+BLOCK = 2\n```\n", "fits in 0 places"),
    ],
)
def test_a_wrong_page_fails(workspace, page, complaint):
    with pytest.raises(AssertionError, match=complaint):
        follow(page, workspace, compare)


def test_an_excerpt_is_renewed_in_its_own_parts():
    old = "...\nTime 1,000 cycles\nAdvice saves 5%\n...\nDone in 1 s\n"
    output = "Title\nTime 990 cycles\nNodes slow\nAdvice saves 6%\nA table\nDone in 2 s\n"
    new = "...\nTime 990 cycles\nNodes slow\nAdvice saves 6%\n...\nDone in 2 s\n"
    assert excerpts.renewed(old, output) == new
    assert excerpts.matches(new, output) and not excerpts.matches(old, output)
    assert not excerpts.matches("Time 990 cycles\n...\n", output)
