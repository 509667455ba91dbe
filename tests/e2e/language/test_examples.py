"""Each example's operation, against numpy."""

import numpy as np
import pytest

import ttnn
from harness import EXAMPLES
from harness.kernels import download, tiles, upload


@pytest.fixture
def run(device, load):
    def run(example, operation, inputs, shape, dtype=ttnn.bfloat16):
        result = upload(device, np.zeros(shape), dtype)
        tensors = [upload(device, values, dtype) for values in inputs]
        getattr(load(EXAMPLES / f"{example}.py"), operation)(*tensors, result)
        return download(result)

    return run


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(("dtype", "tolerance"), [(ttnn.bfloat16, 0.02), (ttnn.float32, 1e-6)])
def test_eltwise(run, dtype, tolerance):
    a, b, c = (tiles(16, 24, seed=seed) for seed in range(3))
    result = run("eltwise", "multiply_add", [a, b, c], a.shape, dtype)
    np.testing.assert_allclose(result, np.maximum(a * b + c, 0), atol=tolerance)


def test_unified(run):
    a, b = tiles(10, 12, low=-3, high=3), tiles(10, 12, seed=1)
    result = run("unified", "gated", [a, b], a.shape)
    np.testing.assert_allclose(result, a / (1 + np.exp(-a)) * b, atol=0.04)


def test_softmax_with_more_rows_than_nodes(run):
    x = tiles(70, 5, low=-4, high=4)
    np.testing.assert_allclose(run("softmax", "softmax", [x], x.shape), softmax(x), rtol=0.05)


def test_rms_norm(run):
    x, weight = tiles(70, 6), tiles(1, 6)[:1]
    expected = x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-5) * weight
    np.testing.assert_allclose(
        run("rms_norm", "rms_norm", [x, weight], x.shape), expected, rtol=0.03
    )


def test_attention(run):
    q, k, v = tiles(20, 2, low=-3, high=3), tiles(12, 2, seed=1), tiles(12, 2, seed=2)
    expected = softmax(q @ k.T / 8) @ v
    np.testing.assert_allclose(
        run("attention", "attention", [q, k, v], q.shape), expected, atol=0.01
    )


def test_multicast_matmul(run):
    a, b = tiles(32, 12), tiles(12, 16)
    result = run("matmul_multicast", "matmul", [a, b], (1024, 512))
    np.testing.assert_allclose(result, a @ b, rtol=0.02, atol=0.15)


def test_signposts(run):
    x, bias, gate = tiles(8, 4), tiles(1, 4)[:1], tiles(8, 4, seed=1)
    expected = (x + bias) / (1 + np.exp(-x - bias)) * gate
    np.testing.assert_allclose(
        run("signposts", "gated", [x, bias, gate], x.shape), expected, atol=0.03
    )


@pytest.mark.emulator_only
@pytest.mark.parametrize("example", ["attention", "matmul_multicast"])
def test_blackhole_computes_the_same(workspace, example):
    arches = ("wormhole", "blackhole")
    printed = {workspace.ttlc("--arch", arch, EXAMPLES / f"{example}.py").stdout for arch in arches}
    assert len(printed) == 1
    assert "last" in printed.pop()
