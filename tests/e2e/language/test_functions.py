"""Every elementwise function against numpy, in each format, also where libraries go wrong."""

import math
import os

import numpy as np
import pytest

import ttnn
from harness import APART
from harness.kernels import evaluate, rounded

# Each is what a thread computes, and what numpy does if that is spelt otherwise.
FUNCTIONS = {
    "m.abs(x)": "abs(x)",
    "m.acos(u)": "np.arccos(u)",
    "m.acosh(p)": "np.arccosh(p)",
    "m.asin(u)": "np.arcsin(u)",
    "m.asinh(x)": "np.arcsinh(x)",
    "m.atan(x)": "np.arctan(x)",
    "m.atanh(u)": "np.arctanh(u)",
    "m.ceil(x)": "np.ceil(x)",
    "m.cos(x)": "np.cos(x)",
    "ttl.exp(x)": "np.exp(x)",
    "m.exp2(x)": "np.exp2(x)",
    "m.expm1(x)": "np.expm1(x)",
    "m.floor(x)": "np.floor(x)",
    "m.frac(x)": "x - np.trunc(x)",
    "m.gelu(x)": "x / 2 * erfc(-x / 2**0.5)",
    "m.hardsigmoid(x)": "np.clip(x / 6 + 0.5, 0, 1)",
    "m.log(p)": "np.log(p)",
    "m.logp1(u)": "np.log1p(u)",
    "m.neg(x)": "-x",
    "m.recip(p)": "1 / p",
    "m.recip(m.abs(a))": "1 / abs(a)",
    "m.relu(x)": "np.maximum(x, 0)",
    "m.rsqrt(p)": "p**-0.5",
    "m.selu(x)": "1.0507010 * np.where(x > 0, x, 1.6732632 * np.expm1(x))",
    "m.sigmoid(x)": "1 / (1 + np.exp(-x))",
    "m.sign(x)": "np.sign(x)",
    "m.signbit(x)": "x < 0",
    "m.silu(x)": "x / (1 + np.exp(-x))",
    "m.sin(x)": "np.sin(x)",
    "m.softsign(x)": "x / (1 + abs(x))",
    "m.sqrt(p)": "np.sqrt(p)",
    "m.square(x)": "x * x",
    "m.tan(u)": "np.tan(u)",
    "m.tanh(x)": "np.tanh(x)",
    "m.trunc(x)": "np.trunc(x)",
    # With scalars.
    "m.rsub(x, 2)": "2 - x",
    "m.relu_max(x, 2)": "np.clip(x, 0, 2)",
    "m.relu_min(x, 1)": "np.maximum(x, 1)",
    "m.relu_min(x, -1)": "np.maximum(x, 0)",
    "m.leaky_relu(x, slope=0.3)": "np.where(x > 0, x, x * 0.3)",
    "m.prelu(x, 0.5)": "np.where(x > 0, x, x / 2)",
    "m.elu(x, 1.5)": "np.where(x > 0, x, 1.5 * np.expm1(x))",
    "m.celu(x, 2, 0.5)": "np.where(x > 0, x, 2 * np.expm1(x / 2))",
    "m.softplus(x)": "np.log1p(np.exp(x))",
    "m.softplus(x, 2, 0.5, 3)": "np.where(2 * x > 3, x, np.log1p(np.exp(2 * x)) / 2)",
    "m.hardtanh(x, -1, 2)": "np.clip(x, -1, 2)",
    "m.clamp(x, min=-3, max=-0.5)": "np.clip(x, -3, -0.5)",
    "m.round(x)": "np.round(x)",
    "m.round(a / 4, 1)": "np.round(a / 4, 1)",
    "m.threshold(x, 1, 7)": "np.where(x > 1, 7, x)",
    "0.3 - p * 3 - 0.5": None,
    "x / 3 + x / 4": None,
    "2 / p + 1 / p": None,
    "max(x, 1) + min(0, x)": "np.maximum(x, 1) + np.minimum(x, 0)",
    "(1 < x) + (x <= -1) * 2": None,
    "(zeros == 0) + (zeros < 0) * 2 + (zeros >= 0) * 4 + (zeros != 0) * 8": None,
    "p * m.fill(x, 0.5) + ttl.block.fill(0.3, shape=x.shape)": "p / 2 + 0.3",
    "x**2": None,
    "(-x) ** 3": None,
    "x**0": None,
    "a**-2": None,
    "p**0.5 + p**-0.5": None,
    "p**1.7": None,
    "2**x": None,
    "2 ** (masks * -1e38)": None,
    # Of several blocks.
    "a + b": None,
    "m.sub(a, b)": "a - b",
    "a * a": None,
    "-x * -p": None,
    "a / b": None,
    "a // -b": None,
    "(a * b) // b": None,
    "a % b": None,
    "(-3 * fractions) % fractions": "0 * x",
    "b**u": None,
    "b - abs(a)": None,
    "abs(a) - b": None,
    "m.max(a, b) - m.min(a, b)": "abs(a - b)",
    "m.gt(a, b) + 2 * m.lt(a, b)": "(a > b) + 2 * (a < b)",
    "m.ge(a, b) + 2 * m.le(a, b)": "(a >= b) + 2 * (a <= b)",
    "m.eq(a, b) - m.ne(a, b)": "np.where(a == b, 1, -1)",
    "ttl.block.where(masks, a, b)": "np.where(masks, a, b)",
    "ttl.block.mask(a, masks)": "np.where(masks, 0, a)",
    "ttl.block.mask_posinf(a, masks)": "np.where(masks, np.inf, a)",
}
# The formats of the inputs and of the result, and the relative and absolute error allowed.
FORMATS = {
    "bf16": (ttnn.bfloat16, ttnn.bfloat16, 0.02, 1e-4),
    "fp32": (ttnn.float32, ttnn.float32, 2e-5, 1e-6),
    "widened": (ttnn.bfloat16, ttnn.float32, 2e-5, 1e-6),
}
QUICK = ["m.gelu(x)", "m.elu(x, 1.5)", "m.softplus(x)"]
# Building a kernel takes longer than running it.
IN_ONE_KERNEL = 12


def inputs(dtype):
    random = np.random.default_rng(0)
    uniform = lambda low, high: random.uniform(low, high, (32, 32))  # noqa: E731
    # A quarter are close to 0, where an absolute error is a large relative one.
    shrink = np.where(uniform(0, 1) < 0.25, 10 ** uniform(-14, 0), 1)
    values = {
        "x": uniform(-8, 8) * shrink,
        "u": uniform(-0.98, 0.98) * shrink,
        "p": 1 + uniform(0, 30) * shrink,
        "a": np.round(uniform(-16, 16)) / 2 + 0.0,
        "b": np.round(uniform(1, 14)),
        "fractions": np.round(uniform(1, 64)) / 128,
        "masks": uniform(0, 1) < 0.5,
        "zeros": np.round(uniform(-1, 1)),
    }
    narrow = rounded if dtype == ttnn.bfloat16 else np.float32
    return {name: narrow(array) for name, array in values.items()}


@pytest.fixture(scope="module")
def known():
    return {}


@pytest.fixture
def compute(device, known, load, tmp_path, record_property):
    """What a function gives. It runs with its neighbours, unless one of them stops the kernel."""

    def run(texts, name):
        dtype, out, *_ = FORMATS[name]
        blocks, path = inputs(dtype), tmp_path / f"functions_{len(texts)}.py"
        lambdas = "".join(f"lambda {', '.join(blocks)}: {text},\n" for text in texts)
        path.write_text(f"import ttl\nm = ttl.math\nfunctions = [\n{lambdas}]\n")
        results = evaluate(device, load(path).functions, [*blocks.values()], dtype=dtype, out=out)
        record_property("computed", texts)
        known.update({(text, name): result for text, result in zip(texts, results, strict=True)})

    def compute(text, name, wanted):
        if (text, name) not in known:
            following = [t for t in wanted[wanted.index(text) :] if (t, name) not in known]
            try:
                run(following[: 1 if os.environ.get(APART) else IN_ONE_KERNEL], name)
            except RuntimeError:
                run([text], name)
        return known[text, name]

    return compute


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(name, text, marks=[pytest.mark.quick] * (text in QUICK and name == "fp32"))
        for name in FORMATS
        for text in FUNCTIONS
    ],
)
def test_function(request, compute, name, text):
    chosen = [item.callspec.params for item in request.session.items if item.path == request.path]
    result = compute(text, name, [case["text"] for case in chosen if case["name"] == name])
    dtype, _, relative, absolute = FORMATS[name]
    names = {key: array.astype(float) for key, array in inputs(dtype).items()}
    with np.errstate(all="ignore"):
        expected = eval(
            FUNCTIONS[text] or text, names | {"np": np, "erfc": np.vectorize(math.erfc)}
        )
    np.testing.assert_allclose(result, expected, rtol=relative, atol=absolute)
