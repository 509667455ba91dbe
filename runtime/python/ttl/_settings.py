"""Checks the keywords of `@ttl.operation` that are no compiler options."""

from typing import Any

from ttl_tools.errors import CallError

_FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")
_NOT_SUPPORTED = {
    "device_domain": "an operation runs on each chip of a mesh alone",
    "runtime_resource_factory": "pass what the threads need as tensors",
    "math_approx_mode": "`ttl.math.exp(x, approx=True)` asks for an approximation",
}


class _BadValue(CallError, ValueError):
    pass


class _BadKeyword(CallError, TypeError):
    pass


def fidelity_name(fidelity: Any) -> str | None:
    """Takes a name, or a member of `ttnn.MathFidelity`."""
    name = getattr(fidelity, "name", fidelity)
    if name is not None and name not in _FIDELITIES:
        choices = ", ".join(map(repr, _FIDELITIES))
        raise _BadValue(f"math_fidelity must be one of {choices}, not {fidelity!r}")
    return None if name is None else str(name)


def refuse_others(keywords: dict[str, Any]) -> None:
    for name, value in keywords.items():
        if name not in _NOT_SUPPORTED:
            raise _BadKeyword(f"`@ttl.operation` got an unexpected keyword argument `{name}`")
        if value is not None and value is not False:
            raise CallError(f"`{name}=` is not supported; {_NOT_SUPPORTED[name]}")
