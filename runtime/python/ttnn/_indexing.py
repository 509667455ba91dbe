"""Functions that take or give positions in a tensor."""

from collections.abc import Sequence

from ttnn._compute import COPY, create, moved, require, result, tensor
from ttnn._enums import DataType
from ttnn._geometry import dimension
from ttnn._memory import MemoryConfig
from ttnn._movement import part
from ttnn._stand_in import call
from ttnn._tensor import Tensor


@call("sparse_grad sub_core_grids", computes=True)
def gather(
    input: Tensor,
    dim: int,
    index: Tensor,
    *,
    memory_config: MemoryConfig | None = None,
    out: Tensor | None = None,
) -> Tensor:
    op = {"name": "gather", "dim": dimension(dim, tensor(input).shape.rank)}
    return result(op, [input, tensor(index)], input, memory_config, out)


def _scatter(operands: list[Tensor], dim: int, adds: bool, memory: MemoryConfig | None) -> Tensor:
    first, *_ = map(tensor, operands)
    op = {"name": "scatter", "dim": dimension(dim, first.shape.rank), "adds": adds}
    return result(op, operands, first, memory, keeps_shape=True)


@call("sub_core_grids", computes=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    *,
    memory_config: MemoryConfig | None = None,
    reduce: str | None = None,
) -> Tensor:
    require(reduce in (None, "add"), f"the emulator has reduce='add' only, not {reduce!r}")
    return _scatter([input, index, src], dim, reduce == "add", memory_config)


@call("sub_core_grids", computes=True)
def scatter_add(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return _scatter([input, index, src], dim, True, memory_config)


def _first_in_order(
    values: Tensor,
    count: int | None,
    dim: int,
    descending: bool,
    memory_config: MemoryConfig | None,
    into: Sequence[Tensor | None] | None,
    labels: Tensor | None = None,
) -> list[Tensor]:
    """The values and their positions, or in place of those the `labels` that stand there."""
    dim = dimension(dim, tensor(values).shape.rank)
    extent, gathering = values.shape[dim], {"name": "gather", "dim": dim}
    require(count is None or 0 <= count <= extent, f"k is {count}, and there are {extent} values")
    op = {"name": "argsort", "dim": dim, "descending": bool(descending)}
    order = part(create(op, [values], DataType.UINT32), dim, 0, extent if count is None else count)
    named = order if labels is None else moved(gathering, labels, order)
    index_type = DataType.UINT16 if extent < 2**16 else DataType.UINT32
    first, second = into or (None, None)
    return [
        result(gathering, [values, order], values, memory_config, first),
        result(COPY, [named], values, memory_config, second, index_type),
    ]


@call(computes=True)
def sort(
    input_tensor: Tensor,
    dim: int = -1,
    descending: bool = False,
    stable: bool = False,
    *,
    memory_config: MemoryConfig | None = None,
    out: Sequence[Tensor] | None = None,
) -> list[Tensor]:
    return _first_in_order(input_tensor, None, dim, descending, memory_config, out)


@call("sub_core_grids", computes=True)
def topk(
    input_tensor: Tensor,
    k: int = 32,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    memory_config: MemoryConfig | None = None,
    indices_tensor: Tensor | None = None,
    output_tensor: Sequence[Tensor] | None = None,
) -> list[Tensor]:
    place = memory_config, output_tensor
    return _first_in_order(input_tensor, k, dim, largest, *place, indices_tensor)
