"""Sets a program's module-level constants in its syntax tree, and says how to edit its file alike.

A constant is set right after each assignment to it, so all that is derived from it follows.
An assignment that reads the constant itself, such as `N = min(N, 8)`, derives it and is left alone.
"""

import ast
import difflib
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from ttl_tools.errors import Error
from ttl_tools.tuning.result import Change

# The global that the compiled program calls with a place's index and the value as written.
HOOK = "__ttlc_tune__"
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Place(NamedTuple):
    name: str
    statement: ast.stmt
    # The expression that is this name's alone, if there is one.
    value: ast.expr | None


class Constants:
    def __init__(self, path: str, names: list[str]) -> None:
        try:
            self._text = importlib.util.decode_source(Path(path).read_bytes())
            self._tree = ast.parse(self._text, path)
        except (SyntaxError, ValueError) as error:
            raise Error(f"{path} is not Python that can run: {error}") from None
        every = list(_places(self._tree, lambda name: True))
        known = list(dict.fromkeys(place.name for place in every))
        for name in names:
            if name not in known:
                raise Error(self._explain_missing(path, name, known))
        self.places = [place for place in every if place.name in names]
        _Inserter(self.places).visit(self._tree)

    def compile(self, path: str) -> CodeType:
        return compile(ast.fix_missing_locations(self._tree), path, "exec", dont_inherit=True)

    def changes(self, new: dict[int, Any]) -> list[Change]:
        """The edits that give the places of these indices their new values."""
        lines = self._text.split("\n")
        by_lines: dict[tuple[int, int], list[tuple[ast.expr, str]]] = {}
        changes = []
        for index, value in new.items():
            name, statement, node = self.places[index]
            if node is None:
                line = f"{' ' * statement.col_offset}{name} = {value!r}"
                changes.append(Change(statement.end_lineno or statement.lineno, None, line))
            else:
                span = node.lineno, node.end_lineno or node.lineno
                by_lines.setdefault(span, []).append((node, repr(value)))
        for (first, last), edits in by_lines.items():
            before = "\n".join(lines[first - 1 : last])
            # Columns count bytes.
            after, last_line = before.encode(), before.encode().rfind(b"\n") + 1
            for node, literal in sorted(edits, key=lambda edit: -edit[0].col_offset):
                end = last_line + (node.end_col_offset or 0)
                after = after[: node.col_offset] + literal.encode() + after[end:]
            changes.append(Change(first, before, after.decode()))
        return sorted(changes, key=lambda change: change.line)

    def _explain_missing(self, path: str, name: str, known: list[str]) -> str:
        problem = f"{path} assigns no constant `{name}` at the level of the module"
        for node in ast.walk(self._tree):
            if isinstance(node, ast.alias) and (node.asname or node.name) == name:
                return (
                    f"{problem}; line {node.lineno} imports it, and the tuner cannot set it for "
                    "other files. Assign it in this one, or use ttl_tools.tune"
                )
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
                return (
                    f"{problem}; the one at line {node.lineno} is a variable of a function, class "
                    "or loop. Move it to the top of the file, or use ttl_tools.tune"
                )
        near = difflib.get_close_matches(name.upper(), known, 1)
        listed = ", ".join([each for each in known if each.isupper()] or known) or "none"
        return f"{problem}; " + (f"did you mean `{near[0]}`?" if near else f"it has {listed}")


def _statements(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of one scope, with the heads of those inside it."""
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, ast.expr):
            yield child
            if not isinstance(child, _SCOPES):
                yield from _statements(child)


def _places(scope: ast.AST, is_global: Callable[[str], bool]) -> Iterator[Place]:
    for node in _statements(scope):
        if isinstance(node, _SCOPES):
            declared = (it.names for it in _statements(node) if isinstance(it, ast.Global))
            yield from _places(node, {name for names in declared for name in names}.__contains__)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            read = {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
            for target in targets:
                for name, value in _bound(target, node.value if len(targets) == 1 else None):
                    if is_global(name) and name not in read:
                        yield Place(name, node, value)


def _bound(target: ast.expr, value: ast.expr | None) -> Iterator[tuple[str, ast.expr | None]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple | ast.List):
        parts = value.elts if isinstance(value, ast.Tuple | ast.List) else []
        is_starred = any(isinstance(each, ast.Starred) for each in (*parts, *target.elts))
        is_paired = len(parts) == len(target.elts) and not is_starred
        for at, inner in enumerate(target.elts):
            yield from _bound(inner, parts[at] if is_paired else None)


class _Inserter(ast.NodeTransformer):
    def __init__(self, places: list[Place]) -> None:
        self._places = places

    def visit(self, node: ast.AST) -> Any:
        added = [
            ast.parse(f"{place.name} = {HOOK}({index}, {place.name})").body[0]
            for index, place in enumerate(self._places)
            if place.statement is node
        ]
        for statement in added:
            for part in ast.walk(statement):
                ast.copy_location(part, node)
        return [node, *added] if added else self.generic_visit(node)
