"""Methods, named tuples, dataclasses, enums and calls in a thread give what CPython gives."""

import collections
import dataclasses
import enum
import functools
import math
import operator
from typing import NamedTuple

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import by_cpython, check, per_node, tiles, upload
from ttl_tools.errors import CompileError

TABLE, SIZES = {"rows": 3, "columns": 4}, [4, 2, 4, 8]
OWNERS = {(0, 0): 5, (1, 0): 6, (3, 1): 7}


def digits(numbers):
    return functools.reduce(lambda total, number: total * 10 + number, numbers, 0)


def dictionaries(x, y):
    own = {name: 2 * size for name, size in TABLE.items()} | dict(depth=1)
    keys, alias = own.keys(), own
    own["rows"] += x
    alias |= {"heads": 2}
    own.update([("depth", 5)], batch=7)
    copy = {**own, "heads": 9}
    for key in own:
        own[key] = own[key] % 8
    del copy["batch"]
    return (
        digits(own.values()),
        digits([len(keys), "batch" in keys, own.pop("depth"), own.pop("depth", 3), len(keys)]),
        digits([own.setdefault("rows", 1), own.setdefault("new", 1), own.popitem()[1]]),
        digits([TABLE.get("rows"), TABLE.get("none", 6), TABLE.get("none") is None, len(copy)]),
        digits([TABLE.copy() == TABLE, {"columns": 4, "rows": x} == TABLE, ("rows", 3) in TABLE]),
        OWNERS.get((x, y), x - 1),
        {0: 3, 1: 1, 2: 4, 3: 1}[x],
        f"{TABLE}" == "{'rows': 3, 'columns': 4}",
    )


def lists(x, y):
    own = SIZES.copy()
    own.extend(range(2))
    own.insert(-1, 7)
    own.remove(4)
    own[0], own[-1] = own[-1], own[0]
    own[1:3] = [x]
    last, first = own.pop(), own.pop(0)
    grid = [[0] * 2 for _ in range(2)]
    for i in range(2):
        grid[i][1 - i] += i + 1
    spaced = list(range(7))
    del spaced[::3]
    spaced[::-2] = (8, 9)
    alias = spaced
    alias *= 1
    alias.reverse()
    backward = [1, 2, 3]
    for v in reversed(backward):
        backward[0] = v
    return (
        *(digits(own), last, first, digits(grid[0] + grid[1]), digits(spaced), digits(backward)),
        digits([SIZES.index(4), SIZES.count(4), (1, 2).index(y + 1), SIZES.count(2 * x)]),
        digits(SIZES[::-1] + SIZES[-2::-2]) % 9973,
        digits(range(9)[7:1:-2]),
    )


def orders(x, y):
    pairs = [(2, "b"), (1, "z"), (2, "a"), (1, "c")]
    own = [3, 1, 2]
    own.sort(key=lambda v: -v)
    return (
        digits(own + sorted(SIZES)),
        "".join(name for _, name in sorted(pairs, key=lambda p: p[0], reverse=True)) == "bazc",
        "".join(name for _, name in sorted(pairs)) == "czab",
        digits([max(TABLE, key=TABLE.get) == "columns", min(pairs)[0], max([], default=5)]),
        digits([(x, y) < (2, 1), [x, y] >= [1], (x,) <= (x, y), "a" < "b"]),
        digits(map(lambda a, b: a + b, (1, 2), (x, y, 9))),
        digits(filter(lambda v: v > 2, SIZES)),
        next(d for d in range(2, 30) if 91 % d == 0) + next(iter(()), x),
        sum((a * b for a, b in zip((1, 2), (x, y), strict=True)), start=1),
    )


def sets(x, y):
    edges, odd = {0, 3, len(SIZES) - 1}, {size % 3 for size in SIZES}
    return x in edges, len(edges), digits(sorted(odd)), max(set(SIZES)), odd == {2, 1}, bool(set())


def strings_and_numbers(x, y):
    name = " Fused_ReLU ".strip().lower()
    return (
        digits([name.startswith("fused"), name.endswith(("gelu", "relu")), "se" in name]),
        digits([name.split("_") == ["fused", "relu"], name[-1] + name[:2] * 2 == "ufufu"]),
        digits([len(name.replace("u", "")), int("3"), str(12) == "12", name.upper() == name]),
        digits([(37).bit_length(), (-7).bit_count(), (2.0).is_integer(), round(2.675, 2) == 2.67]),
        digits([math.gcd(12, -18), math.lcm(2, 3), math.isqrt(80), math.isinf(math.inf)]),
        "{}_{}".format(name[0], 2) == "f_2",  # noqa: UP032
        math.prod((x, 2, 3)) + functools.reduce(operator.mul, SIZES),
        digits([isinstance(x, int), isinstance(SIZES, (tuple, dict)), isinstance(name, str)]),
    )


class Span(NamedTuple):
    start: int
    count: int = 2

    @property
    def stop(self):
        return self.start + self.count

    def shifted(self, by):
        return self._replace(start=self.start + by)

    @classmethod
    def between(cls, start, stop):
        return cls(start, count=stop - start)

    @staticmethod
    def most():
        return 9


Point = collections.namedtuple("Point", "row column")
SPANS = [Span(0, 3), Span(3), Span(5, 1), Span(6, 4)]


def named_tuples(x, y):
    own, point = Span(x), Point(column=y, row=x)
    for _ in range(y + 1):
        own = own.shifted(own.count)
    either = Span.between(1, x) if y else SPANS[1]
    row, column = point
    return (
        *(own.stop, either.stop, either.count, SPANS[x].stop, SPANS[2].shifted(y).stop),
        digits([row + column, point == (x, y), len(Point._fields), own.most(), point.count(0)]),
        digits(own._asdict().values()),
        f"{SPANS[1]}" == "Span(start=3, count=2)" and isinstance(own, Span),
    )


@dataclasses.dataclass(frozen=True)
class Plan:
    rows: int
    nodes: int = 4

    @property
    def share(self):
        return -(-self.rows // self.nodes)

    def span_of(self, node):
        return Span(node * self.share, self.clipped(node))

    def clipped(self, node):
        return max(0, min(self.share, self.rows - node * self.share))

    def __call__(self, node):
        return self.span_of(node).stop


class Mode(enum.Enum):
    FAST, EXACT = 1, 2

    def cost(self, n):
        return n * self.value if self is Mode.EXACT else n


class Axis(enum.IntEnum):
    ROW, COLUMN = 0, 1


PLAN, MODE, AXIS = Plan(10), Mode.EXACT, Axis.COLUMN
CLIPPED = PLAN.clipped


def outer_objects(x, y):
    own = Plan(rows=7 + y)
    return (
        *(*PLAN.span_of(x), PLAN(x), CLIPPED(x), 1 if PLAN else 0, own.share, own.clipped(x)),
        digits([MODE.value, MODE.name == "EXACT", MODE.cost(x), Mode.FAST.cost(x), MODE == 2]),
        digits([(x, y)[AXIS], AXIS.value, AXIS.name == "COLUMN", AXIS is Axis.ROW]),
        getattr(PLAN, "rows"),  # noqa: B009
    )


def weigh(first, *rest, scale=1, **named):
    return scale * (first + digits(rest)) + 1000 * digits(named.values())


@functools.cache
def forwards(*arguments, **keywords):
    return weigh(*arguments, **keywords)


HALVE, DOUBLE, SAME = lambda v: v // 2, lambda v: v * 2, lambda v, by=3: v * by
NESTED = (lambda a: lambda b: a - b, lambda a: lambda b: b - a)
FROM_9, LESS_9, TRIPLED = NESTED[0](9), NESTED[1](9), functools.partial(weigh, 1, scale=3)


def calls(x, y):
    local = functools.partial(forwards, x, scale=2, a=1)
    return (
        *(weigh(x), weigh(x, 1, y, b=2, a=3), forwards(*(x, y), **TABLE), local(y, scale=3)),
        *(HALVE(x), DOUBLE(x), SAME(x), FROM_9(x), LESS_9(x), NESTED[1](x)(y), TRIPLED(x)),
    )


@pytest.mark.parametrize(
    "function",
    [dictionaries, lists, orders, sets, strings_and_numbers, named_tuples, outer_objects, calls],
)
def test_integers(device, function):
    expected = by_cpython(function)
    assert per_node(device, function, len(expected[0][0])) == expected


def test_a_thread_sees_what_the_host_sees_of_a_tensor(device):
    t = upload(device, np.zeros((2, 40, 70)))

    def facts(x, y):
        return (
            *(*t.padded_shape, *t.tile.tile_shape, len(t.shape), t.shape.rank, t.logical_volume()),
            digits([t.layout == ttnn.TILE_LAYOUT, t.layout == ttnn.ROW_MAJOR_LAYOUT]),
            t.memory_config().buffer_type == ttnn.BufferType.DRAM,
        )

    assert per_node(device, facts, 10, (1, 1)) == [[[2, 64, 96, 32, 32, 3, 3, 5600, 10, 1]]]


def test_a_function_of_blocks_can_be_chosen_by_name_and_given_keywords(device):
    name, keywords, p = "exp", {"scale": 0.5}, tiles(1, 2)
    check(device, [(lambda a: getattr(ttl.math, name)(a, **keywords), np.exp(p / 2))], [p])


class Vector(NamedTuple):
    x: int

    def __add__(self, other):
        return Vector(self.x + other.x)


@dataclasses.dataclass
class Checked:
    rows: int

    def __post_init__(self):
        self.rows *= 2


class Side(enum.IntEnum):
    LEFT = 1


ONE = Vector(1)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, y: ONE + ONE, "`\\+` does not work on an object of the type `Vector`"),
        (lambda x, y: (Checked(1).rows,), "`Checked` has a constructor of its own"),
        (lambda x, y: (Side.LEFT + len(AXIS.name),), "members of two enums have this value"),
        (lambda x, y: (TABLE.pop("rows"),), "this dictionary cannot change here"),
        (lambda x, y: (Span().start,), "`Span` needs the argument `start`"),
    ],
)
def test_what_a_thread_cannot_mean_is_refused(device, function, cause):
    with pytest.raises(CompileError, match=cause):
        per_node(device, function, 1)
