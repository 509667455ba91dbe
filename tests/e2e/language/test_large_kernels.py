"""Kernels with many statements, which must fit in the code that a node holds."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, tiles
from ttl_tools.errors import TooMuchCode

m = ttl.math


@pytest.mark.parametrize("full_sync", [False, True])
def test_more_live_values_than_dst_or_buffers_hold(device, full_sync):
    def weighted_sum(x):
        terms = [m.sin(x + n) for n in range(60)]
        return sum(term * (n % 7) for n, term in enumerate(reversed(terms)))

    x = tiles(1, 2)
    expected = sum(np.sin(x + 59 - n) * (n % 7) for n in range(60))
    cases = [(weighted_sum, expected)]
    check(device, cases, [x], 1e-3, dtype=ttnn.float32, dst_full_sync_en=full_sync)


def layers(count):
    def apply(x, w):
        for _ in tuple(range(count)):
            x = m.tanh(m.transpose(x) @ w)
            x = x - m.broadcast(m.reduce_sum(x, dims=[1]) / 64, dims=[1], shape=(2, 2))
        return x

    return apply


def test_a_hundred_statements_of_every_kind(device):
    x, w = tiles(2, 2), tiles(2, 2, seed=1) / 8
    expected = x
    for _ in range(24):
        expected = np.tanh(expected.T @ w)
        expected -= expected.mean(1, keepdims=True)
    check(device, [(layers(24), expected)], [x, w], 0.01)


def test_a_kernel_that_cannot_fit_is_refused(device):
    x = tiles(2, 2)
    with pytest.raises(TooMuchCode, match=r"room for 70656 B|too large for kernel"):
        check(device, [(layers(100), x)], [x, x])


OFFSETS = [1000 * n for n in range(400)]


def test_a_table_that_local_ram_cannot_hold_is_refused(device):
    table = OFFSETS if device.arch() == ttnn.Arch.WORMHOLE_B0 else OFFSETS * 2

    def looks_up(x):
        for n in range(table[ttl.node(dims=1)] + len(table)):
            for _ in range(table[n % len(table)] % 7 // 6):
                x = -x
        return x

    with pytest.raises(TooMuchCode, match=r"local RAM of TRISC|overflows region"):
        check(device, [(looks_up, tiles(1, 1))], [tiles(1, 1)])
