"""What the compiler and the reports are told of a tensor."""

from collections.abc import Sequence
from typing import Any

from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CallError

TILE = (32, 32)


def check_tile(tile: Any) -> None:
    shape = getattr(tile, "tile_shape", tile)
    if not isinstance(shape, Sequence) or tuple(shape) != TILE:
        raise CallError(f"tiles of the shape {shape} are not supported; use tiles of {TILE}")


def layout_name(layout: Any) -> str:
    return "tile" if layout == ttnn().TILE_LAYOUT else "row_major"


def for_compiler(tensor: Any) -> dict[str, Any]:
    if tensor.layout == ttnn().TILE_LAYOUT:
        check_tile(tensor.tile)
    return {
        "shape": list(tensor.shape),
        "dtype": tensor.dtype.name.lower(),
        "layout": layout_name(tensor.layout),
        "memory": "dram" if _is_in_dram(tensor) else "l1",
        "shards": _shards(tensor),
        "accessor_args": list(ttnn().TensorAccessorArgs(tensor).get_compile_time_args()),
    }


def for_record(tensor: Any, name: str) -> dict[str, Any]:
    shape, is_tiled = list(tensor.shape), tensor.layout == ttnn().TILE_LAYOUT
    facts = {
        "name": name,
        "shape": shape,
        "dtype": tensor.dtype.name.lower(),
        "tiled": is_tiled,
        "in_dram": _is_in_dram(tensor),
    }
    if not is_tiled:
        shards = _shards(tensor)
        facts["row_pages"] = -(-shape[-1] // shards["width"]) if shards and shape else 1
    return facts


def _is_in_dram(tensor: Any) -> bool:
    return bool(tensor.memory_config().buffer_type == ttnn().BufferType.DRAM)


def _shards(tensor: Any) -> dict[str, Any] | None:
    config = tensor.memory_config()
    if not config.is_sharded():
        return None
    spec = config.shard_spec or config.nd_shard_spec
    shape = spec.shape if config.shard_spec else spec.shard_shape
    corners = [(each.start, each.end) for each in spec.grid.ranges()]
    return {
        "width": list(shape)[-1],
        "nodes": [[[node.x, node.y] for node in pair] for pair in corners],
    }
