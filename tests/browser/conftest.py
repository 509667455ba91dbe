from contextlib import ExitStack

import pytest

from harness import EXAMPLES
from harness.browser import chromium, viewing
from harness.commands import Workspace


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def view(browser, workspace):
    """`view(PATH...)` serves the paths, and gives a Viewer on them."""
    with ExitStack() as stack:
        yield lambda *paths, **options: stack.enter_context(
            viewing(browser, workspace, *paths, **options)
        )


@pytest.fixture(scope="session")
def emulator_run(tmp_path_factory):
    """A workspace with every kind of output of examples/memory.py. Tests only read it."""
    workspace = Workspace(tmp_path_factory.mktemp("emulator"))
    workspace.ttlc("--auto-profile", "--perf-dump", "--report", EXAMPLES / "memory.py")
    return workspace
