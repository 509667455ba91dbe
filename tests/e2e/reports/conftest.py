from contextlib import ExitStack

import pytest

from harness import BINARIES
from harness.server import serving
from harness.store import Client, Store


@pytest.fixture
def store(workspace):
    return Store(workspace)


@pytest.fixture
def serve(workspace):
    """`serve(FLAG...)` starts a server on the workspace's store, and gives a Client."""
    with ExitStack() as stack:

        def start(*flags, env=None):
            server = serving(workspace, BINARIES / "ttl-trace", "serve", *flags, env=env)
            return Client(stack.enter_context(server))

        yield start
