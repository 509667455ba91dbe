"""A thread's Python means what it means to CPython, which runs the same functions here."""

import enum
import math
import types

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import by_cpython, check, per_node, tiles
from ttl_tools.errors import KernelError

OFFSETS = [5, -3, 70000, 2]
CORNERS = [(1, 2), (3, 4)]
EVEN, NUMPY_FALSE = {0, 2}, np.int64(3) > 4
Activation = enum.Enum("Activation", {"RELU": "relu", "GELU": "gelu"}, type=str)
CHOSEN, SETTINGS = Activation.RELU, types.SimpleNamespace(bias=5)


def reached_after_the_settings(settings):
    return settings.bias


def outer_values(x, y):
    return (
        CHOSEN == "relu",
        CHOSEN is Activation.GELU,
        1 if NUMPY_FALSE else 2,
        x in EVEN,
        x not in {1, y},
        len({1: 2, 1: 3, True: 4}),  # noqa: F601
        reached_after_the_settings(SETTINGS),
    )


def division_rounds_down(x, y):
    a, b = 5 * x - 7, 6 * y - 3
    return a // b, a % b, a // 2, a % -4, -a // 3, *divmod(a, 5)


def bits_and_powers(x, y):
    a = 11 * x - 17
    return (
        a >> 2,
        a << y + 3,
        a & 13,
        a | y,
        a ^ -6,
        ~a,
        a**3,
        2**x,
        abs(a),
        min(a, y, 3),
        max(a, -y),
    )


def conditions(x, y):
    safe = y != 0 and x // y > 1
    return (
        safe,
        x or 9,
        x and y + 4,
        not x,
        0 < x <= y + 1,
        7 if x > y else -x,
        x in (1, 3),
        (x, y) == (2, 1),
    )


def assignments_outlive_their_body(x, y):
    total, last, chosen = 0, -1, 3
    for i in range(x):
        for j in range(i, 2 * x, y + 1):
            total += i * j
        last = i
    if x > 2:
        chosen = y
    elif y:
        chosen = 40
    a, b = x, y
    for _ in range(3):
        a, b = b, a + b
    return total, last, chosen, a, b


def ranges(x, y):
    down = back = 0
    for i in range(x + 4, y - 3, -3):
        down = down * 10 + i
    for i in reversed(range(y, x)):
        back = back * 10 + i
    for k in range(3):  # noqa: B007
        pass
    for n in range(x + 1):
        if n == 0:
            seen = 1
        else:
            seen = seen * 3
    return down, back, k, seen, n


def first_above(limit):
    for i in range(10):
        for j in range(10):
            if i * j > limit:
                return i * 100 + j
    return -1


def leaving_early(x, y):
    total = 0
    for i in range(8):
        if i % 3 == y:
            continue
        if i > x + 2:
            break
        total += i
    for step in (3, 5, 7):
        if step > 2 * x:
            break
        total *= step
    return total, i, first_above(30 * x + y)


def tables_and_unrolling(x, y):
    weights = []
    for i in range(3):
        weights.append(math.floor(i * 2.5))
    left, right = CORNERS[y]
    return OFFSETS[x], OFFSETS[-1 - x], left - right, weights[x % 3], sum(w * y for w in weights)


@pytest.mark.parametrize(
    "function",
    [
        outer_values,
        division_rounds_down,
        bits_and_powers,
        conditions,
        assignments_outlive_their_body,
        ranges,
        leaving_early,
        tables_and_unrolling,
    ],
)
def test_integers(device, function):
    expected = by_cpython(function)
    assert per_node(device, function, len(expected[0][0])) == expected


def overflows(x, y):
    product = x + 2
    for _ in range(40):
        product *= 3
    return (product,)


def divides_by_zero(x, y):
    return (10 // (x - 2),)


def reads_unbound(x, y):
    if x > 0:
        value = y
    return (value,)


def asserts(x, y):
    assert x + y < 4, "too far out"
    return (x,)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (overflows, "does not fit in 32 bits"),
        (divides_by_zero, "division by zero"),
        (reads_unbound, "`value` is used before it is assigned"),
        (asserts, "assertion failed: too far out"),
    ],
)
def test_the_kernel_stops_where_python_would_raise(device, function, cause):
    with pytest.raises(KernelError) as stop:
        per_node(device, function, 1)
    assert cause in str(stop.value)
    # The function is in another file than the thread, so the place is its call.
    assert "for number in function(" in str(stop.value)


def accumulates(p, q):
    t = p + q
    for _ in range(2):
        t = t + q
    return t


def swaps(p, q):
    a, b = p, q
    for _ in range(3):
        a, b = b, a + b
    return a - b


def keeps_the_old_value(p, q):
    current = p * 2
    for _ in range(3):
        old = current
        current = current + q
        change = current * old
    return change


def starts_in_the_loop(p, q):
    for k in range(4):
        if k == 0:
            total = p
        elif k % 2:
            total = total * q
        else:
            total += p
    return total if k > 1 else q


def test_blocks_are_carried_through_branches_and_loops(device):
    p, q = tiles(2, 2), tiles(2, 2, seed=1)
    functions = [accumulates, swaps, keeps_the_old_value, starts_in_the_loop]
    check(device, [(f, f(p.copy(), q)) for f in functions], [p, q], 1e-5, dtype=ttnn.float32)


def test_a_running_sum_keeps_the_precision_of_dst(device):
    def sums(a, b):
        total = ttl.block.fill(0, shape=(1, 1))
        for _ in range(600):
            total += a @ b
        return total

    a, b = np.eye(32), np.ones((32, 32))
    check(device, [(sums, 600 * b)], [a, b], 0.005)
