"""The ways to make a buffer other than like a tensor."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import download, idle, sharded, tiles, upload
from ttl_tools.errors import CallError, CompileError


def by_rows(device, values, nodes=2):
    shard = [values.shape[0] // nodes, values.shape[1]]
    return upload(device, values, memory=sharded("HEIGHT", (nodes, 1), shard))


def test_buffers_of_a_data_type_in_an_allocation_group(device):
    @ttl.operation(grid=(1, 1))
    def reverse(x, y):
        group = ttl.make_dfb_allocation_group()
        first = ttl.make_dfb("bf16", (1, 1), block_count=40, allocation_group=group)
        second = ttl.make_dfb(y.dtype, shape=(1, 1), tile=(32, 32), allocation_group=group)

        @ttl.datamovement()
        def read():
            for column in range(40):
                with first.reserve() as block:
                    ttl.copy(x[0, 39 - column], block).wait()

        @ttl.compute()
        def compute():
            for _ in range(40):
                with first.wait() as a, second.reserve() as b:
                    b.store(-a)

        @ttl.datamovement()
        def write():
            for column in range(40):
                with second.wait() as block:
                    ttl.copy(block, y[0, column]).wait()

    x = tiles(1, 40)
    y = upload(device, np.zeros_like(x), ttnn.float32)
    reverse(upload(device, x), y)
    np.testing.assert_array_equal(download(y), -np.hstack(np.hsplit(x, 40)[::-1]))


def doubling(grid, y):
    """`y` is none of the operation's arguments."""

    @ttl.operation(grid=grid)
    def double(x):
        x_dfb = ttl.make_tensor_backed_dfb(x, (1, 2), block_count=2, byte_offset=2048)
        y_dfb = ttl.make_tensor_backed_dfb(y, (1, 2), block_count=2)
        ttl.datamovement(idle)

        @ttl.datamovement()
        def read():
            x_dfb.publish()

        @ttl.compute()
        def compute():
            for _ in range(2):
                with x_dfb.wait() as a, y_dfb.reserve() as b:
                    b.store(a + a)

    return double


def test_a_tensors_shards_are_the_buffers(device, capfd):
    x, y = tiles(2, 5), tiles(2, 5, seed=1)
    result = by_rows(device, y)
    doubling((2, 1), result)(by_rows(device, x))
    y[:, :128] = 2 * x[:, 32:]
    np.testing.assert_array_equal(download(result), y)
    assert "nothing is written" not in capfd.readouterr().err


def test_a_store_to_a_waited_block_changes_its_tensor(device):
    @ttl.operation(grid=(2, 1))
    def step(state):
        dfb = ttl.make_tensor_backed_dfb(state, (1, 1), block_count=3)
        ttl.datamovement(idle)

        @ttl.datamovement()
        def read():
            dfb.publish()

        @ttl.compute()
        def compute():
            dfb.wait().pop()
            for _ in range(2):
                with dfb.wait() as block:
                    block.store(block + block)

    x = tiles(2, 3)
    state = by_rows(device, x)
    step(state)
    step(state)
    x[:, 32:] *= 4
    np.testing.assert_array_equal(download(state), x)


def test_publishing_in_an_operation_without_threads(device):
    @ttl.operation(grid=(2, 1))
    def double(x, y):
        x_dfb = ttl.make_tensor_backed_dfb(x, (1, 2))
        y_dfb = ttl.make_tensor_backed_dfb(y, (1, 2))
        x_dfb.publish()
        y_dfb.reserve().store(x_dfb.wait() * 2)

    x, y = tiles(2, 2), by_rows(device, np.zeros((64, 64)))
    double(by_rows(device, x), y)
    np.testing.assert_array_equal(download(y), 2 * x)


@pytest.mark.emulator_only
def test_a_node_without_a_shard_is_refused(device):
    x = by_rows(device, tiles(2, 5))
    with pytest.raises(CompileError, match=r"node \(2, 0\) uses `x_dfb`, and holds no shard"):
        doubling((3, 1), x)(x)


@pytest.mark.emulator_only
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: ttl.make_dfb("float64", (1, 1)), "cannot hold 'float64'; it takes bfloat16"),
        (lambda x: ttl.make_dfb("bf16", (1, 1), tile=(16, 32)), r"\(16, 32\) are not supported"),
        (lambda x: ttl.make_dfb("bf16", ()), "counts tiles in one or more dimensions"),
        (lambda x: ttl.make_dfb("bf16", 1, allocation_group=1), "must come from"),
        (lambda x: ttl.make_tensor_backed_dfb(x.cpu().to(x.device()), 1), "sharded in L1"),
        (lambda x: ttl.make_tensor_backed_dfb(x, 1, byte_offset=32), "of a tile's 2048 B"),
        (lambda x: ttl.make_tensor_backed_dfb(x, 2, byte_offset=2048), "to 6144, .* has 4096"),
    ],
)
def test_mistakes(device, make, message):
    with pytest.raises(CallError, match=message):
        ttl.operation(grid=(1, 1))(make)(by_rows(device, tiles(2, 2)))


@pytest.mark.emulator_only
def test_only_a_tensors_data_can_be_published(device):
    @ttl.operation(grid=(1, 1))
    def publish(x):
        dfb = ttl.make_dataflow_buffer_like(x, (1, 1))
        ttl.compute(idle)
        ttl.datamovement(idle)

        @ttl.datamovement()
        def write():
            dfb.publish()

    with pytest.raises(CompileError, match="`dfb` has no tensor's data to publish"):
        publish(upload(device, tiles(1, 1)))
