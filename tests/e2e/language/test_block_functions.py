"""Broadcasts, shapes and formats, in each version's spelling, against numpy."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, evaluate, rounded, tiles

m = ttl.math


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32], ids=["bf16", "fp32"])
def test_arithmetic_on_the_vector_unit_a_tile_at_a_time(device, dtype):
    a, b = np.round(tiles(2, 3, low=-8, high=8)) / 2, np.round(tiles(2, 3, low=1, high=4, seed=1))
    cases = [
        (lambda a, b: a + b, a + b),
        (lambda a, b: b - abs(a), b - abs(a)),
        (lambda a, b: m.max(a, b) * m.min(a, b) + a * a, a * b + a * a),
    ]
    options = "--no-ttl-fpu-binary-ops --no-ttl-maximize-dst"
    check(device, cases, [a, b], 0, dtype=dtype, options=options)


def test_broadcasts(device):
    x, row, column, one = tiles(2, 3), tiles(1, 3), tiles(2, 1), tiles(1, 1)
    rows, columns, scalar = row[:1] + 0 * x, column[:, :1] + 0 * x, one[0, 0] + 0 * x
    cases = [
        (lambda x, r, c, s: ttl.block.broadcast(r, dims=[0], shape=(2, 3)), rows),
        (lambda x, r, c, s: m.broadcast(c, x, dims=[-1]), columns),
        (lambda x, r, c, s: m.broadcast(s, dims=[0, 1]), scalar),
        (lambda x, r, c, s: x - m.broadcast(r, x, dims=[-2]), x - rows),
        (lambda x, r, c, s: x - m.broadcast(c, x, dims=[1]), x - columns),
        (lambda x, r, c, s: m.broadcast(c, dims=[1]) - x, columns - x),
        (lambda x, r, c, s: m.broadcast(r, x, dims=[0]) * x, rows * x),
        (lambda x, r, c, s: x * m.broadcast(s + s, x, dims=[0, 1]), 2 * scalar * x),
        (
            lambda x, r, c, s: m.broadcast(r, x, dims=[0]) + m.broadcast(c, x, dims=[1]),
            rows + columns,
        ),
    ]
    check(device, cases, [x, row, column, one])


def test_blocks_of_three_dimensions(device):
    x, square, bias = tiles(3, 2, 2), tiles(2, 2), tiles(1, 1, 2)
    block = ttl.block
    cases = [
        (lambda x, w, b: x @ w, x @ square),
        (lambda x, w, b: x @ block.broadcast(block.unsqueeze(w, [0]), [0], x.shape), x @ square),
        (lambda x, w, b: x + block.broadcast(b, [0, 1], x.shape), x + bias[:, :1]),
        (lambda x, w, b: block.transpose(x) * x, x.swapaxes(1, 2) * x),
        (lambda x, w, b: block.broadcast(m.reduce_sum(x, [0]), [0], x.shape), x.sum(0) + 0 * x),
        (lambda x, w, b: block.broadcast(m.reduce_max(x, [0]), [0], x.shape), x.max(0) + 0 * x),
        (
            lambda x, w, b: block.broadcast(m.reduce_max(x, [0, 2]), [0, 2], x.shape),
            x.max((0, 2), keepdims=True) + 0 * x,
        ),
        (lambda x, w, b: x @ block.squeeze(m.reduce_sum(x, [0]), [0]), x @ x.sum(0)),
    ]
    check(device, cases, [x, square, bias], 0.1)


def test_formats_can_be_mixed(device):
    wide = np.random.default_rng(0).uniform(-1, 1, (64, 64)).astype(np.float32)
    narrow, packed = tiles(2, 2), np.round(tiles(2, 2, seed=1) * 64) / 64
    dtypes = [ttnn.float32, ttnn.bfloat16, ttnn.bfloat8_b]
    cases = [
        (lambda w, n, p: w * n + p, wide * narrow + packed),
        (lambda w, n, p: n * p - w, narrow * packed - wide),
        (lambda w, n, p: p @ n + w, packed @ narrow + wide),
    ]
    check(device, cases, [wide, narrow, packed], 0.01, dtype=dtypes)
    check(
        device,
        [(lambda n, p: n + p, narrow + packed)],
        [narrow, packed],
        0.03,
        dtype=dtypes[1:],
        out=dtypes[2],
    )


@pytest.mark.parametrize("dtype", [ttnn.bfloat8_b, ttnn.bfloat4_b], ids=["bfp8", "bfp4"])
@pytest.mark.parametrize("is_wide", [False, True], ids=["16 bits", "32 bits"])
def test_formats_that_share_exponents_in_every_matrix_operation(device, dtype, is_wide):
    x, y = np.round(tiles(2, 2) * 7), np.round(tiles(2, 2, seed=1) * 7)
    spread = lambda reduced, dim: m.broadcast(reduced, dims=[dim], shape=(2, 2))  # noqa: E731
    cases = [
        (lambda x, y: m.transpose(x) - y, x.T - y),
        (lambda x, y: y * m.broadcast(x, x, dims=[0]), y * x[::32].repeat(32, 0)),
        (lambda x, y: (x @ y + y @ x) / 64, (x @ y + y @ x) / 64),
        (lambda x, y: spread(m.reduce_sum(x, [1]), 1), x.sum(1, keepdims=True) + 0 * x),
        (lambda x, y: spread(m.reduce_sum(x, [0]), 0), x.sum(0, keepdims=True) + 0 * x),
        (lambda x, y: spread(m.reduce_max(x, [1]), 1), x.max(1, keepdims=True) + 0 * x),
    ]
    formats = {"dtype": [dtype, ttnn.bfloat16], "out": ttnn.bfloat16}
    check(device, cases, [x, y], 0.1, **formats, fp32_dest_acc_en=is_wide)


def test_arithmetic_in_place_after_a_matmul_or_a_reduction(device):
    x, y = tiles(2, 2), tiles(2, 2, seed=1)
    largest = lambda x: m.broadcast(m.reduce_max(x, [0]), dims=[0], shape=(2, 2))  # noqa: E731
    cases = [
        (lambda x, y: (x @ y) * y, (x @ y) * y),
        (lambda x, y: largest(x), x.max(0) + 0 * x),
        (lambda x, y: abs(x) - y + largest(y), abs(x) - y + y.max(0)),
    ]
    check(device, cases, [x, y], 0.1, fp32_dest_acc_en=False)


@pytest.mark.parametrize("is_wide", [False, True], ids=["16 bits", "32 bits"])
def test_passes_that_fill_all_of_dst(device, is_wide):
    a, b = tiles(4, 4), tiles(4, 4, seed=1)
    cases = [
        (lambda a, b: a @ b, a @ b),
        (lambda a, b: (a + b) * a - b, (a + b) * a - b),
    ]
    check(device, cases, [a, b], 0.2, fp32_dest_acc_en=is_wide, dst_full_sync_en=True)


def test_float32_keeps_its_range_in_a_16_bit_dst(device):
    x = tiles(1, 2, low=1, high=2) * 10.0 ** np.arange(-16, 16)[:, None]
    [result] = evaluate(device, [lambda x: x + x], [x], dtype=ttnn.float32, fp32_dest_acc_en=False)
    np.testing.assert_allclose(result, 2 * x, rtol=0.02)


def test_typecast_rounds(device):
    x = np.random.default_rng(0).uniform(1, 2, (32, 32)).astype(np.float32)
    functions = [
        lambda x: m.typecast(x, ttnn.bfloat16),
        lambda x: m.typecast(x, ttnn.float32),
    ]
    narrowed, same = evaluate(device, functions, [x], dtype=ttnn.float32)
    np.testing.assert_array_equal(narrowed, rounded(narrowed))
    np.testing.assert_allclose(narrowed, x, atol=2**-8)
    np.testing.assert_array_equal(same, x)


def test_the_keywords_of_fill_and_matmul(device):
    a, b = tiles(2, 3), tiles(2, 3, seed=1)
    fill = ttl.block.fill
    cases = [
        (lambda a, b: ttl.matmul(a, b, transpose_rhs=True), a @ b.T),
        (lambda a, b: ttl.matmul(lhs=a, rhs=ttl.transpose(b), transpose_rhs=False), a @ b.T),
        (lambda a, b: fill(3, (2, 2), ttnn.TILE_LAYOUT, None, (32, 32)), np.full((64, 64), 3)),
        (lambda a, b: fill(a.tile[0], shape=(2, 2), dtype=(a + b).dtype), np.full((64, 64), 32)),
        # bfloat16 has every second integer from 256 on.
        (lambda a, b: fill(257, shape=(2, 2), dtype=ttnn.bfloat16) - 256, np.zeros((64, 64))),
        (lambda a, b: fill(257, shape=(2, 2), dtype=ttnn.float32) - 256, np.ones((64, 64))),
    ]
    check(device, cases, [a, b])
