"""Tensors to and from torch, numpy and lists. Neither library is imported until asked for."""

import array
import ctypes
import importlib
from collections.abc import Sequence
from typing import Any

from ttl_tools import host
from ttnn._compute import create, moved, require, tensor, widest
from ttnn._device import MeshDevice
from ttnn._enums import BLOCK_FORMATS, INTEGERS, DataType, Layout
from ttnn._geometry import Shape
from ttnn._memory import MemoryConfig
from ttnn._mesh import MeshToTensor, TensorToMesh
from ttnn._stand_in import BadArguments, call
from ttnn._tensor import Tensor, Tile

# The element types that cross as they are, and the data type that each becomes by default.
_ELEMENTS = {
    "bfloat16": DataType.BFLOAT16,
    "float32": DataType.FLOAT32,
    "float64": DataType.FLOAT32,
    "int32": DataType.INT32,
    "int64": DataType.UINT32,
    "uint8": DataType.UINT8,
    "uint16": DataType.UINT16,
    "uint32": DataType.UINT32,
}
_WIDENED = {"float16": "float32", "bool": "uint8", "int8": "int32", "int16": "int32"}


def _contents(values: Any) -> tuple[str, host.Bytes]:
    """The element type and the row-major bytes of a torch or numpy array."""
    name = str(getattr(values, "dtype", type(values).__name__)).removeprefix("torch.")
    element = _WIDENED.get(name, name)
    if element not in _ELEMENTS:
        raise BadArguments(f"expected a torch or numpy array of real numbers, not {name}")
    if not hasattr(values, "data_ptr"):
        return element, values.astype(element, copy=False).tobytes()
    dtype = getattr(importlib.import_module("torch"), element)
    values = values.detach().to("cpu", dtype).resolve_neg().contiguous()
    if values.numel() == 0:
        return element, b""
    # It is read in place: torch has no buffer protocol, and numpy may not be installed.
    size = values.numel() * values.element_size()
    memory = (ctypes.c_char * size).from_address(values.data_ptr())
    vars(memory)["owner"] = values
    return element, memoryview(memory)


@call("cq_id preserve_nan_values enable_bfloat_opt")
def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    tile: Tile | None = None,
    pad_value: float | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    element, payload = _contents(tensor)
    dtype = dtype or _ELEMENTS[element]
    layout = Layout.TILE if dtype in BLOCK_FORMATS else layout
    op, shape = {"name": "raw", "shape": Shape(tensor.shape), "element": element}, tensor.shape
    if mesh_mapper is None:
        return create(op, [], dtype, layout, device, memory_config, pad_value, payload)
    whole = create(op, [], widest(dtype), payload=payload)
    down, across = mesh_mapper._steps(len(shape))
    return create(across, [moved(down, whole)], dtype, layout, device, memory_config, pad_value)


@call()
def from_buffer(
    buffer: Sequence[float],
    shape: Sequence[int],
    dtype: DataType,
    device: MeshDevice,
    layout: Layout | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return from_list(buffer, shape, dtype, layout, device, memory_config)


def from_list(
    data: Sequence[float],
    shape: Sequence[int],
    data_type: DataType,
    layout: Layout | None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    tile: Tile | None = None,
    pad_value: float | None = None,
) -> Tensor:
    try:
        payload = array.array("d", iter(data)).tobytes()
    except TypeError:
        raise BadArguments("the values must be one flat list of numbers") from None
    op = {"name": "raw", "shape": Shape(shape), "element": "float64"}
    return create(op, [], data_type, layout, device, memory_config, pad_value, payload)


def _from_array(
    tensor: Any,
    data_type: DataType | None = None,
    device: MeshDevice | None = None,
    layout: Layout | None = None,
    mem_config: MemoryConfig | None = None,
    tile: Tile | None = None,
    cq_id: int | None = None,
    pad_value: float | None = None,
    mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    place: dict[str, Any] = {"device": device, "memory_config": mem_config, "layout": layout}
    return from_torch(tensor, data_type, pad_value=pad_value, mesh_mapper=mesh_mapper, **place)


def construct(*arguments: Any, **keywords: Any) -> Tensor:
    """`ttnn.Tensor(...)`."""
    is_list = "data" in keywords or any(isinstance(first, Sequence) for first in arguments[:1])
    return from_list(*arguments, **keywords) if is_list else _from_array(*arguments, **keywords)


def _read(values: Tensor, element: str, composer: MeshToTensor | None) -> tuple[Shape, bytearray]:
    for op in composer._steps(values.shape.rank) if composer else []:
        values = moved(op, values)
    asked = {"call": "read", "tensor": values._id, "element": element}
    return values.shape, host.request_bytes("ttnn", asked)[1]


@call("device cq_id")
def to_torch(
    tensor: Tensor,
    dtype: Any = None,
    *,
    torch_rank: int | None = None,
    mesh_composer: MeshToTensor | None = None,
) -> Any:
    torch = importlib.import_module("torch")
    element = _element(tensor, without=BLOCK_FORMATS)
    shape, data = _read(tensor, element, mesh_composer)
    kind = getattr(torch, element)
    values = torch.frombuffer(data, dtype=kind) if data else torch.empty(0, dtype=kind)
    shape = shape if torch_rank is None else shape.to_rank(torch_rank)
    return values.reshape(tuple(shape)).to(dtype or kind)


def to_numpy(values: Tensor, composer: MeshToTensor | None) -> Any:
    element = _element(values, without=(*BLOCK_FORMATS, DataType.BFLOAT16))
    shape, data = _read(values, element, composer)
    return importlib.import_module("numpy").frombuffer(data, element).reshape(shape)


def to_list(values: Tensor) -> Any:
    require(values.logical_volume() > 0, "the tensor is empty")
    if values.dtype in INTEGERS:
        shape, data = _read(values, "int64", None)
        return memoryview(data).cast("q", list(shape)).tolist()
    shape, data = _read(values, "float32", None)
    return memoryview(data).cast("f", list(shape)).tolist()


def _element(values: Tensor, without: Sequence[DataType]) -> str:
    """The name of a tensor's data type in a library that has all of them but `without`."""
    return "float32" if tensor(values).dtype in without else values.dtype.name.lower()
