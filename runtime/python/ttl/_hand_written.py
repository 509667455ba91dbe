"""An operation with hand-written threads. Its body is run, and makes them."""

from collections.abc import Callable, Sequence
from typing import Any

from ttl import _context
from ttl._capture import Capture
from ttl_tools.errors import CallError

_ROLES = ("compute", "reader", "writer")


def run(call: Callable[[], Any], grid: tuple[int, int]) -> list[_context.Body]:
    """Once, or once for each node if the body asks which node it is on."""
    bodies: list[_context.Body] = []
    for node in ((x, y) for x in range(grid[0]) for y in range(grid[1])):
        if not bodies or bodies[0].asks_for_node:
            bodies.append(_context.Body(grid, node))
            with _context.running_in(bodies[-1]):
                call()
    return bodies


def describe(
    name: str, bodies: Sequence[_context.Body], tensors: Sequence[Any]
) -> tuple[dict[str, Any], Capture]:
    """The threads and buffers for the compiler, and what the first node's can reach."""
    each = [_describe_one(name, body, tensors) for body in bodies]
    first = each[0][1]
    if any(list(map(id, other.tensors)) != list(map(id, first.tensors)) for _, other in each):
        raise _differs("a tensor")
    parts = each[0][0].keys()
    return {key: _merged([one[key] for one, _ in each], _SUBJECTS[key]) for key in parts}, first


_SUBJECTS = {
    "threads": "a thread",
    "functions": "a function",
    "buffers": "a dataflow buffer",
    "nets": "a pipe net",
}


def _describe_one(
    name: str, body: _context.Body, tensors: Sequence[Any]
) -> tuple[dict[str, Any], Capture]:
    if (len(body.compute), len(body.datamovement)) != (1, 2):
        raise CallError(
            f"`{name}` defines {len(body.compute)} compute and {len(body.datamovement)} "
            "data-movement threads, and an operation has 1 and 2; a thread may be just `pass`"
        )
    threads = body.compute + body.datamovement
    capture = Capture.of(threads, tensors, body.buffers, body.grid)
    buffers = [
        buffer.describe(capture.buffer_names.get(index, f"buffer{index}"), capture.tensor)
        for index, buffer in enumerate(body.buffers)
    ]
    described = {
        "threads": dict(zip(_ROLES, map(capture.function, threads), strict=True)),
        "functions": capture.functions,
        "buffers": buffers,
        "nets": capture.described_nets(),
    }
    return described, capture


def _merged(values: list[Any], subject: str) -> Any:
    """One description of what each node has described for itself."""
    first = values[0]
    if all(value == first for value in values):
        return first
    if len({_table_kind(value) for value in values}) == 1 and _table_kind(first):
        return {"per_node": values}
    if all(isinstance(value, dict) and value.keys() == first.keys() for value in values):
        are_names = subject == "captures"
        return {
            key: _merged([value[key] for value in values], _subject_of(key, are_names, subject))
            for key in first
        }
    if all(isinstance(value, list | tuple) and len(value) == len(first) for value in values):
        return [_merged(list(items), subject) for items in zip(*values, strict=True)]
    raise _differs("a thread's variable" if subject == "captures" else subject)


def _subject_of(key: str, is_name: bool, outer: str) -> str:
    if is_name:
        return f"`{key}`"
    return "captures" if outer == "a function" and key in ("captures", "defaults") else outer


def _table_kind(value: Any) -> object:
    """Values of one kind can stand in one table of the kernel's."""
    match value:
        case {"int": int()} | {"bool": bool()}:
            return "number"
        case {"range": [int(), int(), int()]}:
            return "range"
        case {"slice": [*bounds]}:
            return tuple(bound is None for bound in bounds)
    return None


def _differs(subject: str) -> CallError:
    return CallError(
        f"{subject} differs from node to node, and of what an operation's body works out from "
        "`ttl.node` only integers, truths, ranges and slices may; call `ttl.node` in the thread, "
        "and choose there"
    )
