"""The one place that every call of the stand-in passes, and its answer for names that it lacks."""

import contextvars
import difflib
import functools
import inspect
import re
import sys
import types
from collections.abc import Callable, Iterable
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
    """Of several results, the first is a tensor."""
    results = result[:1] if isinstance(result, list) else [result]
    return any(tensor.device() is not None for tensor in results)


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


# The first pattern that a missing name fits gives its advice.
_ADVICE = [
    (r"Tensor\.\w+$", "use a function of ttnn, or convert the tensor with ttnn.to_torch"),
    (r"\.[A-Z\d_]+$", "build this value yourself, or run on a card"),
    (r"Config$", "it tunes a card's work, so leave that argument out here, or run on a card"),
    (
        r"(?i)device|fabric|mesh|queue|event|semaphore|socket|profiler|tracy|graph|program_cache",
        "it manages a card in a way that the emulator does not model; "
        "leave the call out here, or run on a card",
    ),
    (r"\.[A-Z]\w+$", "leave out the argument that needs this class, or run on a card"),
    (r"", "do this step with torch or numpy, or run on a card"),
]


def missing(owner: str, present: Iterable[str], name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    advice = next(text for pattern, text in _ADVICE if re.search(pattern, f"{owner}.{name}"))
    public = [each for each in present if not each.startswith("_")]
    similar = difflib.get_close_matches(name, public, 1, cutoff=0.85)
    advice += "".join(f". The nearest name is {owner}.{each}" for each in similar)
    raise MissingName(f"{owner}.{name} is not in the emulator's stand-in for ttnn; {advice}")


def submodule(name: str, **members: Any) -> types.ModuleType:
    """A module that holds `members` and nothing else, as one of the real package does."""
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members, __getattr__=functools.partial(missing, name, members))
    return module


def request(name: str, payload: host.Bytes = b"", **arguments: Any) -> Any:
    return host.request("ttnn", {"call": name, **arguments}, payload)
