"""The text that Python compiled a function from, which its file may no longer hold.

A file is read when its code starts to run. A text counts only if compiling it gives the function's
own code, since Python may have run a cached copy, or have run before we watched.
"""

import __future__

import ast
import contextlib
import functools
import importlib.util
import linecache
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from ttl_tools.errors import CompileError

# Libraries are many, and seldom edited. They are read only if a thread calls into them.
_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
_INSTALLED = ("site-packages", "dist-packages")

# For each file, its texts from the oldest on, with the code that was run while it had each.
_versions: dict[str, dict[str, list[CodeType]]] = {}
# They go by identity, since equal code may come from two files. Holding the code keeps its `id`
# taken.
_found: dict[int, tuple[CodeType, str]] = {}


@functools.cache
def watch() -> None:
    """Keeps the text of the code that has been loaded, and of all that will be."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        _keep(frame.f_code.co_filename, frame.f_code)
    for module in list(sys.modules.values()):
        # An ordinary look-up would load a lazy module.
        with contextlib.suppress(AttributeError):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str) and file.endswith(".py"):
                _keep(file)
    # Unlike an import hook, this also sees `runpy`, a module loaded by its path, and a cell.
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec" and isinstance(code := arguments[0], CodeType) and any(inner_code(code)):
        _keep(code.co_filename, code)


def _keep(file: str, code: CodeType | None = None) -> None:
    if not file.startswith(_STANDARD_LIBRARY) and not any(part in file for part in _INSTALLED):
        for text in _current_texts(file):
            _versions.setdefault(file, {}).setdefault(text, []).extend(filter(None, [code]))


def _current_texts(file: str) -> Iterator[str]:
    # A notebook registers a cell with no time of change.
    match linecache.cache.get(file):
        case (_, None, lines, _):
            yield "".join(lines)
    if os.path.isfile(file):
        with contextlib.suppress(OSError, SyntaxError, ValueError, LookupError):
            yield importlib.util.decode_source(Path(file).read_bytes())


def inner_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from inner_code(constant)


def text_of(function: FunctionType) -> str:
    """The whole file or cell that `function` was compiled from."""
    code = function.__code__
    if id(code) not in _found:
        _found[id(code)] = code, _find(function)
    return _found[id(code)][1]


def _find(function: FunctionType) -> str:
    code, file = function.__code__, function.__code__.co_filename
    tried = set()
    for text in _candidates(function):
        if text and text not in tried:
            tried.add(text)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Python gave them when it loaded the text.
                if any(code in inner_code(module) for module in _compilations(text, function)):
                    return text
    if not tried:
        raise CompileError(
            f"the source of `{function.__name__}` cannot be read from {file}; "
            "a thread must be written in a file, which must be there when `ttl` is imported"
        )
    raise CompileError(
        f"{file}:{code.co_firstlineno}: the file has changed since Python compiled "
        f"`{function.__name__}` from it; run the program again, and if this stays, delete the "
        "`__pycache__` beside the file"
    )


def _candidates(function: FunctionType) -> Iterator[str]:
    code, file = function.__code__, function.__code__.co_filename
    versions = list(_versions.get(file, {}).items())[::-1]
    # Two versions may differ only in comments, or in other functions.
    for text, runs in versions:
        if any(inner is code for run in runs for inner in inner_code(run)):
            yield text
    yield from (text for text, _ in versions)
    yield from _current_texts(file)
    # This serves an archive, or a doctest.
    yield "".join(linecache.getlines(file, function.__globals__))


def _compilations(text: str, function: FunctionType) -> Iterator[CodeType]:
    """`text`, compiled in each way that may have given `function`."""
    file, names = function.__code__.co_filename, function.__globals__
    future = function.__code__.co_flags & __future__.annotations.compiler_flag
    flags = future | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    loader: Any = names.get("__loader__")
    # The text may be no Python at all, and a loader may raise anything for that.
    with contextlib.suppress(Exception):
        yield compile(text, file, "exec", flags, dont_inherit=True)
        tree = ast.parse(text, file)
        if pytest := names.get("@pytest_ar"):
            pytest.rewrite_asserts(tree, text.encode(), file, getattr(loader, "config", None))
            yield compile(tree, file, "exec", flags, dont_inherit=True)
        # A notebook compiles each statement alone, which changes how imported names are called.
        for statement in tree.body:
            yield compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True)
        # An import hook may rewrite the code, as a run-time type checker's does.
        yield loader.source_to_code(text.encode(), file)
