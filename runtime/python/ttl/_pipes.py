"""Pipes between nodes, and nets of them."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from ttl import _context
from ttl._intrinsics import only_in_thread
from ttl_tools.errors import CallError

Destination = TypeVar("Destination")


def _span(part: Any) -> range:
    if not isinstance(part, slice):
        return range(operator.index(part), operator.index(part) + 1)
    if (
        part.start is None
        or part.stop is None
        or part.start >= part.stop
        or part.step not in (None, 1)
    ):
        raise CallError(f"a pipe's slice needs a start, a stop above it and no step, unlike {part}")
    return range(part.start, part.stop)


def _spans(place: Any) -> list[range]:
    try:
        spans = [_span(part) for part in (place if isinstance(place, tuple | list) else [place])]
    except TypeError:
        spans = []
    if len(spans) not in (1, 2):
        raise CallError(f"the end of a pipe is `(x, y)` or a node's number, not {place!r}")
    return spans


def _corners(place: Any, grid: tuple[int, int]) -> tuple[list[int], list[int]]:
    """The first and the last of the nodes."""
    spans, (columns, rows) = _spans(place), grid
    if len(spans) == 1:
        first, last = list(divmod(spans[0][0], rows)), list(divmod(spans[0][-1], rows))
    else:
        first, last = [span[0] for span in spans], [span[-1] for span in spans]
    if min(first) < 0 or last[0] >= columns or last[1] >= rows:
        raise CallError(f"the pipe's end {place!r} is outside the grid of {columns} x {rows} nodes")
    return first, last


@dataclass(frozen=True)
class Pipe(Generic[Destination]):
    """Leads from the node `src` to the node `dst`, or to several if `dst` holds a slice."""

    src: Any
    dst: Destination

    def __post_init__(self) -> None:
        if any(len(span) > 1 for span in _spans(self.src)):
            raise CallError(f"a pipe has one source, unlike {self.src!r}")
        _spans(self.dst)
        body = _context.running.get()
        if body is not None:
            self.describe(body.grid)

    def describe(self, grid: tuple[int, int]) -> dict[str, Any]:
        first, last = _corners(self.dst, grid)
        source, linear = _corners(self.src, grid)[0], len(_spans(self.src)) == 1
        is_rectangle = first[0] == last[0] or (first[1], last[1]) == (0, grid[1] - 1)
        ragged_rows = None if is_rectangle or len(_spans(self.dst)) == 2 else grid[1]
        ends = {"source": source, "first": first, "last": last}
        return ends | {"linear": linear, "ragged_rows": ragged_rows}


class PipeNet(Generic[Destination]):
    """Pipes that threads serve together, with `if_src` and `if_dst`."""

    def __init__(self, pipes: Iterable[Pipe[Destination]]) -> None:
        self.pipes = list(pipes)
        if not self.pipes or not all(isinstance(pipe, Pipe) for pipe in self.pipes):
            raise CallError("a pipe net needs a list of one or more `ttl.Pipe`")

    def _only_in_thread(self, *arguments: Any) -> NoReturn:
        only_in_thread("a pipe net's method")

    if_src = if_dst = is_src = is_dst = is_active = destination_count = _only_in_thread


class SrcPipeIdentity(Generic[Destination]):
    """What the callback of `if_src` is given."""


class DstPipeIdentity:
    """What the callback of `if_dst` is given."""
