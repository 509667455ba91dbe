"""These tests import the stand-in into their own process, as under plain `python`."""

import pytest

import ttnn


@pytest.fixture
def device():
    with ttnn.manage_device(0) as opened:
        yield opened


@pytest.fixture
def mesh():
    opened = ttnn.open_mesh_device(ttnn.MeshShape(2, 3))
    yield opened
    ttnn.close_mesh_device(opened)
