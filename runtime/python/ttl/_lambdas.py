"""Tells the lambdas of one line apart. Before Python 3.11, their code has no columns."""

import ast
import functools
import warnings
from types import CodeType
from typing import Any

from ttl_tools.sources import inner_code

_FAR = 1_000_000


def _behaviour(code: CodeType) -> Any:
    """All of the code but its place."""
    constants = [_behaviour(it) if isinstance(it, CodeType) else repr(it) for it in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars
    parameters = code.co_argcount, code.co_kwonlyargcount, code.co_flags & 0xF
    return code.co_code, constants, names, parameters


@functools.cache
def column_of(code: CodeType, text: str) -> int | None:
    """The byte, from 1, at which a lambda that does the same as `code` begins on its line."""
    tree = ast.parse(text)
    rivals = [
        (node, statement)
        for statement in tree.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno
    ]
    if len(rivals) < 2:
        return None
    # Each moves to a line of its own, by which its code is then found.
    columns = {}
    for number, (node, _) in enumerate(rivals, 1):
        ast.increment_lineno(node, number * _FAR - node.lineno)
        columns[node.lineno] = node.col_offset + 1
    # A notebook compiles each statement alone, which changes how imported names are called.
    for module in (tree, ast.Module([statement for _, statement in rivals], [])):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gave them when it loaded the text.
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            compiled = compile(module, code.co_filename, "exec", flags, dont_inherit=True)
        for other in inner_code(compiled):
            if other.co_firstlineno in columns and _behaviour(other) == _behaviour(code):
                return columns[other.co_firstlineno]
    return None
