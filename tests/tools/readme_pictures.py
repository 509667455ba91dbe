"""Takes the README's two screenshots again. Run it with `PYTHONPATH=tests`."""

import tempfile
from pathlib import Path

from harness import EXAMPLES, ROOT
from harness.browser import chromium, viewing
from harness.commands import Workspace

PICTURES = {
    "kernel": ("attention.py", ["--auto-profile"]),
    "buffers": ("memory.py", ["--report"]),
}

with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
    for page, (example, flags) in PICTURES.items():
        workspace = Workspace(Path(scratch) / Path(example).stem)
        workspace.folder.mkdir()
        workspace.ttlc(*flags, EXAMPLES / example)
        with viewing(browser, workspace, workspace.folder, size=(1280, 760)) as viewer:
            viewer.open(f"/{page}").wait_for_load_state("networkidle")
            viewer.page.screenshot(path=ROOT / "docs" / "pictures" / f"{page}.png")
