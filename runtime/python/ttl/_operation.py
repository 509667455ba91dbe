"""`@ttl.operation` and the thread decorators."""

import dataclasses
import functools
import inspect
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any

from ttl import _context, _hand_written, _options, _settings, _unified
from ttl._capture import Capture
from ttl._intrinsics import OnlyInThread, only_in_thread
from ttl_tools import launcher
from ttl_tools.compilations import Compilations
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CallError

Grid = Sequence[int] | str | Callable[..., Sequence[int]]


def _thread_decorator(kind: str) -> Callable[..., Any]:
    def register(function: FunctionType) -> FunctionType:
        getattr(_context.current(f"@ttl.{kind}"), kind).append(function)
        return function

    def decorator(function: Any = None, verbose: bool = False) -> Any:
        return register(function) if callable(function) else register

    vars(decorator)["thread_kind"] = kind
    return decorator


compute = _thread_decorator("compute")
datamovement = _thread_decorator("datamovement")


class Program:
    """Older operations end with `return ttl.Program(*threads)(*tensors)`, which adds nothing."""

    def __init__(self, *threads: Any, **keywords: Any) -> None:
        self.threads = threads

    def __call__(self, *tensors: Any, **keywords: Any) -> "Program":
        return self


def _tensors_in(named: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for name, value in named:
        if isinstance(value, ttnn().Tensor):
            yield name, value
        elif isinstance(value, list | tuple):
            yield from _tensors_in((f"{name}[{index}]", item) for index, item in enumerate(value))


def _tensor_names(given: list[tuple[str, Any]], capture: Capture) -> list[str]:
    """A tensor goes by its parameter, or else by what the threads call it."""
    parameters = {id(tensor): name for name, tensor in reversed(given)}
    return [
        parameters.get(id(tensor)) or capture.tensor_names[index]
        for index, tensor in enumerate(capture.tensors)
    ]


def _named_arguments(
    function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]
) -> list[tuple[str, Any]]:
    """The caller may have given too few or too many, which the call itself then reports."""
    described = inspect.getfullargspec(inspect.unwrap(function))
    rest = [(described.varargs or "arguments", arguments[len(described.args) :])]
    return [*zip(described.args, arguments, strict=False), *rest, *keywords.items()]


def _extents(grid: Any, tensors: Sequence[Any]) -> tuple[int, int]:
    if grid in ("auto", "full"):
        return launcher.device_grid(tensors)
    try:
        columns, rows = (*map(operator.index, grid), 1)[: max(len(grid), 2)]
    except (TypeError, ValueError):
        raise CallError(f'`grid` must be (columns, rows), "auto" or "full", not {grid!r}') from None
    most_columns, most_rows = launcher.device_grid(tensors)
    if not (1 <= columns <= most_columns and 1 <= rows <= most_rows):
        raise CallError(
            f"the grid has {columns} x {rows} nodes, and the device {most_columns} x {most_rows}; "
            '`grid="full"` takes all of them'
        )
    return columns, rows


def _describe(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: dict[str, Any],
    tensors: list[Any],
    grid: tuple[int, int],
) -> tuple[dict[str, Any], Capture]:
    """The body is looked at anew at each call, since what it sees may have changed."""
    if not _unified.is_plainly_unified(function):
        try:
            bodies = _hand_written.run(lambda: function(*arguments, **keywords), grid)
            return _hand_written.describe(function.__name__, bodies, tensors)
        except OnlyInThread:
            if _unified.names_threads(function):
                raise
    capture = _unified.capture(function, arguments, keywords, tensors, grid)
    parts = {"functions": capture.functions, "buffers": [], "nets": capture.described_nets()}
    return {"threads": {"body": 0}} | parts, capture


def operation(
    grid: Grid = "full",
    indexing_maps: Any = None,
    iterator_types: Any = None,
    num_outs: int = 1,
    memory_space: str = "L1",
    tiled: bool = True,
    fp32_dest_acc_en: bool | None = None,
    dst_full_sync_en: bool | None = None,
    options: str | _options.CompilerOptions | None = None,
    math_fidelity: Any = None,
    **others: Any,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function of tensors an operation: calling it compiles and launches its threads.

    `indexing_maps`, `iterator_types` and `memory_space` are tt-lang's, and change nothing.
    """
    if num_outs != 1 or not tiled:
        raise CallError("an operation takes only `num_outs=1` and `tiled=True`")
    _settings.refuse_others(others)
    fidelity = _settings.fidelity_name(math_fidelity)

    def decorate(function: Callable[..., Any], *more: Any, **named: Any) -> Callable[..., Any]:
        if more or named or not callable(function):
            raise CallError(
                "`@ttl.operation` needs parentheses, as in `@ttl.operation(grid=(1, 1))`"
            )
        earlier: dict[str, Compilations] = {}

        @functools.wraps(function)
        def launch(*arguments: Any, **keywords: Any) -> Any:
            chosen = dataclasses.asdict(_options.resolve(keywords.pop("options", options)))
            chosen |= {
                "fp32_dest_acc_en": fp32_dest_acc_en,
                "dst_full_sync_en": bool(dst_full_sync_en),
                "math_fidelity": fidelity,
            }
            if _context.running.get() is not None and _unified.is_plainly_unified(function):
                only_in_thread(function.__name__)
            given = list(_tensors_in(_named_arguments(function, arguments, keywords)))
            tensors = [tensor for _, tensor in given]
            wanted = grid(*arguments, **keywords) if callable(grid) else grid
            extents = _extents(wanted, tensors)
            request, capture = _describe(function, arguments, keywords, tensors, extents)
            request |= {
                "name": function.__name__,
                "definition": capture.definition(function),
                "grid": extents,
                "sources": capture.sources,
                "options": chosen,
            }
            names = _tensor_names(given, capture)
            complete = functools.partial(_unified.make_buffers, captured=capture)
            return launcher.compile_and_launch(request, capture.tensors, names, earlier, complete)

        vars(launch)["operation_body"] = function
        return launch

    return decorate
