"""These tests compile and run kernels in their own process, as under plain `python`."""

import importlib.util

import pytest

import ttnn


@pytest.fixture(autouse=True)
def logs_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TTLC_OUT", str(tmp_path_factory.getbasetemp() / "logs"))


@pytest.fixture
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
