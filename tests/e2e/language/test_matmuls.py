"""Matrix products against numpy."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, download, rounded, tiles, upload

m = ttl.math


@pytest.mark.parametrize("options", ["", "--no-ttl-matmul-full-fp32", "--no-ttl-block-matmul"])
def test_products_in_expressions(device, options):
    a, b, c, turned = tiles(2, 3), tiles(3, 6), tiles(2, 6), tiles(6, 3)
    cases = [
        (lambda a, b, c, t: a @ b, a @ b),
        (lambda a, b, c, t: c + a @ b, c + a @ b),
        (lambda a, b, c, t: m.matmul(a, b) - c, a @ b - c),
        (lambda a, b, c, t: a @ b + a @ ttl.transpose(t), a @ b + a @ turned.T),
        (lambda a, b, c, t: m.abs(c * c / (c * c + 1)) * (a @ b), c * c / (c * c + 1) * (a @ b)),
        (lambda a, b, c, t: ttl.block.transpose(t @ m.transpose(a * 2)), 2 * a @ turned.T),
    ]
    check(device, cases, [a, b, c, turned], 0.3 if "fp32" in options else 0.15, options=options)


@pytest.mark.quick
def test_a_sum_that_cancels_to_the_last_bit_of_the_fourth_pass(device):
    """Wormhole makes -16 of a 32-bit sum that is -2^-23 beside addends of about 1."""
    a, b = np.zeros((32, 96)), np.zeros((96, 32))
    # Only the fourth pass multiplies the low bits of both, and adds their 2^-23.
    a[0, 0], b[0, 0] = -(2**-9) * (1 + 2**-7), 1 + 2**-7
    a[0, 32], b[32, 0] = 2**-9 * (1 + 2**-6), 1
    a[0, 48], b[48, 0] = -1, 1
    a[0, 64], b[64, 0] = 1, 1
    check(device, [(lambda a, b: a @ b, a @ b)], [a, b], 1e-3)


@pytest.mark.parametrize("left", [ttnn.float32, ttnn.bfloat16], ids=["fp32", "bf16"])
@pytest.mark.parametrize("right", [ttnn.float32, ttnn.bfloat16], ids=["fp32", "bf16"])
def test_float32_operands_keep_the_bits_of_the_matrix_unit(device, left, right):
    values = np.random.default_rng(0).uniform(1, 2, (2, 64, 64)).astype(np.float32)
    a, b = (
        v if t == ttnn.float32 else rounded(v) for v, t in zip(values, (left, right), strict=True)
    )
    check(
        device, [(lambda a, b: a @ b, a @ b)], [a, b], 2**-9, dtype=[left, right], out=ttnn.float32
    )


@ttl.operation(grid=(4, 2))
def blocked(a, b, y, in_l1):
    rows, inner, columns = (n // 32 // 4 for n in (a.shape[0], a.shape[1], b.shape[1]))
    a_dfb, b_dfb, y_dfb = (ttl.make_dataflow_buffer_like(t, (4, 4)) for t in (a, b, y))

    def own_blocks():
        return range(ttl.node(dims=1), rows * columns, 8)

    def part(tensor, row, column):
        return tensor[4 * row : 4 * row + 4, 4 * column : 4 * column + 4]

    @ttl.datamovement()
    def read():
        for block in own_blocks():
            for k in range(inner):
                with a_dfb.reserve() as left, b_dfb.reserve() as right:
                    ttl.copy(part(a, block // columns, k), left)
                    ttl.copy(part(b, k, block % columns), right)

    @ttl.compute()
    def compute():
        for _ in own_blocks():
            with y_dfb.reserve() as result:
                total = result if in_l1 else ttl.block.fill(0, shape=(4, 4))
                for _ in range(inner):
                    with a_dfb.wait() as left, b_dfb.wait() as right:
                        total += left @ right
                if not in_l1:
                    result.store(total)

    @ttl.datamovement()
    def write():
        for block in own_blocks():
            with y_dfb.wait() as result:
                ttl.copy(result, part(y, block // columns, block % columns))


@pytest.mark.parametrize(("size", "low"), [((512, 1024, 512), -1), ((128, 8192, 256), 0)], ids=str)
@pytest.mark.parametrize("in_l1", [False, True], ids=["summed in DST", "summed in L1"])
def test_every_element_of_a_large_product(device, size, low, in_l1):
    rows, inner, columns = (extent // 32 for extent in size)
    a, b = tiles(rows, inner, low=low), tiles(inner, columns, low=low, seed=1)
    y = upload(device, np.zeros((size[0], size[2])), ttnn.float32 if in_l1 else ttnn.bfloat16)
    blocked(upload(device, a), upload(device, b), y, in_l1)
    np.testing.assert_allclose(download(y), a @ b, rtol=0.006, atol=0.08)


def test_a_large_product_within_dst(device):
    a, b = tiles(16, 8), tiles(8, 16, seed=1)
    check(device, [(lambda a, b: a @ b, a @ b)], [a, b], 0.012)
