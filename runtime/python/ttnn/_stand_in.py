"""The one place that every call of the stand-in passes, and its answer for names that it lacks."""

import contextvars
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, NoReturn, ParamSpec, TypeVar

from ttl_tools import host
from ttl_tools.errors import CallError, MissingName
from ttl_tools.recording import recorded

P = ParamSpec("P")
R = TypeVar("R")

# Functions are built from each other, and only the program's own call counts.
_inside = contextvars.ContextVar("inside", default=False)


class BadArguments(CallError, TypeError):
    """Arguments that fit no signature of the stand-in."""


def call(hints: str = "", computes: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks a function of `ttnn`.

    `hints` are keywords of the real one that tune how a card does the work and leave the result
    as it is; they are accepted and dropped. A function that `computes` would be a program on a
    card, so reports say that it was not profiled.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def called(*arguments: P.args, **keywords: P.kwargs) -> R:
            if _inside.get():
                return function(*arguments, **keywords)
            name = f"ttnn.{function.__qualname__}"
            for hint in hints.split():
                keywords.pop(hint, None)
            token = _inside.set(True)
            try:
                with recorded(name, arguments, keywords, computes=computes) as results:
                    result = function(*arguments, **keywords)
                    results.append(result)
            except CallError as error:
                raise type(error)(f"{name}: {error}") from None
            except TypeError:
                _check_arguments(name, function, arguments, keywords)
                raise
            finally:
                _inside.reset(token)
            if computes and name not in host.host_ops and _on_device(result):
                host.host_ops.append(name)
            return result

        vars(called)["_hints"] = hints.split()
        return called

    return decorate


def _on_device(result: Any) -> bool:
    return any(t.device() is not None for t in (result if isinstance(result, list) else [result]))


def _check_arguments(
    name: str, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as problem:
        takes = ", ".join(signature.parameters)
        raise BadArguments(f"{name}: {problem}; the emulator's takes {takes}") from None


def named(function: Callable[P, R], name: str) -> Callable[P, R]:
    """Names a function that a factory has made."""
    function.__name__ = function.__qualname__ = name
    return function


def missing(owner: str, name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    raise MissingName(
        f"{owner}.{name} is not in the emulator's stand-in for ttnn; "
        "do this step with torch or numpy, or run on a card"
    )


def submodule(name: str, **members: Any) -> types.ModuleType:
    """A module that holds `members` and nothing else, as one of the real package does."""
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members, __getattr__=functools.partial(missing, name))
    return module


def request(name: str, payload: host.Bytes = b"", **arguments: Any) -> Any:
    return host.request("ttnn", {"call": name, **arguments}, payload)
