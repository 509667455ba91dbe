"""Shapes, and sets of nodes."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ttl_tools.errors import CallError

TILE_SIZE = 32


class Shape(tuple[int, ...]):
    def __new__(cls, shape: Iterable[int]) -> "Shape":
        extents = [operator.index(extent) for extent in shape]
        if any(not 0 <= extent < 2**32 for extent in extents):
            raise CallError(f"{extents} is not a shape")
        return super().__new__(cls, extents)

    @property
    def rank(self) -> int:
        return len(self)

    def to_rank(self, rank: int) -> "Shape":
        if math.prod(self[: max(0, len(self) - rank)]) != 1:
            raise CallError(f"{self} does not have rank {rank}")
        return Shape(([1] * rank + list(self))[len(self) :])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)})"


class MeshShape(tuple[int, ...]):
    def __new__(cls, *extents: Any) -> "MeshShape":
        return super().__new__(cls, Shape(extents[0] if len(extents) == 1 else extents))

    def dims(self) -> int:
        return len(self)

    def mesh_size(self) -> int:
        return math.prod(self)

    def __repr__(self) -> str:
        return f"MeshShape({list(self)})"


def dimension(dim: int, rank: int) -> int:
    """A dimension counted from 0, for one that may be counted from the end."""
    if not -rank <= dim < rank:
        raise CallError(f"there is no dimension {dim} in a tensor of rank {rank}")
    return dim % rank


@dataclass(frozen=True)
class CoreCoord:
    x: int
    y: int

    def __repr__(self) -> str:
        return f"(x={self.x},y={self.y})"


@dataclass(frozen=True, kw_only=True)
class CoreGrid:
    x: int
    y: int

    @property
    def num_cores(self) -> int:
        return self.x * self.y


@dataclass(frozen=True)
class CoreRange:
    start: CoreCoord
    end: CoreCoord

    def __post_init__(self) -> None:
        if not (0 <= self.start.x <= self.end.x and 0 <= self.start.y <= self.end.y):
            raise CallError(f"{self} is not a range of nodes")

    def grid_size(self) -> CoreCoord:
        return CoreCoord(self.end.x - self.start.x + 1, self.end.y - self.start.y + 1)

    def contains(self, core: CoreCoord) -> bool:
        return self.start.x <= core.x <= self.end.x and self.start.y <= core.y <= self.end.y

    def __repr__(self) -> str:
        return f"[{self.start} - {self.end}]"


def _without(whole: CoreRange, cut: CoreRange) -> list[CoreRange]:
    """What is left of `whole`: above the cut, to its left and right, and below it."""
    x0, y0, x1, y1 = whole.start.x, whole.start.y, whole.end.x, whole.end.y
    left, top = max(x0, cut.start.x), max(y0, cut.start.y)
    right, bottom = min(x1, cut.end.x), min(y1, cut.end.y)
    if left > right or top > bottom:
        return [whole]
    beside = (x0, top, left - 1, bottom), (right + 1, top, x1, bottom)
    parts = (x0, y0, x1, top - 1), *beside, (x0, bottom + 1, x1, y1)
    return [
        CoreRange(CoreCoord(a, b), CoreCoord(c, d)) for a, b, c, d in parts if a <= c and b <= d
    ]


class CoreRangeSet:
    def __init__(self, core_ranges: Iterable[CoreRange]) -> None:
        self._ranges = list(core_ranges)
        if isinstance(core_ranges, set):
            self._ranges.sort(key=lambda each: (each.start.y, each.start.x))

    def ranges(self) -> list[CoreRange]:
        return list(self._ranges)

    def size(self) -> int:
        return len(self._ranges)

    def empty(self) -> bool:
        return not self._ranges

    def num_cores(self) -> int:
        return sum(each.grid_size().x * each.grid_size().y for each in self._ranges)

    def contains(self, core: CoreCoord) -> bool:
        return any(each.contains(core) for each in self._ranges)

    def subtract(self, other: "CoreRangeSet") -> "CoreRangeSet":
        ranges = self._ranges
        for cut in other._ranges:
            ranges = [rest for each in ranges for rest in _without(each, cut)]
        return CoreRangeSet(ranges)

    def merge(self, other: "CoreRangeSet") -> "CoreRangeSet":
        return CoreRangeSet(self._ranges + other.subtract(self)._ranges)

    def bounding_box(self) -> CoreRange:
        if self.empty():
            raise CallError("an empty set of nodes has no bounding box")
        x0, y0, x1, y1 = zip(*corners(self), strict=True)
        return CoreRange(CoreCoord(min(x0), min(y0)), CoreCoord(max(x1), max(y1)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CoreRangeSet) and self._ranges == other._ranges

    def __hash__(self) -> int:
        return hash(tuple(self._ranges))

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self._ranges)) + "}"


def corners(nodes: CoreRangeSet) -> list[tuple[int, int, int, int]]:
    return [(each.start.x, each.start.y, each.end.x, each.end.y) for each in nodes.ranges()]


def rectangle(columns: int, rows: int) -> CoreRangeSet:
    return CoreRangeSet([CoreRange(CoreCoord(0, 0), CoreCoord(columns - 1, rows - 1))])


def _run_of_nodes(first: int, count: int, grid: CoreCoord, row_wise: bool) -> CoreRangeSet:
    """So many nodes in the grid's order: the rest of a line, whole lines, and a part of one."""
    length, ranges, end = grid.x if row_wise else grid.y, [], first + count
    while first < end:
        line, place = divmod(first, length)
        lines = (end - first) // length if place == 0 else 0
        last = first + lines * length - 1 if lines else min(end, (line + 1) * length) - 1
        ends = [(place, line), (last % length, last // length)]
        ranges.append(CoreRange(*(CoreCoord(*(at if row_wise else at[::-1])) for at in ends)))
        first = last + 1
    return CoreRangeSet(ranges)


def num_cores_to_corerangeset(
    target_num_cores: int, grid_size: CoreCoord, row_wise: bool = False
) -> CoreRangeSet:
    if target_num_cores > grid_size.x * grid_size.y:
        raise CallError(f"a grid of {grid_size} has fewer than {target_num_cores} nodes")
    return _run_of_nodes(0, target_num_cores, grid_size, row_wise)


def corerange_to_cores(
    core_range_set: CoreRangeSet, max_cores: int | None = None, row_wise: bool = False
) -> list[CoreCoord]:
    nodes: list[CoreCoord] = []
    for x0, y0, x1, y1 in corners(core_range_set):
        inside = [CoreCoord(x, y) for x in range(x0, x1 + 1) for y in range(y0, y1 + 1)]
        nodes += sorted(inside, key=lambda node: node.y) if row_wise else inside
    return nodes[:max_cores]


def split_work_to_cores(
    grid_size: CoreCoord | CoreRangeSet, units_to_divide: int, row_wise: bool = False
) -> tuple[int, CoreRangeSet, CoreRangeSet, CoreRangeSet, int, int]:
    """The nodes used, as a count and a set; those with more work and less; the work of each."""
    if isinstance(grid_size, CoreRangeSet):
        size = grid_size.bounding_box().grid_size()
        if grid_size != rectangle(size.x, size.y):
            raise CallError("the emulator's ttnn.split_work_to_cores takes one range from (0, 0)")
        grid_size = size
    used = min(units_to_divide, grid_size.x * grid_size.y)
    each, busier = divmod(units_to_divide, used or 1)
    first = busier or used
    everyone, more, fewer = (
        _run_of_nodes(start, count, grid_size, row_wise)
        for start, count in ((0, used), (0, first), (first, used - first))
    )
    return used, everyone, more, fewer, each + bool(busier), each if busier else 0
