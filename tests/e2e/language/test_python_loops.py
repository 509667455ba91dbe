"""`while`, `else` after a loop, `match` and their like give what CPython gives."""

import itertools
import math

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import by_cpython, check, download, per_node, tiles, upload
from ttl_tools.errors import KernelError


def collatz(x, y):
    n, steps, peak = 5 * x + y + 1, 0, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
        peak = max(peak, n)
    while x > 9:
        peak = -1
    return steps, peak


def first_divisor(n):
    d = 2
    while True:
        if n % d == 0:
            return d
        d += 1


def leaving_a_while(x, y):
    i = total = 0
    while i < 2 * x:
        i += 1
        if i % 3 == y:
            continue
        if total > 8:
            break
        j = i
        while (j := j - 2) > 0:
            total += j
        total += 1
    else:
        total = -total
    return i, total, first_divisor(7 * x + 2 * y + 5)


def else_after_for(x, y):
    for i in range(x):
        if i == 2 * y + 1:
            found = i
            break
    else:
        found = -1
    for step in (1, 3):
        if step == x:
            break
    else:
        step = 0
    outer = 0
    for a in range(4):
        for b in range(a):
            if a + b == x + y:
                break
        else:
            outer += 10
            continue
        outer += 1
        break
    else:
        outer += 100
    for _ in ():
        break
    else:
        outer += 1000
    return found, step, outer


def loops_that_make_constants(x, y):
    size, count = 1, 1
    while size < 100:
        size *= 3
    for extent in range(2, 5):
        count *= extent
    long = 0
    while long < 3000:
        long += 1
    # Only a constant has a `bit_length`.
    return size.bit_length(), count.bit_length(), long + x


def loops_that_need_constants(x, y):
    stack, total = [3, 1, 2], 0
    while stack:
        top = stack.pop()
        total = 10 * total + top + y
        if top == 2:
            stack.append(4)
    weights, k, mixed = (0.5, 1.5, 2.5, 3.5), 0, 0
    while k < len(weights):
        mixed += int(weights[k] * 2)
        if k == x:
            break
        k += 1
    previous, n = None, x
    while previous is None or n > 1:
        previous, n = n, n - 1
    return total, mixed, k, n


def leaving_an_unrolled_while(x, y):
    weights, k, total = (0.5, 1.5, 2.5), 0, 0
    while k < 3:
        k += 1
        if k == x:
            continue
        total += int(weights[k - 1] * 2)
        if total > 4 + y:
            break
    else:
        total += 100
    return total, k


def searching(x, y):
    low, high, best = 0, 64, (0, 0)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if middle**2 < 10 * x + y else (low, middle)
    own = [x, y, low]
    for i in range(x):
        if own[i] > best[0]:
            best = (own[i], i)
    chained = sum(itertools.chain((x, y), range(3)))
    bounds = [x < 1.5, x <= 1.5, 1.5 < x, x >= 2.0, x == 1.0, x != 0.5, x < math.inf, x > math.nan]
    return low, *best, chained, sum(holds << bit for bit, holds in enumerate(bounds))


def after(row, column, columns):
    if column + 1 < columns:
        return row, column + 1
    return row + 1, 0


def tuples_change(x, y):
    place, seen = (0, y), 0
    while place < (2, 1):
        seen += place[0] * 10 + place[1]
        place = after(*place, x + 1)
    pair = (x, 1) if y else (2, x)
    for i in range(x):
        pair = (pair[1], pair[0] + pair[1] + i)
    return seen, *place, *pair


def products_and_ranges(x, y):
    total = 0
    for a, b in itertools.product(range(50), range(y, 40 + x, 2)):
        total += a * b
    for a, b, c in itertools.product((1, 5), range(2), [7, 9]):
        total = total * 2 % 1009 + a + b * c
    signs = [a * b for a, b in itertools.product((-1, 1), repeat=2)]
    own = range(x, 9, y + 2)
    return total, signs[x], len(own), len(range(9, x, -2)), range(5000)[-1 - x], bool(range(x))


def zips_of_ranges(x, y):
    numbered = paired = long = 0
    for i, row in enumerate(range(x, 9, y + 1), start=x):
        numbered += i * row
    for (i, a), b, c in zip(enumerate(range(x)), (4, 5, 6), range(9, y, -2), strict=False):
        paired = paired * 20 + i * a + b + c
    for i, (a, b) in enumerate(zip(range(5000), reversed(range(5000)), strict=True)):
        long += (i + a * b + x) % 7
    kept = [1] * 40
    for i, v in zip(range(39), kept, strict=False):
        kept[i + 1] = v + i
    return numbered, paired, long, kept[-1]


def quotients(x, y):
    a, b = 5 * x - 7, 6 * y - 3
    return math.ceil(a / b), math.floor(a / b), int(a / b), math.ceil(x / 2), math.ceil(7 / 2)


def classify(value):
    match value:
        case (0, 0):
            return 1
        case (1 | 2 as first, second) if second > 0:
            return 10 * first + second
        case [first, *rest]:
            return first + 100 * len(rest)
        case "relu" | None:
            return 7
        case _:
            return -1


def matching(x, y):
    match x:
        case 0:
            name = 5
        case 1 | 3:
            name = 6
        case other:
            name = -other
    return name, classify((x, y)), classify("relu"), classify(None), classify(x)


def names_and_stars(x, y):
    first, *middle, last = x, 1, 2, y
    (head, *tail), *none = [(4, 5)]
    count = 0

    def bump(by):
        nonlocal count
        count += by

    for i in range(3):
        bump(i + x)
    doubled = [latest := 2 * v for v in (x, y)]
    if (wide := x * 3) > 4:
        wide += 1
    del first
    return sum(middle), last, head + tail[0], len(none), count, doubled[0] + latest, wide


@pytest.mark.parametrize(
    "function",
    [
        collatz,
        leaving_a_while,
        else_after_for,
        loops_that_make_constants,
        loops_that_need_constants,
        leaving_an_unrolled_while,
        searching,
        tuples_change,
        products_and_ranges,
        zips_of_ranges,
        quotients,
        matching,
        names_and_stars,
    ],
)
def test_integers(device, function):
    expected = by_cpython(function)
    assert per_node(device, function, len(expected[0][0])) == expected


def test_raise_stops_the_kernel_on_the_path_that_gets_there(device):
    def raises(x, y):
        if x > 2:
            raise ValueError("too far right")
        return (x,)

    assert per_node(device, raises, 1, (3, 1)) == by_cpython(raises, (3, 1))
    with pytest.raises(KernelError, match="ValueError: too far right"):
        per_node(device, raises, 1)


def test_blocks_are_carried_round_a_while(device):
    def newton(p, q):
        root, n = p, 40
        while n > 1:
            root = (root + p / root) * 0.5
            n //= 2
        return root

    def in_a_tuple(p, q):
        state, k = (p, q, 1), 0
        while k < 3:
            state = (state[1], state[0] + state[1], state[2] + k)
            k += 1
        return state[0] * state[2] - state[1]

    def in_a_list(p, q):
        sums = [p] * 2
        for k in range(4):
            sums[k % 2] = sums[k % 2] * q + k
        return sums[0] - sums[1]

    p, q = tiles(2, 2, low=0.5, high=2), tiles(2, 2, seed=1)
    cases = [(f, f(p, q)) for f in (newton, in_a_tuple, in_a_list)]
    check(device, cases, [p, q], 1e-4, dtype=ttnn.float32)


def test_threads_share_out_tiles_with_while(device):
    @ttl.operation(grid=(3, 1))
    def negate(x, y):
        x_dfb, y_dfb = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2))

        def each_tile(visit):
            row = ttl.node(dims=1)
            while row < x.padded_shape[0] // x.tile.tile_shape[0]:
                visit(row)
                row += ttl.grid_size(dims=1)

        @ttl.datamovement()
        def read():
            each_tile(lambda row: ttl.copy(x[row, 0], x_dfb.reserve()))

        @ttl.compute()
        def compute():
            each_tile(lambda row: y_dfb.reserve().store(-x_dfb.wait()))

        @ttl.datamovement()
        def write():
            each_tile(lambda row: ttl.copy(y_dfb.wait(), y[row, 0]))

    x = tiles(7, 1)[:200]
    y = upload(device, np.zeros_like(x))
    negate(upload(device, x), y)
    np.testing.assert_array_equal(download(y), -x)
