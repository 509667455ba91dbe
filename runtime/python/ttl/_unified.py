"""An operation without hand-written threads. Its body is never run: the compiler gets all of it."""

import inspect
import json
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from ttl import _buffers, _context
from ttl._capture import Capture, body_of, names_used, visible
from ttl_tools import host
from ttl_tools.errors import CallError

_THREAD_METHODS = {"reserve", "wait", "publish", "if_src", "if_dst"}
_DECORATORS = {"compute", "datamovement"}


def names_threads(function: Any) -> bool:
    """Whether the function's own text has a thread's decorator."""
    if not isinstance(function, FunctionType):
        return True
    outer = (getattr(value, "thread_kind", None) for value in _functions_seen_by(function))
    return not _DECORATORS.isdisjoint([*names_used(function.__code__)[1], *outer])


def is_plainly_unified(function: Any, callers: Sequence[Any] = ()) -> bool:
    """If not, only running the function can tell, since those that it calls may make threads."""
    if names_threads(function) or function in callers:
        return False
    parts = filter(None, map(body_of, _functions_seen_by(function)))
    composes = any(is_plainly_unified(part, [*callers, function]) for part in parts)
    return composes or not _THREAD_METHODS.isdisjoint(function.__code__.co_names)


def _functions_seen_by(function: FunctionType) -> list[FunctionType]:
    return [value for value in visible(function).values() if isinstance(value, FunctionType)]


def capture(
    function: Any,
    arguments: Sequence[Any],
    keywords: dict[str, Any],
    tensors: list[Any],
    grid: tuple[int, int],
) -> Capture:
    """The compiler calls the body with no arguments, so they become its defaults."""
    name, signature = function.__name__, inspect.signature(function, follow_wrapped=False)
    for parameter in signature.parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise CallError(
                f"`{name}` has no hand-written threads, so it cannot take `{parameter}`; "
                "name each of its parameters"
            )
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{name}(): {error}") from None
    bound.apply_defaults()
    body = FunctionType(
        function.__code__, function.__globals__, name, bound.args, function.__closure__
    )
    body.__kwdefaults__ = bound.kwargs
    return Capture.of([body], tensors, [], grid)


def make_buffers(request: dict[str, Any], captured: Capture) -> dict[str, Any]:
    """Makes each buffer that the compiler comes to in the body. Gives what the request gains."""
    if "body" not in request["threads"]:
        return {}
    body = _context.Body(captured.grid)
    known = {"tensor": captured.tensors, "buffer": body.buffers}

    def decoded(value: Any) -> Any:
        if isinstance(value, dict):
            [(kind, index)] = value.items()
            return known[kind][index]
        return tuple(map(decoded, value)) if isinstance(value, list) else value

    made: list[dict[str, Any]] = []
    while call := host.request("next_buffer", request | {"buffers": made}):
        maker, positional, keywords = json.loads(call)
        try:
            with _context.running_in(body):
                named = {name: decoded(value) for name, value in keywords}
                buffer = getattr(_buffers, maker)(*map(decoded, positional), **named)
        except (CallError, TypeError) as error:
            # The compiler knows the place.
            return {"buffers": made, "refusal": str(error)}
        made.append(buffer.describe(f"buffer{len(made)}", captured.tensor) | {"call": call})
    return {"buffers": made}
