"""A sum that L1 has no room to carry twice is added to where it lies."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import check, tiles
from ttl_tools.errors import CompileError

# Of bfloat16, 4 x 4 tiles. The two inputs and the result take one each.
BLOCK = 16 * 2048


def products(a, b):
    total = ttl.block.fill(1, shape=a.shape)
    for k in range(5):
        total += a @ b
        if k % 2:
            total = b + total + a * k
    return ttl.math.relu(total) - total / 2


def sees_each_partial_sum(a, b):
    total = a
    for _ in range(3):
        total = total + ttl.math.tanh(total @ b)
    return total


# In float32 the sum takes 2 blocks, or 4 if it is carried.
@pytest.mark.parametrize(("blocks", "tolerance"), [(5, 0.03), (4, 0.4)], ids=["fp32", "bf16"])
def test_a_sum_takes_what_room_there_is(device, blocks, tolerance):
    a, b = tiles(4, 4), tiles(4, 4, seed=1)
    total = 1 + 5 * (a @ b) + 2 * b + 4 * a
    # The rest is for the counters of a profiled run.
    options = f"--ttl-l1-budget {blocks * BLOCK + BLOCK * 3 // 4}"
    check(device, [(products, np.abs(total) / 2)], [a, b], tolerance, options=options)


@pytest.mark.parametrize(
    ("function", "keywords"), [(sees_each_partial_sum, {}), (products, {"fp32_dest_acc_en": True})]
)
def test_other_values_and_those_asked_for_in_float32_do_not_shrink(device, function, keywords):
    a, options = tiles(4, 4), f"--ttl-l1-budget {4 * BLOCK}"
    with pytest.raises(CompileError, match="of float32, added by the compiler"):
        check(device, [(function, a)], [a, a], dtype=ttnn.bfloat16, options=options, **keywords)
