"""Tensors from nothing."""

import itertools
import math
from collections.abc import Sequence

from ttnn import _without_device
from ttnn._compute import Op, create, number, output, require
from ttnn._device import MeshDevice
from ttnn._enums import DataType, Layout
from ttnn._geometry import Shape
from ttnn._memory import MemoryConfig
from ttnn._stand_in import call, request
from ttnn._tensor import Tensor

# Seed 0 asks for fresh numbers. They are the same in every run, as all else in the emulator.
_fresh_seeds = itertools.count(2**32)


@call()
def full(
    shape: Sequence[int],
    fill_value: float,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    op = {"name": "full", "shape": Shape(shape), "value": number(fill_value)}
    return create(op, [], dtype or DataType.BFLOAT16, layout, device, memory_config)


@call()
def zeros(
    shape: Sequence[int],
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return full(shape, 0, dtype, layout, device, memory_config)


@call()
def ones(
    shape: Sequence[int],
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return full(shape, 1, dtype, layout, device, memory_config)


@call()
def full_like(
    tensor: Tensor,
    fill_value: float,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    place = device or tensor.device(), memory_config or tensor.memory_config()
    return full(tensor.shape, fill_value, dtype or tensor.dtype, layout or tensor.layout, *place)


@call()
def zeros_like(
    tensor: Tensor,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return full_like(tensor, 0, dtype, layout, device, memory_config)


@call()
def ones_like(
    tensor: Tensor,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return full_like(tensor, 1, dtype, layout, device, memory_config)


@call()
def allocate_tensor_on_device(
    shape: Sequence[int],
    dtype: DataType,
    layout: Layout,
    mesh_device: MeshDevice,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """As on a card, the tensor holds whatever its memory held before."""
    where = output(dtype, layout, mesh_device, memory_config)
    described = request("allocate", shape=Shape(shape), output=where)
    return Tensor._adopt(described, dtype, layout, mesh_device, memory_config)


@call()
def empty(
    shape: Sequence[int],
    dtype: DataType = DataType.BFLOAT16,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    layout = layout or (Layout.ROW_MAJOR if device else Layout.TILE)
    device = device or _without_device.device()
    return allocate_tensor_on_device(shape, dtype, layout, device, memory_config)


@call()
def empty_like(
    tensor: Tensor,
    *,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    place = device or tensor.device(), memory_config or tensor.memory_config()
    return empty(tensor.shape, dtype or tensor.dtype, layout or tensor.layout, *place)


def counting(start: float, end: float, step: float = 1) -> Op:
    require(step != 0, "the step is 0")
    count = max(0, math.ceil((end - start) / step))
    return {"name": "arange", "count": count, "start": number(start), "step": number(step)}


@call()
def arange(
    start: int = 0,
    end: int | None = None,
    step: int = 1,
    *,
    dtype: DataType = DataType.BFLOAT16,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    layout: Layout = Layout.ROW_MAJOR,
) -> Tensor:
    op = counting(0, start, step) if end is None else counting(start, end, step)
    return create(op, [], dtype, layout, device, memory_config)


def _random(shape: Sequence[int], seed: int) -> Op:
    return {"name": "random", "shape": Shape(shape), "seed": seed or next(_fresh_seeds)}


@call()
def rand(
    shape: Sequence[int],
    device: MeshDevice | None = None,
    *,
    dtype: DataType = DataType.BFLOAT16,
    layout: Layout = Layout.TILE,
    memory_config: MemoryConfig | None = None,
    low: float = 0.0,
    high: float = 1.0,
    seed: int = 0,
) -> Tensor:
    op = _random(shape, seed) | {"range": [number(low), number(high)]}
    return create(op, [], dtype, layout, device or _without_device.device(), memory_config)


@call("compute_kernel_config")
def randn(
    shape: Sequence[int],
    device: MeshDevice | None = None,
    *,
    dtype: DataType = DataType.BFLOAT16,
    layout: Layout = Layout.TILE,
    memory_config: MemoryConfig | None = None,
    seed: int | None = None,
) -> Tensor:
    device = device or _without_device.device()
    return create(_random(shape, seed or 0), [], dtype, layout, device, memory_config)
