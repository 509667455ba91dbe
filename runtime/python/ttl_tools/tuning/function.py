"""`ttl_tools.tune`: the tuner for a function."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from ttl_tools.tuning.result import Tuning
from ttl_tools.tuning.tuner import DEFAULT_BUDGET, Tuner


def tune(
    function: Callable[..., Any],
    space: Mapping[str, Iterable[Any]],
    *,
    executor: Executor | None = None,
    only: str | Iterable[str] = (),
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    timeout: float | None = None,
    tolerance: float | None = None,
    out: str | Path | None = None,
) -> Tuning:
    """Calls `function(**setting)` for the settings of `space`, and ranks them by their cycles.

    The baseline has the function's defaults, or else each name's first value. A candidate must
    write and return the same tensors as the baseline, within rounding. The keywords are the flags
    of `ttlc tune`, and `executor` takes the place of this machine's cores.
    """
    if not space:
        raise ValueError("the space is empty; it should be like {'block': [1, 2, 4]}")
    axes = {name: _axis(name, values) for name, values in space.items()}
    for keyword, number in {"budget": budget, "jobs": jobs}.items():
        if number is not None and number < 1:
            raise ValueError(f"`{keyword}` must be 1 or more, not {number}")
    name = getattr(function, "__name__", "function")
    start = {setting: values[0] for setting, values in axes.items()}
    signature = inspect.signature(function)
    try:
        signature.bind(**start)
    except TypeError as error:
        raise TypeError(f"{name} cannot be called with {', '.join(axes)}: {error}") from None
    for parameter in signature.parameters.values():
        if parameter.name in start and parameter.default is not parameter.empty:
            start[parameter.name] = parameter.default
    folder = Path(out or Path("generated", "tuning", re.sub(r"\W", "", name)))
    names = [only] if isinstance(only, str) else list(only)
    return Tuner(
        name, function, axes, start, folder, names, budget, jobs, timeout, tolerance, executor
    ).run()


def _axis(name: str, values: Iterable[Any]) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not listed:
        raise ValueError(f"`{name}` needs a list of values to try, not {values!r}")
    return listed
