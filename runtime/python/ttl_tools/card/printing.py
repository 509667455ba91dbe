"""Whether a program's threads call `print`, told from its source.

tt-metal must know before it starts, which is before any thread is compiled, or even defined.
"""

import ast
import site
import sys
import sysconfig
import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ttl_tools.errors import is_our_file

_THREAD_DECORATORS = {"compute", "datamovement"}
# Large, and often outside the installed libraries.
_NO_THREADS = {"ttl", "ttnn", "torch"}


def program_prints() -> bool:
    """Functions are known by name alone, across the running files and those that they import."""
    calls: defaultdict[str, set[str]] = defaultdict(set)
    reached: set[str] = set()
    for module in _modules():
        switched_off = _false_constants(module)
        for function in ast.walk(module):
            if isinstance(function, ast.FunctionDef):
                used = {name for part in function.body for name in _names(part, switched_off)}
                is_thread = _THREAD_DECORATORS & set(map(_last_name, function.decorator_list))
                (reached if is_thread else calls[function.name]).update(used)
    while more := {name for caller in reached for name in calls.pop(caller, ())}:
        reached |= more
    return "print" in reached


def _last_name(node: ast.expr) -> str:
    """`compute` for each of `compute`, `ttl.compute` and `ttl.compute()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _names(node: ast.AST, switched_off: set[str]) -> Iterator[str]:
    """The names of what is called, but for calls under `if DEBUG:` with a false constant."""
    # The program may have a function of its own with the name of one of TT-Lang's.
    if isinstance(node, ast.Call) and not ast.unparse(node.func).startswith("ttl."):
        yield _last_name(node)
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If):
        is_off = isinstance(node.test, ast.Name) and node.test.id in switched_off
        children = list(node.orelse) if is_off or _is_false(node.test) else children
    for child in children:
        yield from _names(child, switched_off)


def _is_false(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not node.value


def _false_constants(module: ast.Module) -> set[str]:
    """The names that are bound once in the whole file, to a false constant."""
    bound = [
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(module)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    ]
    return {
        target.id
        for statement in module.body
        if isinstance(statement, ast.Assign) and _is_false(statement.value)
        for target in statement.targets
        if isinstance(target, ast.Name) and bound.count(target.id) == 1
    }


def _modules() -> Iterator[ast.Module]:
    """The program's own files. Installed libraries are too large to be read at every start."""
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]

    def is_programs(path: Path) -> bool:
        return not is_our_file(str(path)) and not any(map(path.is_relative_to, libraries))

    roots = [root for root in (Path(entry).absolute() for entry in sys.path) if is_programs(root)]
    running = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
    waiting, seen = [Path(file).absolute() for file in running], set()
    while waiting:
        path = waiting.pop()
        if path in seen or not is_programs(path):
            continue
        seen.add(path)
        try:
            # Python reports what is wrong with a file when it imports it.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                module = ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError):
            continue
        yield module
        waiting.extend(_imported_files(module, path, roots))


def _imported_files(module: ast.Module, path: Path, roots: list[Path]) -> Iterator[Path]:
    """Where the modules that `module` imports may be. Most of these files do not exist."""
    for node in ast.walk(module):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
        for alias in node.names:
            parts = f"{package}.{alias.name}".strip(".").split(".")
            if not level and parts[0] in _NO_THREADS:
                continue
            for place in path.parents[level - 1 : level] if level else roots:
                for part in parts:
                    yield from (place / f"{part}.py", place / part / "__init__.py")
                    place /= part
