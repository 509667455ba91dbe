"""The host operations against numpy."""

import math

import numpy as np
import pytest

import ttnn

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 2, 3, 5, 40)).astype("float32")
ROW = RANDOM.normal(size=40).astype("float32")
W = RANDOM.normal(size=(40, 7)).astype("float32")
OPS = ttnn.UnaryOpType
WITH_RELU = ttnn.MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig(
    in0_block_w=1, per_core_M=1, per_core_N=1, fused_activation=ttnn.UnaryWithParam(OPS.RELU)
)
erf = np.vectorize(math.erf)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def rms(x):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)


def causal_attention(q, k, v):
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])
    return softmax(np.where(np.tri(5), scores, -np.inf)) @ v


UNARY = {
    **{name: getattr(np, name) for name in "abs ceil cos cosh exp exp2 expm1 floor log".split()},
    **{name: getattr(np, name) for name in "log10 log1p log2 reciprocal round sign".split()},
    **{name: getattr(np, name) for name in "signbit sin sinh sqrt square tan tanh trunc".split()},
    **{name: getattr(np, name) for name in "isfinite isinf isnan logical_not".split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "cos cosh sin sinh tan tanh".split()},
    "erf": erf,
    "erfc": np.vectorize(math.erfc),
    "frac": lambda x: x - np.trunc(x),
    "gelu": lambda x: x / 2 * (1 + erf(x / math.sqrt(2))),
    "gez": lambda x: x >= 0,
    "hardsigmoid": lambda x: np.clip(x + 3, 0, 6) / 6,
    "hardswish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "ltz": lambda x: x < 0,
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "neg": np.negative,
    "relu": lambda x: np.maximum(x, 0),
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "softsign": lambda x: x / (1 + abs(x)),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "hardtanh": lambda x: np.clip(x, -1, 1),
    "tril": np.tril,
    "triu": np.triu,
    "softmax": softmax,
    "cbrt": np.cbrt,
    "celu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "selu": lambda x: 1.0507 * np.where(x > 0, x, 1.67326 * np.expm1(x)),
    "log_sigmoid": lambda x: np.log(sigmoid(x)),
}
BINARY = {
    **{name: getattr(np, name) for name in "add subtract multiply divide maximum minimum".split()},
    **{name: getattr(np, name) for name in "fmod remainder logical_and logical_xor".split()},
    "atan2": np.arctan2,
    "hypot": np.hypot,
    "logaddexp": np.logaddexp,
    "gt": np.greater,
    "le": np.less_equal,
    "ne": np.not_equal,
    "rsub": lambda a, b: b - a,
    "squared_difference": lambda a, b: (a - b) ** 2,
}
# Each is given the tensors of A, B, ROW and W.
OTHERS = {
    "operators": (lambda a, b, r, w: (2 * a + b - 1) / r, (2 * A + B - 1) / ROW),
    "reflected": (lambda a, b, r, w: 1 / a, 1 / A),
    "pow": (lambda a, b, r, w: ttnn.pow(a, 3), A**3),
    "where": (lambda a, b, r, w: ttnn.where(a > b, r, -math.inf), np.where(A > B, ROW, -np.inf)),
    "clamp": (lambda a, b, r, w: ttnn.clamp(a, max=0.5), np.minimum(A, 0.5)),
    "leaky_relu": (lambda a, b, r, w: ttnn.leaky_relu(a, 0.1), np.maximum(A, A / 10)),
    "in_place": (lambda a, b, r, w: (ttnn.add_(a, b), a)[1], A + B),
    "output_tensor": (lambda a, b, r, w: (ttnn.exp(a, output_tensor=b), b)[1], np.exp(A)),
    "matmul": (lambda a, b, r, w: a @ w, A @ W),
    "batched": (lambda a, b, r, w: ttnn.matmul(a, b[0], transpose_b=True), A @ B[0].swapaxes(1, 2)),
    "linear": (
        lambda a, b, r, w: ttnn.linear(a, w, bias=r[:7], activation="relu", core_grid=None),
        np.maximum(A @ W + ROW[:7], 0),
    ),
    "attention": (
        lambda a, b, r, w: ttnn.transformer.scaled_dot_product_attention(a, b[:, :1], a[:, 1:2]),
        causal_attention(A, B[:, :1], A[:, 1:2]),
    ),
    "fused_before_and_after": (
        lambda a, b, r, w: ttnn.multiply(
            a,
            b,
            input_tensor_a_activations=[OPS.SILU],
            activations=[(OPS.LEAKY_RELU, 0.5), OPS.NEG],
        ),
        -np.maximum(A * sigmoid(A) * B, A * sigmoid(A) * B / 2),
    ),
    "fused_by_a_config": (
        lambda a, b, r, w: ttnn.matmul(a, w, program_config=WITH_RELU),
        np.maximum(A @ W, 0),
    ),
    "addcmul": (lambda a, b, r, w: ttnn.addcmul(a, b, r, value=3), A + 3 * B * ROW),
    "addcdiv": (lambda a, b, r, w: ttnn.addcdiv(a, b, r), A + B / ROW),
    "mac": (lambda a, b, r, w: ttnn.mac(a, b, r), A * B + ROW),
    "lerp": (lambda a, b, r, w: ttnn.lerp(a, b, 0.25), 0.75 * A + 0.25 * B),
    "relu_max": (lambda a, b, r, w: ttnn.relu_max(a, 0.5), A.clip(0, 0.5)),
    "relu_min": (lambda a, b, r, w: ttnn.relu_min(a, 0.5), A.clip(0.5)),
    "outer": (lambda a, b, r, w: ttnn.outer(r, r[:7]), np.outer(ROW, ROW[:7])),
    "prod": (lambda a, b, r, w: ttnn.prod(a, 1), A.prod(1)),
    "roll": (lambda a, b, r, w: ttnn.roll(a, [2, -3], [1, -1]), np.roll(A, [2, -3], [1, -1])),
    "roll_of_all": (lambda a, b, r, w: ttnn.roll(w, 9), np.roll(W, 9)),
    "expand": (lambda a, b, r, w: ttnn.expand(w[:1], [2, 3, -1]), np.tile(W[0], [2, 3, 1])),
    "sort": (lambda a, b, r, w: ttnn.sort(a, 2)[0], np.sort(A, 2)),
    "sort_order": (lambda a, b, r, w: ttnn.sort(a, descending=True)[1], np.argsort(-A)),
    "topk": (lambda a, b, r, w: ttnn.topk(a, 4)[0], -np.sort(-A)[..., :4]),
    "topk_order": (lambda a, b, r, w: ttnn.topk(a, 2, 2, False)[1], np.argsort(A, 2)[:, :, :2]),
    "gather": (
        lambda a, b, r, w: ttnn.gather(a, 2, ttnn.sort(b, 2)[1][:1]),
        np.take_along_axis(A[:1], np.argsort(B, 2)[:1], 2),
    ),
    "scatter": (
        lambda a, b, r, w: ttnn.scatter(b, -1, ttnn.topk(a, 3)[1], ttnn.topk(a, 3)[0]),
        np.where(A >= np.sort(A)[..., -3:-2], A, B),
    ),
    "scatter_add": (
        lambda a, b, r, w: ttnn.scatter_add(w[:1], 0, ttnn.zeros_like(w), w),
        W[:1] + W.sum(0),
    ),
    "heads": (
        lambda a, b, r, w: ttnn.transformer.concatenate_heads(a),
        np.concatenate([A[:, head] for head in range(3)], -1),
    ),
    "decode": (
        lambda a, b, r, w: ttnn.transformer.scaled_dot_product_attention_decode(
            ttnn.stack([ttnn.stack([a[0, :, 1], a[1, :, 4]], 0)], 0), b, a, cur_pos=[1, 4]
        ),
        causal_attention(A, B, A)[[0, 1], :, [1, 4]][None],
    ),
    "sum": (lambda a, b, r, w: ttnn.sum(a, [1, -1]), A.sum((1, -1))),
    "sum_of_all": (lambda a, b, r, w: ttnn.sum(a), A.sum()),
    "mean": (lambda a, b, r, w: ttnn.mean(a, 2, True), A.mean(2, keepdims=True)),
    "max": (lambda a, b, r, w: ttnn.max(a, 0), A.max(0)),
    "min": (lambda a, b, r, w: ttnn.min(a, -1), A.min(-1)),
    "std": (lambda a, b, r, w: ttnn.std(a, -1), A.std(-1, ddof=1)),
    "var": (lambda a, b, r, w: ttnn.var(a, 1, correction=False), A.var(1)),
    "argmax": (lambda a, b, r, w: ttnn.argmax(a, -1), A.argmax(-1)),
    "cumsum": (lambda a, b, r, w: ttnn.cumsum(a, 2), A.cumsum(2)),
    "softmax": (lambda a, b, r, w: ttnn.softmax(a, 1), softmax(A, 1)),
    "rms_norm": (lambda a, b, r, w: ttnn.rms_norm(a, epsilon=1e-5, weight=r), rms(A) * ROW),
    "layer_norm": (
        lambda a, b, r, w: ttnn.layer_norm(a, epsilon=1e-5, bias=r),
        rms(A - A.mean(-1, keepdims=True)) + ROW,
    ),
    "reshape": (lambda a, b, r, w: ttnn.reshape(a, [-1, 8]), A.reshape(-1, 8)),
    "reshape_across_padding": (lambda a, b, r, w: a.reshape([30, 40]), A.reshape(30, 40)),
    "squeeze": (lambda a, b, r, w: ttnn.squeeze(ttnn.unsqueeze(a, -1), 4), A),
    "permute": (lambda a, b, r, w: ttnn.permute(a, [3, 0, 2, 1]), A.transpose(3, 0, 2, 1)),
    "transpose": (lambda a, b, r, w: ttnn.transpose(a, -1, 1), A.swapaxes(-1, 1)),
    "slice": (lambda a, b, r, w: ttnn.slice(w, [3, 1], [30, -1], [2, 1]), W[3:30:2, 1:-1]),
    "subscript": (lambda a, b, r, w: a[-1, ..., 3:], A[-1, ..., 3:]),
    "concat": (lambda a, b, r, w: ttnn.concat([a, b], 2), np.concatenate([A, B], 2)),
    "stack": (lambda a, b, r, w: ttnn.stack([a, b], 1), np.stack([A, B], 1)),
    "chunk": (lambda a, b, r, w: ttnn.chunk(a, 3, -1)[2], A[..., 28:]),
    "pad": (
        lambda a, b, r, w: ttnn.pad(w, [(1, 2), (0, 3)], 9.0),
        np.pad(W, [(1, 2), (0, 3)], constant_values=9),
    ),
    "repeat": (lambda a, b, r, w: ttnn.repeat(w, [2, 1, 3]), np.tile(W, [2, 1, 3])),
    "repeat_interleave": (lambda a, b, r, w: ttnn.repeat_interleave(w, 3, 1), W.repeat(3, 1)),
    "embedding": (lambda a, b, r, w: ttnn.embedding(ttnn.argmax(a, -1), w), W[A.argmax(-1)]),
}


def put(values, device):
    return ttnn.Tensor(values, None, device, ttnn.TILE_LAYOUT)


def check(tensor, expected):
    assert tensor.shape == np.shape(expected)
    np.testing.assert_allclose(tensor.to_numpy(), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", UNARY)
def test_function_of_one_tensor(device, name):
    with np.errstate(all="ignore"):
        check(getattr(ttnn, name)(put(A, device)), UNARY[name](A.astype("float64")))


@pytest.mark.parametrize("name", BINARY)
def test_function_of_two_broadcasts_and_takes_a_scalar(device, name):
    function = getattr(ttnn, name)
    check(function(put(A, device), put(ROW, device)), BINARY[name](A, ROW))
    check(function(put(A, device), -0.75), BINARY[name](A, -0.75))


@pytest.mark.parametrize("name", OTHERS)
def test_other_function(device, name):
    function, expected = OTHERS[name]
    check(function(*(put(values, device) for values in (A, B, ROW, W))), expected)


def test_integer_arithmetic_keeps_all_bits_and_wraps(device):
    x = np.array([0xFFFFFFFF, 0x89ABCDEF, 7], "uint32")
    tensor = put(x, device)
    assert (tensor * tensor + 3).to_list() == (x * x + 3).tolist()
    assert ttnn.bitwise_xor(tensor, 0xF0F0F0F0).to_list() == (x ^ 0xF0F0F0F0).tolist()
    assert ttnn.bitwise_right_shift(tensor, 4).to_list() == (x >> 4).tolist()


def test_mappers_and_composers_cut_rows_then_columns(mesh):
    whole = np.arange(4 * 6, dtype="float32").reshape(4, 6)
    mapper = ttnn.ShardTensor2dMesh(mesh, (2, 3), (0, 1))
    tensor = ttnn.from_torch(whole, device=mesh, mesh_mapper=mapper)
    parts = [part.to_list() for part in ttnn.get_device_tensors(tensor)]
    assert parts == [whole[r : r + 2, c : c + 2].tolist() for r in (0, 2) for c in (0, 2, 4)]
    assert (tensor.to_numpy(ttnn.ConcatMesh2dToTensor(mesh, (2, 3), (0, 1))) == whole).all()
    with pytest.raises(RuntimeError, match="needs a mesh_composer"):
        tensor.to_numpy()
    with pytest.raises(RuntimeError, match="does not divide evenly among 6 chips"):
        ttnn.from_torch(whole, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))


def test_collectives(mesh):
    whole = np.arange(6 * 6, dtype="float32").reshape(6, 6)
    tensor = ttnn.from_torch(whole, device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))

    def joined(result):
        return result.to_numpy(ttnn.ConcatMeshToTensor(mesh, 0)).tolist()

    assert joined(ttnn.all_reduce(tensor)) == [whole.sum(0).tolist()] * 6
    assert joined(ttnn.all_reduce(tensor, cluster_axis=0)) == (whole[:3] + whole[3:]).tolist() * 2
    assert joined(ttnn.reduce_scatter(tensor, 1)) == whole.sum(0)[:, None].tolist()
    rows = whole.reshape(2, 18).repeat(3, 0)
    assert joined(ttnn.all_gather(tensor, -1, cluster_axis=1)) == rows.tolist()


def test_a_trace_runs_only_when_it_is_executed(device):
    x, total = put(ROW, device), put(0 * ROW, device)
    trace = ttnn.begin_trace_capture(device, cq_id=0)
    shares = ttnn.softmax(x)
    ttnn.add_(total, shares)
    ttnn.deallocate(shares)
    ttnn.end_trace_capture(device, trace, cq_id=0)
    check(total, 0 * ROW)
    for values in (ROW, -ROW):
        ttnn.copy_host_to_device_tensor(put(values, None), x)
        ttnn.execute_trace(device, trace, blocking=True)
    check(total, softmax(ROW) + softmax(-ROW))
