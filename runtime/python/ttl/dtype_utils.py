"""Turns torch's data types and their names into `ttnn`'s."""

from typing import Any

from ttl_tools.descriptors import ttnn

_IN_TORCH = ("bfloat16", "float32", "int32", "uint8", "uint16", "uint32")
_ALSO_SPELT = {"float16": "bfloat16", "bfp_bf8": "bfloat8_b", "bfp_bf4": "bfloat4_b"}


def is_ttnn_tensor(tensor: Any) -> bool:
    return isinstance(tensor, ttnn().Tensor)


def torch_dtype_to_ttnn_datatype(torch_dtype: Any) -> Any:
    name = str(torch_dtype).removeprefix("torch.")
    if name not in _IN_TORCH:
        raise ValueError(f"ttnn has no data type for {torch_dtype}")
    return getattr(ttnn(), name)


def format_name_to_ttnn_dtype(name: str) -> Any:
    usual = _ALSO_SPELT.get(name, name)
    if usual not in (*_IN_TORCH, "bfloat8_b", "bfloat4_b"):
        raise ValueError(f"ttnn has no data type called {name!r}")
    return getattr(ttnn(), usual)


def tile_bytes_from_dtype(dtype: Any) -> int:
    return int(ttnn().Tile([32, 32]).get_tile_size(dtype))
