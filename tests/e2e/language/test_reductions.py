"""Sums and maxima against numpy, at any length and with any scaler."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, evaluate, in_tiles, rounded, tiles

m = ttl.math
DIMS = pytest.mark.parametrize("dims", [(0,), (1,), (0, 1)], ids=["columns", "rows", "all"])


def reduced(reduce, values, dims):
    """In row or column 0 of its tiles, with zeros around it."""
    values = reduce(values.astype(float), dims, keepdims=True)
    result = np.zeros([max(extent, 32) for extent in values.shape])
    result[: values.shape[0], : values.shape[1]] = values
    return result


@DIMS
def test_each_spelling(device, dims):
    x, half = tiles(2, 3) - 2, np.full((32, 32), 0.5)
    total, largest = reduced(np.sum, x, dims), reduced(np.max, x, dims)
    wanted = in_tiles(total.shape)
    cases = [
        (lambda x, half: m.reduce_sum(x, dims=dims, shape=wanted), total),
        (lambda x, half: m.reduce_max(x, dims, wanted), largest),
        (lambda x, half: m.reduce_sum(x, half, dims=dims), total / 2),
        (lambda x, half: m.reduce_sum(x, m.fill(half, 0.25), dims=dims), total / 4),
        (lambda x, half: m.reduce_max(x + x, m.fill(half, 1), dims=dims) + 1, 2 * largest + 1),
    ]
    check(device, cases, [x, half])


@pytest.mark.parametrize("dims", [(0,), pytest.param((1,), marks=pytest.mark.quick), (0, 1)])
def test_scalers_that_are_no_power_of_two(device, dims):
    # As tt-metal's own kernels fill a scaler: only the first row of each face.
    x, scaler = tiles(1, 2, low=1, high=9), np.zeros((32, 32))
    scaler[::16] = 0.3
    total, largest = reduced(np.sum, x, dims), reduced(np.max, x, dims)
    cases = [
        (lambda x, scaler: m.reduce_max(x, scaler, dims=dims), largest * 0.3),
        (lambda x, scaler: m.reduce_max(x, -1.7, dims=dims), largest * -1.7),
        (lambda x, scaler: m.reduce_sum(x, scaler, dims=dims), total * 0.3),
    ]
    check(device, cases, [x, scaler], 0.012)


@pytest.mark.parametrize(
    ("shape", "dims"),
    [((1, 128), (1,)), ((1, 512), (1,)), ((3, 100), (1,)), ((256, 1), (0,)), ((16, 16), (0, 1))],
    ids=str,
)
def test_a_long_sum_is_rounded_once(device, shape, dims):
    x = rounded(np.random.default_rng(0).normal(size=[32 * n for n in shape]) ** 2)
    check(device, [(lambda x: m.reduce_sum(x, dims=dims), reduced(np.sum, x, dims))], [x], 0.005)


@DIMS
@pytest.mark.parametrize("dtype", [ttnn.float32, ttnn.bfloat16], ids=["fp32", "widened"])
def test_float32_results_keep_the_bits_of_the_matrix_unit(device, dims, dtype):
    x = np.random.default_rng(0).uniform(1, 2, (4 * 32, 24 * 32)).astype(np.float32)
    x = x if dtype == ttnn.float32 else rounded(x)
    cases = [
        (lambda x: m.reduce_sum(x, dims=dims), reduced(np.sum, x, dims)),
        (lambda x: m.reduce_max(x, dims=dims), reduced(np.max, x, dims)),
    ]
    check(device, cases, [x], 2**-9, dtype=dtype, out=ttnn.float32)


def test_an_infinity_stays_in_its_own_sum(device):
    x = tiles(1, 2)
    x[3, 40] = -np.inf
    [result] = evaluate(device, [lambda x: m.reduce_sum(x, dims=[1])], [x], (1, 1))
    np.testing.assert_allclose(result, reduced(np.sum, x, (1,)), atol=0.05)


def test_one_float32_element_equals_the_maximum_that_another_buffer_gave(device):
    def distance(x, again):
        largest = ttl.math.reduce_max(x, dims=[1], shape=(1, 1))
        return ttl.math.sign(again - ttl.block.broadcast(largest, dims=[1], shape=(1, 2)))

    rows = [np.random.default_rng(row).permutation(64) for row in range(32)]
    x = (np.array(rows) * np.pi).astype(np.float32)
    [result] = evaluate(device, [distance], [x, x], dtype=ttnn.float32)
    np.testing.assert_array_equal(result, np.sign(x - x.max(axis=1, keepdims=True)))
