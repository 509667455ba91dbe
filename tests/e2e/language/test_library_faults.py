"""What tt-metal and the hardware get wrong, the emulator gets wrong too.

`make test-device` runs the same kernels on the real library, which is where the figures are from.
"""

import math
import os

import numpy as np
import pytest

import ttnn
from harness import ROOT
from harness.handwritten import MATMUL, function, reduction, run_compute
from harness.kernels import rounded, tiles

# The emulator has the library of 0.69.0.
RELEASE = tuple(int(n) for n in (os.environ.get("TTL_TEST_TTNN") or "0.69").split(".")[:2])
AS_THE_EMULATORS = pytest.mark.skipif(RELEASE >= (0, 74), reason="later releases differ in this")
WIDE = {"fp32_dest_acc_en": True}
RAMP = rounded(np.linspace(-4, 4, 1024).reshape(32, 32))


def kept(values, bits):
    """Without the bits after the first so many after the point."""
    return (np.float32(values).view(np.uint32) >> 23 - bits << 23 - bits).view(np.float32)


@AS_THE_EMULATORS
@pytest.mark.parametrize(
    ("dtype", "rest", "loss"),
    [(ttnn.bfloat16, "", 0.165), (ttnn.float32, "", 0.0208), (ttnn.bfloat16, ", true", 0)],
    ids=["bf16", "fp32", "enforced"],
)
def test_a_long_row_sum_is_low(device, dtype, rest, loss):
    x = rounded(np.random.default_rng(0).normal(size=(32, 4096)) ** 2)
    result = run_compute(device, reduction("SUM", rest=rest), x, 1 + 0 * x, dtype, **WIDE)
    assert 1 - (result[:, 0] / x.sum(1)).mean() == pytest.approx(loss, rel=0.1, abs=0.002)


@pytest.mark.parametrize(("scaler", "used"), [(0.3, 0.25), (-3, 2), (0.5, 0.5)])
def test_a_maximum_is_scaled_by_an_exponent(device, scaler, used):
    x = tiles(1, 2)
    result = run_compute(device, reduction("MAX"), x, scaler + 0 * x)
    np.testing.assert_array_equal(result[:, 0], x.max(1) * used)


@AS_THE_EMULATORS
@pytest.mark.parametrize(
    ("name", "exact", "worst"),
    [
        ("gelu", lambda x: x / 2 * np.vectorize(math.erfc)(-x / 2**0.5), 0.0235),
        ("tanh", np.tanh, 0.145),
        ("sigmoid", lambda x: 1 / (1 + np.exp(-x)), 0.119),
        ("exp", np.exp, 1.4),
    ],
    ids=["gelu", "tanh", "sigmoid", "exp"],
)
def test_approximations_are_rough(device, name, exact, worst):
    call = function(name, "<true>").replace("sigmoid_tile<", "sigmoid_tile<4, ")
    result = run_compute(device, call, RAMP, dtype=ttnn.float32, **WIDE)
    assert abs(result - exact(RAMP)).max() == pytest.approx(worst, rel=0.1)


def test_a_copy_through_the_source_registers_cuts_a_float32(device):
    x = np.random.default_rng(0).uniform(1, 2, (32, 32))
    result = run_compute(device, function("abs"), x, dtype=ttnn.float32, **WIDE)
    np.testing.assert_array_equal(result, kept(x, 10))


@pytest.mark.parametrize(("fidelity", "left", "right"), [("LoFi", 6, 4), ("HiFi2", 6, 7)])
def test_a_low_fidelity_leaves_out_low_bits(device, fidelity, left, right):
    a, b = tiles(1, 1, low=1, high=2), tiles(1, 1, low=1, high=2, seed=1)
    config = WIDE | {"math_fidelity": getattr(ttnn.MathFidelity, fidelity)}
    result = run_compute(device, MATMUL, a, b, ttnn.float32, **config)
    np.testing.assert_allclose(result, kept(a, left) @ kept(b, right), rtol=2e-4)


@pytest.mark.parametrize(("inner", "error"), [(8, -0.0057), (128, 0.0163)])
def test_a_long_product_drifts_in_a_16_bit_dst(device, inner, error):
    a, b = tiles(1, inner, low=0), tiles(inner, 1, low=0)
    result = run_compute(device, MATMUL, a, b)
    assert (result / (a @ b)).mean() - 1 == pytest.approx(error, rel=0.1)


def test_the_vector_unit_adds_towards_zero_in_a_16_bit_dst(device):
    a, b = tiles(1, 1, low=1, high=9), tiles(1, 1, low=1, high=9, seed=1)
    body = """copy_tile_to_dst_init_short(0); copy_tile(0, 0, 0); copy_tile(1, 0, 1);
    add_binary_tile_init(); add_binary_tile(0, 1, 0);"""
    np.testing.assert_array_equal(run_compute(device, body, a, b), kept(a + b, 7))


HIFI3 = "math_fidelity=ttnn.MathFidelity.HiFi3"


@pytest.mark.emulator_only
@pytest.mark.parametrize(
    ("faulty", "sound", "warning", "line"),
    [
        ("MATMUL, x, **wide", f"MATMUL, x, **wide, {HIFI3}", "hardware fault", "matmul_block("),
        ("reduction('SUM'), x, **wide", "reduction('SUM', 'COL'), x, **wide", "sums rows", "tile<"),
        ("reduction('MAX'), x, x * 0.3", "reduction('MAX'), x, x / 4", "its exponent", "tile<"),
        ("function('gelu'), x", "function('gelu', '<false>'), x", "is a table", "gelu_tile(0)"),
        ("function('elu', '', ', 0'), x", "function('exp'), x", "0.003 near 0", "elu_tile(0"),
        ("function('abs'), x, x, ttnn.float32", "function('abs'), x", "65,504", "copy_tile("),
        ("reuse(''), x", "reuse('add_tiles_init(0, 1);'), x", "reuses DST", "reuse_tiles<"),
    ],
    ids=["matmul", "row sum", "maximum", "gelu", "elu", "float16", "reuse"],
)
def test_each_fault_has_a_warning_that_its_cure_ends(workspace, faulty, sound, warning, line):
    program = f"""
        import sys, numpy as np, ttnn
        from harness.handwritten import MATMUL, function, reduction, reuse, run_compute
        device, x = ttnn.open_device(device_id=0), np.ones((32, 256))
        wide = dict(fp32_dest_acc_en=True)
        run_compute(device, {sound})
        print("faulty", file=sys.stderr, flush=True)
        for _ in range(2):
            run_compute(device, {faulty})
    """
    printed = workspace.program(program, env={"PYTHONPATH": ROOT / "tests"}).stderr
    before, after = printed.split("faulty")
    assert before == ""
    assert after.count("warning:") == 1 and warning in after and line in after
