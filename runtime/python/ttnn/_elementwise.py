"""Elementwise functions."""

from collections.abc import Callable, Sequence
from typing import Any

from ttnn._activations import activated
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
_UNARY = """abs acos acosh asin asinh atan atanh cbrt ceil cos cosh eqz erfc exp2 expm1 floor frac
    gez gtz hardsigmoid hardswish identity isfinite isinf isnan lez log_sigmoid logical_not ltz neg
    nez reciprocal relu relu6 round sign signbit silu sin sinh softsign square swish tan trunc"""
_WITH_FAST_MODE = "erf exp gelu log log10 log1p log2 mish rsqrt sqrt tanh"
_BINARY = """add eq ge gt le logaddexp logical_and logical_or logical_xor lt maximum minimum ne
    rsub squared_difference subtract"""
_PLAIN_BINARY = """atan2 fmod hypot remainder bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift bitwise_right_shift"""


def _result(
    op: Op,
    operands: list[Operand],
    memory_config: MemoryConfig | None,
    into: Tensor | None = None,
    dtype: DataType | None = None,
    like: Sequence[Operand] = (),
) -> Tensor:
    """The result is like the first tensor in `like`, or else among the operands."""
    tensors = [each for each in (*like, *operands) if isinstance(each, Tensor)]
    model = tensors[0] if tensors else tensor(operands[0])
    keeps_shape = all(each.logical_volume() <= model.logical_volume() for each in tensors)
    return result(op, operands, model, memory_config, into, dtype, keeps_shape)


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
        activations: Sequence[Any] = (),
        input_tensor_a_activations: Sequence[Any] = (),
        input_tensor_b_activations: Sequence[Any] = (),
    ) -> Tensor:
        given = [input_tensor_a, input_tensor_b]
        before = input_tensor_a_activations, input_tensor_b_activations
        op, operands = binary(name), list(map(activated, given, before))
        if activations:
            op, operands = COPY, [activated(exact(op, *operands), activations)]
        return _result(op, operands, memory_config, output_tensor, dtype, like=given)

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
    def function(target: Tensor, other: Operand, /, **fused: Sequence[Any]) -> Tensor:
        changed: Tensor = FUNCTIONS[name](target, other, output_tensor=target, **fused)
        return changed

    return call(computes=True)(named(function, f"{name}_"))


# The functions that differ only in their names.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _unary(name, "") for name in _UNARY.split()},
    **{name: _unary(name, "fast_and_approximate_mode") for name in _WITH_FAST_MODE.split()},
    **{name: _binary(name) for name in _BINARY.split()},
    **{name: _binary(name, "fast_and_approximate_mode") for name in ("multiply", "divide")},
    **{name: _plain_binary(name) for name in _PLAIN_BINARY.split()},
    **{f"{name}_": _in_place(name) for name in ("add", "subtract", "multiply", "divide")},
    "sigmoid": _unary("sigmoid", "vector_mode mode"),
}
FUNCTIONS |= {"sub": FUNCTIONS["subtract"], "mul": FUNCTIONS["multiply"]}
FUNCTIONS |= {"div": FUNCTIONS["divide"], "mul_": FUNCTIONS["multiply_"]}
FUNCTIONS |= {"sub_": FUNCTIONS["subtract_"], "div_": FUNCTIONS["divide_"]}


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
    return _result(_WHERE, operands, memory_config, output_tensor, like=operands[1:])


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
    output_tensor: Tensor | None = None,
) -> Tensor:
    require(min is not None or max is not None, "min or max is needed")
    values = tensor(input_tensor)
    for function, bound in (("maximum", min), ("minimum", max)):
        if bound is not None:
            values = create(binary(function), [values, bound], widest(values.dtype))
    return result(COPY, [values], input_tensor, memory_config, output_tensor, keeps_shape=True)


@call(computes=True)
def clip(
    input_tensor: Tensor,
    min: Operand | None = None,
    max: Operand | None = None,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return clamp(input_tensor, min, max, memory_config=memory_config)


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
    return _result(_WHERE, [exact(binary("gt"), x, limit), x, otherwise], memory, like=[x])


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
def celu(
    input_tensor: Tensor, *, alpha: float = 1.0, memory_config: MemoryConfig | None = None
) -> Tensor:
    power = exact(unary("expm1"), exact(binary("divide"), input_tensor, alpha))
    return _unless_above(input_tensor, 0, exact(binary("multiply"), power, alpha), memory_config)


@call(computes=True)
def selu(
    input_tensor: Tensor,
    *,
    scale: float = 1.0507,
    alpha: float = 1.67326,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    curve = elu(exact(COPY, input_tensor), alpha=alpha)
    return _result(binary("multiply"), [curve, scale], memory_config, like=[input_tensor])


@call(computes=True)
def relu_max(
    input_tensor: Tensor, upper_limit: float, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    return clamp(input_tensor, 0, max(upper_limit, 0), memory_config=memory_config)


@call(computes=True)
def relu_min(
    input_tensor: Tensor, lower_limit: float, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    return clamp(input_tensor, lower_limit, memory_config=memory_config)


@call("sub_core_grids", computes=True)
def plus_one(input_tensor: Tensor) -> Tensor:
    return _result(binary("add"), [input_tensor, 1], None, input_tensor)


def _adding(name: str, step: str) -> Callable[..., Tensor]:
    def function(
        input_a: Tensor,
        input_b: Tensor,
        input_c: Tensor,
        *,
        value: float = 1.0,
        memory_config: MemoryConfig | None = None,
        output_tensor: Tensor | None = None,
    ) -> Tensor:
        term = exact(binary("multiply"), exact(binary(step), input_b, input_c), value)
        return _result(binary("add"), [input_a, term], memory_config, output_tensor)

    return call(computes=True)(named(function, name))


FUNCTIONS |= {"addcmul": _adding("addcmul", "multiply"), "addcdiv": _adding("addcdiv", "divide")}


@call(computes=True)
def mac(
    input_tensor_a: Tensor,
    input_tensor_b: Operand,
    input_tensor_c: Operand,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    product = exact(binary("multiply"), input_tensor_a, input_tensor_b)
    return _result(binary("add"), [product, input_tensor_c], memory_config, like=[input_tensor_a])


@call(computes=True)
def lerp(
    input: Tensor,
    end: Tensor,
    weight: Operand,
    *,
    memory_config: MemoryConfig | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    step = exact(binary("multiply"), exact(binary("subtract"), end, input), weight)
    return _result(binary("add"), [input, step], memory_config, output_tensor)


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
