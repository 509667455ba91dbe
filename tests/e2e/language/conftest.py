"""These tests compile and run kernels in their own process, as under plain `python`.

`make test-device` runs them on the real ttnn too, but for those marked `emulator_only`.
"""

import importlib.util
import os

import pytest

import ttnn
from ttl_tools import card


@pytest.fixture(autouse=True)
def logs_folder(tmp_path_factory, monkeypatch):
    if "TTL_TEST_LOGS" not in os.environ:
        monkeypatch.setenv("TTLC_OUT", str(tmp_path_factory.getbasetemp() / "logs"))


# Opening a real device takes seconds.
@pytest.fixture(scope="session" if card.in_use() else "function")
def device():
    with ttnn.manage_device(0) as opened:
        yield opened


@pytest.fixture
def load():
    """Imports a Python file by its path."""

    def load(path):
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load
