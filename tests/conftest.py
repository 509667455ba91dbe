import signal
import sys

import pytest

from harness import SHARED_DATA

# Any new file under runtime/python makes cargo build `ttlc` again.
sys.dont_write_bytecode = True
# A shell's background jobs ignore Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("harness.browser", "harness.commands")

from harness.commands import Workspace  # noqa: E402


@pytest.fixture
def workspace(tmp_path):
    """An empty folder in which to run `ttlc` and `ttl-trace`."""
    return Workspace(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real logs and reports."""
    if not SHARED_DATA.is_dir():
        pytest.skip(f"the real logs and reports are not at {SHARED_DATA}")
    return SHARED_DATA
