"""Dividing work among nodes. Here a grid and its coordinates end in (row, column)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ttl_tools.descriptors import ttnn

# The first and the last node of a rectangle.
Range = tuple[tuple[int, ...], tuple[int, ...]]

# What a matmul's buffers may hold on a node, and what DST holds.
_L1_TILES = 400
_DST_TILES = 8


def get_number_of_nodes(grid: Sequence[int]) -> int:
    return math.prod(grid)


def get_number_of_nodes_from_ranges(ranges: Sequence[Range]) -> int:
    return sum(math.prod(b - a + 1 for a, b in zip(*ends, strict=True)) for ends in ranges)


def split_work_to_nodes(
    grid_size: Sequence[int], units_to_divide: int, row_wise: bool = True
) -> tuple[int, list[Range], list[Range], int, int]:
    """The number of nodes used; those with more work and those with less; the work of each."""
    *chips, rows, columns = (1, *grid_size)
    if math.prod(chips) != 1:
        raise ValueError(f"the grid {tuple(grid_size)} is of more than one chip")
    if units_to_divide == 0:
        return 0, [], [], 0, 0
    split = ttnn().split_work_to_cores(ttnn().CoreCoord(columns, rows), units_to_divide, row_wise)
    used, _, more, fewer, most, least = split

    def place(node: Any) -> tuple[int, ...]:
        return (*[0] * len(chips), node.y, node.x)[-len(grid_size) :]

    def ranges(nodes: Any) -> list[Range]:
        return [(place(each.start), place(each.end)) for each in nodes.ranges()]

    return used, ranges(more), ranges(fewer), most, least


class MatmulParams(NamedTuple):
    """The tiles of the result that a node computes, and those of one DST pass."""

    block_h: int
    block_w: int
    subblock_h: int
    subblock_w: int


def _divisors(number: int) -> list[int]:
    return [each for each in range(1, number + 1) if number % each == 0]


def _block_sides(tiles: int, nodes: int) -> list[int]:
    """The sides rise. A prime factor that is above the number of nodes stays within a block."""
    least = tiles
    for factor in range(2, nodes + 1):
        while least % factor == 0:
            least //= factor
    return [least * each for each in _divisors(tiles // least)]


def get_large_matmul_params(
    Mt: int, Nt: int, num_nodes_y: int, num_nodes_x: int, in0_block_w: int
) -> MatmulParams:
    """One block a node, of a result of `Mt` by `Nt` tiles. All is 0 if none fits."""
    heights, widths = _block_sides(Mt, num_nodes_y), _block_sides(Nt, num_nodes_x)

    def longest(sides: list[int], other: int) -> int:
        """Both inputs have two blocks in L1, and the result one."""
        fits = (s for s in sides if 2 * in0_block_w * (s + other) + s * other <= _L1_TILES)
        return max(fits, default=0)

    if heights[0] > 1:
        blocks = [(heights[0], longest(widths, heights[0]))]
    else:
        blocks = [(longest(heights, w), w) for w in (widths[:1] if widths[0] > 1 else widths)]
    for height, width in blocks:
        if height and width and Mt // height <= num_nodes_y and Nt // width <= num_nodes_x:
            parts = [(h, w) for h in _divisors(height) for w in _divisors(width)]
            # The largest, then one that is no single line, then the tallest.
            ranks = [(h * w, min(h, w) > 1, h, w) for h, w in parts if h * w <= _DST_TILES]
            return MatmulParams(height, width, *max(ranks)[2:])
    return MatmulParams(0, 0, 0, 0)


def split_work_to_cores(
    grid_size: Sequence[int], units_to_divide: int, row_wise: bool = True
) -> tuple[Any, ...]:
    """The older form, in which a group is only its first and last node, or empty."""
    used, more, fewer, most, least = split_work_to_nodes(grid_size, units_to_divide, row_wise)
    groups = [(ranges[0][0], ranges[-1][1]) if ranges else () for ranges in (more, fewer)]
    return used, *groups, most, least


get_number_of_cores = get_number_of_nodes
