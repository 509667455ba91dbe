"""What a program can trade for speed: an approximate `exp`, and a lower fidelity."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, evaluate, rounded, tiles
from ttl_tools.errors import CallError

m = ttl.math


def ramp(low, high):
    return rounded(np.linspace(low, high, 2048).reshape(32, 64))


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32], ids=["bf16", "fp32"])
def test_the_approximate_exp_is_within_four_percent(device, dtype):
    x = ramp(-20, 20)
    cases = {
        1: lambda a: m.exp(a, approx=True),
        0.3: lambda a: m.exp(a, approx=True, scale=0.3),
        -2: lambda a: m.exp(a, approx=True, scale=-2),
        0.5: lambda a: m.exp(a, approx=True, scale=0.5, iterations=4),
    }
    results = evaluate(device, list(cases.values()), [x], dtype=dtype)
    for scale, result in zip(cases, results, strict=True):
        # A straight line between powers of two is 3% off at its worst.
        assert 0.025 < np.abs(result / np.exp(scale * x) - 1).max() < 0.04, scale


def test_the_accurate_exp_takes_a_scale_and_follows_an_approximate_one(device):
    x = ramp(-3, 3)
    cases = [
        (lambda a: m.exp(a, approx=True) * 0 + m.exp(a, scale=0.25), np.exp(x / 4)),
        (lambda a: m.exp(a, scale=None, skip_clamp_check=True), np.exp(x)),
        (lambda a: m.exp(a, approx=True, scale=0) * 0 + m.tanh(a) / 2, np.tanh(x) / 2),
    ]
    check(device, cases, [x], 0.01)


def test_without_its_clamp_exp_has_the_range_that_tt_metal_gives_it(device):
    x = ramp(-120, 8)
    functions = [
        lambda a: m.exp(a, approx=True),
        lambda a: m.exp(a, approx=True, skip_clamp_check=True),
        lambda a: m.exp(a, approx=True, skip_clamp_check=True) * 0 + a @ m.fill(0, shape=(2, 2)),
    ]
    clamped, unclamped, product = evaluate(device, functions, [x])
    within = (x > -86) & (x < 0.7)
    np.testing.assert_allclose(unclamped[within], np.exp(x[within]), rtol=0.04)
    assert (clamped[x < -89] == 0).all() and (unclamped[x < -90] < 0).all()
    np.testing.assert_allclose(unclamped[x > 0.75], 2, rtol=0.01)
    assert not product.any()


def kept(values, bits):
    return (np.float32(values).view(np.uint32) >> 23 - bits << 23 - bits).view(np.float32)


@pytest.mark.parametrize(
    ("fidelity", "left", "right"),
    [("LoFi", 6, 4), (ttnn.MathFidelity.HiFi2, 6, 7), ("HiFi3", 7, 7)],
    ids=["LoFi", "HiFi2", "HiFi3"],
)
def test_a_fidelity_decides_which_bits_are_multiplied(device, fidelity, left, right):
    a, b = tiles(1, 2, low=0.5), tiles(2, 1, low=0.5)
    options = {"math_fidelity": fidelity, "out": ttnn.float32}
    [result] = evaluate(device, [lambda a, b: a @ b], [a, b], (1, 1), **options)
    np.testing.assert_allclose(result, kept(a, left) @ kept(b, right), rtol=5e-4)


@pytest.mark.parametrize(
    ("keywords", "kind", "cause"),
    [
        ({"math_fidelity": "HiFi5"}, ValueError, "math_fidelity must be one of 'LoFi', "),
        ({"device_domain": 2}, CallError, "`device_domain=` is not supported"),
        ({"gird": (1, 1)}, TypeError, "unexpected keyword argument `gird`"),
    ],
)
def test_a_wrong_keyword_is_refused_at_once(keywords, kind, cause):
    with pytest.raises(kind, match=cause):
        ttl.operation(**keywords)
