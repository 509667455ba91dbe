"""The functions of one value that a program may fuse into another operation."""

from collections.abc import Sequence
from typing import Any

import ttnn
from ttl_tools.errors import CallError
from ttnn._compute import COPY, Operand, exact
from ttnn._enums import UnaryOpType
from ttnn._tensor import Tensor

_FUNCTIONS = {"recip": "reciprocal", "logsigmoid": "log_sigmoid", "power": "pow"}
_FUNCTIONS |= {f"{name}_unary_sfpu": name for name in ("add", "sub", "mul", "div")}
# The parameter of any other function only chooses an approximation.
_POSITIONAL = {"add", "sub", "mul", "div", "pow", "rsub", "leaky_relu", "relu_max", "relu_min"}
_POSITIONAL |= {"maximum", "minimum"}
_KEYWORDS = {
    "celu": ["alpha"],
    "elu": ["alpha"],
    "hardtanh": ["min_val", "max_val"],
    "selu": ["scale", "alpha"],
    "softplus": ["beta", "threshold"],
}


class UnaryWithParam:
    def __init__(self, op_type: Any, /, *parameters: float) -> None:
        self.op_type, self._parameters = op_type, parameters


def _activate(values: Tensor, activation: Any) -> Tensor:
    if isinstance(activation, Sequence) and not isinstance(activation, str):
        activation = UnaryWithParam(*activation)
    parameters: Sequence[float] = ()
    if isinstance(activation, UnaryWithParam):
        activation, parameters = activation.op_type, activation._parameters
    name = activation.name.lower() if isinstance(activation, UnaryOpType) else str(activation)
    name = _FUNCTIONS.get(name, name.removesuffix("_approx"))
    keywords = dict(zip(_KEYWORDS.get(name, ()), parameters, strict=False))
    if name == "round" and any(parameters):
        name = "rounding to decimals"
    try:
        function = vars(ttnn)[name]
        result: Tensor = function(values, *(parameters if name in _POSITIONAL else ()), **keywords)
    except (KeyError, TypeError):
        raise CallError(
            f"the emulator cannot fuse {activation!r} with the parameters {list(parameters)}; "
            "apply it as a step of its own"
        ) from None
    return result


def activated(values: Any, activations: Sequence[Any]) -> Operand:
    """`values` after each of `activations` that is not None, and not yet rounded."""
    for activation in filter(None, activations):
        values = _activate(exact(COPY, values), activation)
    result: Operand = values
    return result
