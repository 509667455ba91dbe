"""Row-major tensors, whose buffers and subscripts count elements, and blocks of one dimension."""

from pathlib import Path

import numpy as np
import pytest

import ttl
import ttnn
from harness import ROOT
from harness.kernels import download, idle, in_rows, rounded, sharded, upload
from ttl_tools.errors import CompileError

MEMORIES = {
    "dram": lambda: ttnn.DRAM_MEMORY_CONFIG,
    "l1": lambda: ttnn.L1_MEMORY_CONFIG,
    "height": lambda: sharded("HEIGHT", (2, 1), [20, 120]),
    "width": lambda: sharded("WIDTH", (3, 1), [40, 40]),
    "block": lambda: sharded("BLOCK", (2, 2), [20, 64]),
}


def numbers(*shape, seed=0):
    """Whole numbers that every data type holds."""
    return np.random.default_rng([seed, *shape]).integers(1, 256, shape).astype(np.float32)


def moving(shape, count, source, target):
    """Copies `x[source(step)]` to `y[target(step)]`, through blocks of `shape`."""

    @ttl.operation(grid=(1, 1))
    def move(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape)
        ttl.compute(idle)

        @ttl.datamovement()
        def read():
            for step in range(count):
                with dfb.reserve() as block:
                    ttl.copy(x[source(step)], block).wait()

        @ttl.datamovement()
        def write():
            for step in range(count):
                with dfb.wait() as block:
                    ttl.copy(block, y[target(step)]).wait()

    return move


def check_moves(device, x, y_shape, shape, count, source, target, **kind):
    """What lies beside the slices must stay as it was."""
    y = numbers(*y_shape, seed=1)
    result = in_rows(device, y, **kind)
    moving(shape, count, source, target)(in_rows(device, x, **kind), result)
    for step in range(count):
        y[target(step)] = np.reshape(x[source(step)], np.shape(y[target(step)]))
    np.testing.assert_array_equal(result.cpu().to_list(), y)


@pytest.mark.parametrize("memory", MEMORIES)
def test_parts_of_rows_at_every_offset(device, memory):
    def source(step):
        return slice(step, step + 2), slice(3 * step, 3 * step + 53)

    def target(step):
        return slice(2 * step, 2 * step + 2), slice(60 - step, 113 - step)

    x = numbers(40, 120)
    check_moves(device, x, x.shape, (2, 53), 20, source, target, memory=MEMORIES[memory]())


@pytest.mark.parametrize(
    ("dtype", "width"),
    [("bfloat16", 64), ("bfloat16", 1), ("bfloat16", 24), ("float32", 37), ("uint8", 21)],
)
def test_many_whole_rows(device, dtype, width):
    def rows(step):
        return step, slice(None), slice(None), slice(None)

    x = numbers(2, 3, 7, width)
    check_moves(device, x, x.shape, x.shape[1:], 2, rows, rows, dtype=getattr(ttnn, dtype))


def test_a_vector_that_is_longer_than_the_stage(device):
    def source(step):
        return slice(step + 1, step + 2501)

    def target(step):
        return slice(2503 * step, 2503 * step + 2500)

    check_moves(device, numbers(2600), [5010], (2500,), 2, source, target, dtype=ttnn.float32)


def test_a_column_becomes_a_row(device):
    def source(step):
        return ..., step

    def target(step):
        return step, ...

    check_moves(device, numbers(35, 3), (3, 35), (35,), 3, source, target, dtype=ttnn.int32)


def test_any_slice_with_as_many_elements_fills_a_block(device):
    def source(_):
        return slice(1, 5), slice(2, 8)

    def target(_):
        return slice(0, 2), slice(None)

    check_moves(device, numbers(5, 9), (3, 12), (24,), 1, source, target)


@pytest.mark.emulator_only
def test_blackhole_reads_dram_at_64_bytes(workspace):
    program = """
import ttnn, test_row_major as tests
with ttnn.manage_device(0) as device:
    assert device.arch() == ttnn.Arch.BLACKHOLE
    tests.test_many_whole_rows(device, "bfloat16", 16)
    tests.test_parts_of_rows_at_every_offset(device, "dram")
"""
    path = {"PYTHONPATH": f"{ROOT}/tests:{Path(__file__).parent}"}
    workspace.program(program, "--arch", "blackhole", env=path)


def computing(function, shape, out_shape=None):
    @ttl.operation(grid=(1, 1))
    def apply(a, b, y):
        a_dfb = ttl.make_dataflow_buffer_like(a, shape)
        b_dfb = ttl.make_dataflow_buffer_like(b, shape)
        y_dfb = ttl.make_dataflow_buffer_like(y, out_shape or shape)

        @ttl.datamovement()
        def read():
            with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                ttl.copy(a, a_blk)
                ttl.copy(b, b_blk)

        @ttl.compute()
        def compute():
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                y_blk.store(function(a_blk, b_blk))

        @ttl.datamovement()
        def write():
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y)

    return apply


@pytest.mark.parametrize("shape", [(50,), (3, 23, 33)])
def test_arithmetic(device, shape):
    def function(a, b):
        total = ttl.block.fill(1, shape=a.shape, layout=ttnn.ROW_MAJOR_LAYOUT)
        for step in range(3):
            total += a * step
        chosen = ttl.block.where(a > b, total, ttl.block.fill(len(a), shape=a.shape) - b)
        return ttl.block.squeeze(ttl.block.unsqueeze(chosen, dims=[0]), dims=[0])

    a, b = numbers(*shape), numbers(*shape, seed=1)
    y = in_rows(device, np.zeros(shape), ttnn.float32)
    computing(function, shape)(in_rows(device, a), in_rows(device, b), y)
    np.testing.assert_array_equal(download(y), np.where(a > b, 1 + 3 * a, a.size - b))


@pytest.mark.emulator_only
@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda a, b: a @ b, "`@`"),
        (lambda a, b: ttl.block.transpose(a), "`transpose`"),
        (lambda a, b: ttl.math.reduce_sum(a + b, dims=[0], shape=(1, 8)), "`reduce_sum`"),
        (lambda a, b: ttl.block.broadcast(a, dims=[0], shape=(8, 8)), "`broadcast`"),
        (lambda a, b: ttl.math.typecast(a, ttnn.bfloat8_b), "`typecast` to bfloat8_b"),
    ],
)
def test_what_looks_across_elements_is_refused(device, function, name):
    x = in_rows(device, numbers(8, 8))
    with pytest.raises(CompileError, match=f"{name} is not supported on a row-major block"):
        computing(function, (8, 8))(x, x, x)


@pytest.mark.emulator_only
def test_layouts_and_shapes_must_agree(device):
    rows, tiled = in_rows(device, numbers(2, 2)), upload(device, numbers(64, 64))
    with pytest.raises(CompileError, match="a tiled block meets a row-major one"):
        computing(lambda a, b: a + b, (2, 2))(rows, tiled, rows)
    with pytest.raises(CompileError, match=r"the value has \(2, 2\) elements, and a block of"):
        computing(lambda a, b: a + b, (2, 2), (4,))(rows, rows, rows)

    def everything(_):
        return ...

    with pytest.raises(CompileError, match="the tensor is tiled, and `dfb` is row-major"):
        moving((2, 2), 1, everything, everything)(rows, tiled)


@pytest.mark.parametrize("width", [5, 1100])
def test_rows_go_through_pipes(device, width):
    @ttl.operation(grid=(3, 1))
    def share(x, y):
        sent, landed = (ttl.make_dataflow_buffer_like(x, (width,)) for _ in range(2))
        net = ttl.PipeNet([ttl.Pipe((source, 0), (slice(0, 3), 0)) for source in range(3)])
        ttl.compute(idle)

        @ttl.datamovement()
        def send():
            with sent.reserve() as block:
                ttl.copy(x[ttl.node(dims=1), :], block).wait()
                net.if_src(lambda pipe: ttl.copy(block, pipe).wait())

        @ttl.datamovement()
        def receive():
            def take(pipe):
                with landed.reserve() as block:
                    ttl.copy(pipe, block).wait()
                with landed.wait() as block:
                    ttl.copy(block, y[ttl.node(dims=1), pipe.src[0], :]).wait()

            net.if_dst(take)

    x, y = numbers(3, width), in_rows(device, np.zeros((3, 3, width)))
    share(in_rows(device, x), y)
    np.testing.assert_array_equal(download(y), [x] * 3)


def test_tiled_vectors(device):
    a, b = rounded(numbers(96) / 256), rounded(numbers(96, seed=1) / 256)

    def centred(a, b):
        most = ttl.math.reduce_max(b, dims=[0], shape=(1,))
        total = ttl.math.reduce_sum(a, dims=[-1], shape=(1,))
        return a * b - ttl.block.broadcast(most + total, dims=[0], shape=a.shape)

    y = upload(device, np.zeros(96), ttnn.float32)
    computing(centred, (3,))(upload(device, a), upload(device, b), y)
    np.testing.assert_allclose(download(y), a * b - b.max() - a.sum(), rtol=0.01)


@pytest.mark.emulator_only
def test_a_vector_is_no_matrix(device):
    x = upload(device, numbers(64))
    with pytest.raises(CompileError, match=r"`@` needs two dimensions, and this block has"):
        computing(lambda a, b: a @ b, (2,))(x, x, x)


@pytest.mark.emulator_only
@pytest.mark.parametrize("layout", ["TILE_LAYOUT", "ROW_MAJOR_LAYOUT"])
def test_tensors_of_rank_0(device, layout):
    x, y = (ttnn.full([], n, ttnn.float32, getattr(ttnn, layout), device) for n in (2.5, 0))

    def target(_):
        return 0

    moving((1,), 1, lambda _: (), target)(x, y)
    assert download(y) == 2.5
