"""Seeded random programs, compiled and run, against CPython and numpy running the same text."""

import os
import random
from types import SimpleNamespace

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import by_cpython, check, per_node, tiles

# RANDOM_PROGRAMS=500 looks further.
SEEDS = range(int(os.environ.get("RANDOM_PROGRAMS", 12)))


class Writer:
    """Writes a function body of assignments, branches, both kinds of loop and early exits."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.integers = ["i", "j", "k"]

    def pick(self, *choices):
        return self.random.choice(choices)

    def integer(self, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.pick(*self.integers, str(self.random.randint(-9, 9)))
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        forms = ["{a} + {b}", "{a} - {b}", "{a} * {b}", "{a} // (2 * {b} + 1)", "{a} % ({b} | 1)"]
        forms += ["{a} & {b}", "{a} ^ {b}", "{a} >> 1", "min({a}, {b})", "-{a}", "{a} or {b}"]
        forms += [
            "{{0: 5, 2: -3}}.get({a}, {b})",
            "[{a}, {b}, 1].count(1)",
            "(({a}, 1) < ({b}, 2))",
        ]
        text = self.pick(*forms, "{a} if {c} else {b}")
        return "(" + text.format(a=a, b=b, c=self.condition(depth - 1)) + ")"

    def condition(self, depth=1):
        text = f"{self.integer(depth)} {self.pick('<', '<=', '==', '!=', '>')} {self.integer(0)}"
        if depth > 0 and self.random.random() < 0.3:
            return f"({text} {self.pick('and', 'or', 'and not')} {self.condition(depth - 1)})"
        return text

    def assignment(self):
        name, value = self.pick("i", "j", "k"), f"{self.integer()} % 61 - 30"
        forms = [f"{name} = {value}"] * 3 + [f"pair = ({value}, pair[0])", f"{name}, *_ = pair"]
        return self.pick(*forms, f"{name} = (last := {value}) // 2 - last // 3")

    def loop(self, depth, in_loop):
        counter = f"n{depth}"
        if self.random.random() < 0.5:
            bounds = self.pick("3", f"{self.integer(1)} % 4", f"{self.integer(0)} % 5, -1, -2")
            lines = [f"for {counter} in range({bounds}):"]
        else:
            test = self.pick(f"{counter} > 0", f"{counter} and {self.condition(0)}")
            start = self.pick("3", f"{self.integer(1)} % 4")
            lines = [f"{counter} = {start}", f"while {test}:", f"    {counter} -= 1"]
        if lines[0].endswith(("(3):", "= 3")) and "and" not in lines[-2:][0]:
            # A string can be cut only at a constant, so this has the loop unrolled.
            lines += self.pick([], [f"    k = (k + len('abc'[:{counter}])) % 61"])
        self.integers.append(counter)
        lines += self.suite(depth - 1, True)
        self.integers.pop()
        return lines + self.pick([], [], ["else:", *self.suite(0, in_loop)])

    def match(self, depth, in_loop):
        lines = [f"match {self.integer(1)} % 4:"]
        for pattern in (self.pick("0", "0 | 3"), f"{self.pick('1', 'k')} if {self.condition(0)}"):
            lines += [
                "    " + line for line in [f"case {pattern}:", *self.suite(depth - 1, in_loop)]
            ]
        return lines

    def suite(self, depth, in_loop=False):
        lines = []
        for _ in range(self.random.randint(2, 3)):
            kind = self.random.random()
            if depth == 0 or kind < 0.4:
                lines.append(self.assignment())
            elif kind < 0.6:
                lines += [f"if {self.condition()}:", *self.suite(depth - 1, in_loop)]
                lines += self.pick([], ["else:", *self.suite(depth - 1, in_loop)])
            else:
                lines += (self.match if kind < 0.66 else self.loop)(depth, in_loop)
            if in_loop and self.random.random() < 0.15:
                lines += [f"if {self.condition()}:", "    " + self.pick("break", "continue")]
        return ["    " + line for line in lines]


class BlockWriter(Writer):
    """Mostly assigns blocks. Every form keeps values small, and errors from growing."""

    def block(self, depth):
        if depth == 0 or self.random.random() < 0.15:
            return self.pick("a", "b", "c", "x", "y")
        forms = ["({a} + {b}) * 0.5", "({a} - {b}) / 3", "{a} * {b}", "-{a}", "m.max({a}, {b})"]
        forms += ["m.tanh({a})", "m.sin({a}) * {b}", "m.transpose({a})", "({a} @ {b}) / 64"]
        forms += ["m.broadcast(m.reduce_max({a}, dims=[1]), dims=[1], shape=(2, 2))"]
        forms += ["m.broadcast(m.reduce_sum({a}, dims=[0]), dims=[0], shape=(2, 2)) * {b} / 64"]
        forms += ["{a} if {c} else {b}", "m.fill(0.25, shape=(2, 2)) - {a} / 2"]
        operands = {name: self.block(depth - 1) for name in "ab"}
        return "(" + self.pick(*forms).format(**operands, c=self.condition(0)) + ")"

    def assignment(self):
        kind = self.random.random()
        if kind < 0.2:
            return super().assignment()
        if kind < 0.35:
            return f"{', '.join(self.random.sample('abc', 2))} = {self.block(1)}, {self.block(1)}"
        return f"{self.pick('a', 'b', 'c')} = {self.block(self.random.randint(0, 2))}"


ON_ARRAYS = SimpleNamespace(
    max=np.maximum,
    tanh=np.tanh,
    sin=np.sin,
    transpose=np.transpose,
    fill=lambda value, shape: np.full((64, 64), value),
    reduce_max=lambda x, dims: x.max(dims[0], keepdims=True),
    reduce_sum=lambda x, dims: x.sum(dims[0], keepdims=True),
    broadcast=lambda x, dims, shape: np.broadcast_to(x, (64, 64)),
)


@pytest.fixture
def define(tmp_path, load):
    def define(start, body, result):
        path = tmp_path / "generated.py"
        path.write_text(
            "\n".join(["def function(x, y):", f"    {start}", *body, f"    return {result}\n"])
        )
        print(path.read_text())
        return load(path)

    return define


@pytest.mark.parametrize("seed", SEEDS)
def test_integers(device, define, seed):
    function = define(
        "i, j, k, pair = 3 * x - 5, 2 - 5 * y, 4, (1, x)", Writer(seed).suite(3), "i, j, k, *pair"
    ).function
    assert per_node(device, function, 5) == by_cpython(function)


@pytest.mark.parametrize("seed", SEEDS)
def test_blocks(device, define, seed):
    start = "a, b, c, i, j, k, pair = x, y, x * y, 1, -2, 3, (1, 2)"
    module = define(start, BlockWriter(seed).suite(2), "(a + b) * 0.5 - c")
    inputs = [tiles(2, 2), tiles(2, 2, seed=1)]
    module.m = ON_ARRAYS
    expected = module.function(*inputs)
    module.m = ttl.math
    dtype, tolerance = [(ttnn.bfloat16, 0.04), (ttnn.float32, 0.005)][seed % 2]
    options = "--no-ttl-matmul-full-fp32 --no-ttl-reduce-full-fp32" * (seed % 4 == 0)
    check(device, [(module.function, expected)], inputs, tolerance, dtype=dtype, options=options)
