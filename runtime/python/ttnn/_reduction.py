"""Reductions, and the normalisations that are built from them."""

from collections.abc import Callable, Sequence
from typing import Any

from ttnn._compute import COPY, Op, binary, create, exact, require, result, tensor, unary
from ttnn._enums import DataType, Layout
from ttnn._geometry import dimension
from ttnn._memory import MemoryConfig
from ttnn._stand_in import call, named
from ttnn._tensor import Tensor

Dims = int | Sequence[int] | None


def _reduce(function: str, values: Tensor, dim: Dims, keep: bool = True) -> Op:
    rank = tensor(values).shape.rank
    given = range(rank) if dim is None else dim if isinstance(dim, Sequence) else [dim]
    dims = [dimension(each, rank) for each in given]
    return {"name": "reduce", "function": function, "dims": dims, "keep": keep}


def _centred(values: Tensor, on: str, dim: Dims) -> Tensor:
    return exact(binary("subtract"), values, exact(_reduce(on, values, dim), values))


def _mean_square(values: Tensor, dim: Dims, keep: bool = True) -> Tensor:
    return exact(_reduce("mean", values, dim, keep), exact(unary("square"), values))


def _reduction(name: str) -> Callable[..., Tensor]:
    def function(
        input_tensor: Tensor,
        dim: Dims = None,
        keepdim: bool = False,
        *,
        memory_config: MemoryConfig | None = None,
        scalar: float = 1.0,
        correction: bool = True,
    ) -> Tensor:
        x = tensor(input_tensor)
        x = x if scalar == 1 else exact(binary("multiply"), x, scalar)
        if name not in ("var", "std"):
            return result(_reduce(name, x, dim, keepdim), [x], input_tensor, memory_config)
        spread = _mean_square(_centred(x, "mean", dim), dim, keepdim)
        count = x.logical_volume() // spread.logical_volume()
        spread = exact(binary("divide"), spread, (count - correction) / count)
        return result(
            unary("sqrt") if name == "std" else COPY, [spread], input_tensor, memory_config
        )

    return call("compute_kernel_config sub_core_grids", computes=True)(named(function, name))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: _reduction(name) for name in ("sum", "mean", "max", "min", "var", "std")
}


@call(computes=True)
def prod(
    input_tensor: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    op = _reduce("prod", input_tensor, dim, keepdim)
    return result(op, [input_tensor], input_tensor, memory_config)


@call("sub_core_grids use_multicore", computes=True)
def argmax(
    input_tensor: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    op = _reduce("argmax", input_tensor, dim, keepdim)
    return result(op, [input_tensor], input_tensor, memory_config, output_tensor, DataType.UINT32)


@call(computes=True)
def cumsum(
    input: Tensor,
    dim: int,
    *,
    dtype: DataType | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    op = {"name": "cumsum", "dim": dimension(dim, tensor(input).shape.rank)}
    return result(op, [input], input, memory_config, dtype=dtype, keeps_shape=True)


def exact_softmax(values: Tensor, dim: int) -> Tensor:
    powers = exact(unary("exp"), _centred(values, "max", dim))
    return exact(binary("divide"), powers, exact(_reduce("sum", powers, dim), powers))


@call("compute_kernel_config numeric_stable", computes=True)
def softmax(
    input_tensor: Tensor, dim: int = -1, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    shares = exact_softmax(input_tensor, dim)
    return result(COPY, [shares], input_tensor, memory_config, keeps_shape=True)


def _normalisation(name: str, centres: bool) -> Callable[..., Tensor]:
    def function(
        input_tensor: Tensor,
        *,
        epsilon: float = 1e-12,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        residual_input_tensor: Tensor | None = None,
        memory_config: MemoryConfig | None = None,
        program_config: Any = None,
    ) -> Tensor:
        x = tensor(input_tensor)
        if residual_input_tensor is not None:
            x = exact(binary("add"), x, residual_input_tensor)
        x = _scaled_to_one(_centred(x, "mean", -1) if centres else x, -1, epsilon)
        into = input_tensor if getattr(program_config, "_inplace", False) else None
        x = _weighted(x, weight, bias)
        return result(COPY, [x], input_tensor, memory_config, into, keeps_shape=True)

    return call("compute_kernel_config", computes=True)(named(function, name))


def _scaled_to_one(x: Tensor, dim: Dims, epsilon: float) -> Tensor:
    scale = exact(unary("rsqrt"), exact(binary("add"), _mean_square(x, dim), epsilon))
    return exact(binary("multiply"), x, scale)


def _weighted(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    for step, row in (("multiply", weight), ("add", bias)):
        if row is not None:
            x = exact(binary(step), x, _as_row(row, x.shape[-1]))
    return x


def _as_row(values: Tensor, width: int) -> Tensor:
    """A weight comes cut into rows of 32, or as a matrix of which only the first row counts."""
    flat = exact({"name": "reshape", "shape": [tensor(values).logical_volume()]}, values)
    if values.shape[-1] != width:
        return flat
    return exact({"name": "slice", "ranges": [[0, min(width, flat.shape[0]), 1]]}, flat)


FUNCTIONS["layer_norm"] = _normalisation("layer_norm", centres=True)
FUNCTIONS["rms_norm"] = _normalisation("rms_norm", centres=False)


_GROUP_HINTS = """input_mask negative_mask reciprocals core_grid num_out_blocks use_welford
    compute_kernel_config"""


@call(_GROUP_HINTS, computes=True)
def group_norm(
    input_tensor: Tensor,
    *,
    num_groups: int,
    epsilon: float = 1e-12,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    memory_config: MemoryConfig | None = None,
    dtype: DataType | None = None,
    inplace: bool = True,
    output_layout: Layout | None = None,
) -> Tensor:
    """The tensor is (batch, 1, pixels, channels)."""
    x = tensor(input_tensor)
    fits = x.shape.rank == 4 and num_groups > 0 and x.shape[3] % num_groups == 0
    require(fits, f"a tensor of {x.shape} is not of rank 4, with channels in {num_groups} groups")
    batch, rows, columns, channels = x.shape
    shape = [batch, rows * columns, num_groups, channels // num_groups]
    groups = _centred(exact({"name": "reshape", "shape": shape}, x), "mean", [1, 3])
    whole = exact({"name": "reshape", "shape": x.shape}, _scaled_to_one(groups, [1, 3], epsilon))
    whole = _weighted(whole, weight, bias)
    if inplace:
        return result(COPY, [whole], x, into=x)
    place = x.device(), memory_config or x.memory_config()
    return create(COPY, [whole], dtype or x.dtype, output_layout or x.layout, *place)
