"""Every function on blocks, in each version's spelling, against numpy."""

import math

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, evaluate, rounded, tiles

m = ttl.math
PRECISIONS = pytest.mark.parametrize(
    ("dtype", "tolerance"), [(ttnn.bfloat16, 0.02), (ttnn.float32, 1e-4)], ids=["bf16", "fp32"]
)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def in_corner(values, shape):
    """A reduction's result: in row or column 0 of its tiles, with zeros around it."""
    result = np.zeros(shape)
    result[..., : values.shape[-2], : values.shape[-1]] = values
    return result


@PRECISIONS
def test_functions_of_one_block(device, dtype, tolerance):
    x, u, p = (
        tiles(1, 2, low=-3, high=3),
        tiles(1, 2, low=-0.9, high=0.9),
        tiles(1, 2, low=1, high=4),
    )
    cases = [
        (lambda x, u, p: m.abs(x), abs(x)),
        (lambda x, u, p: m.acos(u), np.arccos(u)),
        (lambda x, u, p: m.acosh(p), np.arccosh(p)),
        (lambda x, u, p: m.asin(u), np.arcsin(u)),
        (lambda x, u, p: m.asinh(x), np.arcsinh(x)),
        (lambda x, u, p: m.atan(x), np.arctan(x)),
        (lambda x, u, p: m.atanh(u), np.arctanh(u)),
        (lambda x, u, p: m.ceil(x), np.ceil(x)),
        (lambda x, u, p: m.cos(x), np.cos(x)),
        (lambda x, u, p: ttl.exp(x), np.exp(x)),
        (lambda x, u, p: m.exp2(x), np.exp2(x)),
        (lambda x, u, p: m.expm1(x), np.expm1(x)),
        (lambda x, u, p: m.floor(x), np.floor(x)),
        (lambda x, u, p: m.frac(x), x - np.trunc(x)),
        (lambda x, u, p: m.gelu(x), x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))),
        (lambda x, u, p: m.hardsigmoid(x), np.clip(x / 6 + 0.5, 0, 1)),
        (lambda x, u, p: m.log(p), np.log(p)),
        (lambda x, u, p: m.logp1(u), np.log1p(u)),
        (lambda x, u, p: m.neg(x), -x),
        (lambda x, u, p: m.recip(p), 1 / p),
        (lambda x, u, p: m.relu(x), np.maximum(x, 0)),
        (lambda x, u, p: m.rsqrt(p), p**-0.5),
        (lambda x, u, p: m.selu(x), 1.0507010 * np.where(x > 0, x, 1.6732632 * np.expm1(x))),
        (lambda x, u, p: m.sigmoid(x), sigmoid(x)),
        (lambda x, u, p: m.sign(x), np.sign(x)),
        (lambda x, u, p: m.signbit(x), np.signbit(x) * 1.0),
        (lambda x, u, p: m.silu(x), x * sigmoid(x)),
        (lambda x, u, p: m.sin(x), np.sin(x)),
        (lambda x, u, p: m.softsign(x), x / (1 + abs(x))),
        (lambda x, u, p: m.sqrt(p), np.sqrt(p)),
        (lambda x, u, p: m.square(x), x * x),
        (lambda x, u, p: m.tan(u), np.tan(u)),
        (lambda x, u, p: m.tanh(x), np.tanh(x)),
        (lambda x, u, p: m.trunc(x), np.trunc(x)),
    ]
    check(device, cases, [x, u, p], tolerance, dtype=dtype)


@PRECISIONS
def test_functions_with_scalars(device, dtype, tolerance):
    x = tiles(2, 1, low=-3, high=3)
    cases = [
        (lambda x: m.rsub(x, 2), 2 - x),
        (lambda x: m.relu_max(x, 2), np.clip(x, 0, 2)),
        (lambda x: m.relu_min(x, 1), np.maximum(x, 1)),
        (lambda x: m.relu_min(x, -1), np.maximum(x, 0)),
        (lambda x: m.leaky_relu(x, slope=0.25), np.where(x > 0, x, x / 4)),
        (lambda x: m.prelu(x, 0.5), np.where(x > 0, x, x / 2)),
        (lambda x: m.elu(x, 2), np.where(x > 0, x, 2 * np.expm1(x))),
        (lambda x: m.celu(x, 2, 0.5), np.where(x > 0, x, 2 * np.expm1(x / 2))),
        (lambda x: m.softplus(x, 2, 0.5, 20), np.log1p(np.exp(2 * x)) / 2),
        (lambda x: m.hardtanh(x, -1, 2), np.clip(x, -1, 2)),
        (lambda x: m.clamp(x, min=0.5, max=1), np.clip(x, 0.5, 1)),
        (lambda x: m.round(x), np.round(x)),
        (lambda x: m.threshold(x, 1, 7), np.where(x > 1, 7, x)),
        (lambda x: 2 - x * 3 + 0.5, 2.5 - 3 * x),
        (lambda x: x / 3 + x / 4, x / 3 + x / 4),
        (lambda x: 2 / (x * x + 1) + 1 / (x + 4), 2 / (x * x + 1) + 1 / (x + 4)),
        (lambda x: x**2 - (-x) ** 3, x**2 + x**3),
        (lambda x: 2**x, 2**x),
        (lambda x: max(x, 1) + min(0, x), np.maximum(x, 1) + np.minimum(x, 0)),
        (lambda x: (1 < x) + (x <= -1) * 2, (x > 1) + (x <= -1) * 2.0),
        (lambda x: x * m.fill(x, 0.5) + ttl.block.fill(1, shape=x.shape), x / 2 + 1),
    ]
    check(device, cases, [x], tolerance * 3, dtype=dtype)


@PRECISIONS
@pytest.mark.parametrize("options", ["", "--no-ttl-fpu-binary-ops --no-ttl-maximize-dst"])
def test_functions_of_several_blocks(device, dtype, tolerance, options):
    a, b = np.round(tiles(2, 3, low=-8, high=8)) / 2, np.round(tiles(2, 3, low=1, high=4, seed=1))
    mask = (tiles(2, 3, seed=2) > 0) * 1.0
    cases = [
        (lambda a, b, mask: a + b, a + b),
        (lambda a, b, mask: m.sub(a, b), a - b),
        (lambda a, b, mask: a * a, a * a),
        (lambda a, b, mask: a / b, a / b),
        (lambda a, b, mask: a // -b, a // -b),
        (lambda a, b, mask: a % b, a % b),
        (lambda a, b, mask: b**a, b**a),
        (lambda a, b, mask: b - abs(a), b - abs(a)),
        (lambda a, b, mask: abs(a) - b, abs(a) - b),
        (lambda a, b, mask: m.max(a, b) * m.min(a, b) + a * mask, a * b + a * mask),
        (lambda a, b, mask: m.gt(a, b) + 2 * m.lt(a, b), (a > b) + 2.0 * (a < b)),
        (lambda a, b, mask: m.eq(a, b) - m.ne(a, b), np.where(a == b, 1, -1)),
        (lambda a, b, mask: ttl.block.where(mask, a, b), np.where(mask, a, b)),
        (lambda a, b, mask: ttl.block.mask(a, mask), np.where(mask, 0, a)),
        (lambda a, b, mask: ttl.block.mask_posinf(a, mask), np.where(mask, np.inf, a)),
    ]
    check(device, cases, [a, b, mask], tolerance, dtype=dtype, options=options)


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


@pytest.mark.parametrize("dims", [(0,), (1,), (0, 1)])
def test_reductions(device, dims):
    x, half = tiles(2, 3) - 2, np.full((32, 32), 0.5)
    shape = tuple(32 if dim in dims else extent for dim, extent in enumerate(x.shape))
    total, largest = (in_corner(reduce(dims, keepdims=True), shape) for reduce in (x.sum, x.max))
    wanted = (shape[0] // 32, shape[1] // 32)
    cases = [
        (lambda x, half: m.reduce_sum(x, dims=dims, shape=wanted), total),
        (lambda x, half: m.reduce_max(x, dims, wanted), largest),
        (lambda x, half: m.reduce_sum(x, half, dims=dims), total / 2),
        (lambda x, half: m.reduce_sum(x, m.fill(half, 0.25), dims=dims), total / 4),
        (lambda x, half: m.reduce_max(x + x, m.fill(half, 1), dims=dims) + 1, 2 * largest + 1),
    ]
    check(device, cases, [x, half])


@pytest.mark.parametrize("options", ["", "--no-ttl-matmul-full-fp32", "--no-ttl-block-matmul"])
def test_matmuls(device, options):
    a, b, c, turned = tiles(2, 3), tiles(3, 6), tiles(2, 6), tiles(6, 3)
    cases = [
        (lambda a, b, c, t: a @ b, a @ b),
        (lambda a, b, c, t: c + a @ b, c + a @ b),
        (lambda a, b, c, t: m.matmul(a, b) - c, a @ b - c),
        (lambda a, b, c, t: a @ b + a @ ttl.transpose(t), a @ b + a @ turned.T),
        (lambda a, b, c, t: m.relu(c * c / (c * c + 1)) * (a @ b), c * c / (c * c + 1) * (a @ b)),
        (lambda a, b, c, t: ttl.block.transpose(t @ m.transpose(a * 2)), 2 * a @ turned.T),
    ]
    check(device, cases, [a, b, c, turned], 0.15, options=options)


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
    check(device, cases, [wide, narrow, packed], 1e-5, dtype=dtypes)
    check(
        device,
        [(lambda n, p: n + p, narrow + packed)],
        [narrow, packed],
        0.03,
        dtype=dtypes[1:],
        out=dtypes[2],
    )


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


@pytest.mark.parametrize("full_sync", [False, True])
def test_more_live_values_than_dst_or_buffers_hold(device, full_sync):
    def weighted_sum(x):
        terms = [ttl.math.sin(x + n) for n in range(60)]
        return sum(term * (n % 7) for n, term in enumerate(reversed(terms)))

    x = tiles(1, 2)
    expected = sum(np.sin(x + 59 - n) * (n % 7) for n in range(60))
    check(
        device,
        [(weighted_sum, expected)],
        [x],
        1e-3,
        dtype=ttnn.float32,
        dst_full_sync_en=full_sync,
    )
