"""Functions that rearrange values."""

import builtins
import math
import operator
from collections.abc import Sequence
from typing import Any

from ttnn._compute import COPY, Op, binary, create, exact, moved, require, result, store, tensor
from ttnn._creation import counting
from ttnn._enums import DataType, Layout
from ttnn._geometry import Shape, dimension
from ttnn._memory import MemoryConfig
from ttnn._stand_in import call, named, request
from ttnn._tensor import Tensor

_ALL = builtins.slice(None)


def reshaping(shape: Sequence[int]) -> Op:
    return {"name": "reshape", "shape": Shape(shape)}


@call("sub_core_grids", computes=True)
def reshape(
    input_tensor: Tensor, shape: Sequence[int], *, memory_config: MemoryConfig | None = None
) -> Tensor:
    """As on a card, the result shares the input's memory where no value has to move."""
    x, given = tensor(input_tensor), list(shape)
    rest = x.logical_volume() // (math.prod(extent for extent in given if extent != -1) or 1)
    shape = Shape(rest if extent == -1 else extent for extent in given)
    fits = math.prod(shape) == x.logical_volume() and given.count(-1) < 2
    require(fits, f"a tensor of {x.shape} cannot take the shape {given}")
    if memory_config in (None, x.memory_config()):
        if view := request("view", tensor=x._id, shape=shape):
            return x._alike(view)
    return result(reshaping(shape), [x], x, memory_config)


@call(computes=True)
def view(input_tensor: Tensor, shape: Sequence[int]) -> Tensor:
    return reshape(input_tensor, shape)


@call(computes=True)
def squeeze(input_tensor: Tensor, dim: int | None = None) -> Tensor:
    shape = tensor(input_tensor).shape
    dims = range(shape.rank) if dim is None else [dimension(dim, shape.rank)]
    kept = [extent for index, extent in enumerate(shape) if extent != 1 or index not in dims]
    return reshape(input_tensor, kept)


def _with_one_at(shape: Shape, dim: int) -> list[int]:
    dim = dimension(dim, shape.rank + 1)
    return [*shape[:dim], 1, *shape[dim:]]


@call(computes=True)
def unsqueeze(input_tensor: Tensor, dim: int) -> Tensor:
    return reshape(input_tensor, _with_one_at(tensor(input_tensor).shape, dim))


@call(computes=True)
def unsqueeze_to_4D(tensor: Tensor) -> Tensor:
    return reshape(tensor, tensor.shape.to_rank(4))


@call("pad_value", computes=True)
def permute(
    input_tensor: Tensor, dims: Sequence[int], *, memory_config: MemoryConfig | None = None
) -> Tensor:
    rank = tensor(input_tensor).shape.rank
    order = [dimension(dim, rank) for dim in dims]
    require(sorted(order) == list(range(rank)), f"{list(dims)} is no order of {rank} dimensions")
    return result({"name": "permute", "dims": order}, [input_tensor], input_tensor, memory_config)


def swapping(values: Tensor, dim1: int, dim2: int) -> Op:
    order = list(range(tensor(values).shape.rank))
    dim1, dim2 = dimension(dim1, len(order)), dimension(dim2, len(order))
    order[dim1], order[dim2] = dim2, dim1
    return {"name": "permute", "dims": order}


@call("pad_value", computes=True)
def transpose(
    input_tensor: Tensor, dim1: int, dim2: int, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    return result(swapping(input_tensor, dim1, dim2), [input_tensor], input_tensor, memory_config)


def _slicing(values: Tensor, slices: Sequence[builtins.slice]) -> Op:
    shape = tensor(values).shape
    require(len(slices) == shape.rank, f"{len(slices)} ranges for a tensor of rank {shape.rank}")
    require(all(each.step is None or each.step > 0 for each in slices), "a step is not above 0")
    ranges = [each.indices(extent) for each, extent in zip(slices, shape, strict=True)]
    return {"name": "slice", "ranges": [[start, max(start, end), by] for start, end, by in ranges]}


def part(values: Tensor, dim: int, start: int, end: int) -> Tensor:
    """A range of one dimension, as a step on the way to a result."""
    slices = [_ALL] * tensor(values).shape.rank
    slices[dim] = builtins.slice(start, end)
    return moved(_slicing(values, slices), values)


@call("pad_value sub_core_grids", computes=True)
def slice(
    input_tensor: Tensor,
    slice_start: Sequence[int],
    slice_end: Sequence[int],
    slice_step: Sequence[int] | None = None,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    steps = slice_step or [1] * len(slice_start)
    require(len(slice_start) == len(slice_end) == len(steps), "the lists differ in length")
    op = _slicing(input_tensor, list(map(builtins.slice, slice_start, slice_end, steps)))
    return result(op, [input_tensor], input_tensor, memory_config, output_tensor)


def _subscript(values: Tensor, key: Any) -> Tensor:
    keys = list(key) if isinstance(key, tuple) else [key]
    gap = next((place for place, each in enumerate(keys) if each is ...), len(keys))
    others = keys[:gap] + keys[gap + 1 :]
    require(len(others) <= values.shape.rank, f"too many indices for a tensor of {values.shape}")
    keys = keys[:gap] + [_ALL] * (values.shape.rank - len(others)) + keys[gap + 1 :]
    slices = []
    for each, extent in zip(keys, values.shape, strict=True):
        if not isinstance(each, builtins.slice):
            index = range(extent)[operator.index(each)]
            each = builtins.slice(index, index + 1)
        slices.append(each)
    cut = moved(_slicing(values, slices), values)
    kept = [n for n, each in zip(cut.shape, keys, strict=True) if isinstance(each, builtins.slice)]
    return result(reshaping(kept), [cut], values)


subscript = call(computes=True)(named(_subscript, "slice"))


@call(computes=True)
def split(
    input_tensor: Tensor,
    split_size: int | Sequence[int],
    dim: int = 0,
    *,
    memory_config: MemoryConfig | None = None,
) -> list[Tensor]:
    shape = tensor(input_tensor).shape
    dim = dimension(dim, shape.rank)
    if isinstance(split_size, Sequence):
        require(sum(split_size) == shape[dim], f"{split_size} does not add up to {shape[dim]}")
        sizes = list(split_size)
    else:
        require(split_size > 0, "split_size must be above 0")
        sizes = [split_size] * math.ceil(shape[dim] / split_size)
    pieces, slices = [], [_ALL] * shape.rank
    for index, size in enumerate(sizes):
        slices[dim] = builtins.slice(sum(sizes[:index]), sum(sizes[:index]) + size)
        op = _slicing(input_tensor, slices)
        pieces.append(result(op, [input_tensor], input_tensor, memory_config))
    return pieces


@call(computes=True)
def chunk(input_tensor: Tensor, chunks: int, dim: int) -> list[Tensor]:
    shape = tensor(input_tensor).shape
    require(chunks > 0, "chunks must be above 0")
    return split(input_tensor, math.ceil(shape[dimension(dim, shape.rank)] / chunks), dim)


def _joining(pieces: Sequence[Tensor], dim: int) -> Op:
    require(len(pieces) > 0, "there are no tensors")
    return {"name": "concat", "dim": dimension(dim, min(tensor(x).shape.rank for x in pieces))}


@call("sub_core_grids", computes=True)
def concat(
    tensors: Sequence[Tensor],
    dim: int = 0,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    return result(_joining(tensors, dim), tensors, tensors[0], memory_config, output_tensor)


@call(computes=True)
def stack(input_tensors: Sequence[Tensor], dim: int) -> Tensor:
    pieces = [moved(reshaping(_with_one_at(tensor(x).shape, dim)), x) for x in input_tensors]
    return result(_joining(pieces, dim), pieces, input_tensors[0])


@call("use_multicore sub_core_grids", computes=True)
def pad(
    input_tensor: Tensor,
    padding: Sequence[Sequence[int]],
    value: float,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """`padding` is for the last dimensions."""
    spare = tensor(input_tensor).shape.rank - len(padding)
    require(spare >= 0, "there is more padding than there are dimensions")
    op = {"name": "pad", "widths": [[0, 0]] * spare + [Shape(pair) for pair in padding]}
    return result(op, [input_tensor, value], input_tensor, memory_config)


@call(computes=True)
def repeat(
    input_tensor: Tensor, repeat_dims: Sequence[int], *, memory_config: MemoryConfig | None = None
) -> Tensor:
    rank = max(len(repeat_dims), tensor(input_tensor).shape.rank)
    values = moved(reshaping(input_tensor.shape.to_rank(rank)), input_tensor)
    for dim, count in enumerate(Shape(repeat_dims).to_rank(rank)):
        if count != 1:
            values = moved(_joining([values] * count, dim), *[values] * count)
    return result(COPY, [values], input_tensor, memory_config)


@call(computes=True)
def expand(
    input_tensor: Tensor, output_shape: Sequence[int], *, memory_config: MemoryConfig | None = None
) -> Tensor:
    shape = tensor(input_tensor).shape.to_rank(len(output_shape))
    pairs = [(old, old if new == -1 else new) for old, new in zip(shape, output_shape, strict=True)]
    fits = all(old in (1, new) for old, new in pairs)
    require(fits, f"a tensor of {input_tensor.shape} does not expand to {list(output_shape)}")
    counts = [new if old == 1 else 1 for old, new in pairs]
    return repeat(input_tensor, counts, memory_config=memory_config)


@call(computes=True)
def roll(
    input_tensor: Tensor, shifts: int | Sequence[int], dim: int | Sequence[int] | None = None
) -> Tensor:
    """Without `dim`, it rolls the values in their row-major order."""
    values = x = tensor(input_tensor)
    if dim is None:
        values, dim = moved(reshaping([x.logical_volume()]), x), 0
    steps, dims = (each if isinstance(each, Sequence) else [each] for each in (shifts, dim))
    require(len(steps) == len(dims), "shifts and dim differ in length")
    for step, given in zip(steps, dims, strict=True):
        axis = dimension(given, values.shape.rank)
        extent = values.shape[axis]
        split = -step % max(extent, 1)
        pieces = part(values, axis, split, extent), part(values, axis, 0, split)
        values = moved(_joining(pieces, axis), *pieces)
    return result(reshaping(x.shape), [values], x, keeps_shape=True)


def repeating(values: Tensor, repeats: int, dim: int) -> tuple[Op, Tensor, Tensor]:
    """The operation and operands that repeat each slice along `dim`."""
    require(repeats > 0, "there must be one repeat or more")
    dim = dimension(dim, tensor(values).shape.rank)
    places = create(counting(0, values.shape[dim] * repeats), [], DataType.UINT32)
    sources = create(binary("divide"), [places, repeats], DataType.UINT32)
    return {"name": "take", "dim": dim}, values, sources


@call(computes=True)
def repeat_interleave(
    input_tensor: Tensor, repeats: int, dim: int, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    op, values, sources = repeating(input_tensor, repeats, dim)
    return result(op, [values, sources], values, memory_config)


@call("embeddings_type padding_idx", computes=True)
def embedding(
    input_tensor: Tensor,
    weight: Tensor,
    *,
    layout: Layout | None = None,
    dtype: DataType | None = None,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    shape = tensor(weight).shape
    rows = moved({"name": "take", "dim": dimension(-2, shape.rank)}, weight, tensor(input_tensor))
    op = reshaping([*input_tensor.shape, shape[-1]])
    if output_tensor is not None:
        return store(op, [rows], output_tensor)
    place = weight.device(), memory_config
    return create(op, [rows], dtype or weight.dtype, layout or weight.layout, *place)


def below_diagonal(values: Tensor, diagonal: int) -> Tensor:
    """A matrix that is 1 on and below a diagonal of the last two dimensions of `values`."""
    require(tensor(values).shape.rank >= 2, "the tensor must have rank 2 or more")
    rows, columns = values.shape[-2:]
    limits = exact(reshaping([rows, 1]), exact(counting(diagonal, diagonal + rows)))
    return exact(binary("le"), exact(counting(0, columns)), limits)


@call(computes=True)
def tril(
    input_tensor: Tensor, *, diagonal: int = 0, memory_config: MemoryConfig | None = None
) -> Tensor:
    operands = below_diagonal(input_tensor, diagonal), input_tensor, 0
    return result({"name": "where"}, operands, input_tensor, memory_config, keeps_shape=True)


@call(computes=True)
def triu(
    input_tensor: Tensor, *, diagonal: int = 0, memory_config: MemoryConfig | None = None
) -> Tensor:
    operands = below_diagonal(input_tensor, diagonal - 1), 0, input_tensor
    return result({"name": "where"}, operands, input_tensor, memory_config, keeps_shape=True)
