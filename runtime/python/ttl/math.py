"""The functions on blocks. They can be called only in a compute thread."""

from ttl._intrinsics import Intrinsic

_OF_ONE_BLOCK = """abs acos acosh asin asinh atan atanh ceil cos exp exp2 expm1 floor frac gelu
    hardsigmoid log logp1 neg recip relu rsqrt selu sigmoid sign signbit silu sin softsign sqrt
    square tan tanh trunc"""
_OF_TWO_BLOCKS = "add div eq ge gt le lt matmul max min mul ne pow sub"
_WITH_SCALARS = """celu clamp elu hardtanh leaky_relu prelu relu_max relu_min round rsub softplus
    threshold"""
_OTHERS = """broadcast fill mask mask_posinf reduce_max reduce_sum squeeze transpose typecast
    unsqueeze where"""

_FUNCTIONS = {
    name: Intrinsic(f"ttl.math.{name}")
    for name in f"{_OF_ONE_BLOCK} {_OF_TWO_BLOCKS} {_WITH_SCALARS} {_OTHERS}".split()
}
globals().update(_FUNCTIONS)

__all__ = list(_FUNCTIONS)
