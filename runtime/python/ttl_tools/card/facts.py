"""What a launch records of the card that ran it."""

import contextlib
import functools
import os
from pathlib import Path
from typing import Any

from ttl_tools import settings
from ttl_tools.card import switches
from ttl_tools.descriptors import ttnn


def describe(device: Any) -> dict[str, Any]:
    grid = device.compute_with_storage_grid_size()
    return {
        "simulator": _is_simulator(),
        "grid": [grid.x, grid.y],
        "dram_banks": device.dram_grid_size().x,
        "profiler_buffer": switches.profiler_buffer_size(),
        "cluster": _cluster_descriptor() if settings.current().profiling else None,
    }


def _is_simulator() -> bool:
    return bool(os.environ.get("TT_METAL_SIMULATOR")) or settings.is_on("TT_METAL_EMULE_MODE")


@functools.cache
def _cluster_descriptor() -> str | None:
    """Its YAML, which alone says what is fused off: a worker's coordinates skip such nodes."""
    mock = os.environ.get("TT_METAL_MOCK_CLUSTER_DESC_PATH")
    # Without it, the reports say that the nodes' positions are not known.
    with contextlib.suppress(AttributeError, OSError, RuntimeError, ValueError):
        # Asked about a mock or a simulator, ttnn 0.69.0 describes the machine's real cards.
        if mock or _is_simulator():
            return Path(mock).read_text() if mock else None
        file = Path(ttnn().cluster.serialize_cluster_descriptor())
        text = file.read_text()
        # Each call makes a temporary folder for the one file.
        if file.parent.name.startswith("umd_"):
            file.unlink()
            file.parent.rmdir()
        return text
    return None
