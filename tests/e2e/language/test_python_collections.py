"""Iterators, collections and scopes in a thread give what CPython gives for the same functions."""

# These functions do on purpose what a linter warns of.
# ruff: noqa: B007, B023, B905, F601, RUF005

import collections

import numpy as np
import pytest

import ttl
from harness.kernels import by_cpython, check, per_node, tiles
from ttl_tools.errors import CompileError, KernelError

Point = collections.namedtuple("Point", "row column")
LIST, TUPLE, POINT, POINTS = [1, 2], (1, 2), Point(1, 2), [Point(1, 2), Point(3, 4)]
# 0 and 8 share a slot, so the two are in different orders.
SET, SAME_SET, ROWS = {0, 8, 3}, frozenset([8, 0, 3]), [[1, 2], [3, 4]]


def digits(numbers):
    total = 0
    for number in numbers:
        total = total * 10 + number
    return total


def generators_are_lazy(x, y):
    k, source = 1, [1, 2]
    late = (v * k for v in source)
    k = x + 5
    source.append(3)
    source = [9]
    first, again = sum(late), sum(late)
    inner = [1]
    nested = (a * b for a in (1, 2) for b in inner if b != 7)
    inner = [3, 7, 4]
    unused = (1 // 0 for _ in source)
    seen = []
    for v in (len(seen) for _ in range(3)):
        seen.append(v + 1)
    scaled = (v + k for v in (1, 2))
    for i in range(x):
        k = k + i
    return first, again, digits(nested), bool(unused), digits(seen), digits(scaled)


def searches_stop_early(x, y):
    a, b, c = (v for v in (0, 1, 2, 3)), (v for v in (1, 0, 5)), (v for v in (4, 5, 6))
    return (
        *(any(a), digits(a), all(b), digits(b), 5 in c, digits(c)),
        any(6 // (x - k + 1) == 6 for k in range(5)),
        all(x != k and 6 // (x - k) for k in range(3)),
        x in (2 * v for v in range(2)),
        any(range(2)),
        (x, y) in zip((1, 2), (0, 1)),
    )


def iterators_are_used_up(x, y):
    pairs, numbered, back = zip((1, 2), (x, y)), enumerate((x, y), 1), reversed(range(3))
    first = sum(a * b for a, b in pairs) + sum(a * b for a, b in numbered)
    for head in back:
        break
    shared, longer = reversed((1, 2, 3, 4, 5)), reversed([1, 2, 3, 4])
    twos = [10 * a + b for a, b in zip(shared, shared)]
    taken = list(zip(longer, (0,)))
    growing = [1]
    live = enumerate(growing)
    growing.append(2)
    return (
        *(first, len(list(pairs)), len(tuple(numbered)), head, digits(back), digits(back)),
        *(sum(twos), len(taken), digits(longer), len(list(live)), 1 if zip((), ()) else 0),
    )


def iterators_in_branches_and_loops(x, y):
    either = (v + x for v in (1, 2))
    if y:
        chosen = sum(either)
    else:
        chosen = digits(either)
    shared, stepped = reversed((1, 2, 3, 4)), 0
    for i in range(3):
        for v in shared:
            stepped = stepped * 10 + v + i
            break
    guarded = 0
    for v in (12 // (x + 1 - k) for k in range(9)):
        guarded += v
        if v == 12:
            break
    crossed = 0
    for v in (a + b for a in (x, y) for b in (a, 2 * a)):
        if v > 6:
            break
        crossed += v
    countdown = reversed(range(x))
    return chosen, stepped, digits(shared), guarded, crossed, digits(countdown)


def lists_are_shared(x, y):
    grown = [1]
    for k in grown:
        if k < 3:
            grown.append(k + 1)
    alias, copy, joined = grown, grown[:], grown + [x]
    alias += (y,)
    copy += copy
    joined.append(7)
    fixed = other = (1,)
    other += (2,)
    fed = [1]
    fed += (v + 1 for v in fed if v < 4)
    counted = []
    for i in range(3):
        counted += [i + 1]
    rows = [[1], [2]]
    for i in range(2):
        rows[i].append(5)
    return [digits(one) for one in (grown, copy, joined, fixed, other, fed, counted, rows[y])]


def kinds_differ(x, y):
    return (
        digits([[x, y] == (x, y), [x] != (x,), LIST == TUPLE, LIST == [1, 2], TUPLE == (1, 2)]),
        digits([LIST[:1] == [1], LIST[:1] == (1,), LIST + LIST == [1, 2, 1, 2], POINT == LIST]),
        digits([POINT == TUPLE, POINT[:1] + (2,) == TUPLE, (x, y) in [[x, y]], [[1]] == [(1,)]]),
        digits([range(3)[1:] == (1, 2), range(1, 9, 2)[1:3] == range(3, 6, 2), (1,) == 1]),
        digits([SET == SAME_SET, SET == tuple(SET), SET == list(SET), x in SET]),
        digits([ROWS[y] == [3, 4], ROWS[y] == (3, 4), ... is None, (True & True) is True]),
        digits(SET),
        digits(SAME_SET),
        POINT.row + POINT[1] + len(POINT),
        POINTS[1].column,
    )


def keys_and_closures(x, y):
    table = {(1, 2): 3, (1.0, 2): 4, "a": 5, 1: 6, True: 7}
    late = [lambda: i for i in range(3)]
    early = [lambda i=i: i for i in range(3)]
    i = x
    return (
        *(len(table), table[POINT], table["a"], table[1.0], y in table),
        digits(f() for f in late),
        digits(f() for f in early),
        digits(f() for f in (lambda: j for j in range(1, 4))),
        digits([i for i in (i, i + 1)]) + i,
    )


def text_is_pythons(x, y):
    word = "it's"
    return (
        f"{(1,)}{LIST}{LIST[:1]}" == "(1,)[1, 2][1]",
        f"{['a']}{word!r}" == "['a']\"it's\"",
        f"{word = }" == 'word = "it\'s"',
        f"{1e-5} {1e16} {0.5}" == "1e-05 1e+16 0.5",
    )


@pytest.mark.parametrize(
    "function",
    [
        generators_are_lazy,
        searches_stop_early,
        iterators_are_used_up,
        iterators_in_branches_and_loops,
        lists_are_shared,
        kinds_differ,
        keys_and_closures,
        text_is_pythons,
    ],
)
def test_integers(device, function):
    expected = by_cpython(function)
    assert per_node(device, function, len(expected[0][0])) == expected


def test_long_searches_compile(device):
    def searches(x, y):
        for found in (3 * k for k in range(300)):
            if found >= 200 * x + y:
                break
        return found, any(298 * y + x == k for k in range(2, 300))

    assert per_node(device, searches, 2) == by_cpython(searches)


def test_a_shape_and_dims_can_be_any_iterable(device):
    def fills(p):
        return p + ttl.block.fill(2, shape=(n for n in p.shape))

    def widens(p):
        return p + ttl.block.fill(3, shape=[1] + [2][:1])

    p = tiles(1, 2)
    check(device, [(fills, np.add(p, 2)), (widens, np.add(p, 3))], [p])


def five_if(wanted):
    if wanted:
        return 5


def test_a_function_that_may_give_none_stops_only_where_that_is_used(device):
    def ignores(x, y):
        five_if(x)
        return (five_if(x + 1),)

    def tests(x, y):
        return (1 if five_if(x) else 0,)

    assert per_node(device, ignores, 1) == by_cpython(ignores)
    with pytest.raises(KernelError, match="`five_if` ends without `return`"):
        per_node(device, tests, 1)


def grows_an_outer_list(x, y):
    alias = LIST
    alias += [3]
    return (len(LIST),)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (grows_an_outer_list, "this list cannot change here"),
        (lambda x, y: (SET[0],), "a set cannot be indexed"),
        (lambda x, y: reversed(SET), "a set cannot be reversed"),
        (lambda x, y: LIST + TUPLE, "does not work on a list and a tuple"),
    ],
)
def test_outer_collections_keep_their_kind(device, function, cause):
    with pytest.raises(CompileError, match=cause):
        per_node(device, function, 1)
