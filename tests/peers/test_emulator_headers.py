"""The emulator's headers and calls are ones that ttnn 0.69.0 has."""

import re

import pytest

from harness import ROOT
from harness.peers import peer

OURS = ROOT / "runtime/emulator/device/include"
MANUAL = (ROOT / "docs/emulator.md").read_text()
CALLS = MANUAL.split("## The calls that it has")[1].split("\n## ")[0]


@pytest.fixture(scope="module")
def real_headers():
    root = peer("ttnn-0.69.0") / "ttnn" / "tt_metal"
    paths = (path for path in root.rglob("*") if path.suffix in (".h", ".hpp"))
    return {str(path): path.read_text(errors="replace") for path in paths}


def test_each_header_stands_at_a_real_path(real_headers):
    ours = [path.relative_to(OURS) for path in OURS.rglob("*.h*") if path.parent.name != "emulator"]
    assert len(ours) > 20
    missing = [path for path in ours if not any(r.endswith(f"/{path}") for r in real_headers)]
    assert missing == []


def test_each_listed_call_is_in_the_real_header_that_the_manual_names(real_headers):
    rows = re.findall(r"^\|([^|]*)\| (`.*) \|$", CALLS, re.MULTILINE)
    assert len(rows) > 25
    missing = []
    for headers, calls in rows:
        names = re.findall(r"`(\S+)`", headers)
        # These two bring in most of their calls from other headers.
        if not names or {"common.h", "api/debug/dprint.h"} & set(names):
            names = [".h", ".hpp"]
        text = "".join(text for path, text in real_headers.items() if path.endswith(tuple(names)))
        missing += [call for call in re.findall(r"`(\w+)`", calls) if f"{call}" not in text]
    assert missing == []
