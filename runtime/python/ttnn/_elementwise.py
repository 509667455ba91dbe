"""Elementwise functions."""

from collections.abc import Callable
from typing import Any

from ttnn._compute import (
    COPY,
    Op,
    Operand,
    binary,
    create,
    exact,
    require,
    result,
    tensor,
    unary,
    widest,
)
from ttnn._enums import DataType
from ttnn._memory import MemoryConfig
from ttnn._stand_in import call, named
from ttnn._tensor import Tensor

_WHERE: Op = {"name": "where"}
_UNARY = """abs acos acosh asin asinh atan atanh ceil cos cosh eqz erfc exp2 expm1 floor frac gez
    gtz hardsigmoid hardswish identity isfinite isinf isnan lez logical_not ltz neg nez reciprocal
    relu relu6 round sigmoid sign signbit silu sin sinh softsign square swish tan trunc"""
_WITH_FAST_MODE = "erf exp gelu log log10 log1p log2 mish rsqrt sqrt tanh"
_BINARY = """add eq ge gt le logical_and logical_or logical_xor lt maximum minimum ne rsub
    squared_difference subtract"""
_PLAIN_BINARY = """atan2 fmod remainder bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift"""


def _result(
    op: Op,
    operands: list[Operand],
    memory_config: MemoryConfig | None,
    into: Tensor | None = None,
    dtype: DataType | None = None,
    first: int = 0,
) -> Tensor:
    """The result is like the first tensor among the operands from `first` on."""
    tensors = [each for each in operands[first:] + operands if isinstance(each, Tensor)]
    like = tensors[0] if tensors else tensor(operands[0])
    keeps_shape = all(each.logical_volume() <= like.logical_volume() for each in tensors)
    return result(op, operands, like, memory_config, into, dtype, keeps_shape)


def _unary(name: str, hints: str) -> Callable[..., Tensor]:
    def function(
        input_tensor: Tensor,
        *,
        memory_config: MemoryConfig | None = None,
        output_tensor: Tensor | None = None,
    ) -> Tensor:
        return _result(unary(name), [input_tensor], memory_config, output_tensor)

    return call(hints, computes=True)(named(function, name))


def _binary(name: str, hints: str = "") -> Callable[..., Tensor]:
    def function(
        input_tensor_a: Operand,
        input_tensor_b: Operand,
        *,
        dtype: DataType | None = None,
        memory_config: MemoryConfig | None = None,
        output_tensor: Tensor | None = None,
    ) -> Tensor:
        operands = [input_tensor_a, input_tensor_b]
        return _result(binary(name), operands, memory_config, output_tensor, dtype)

    return call(hints, computes=True)(named(function, name))


def _plain_binary(name: str) -> Callable[..., Tensor]:
    def function(
        input_tensor_a: Tensor,
        input_tensor_b: Operand,
        *,
        memory_config: MemoryConfig | None = None,
    ) -> Tensor:
        return _result(binary(name), [input_tensor_a, input_tensor_b], memory_config)

    return call(computes=True)(named(function, name))


def _in_place(name: str) -> Callable[..., Tensor]:
    def function(target: Tensor, other: Operand, /) -> Tensor:
        return _result(binary(name), [target, other], None, target)

    return call(computes=True)(named(function, f"{name}_"))


# The functions that differ only in their names.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _unary(name, "") for name in _UNARY.split()},
    **{name: _unary(name, "fast_and_approximate_mode") for name in _WITH_FAST_MODE.split()},
    **{name: _binary(name) for name in _BINARY.split()},
    **{name: _binary(name, "fast_and_approximate_mode") for name in ("multiply", "divide")},
    **{name: _plain_binary(name) for name in _PLAIN_BINARY.split()},
    **{f"{name}_": _in_place(name) for name in ("add", "subtract", "multiply")},
}
FUNCTIONS |= {"sub": FUNCTIONS["subtract"], "mul": FUNCTIONS["multiply"]}
FUNCTIONS |= {"div": FUNCTIONS["divide"], "mul_": FUNCTIONS["multiply_"]}


@call(computes=True)
def pow(
    input_tensor: Operand,
    exponent: Operand,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    return _result(binary("pow"), [input_tensor, exponent], memory_config, output_tensor)


@call("sub_core_grids", computes=True)
def where(
    predicate: Tensor,
    true_value: Operand,
    false_value: Operand,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    operands = [predicate, true_value, false_value]
    return _result(_WHERE, operands, memory_config, output_tensor, first=1)


@call(computes=True)
def fill(
    input_tensor: Tensor,
    fill_value: float,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    return _result(_WHERE, [input_tensor, fill_value, fill_value], memory_config, output_tensor)


@call(computes=True)
def clamp(
    input_tensor: Tensor,
    min: Operand | None = None,
    max: Operand | None = None,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    require(min is not None or max is not None, "min or max is needed")
    values = tensor(input_tensor)
    for function, bound in (("maximum", min), ("minimum", max)):
        if bound is not None:
            values = create(binary(function), [values, bound], widest(values.dtype))
    return result(COPY, [values], input_tensor, memory_config, keeps_shape=True)


@call(computes=True)
def hardtanh(
    input_tensor: Tensor,
    *,
    min_val: float = -1.0,
    max_val: float = 1.0,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return clamp(input_tensor, min_val, max_val, memory_config=memory_config)


def _unless_above(
    x: Tensor, limit: float, otherwise: Tensor, memory: MemoryConfig | None
) -> Tensor:
    return _result(_WHERE, [exact(binary("gt"), x, limit), x, otherwise], memory, first=1)


@call(computes=True)
def leaky_relu(
    input_tensor: Tensor, negative_slope: float, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    leak = exact(binary("multiply"), input_tensor, negative_slope)
    return _unless_above(input_tensor, 0, leak, memory_config)


@call(computes=True)
def elu(
    input_tensor: Tensor, *, alpha: float = 1.0, memory_config: MemoryConfig | None = None
) -> Tensor:
    curve = exact(binary("multiply"), exact(unary("expm1"), input_tensor), alpha)
    return _unless_above(input_tensor, 0, curve, memory_config)


@call(computes=True)
def softplus(
    input_tensor: Tensor,
    *,
    beta: float = 1.0,
    threshold: float = 20.0,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    require(beta > 0, "beta must be above 0")
    power = exact(unary("exp"), exact(binary("multiply"), input_tensor, beta))
    curve = exact(binary("divide"), exact(unary("log1p"), power), beta)
    return _unless_above(input_tensor, threshold / beta, curve, memory_config)
