"""Softmax over rows, then a transpose, in the spelling that tt-lang 1.1.1 compiles."""

import torch

import ttl
import ttnn

ROWS, COLUMNS = 4, 2  # in tiles


@ttl.operation(grid=(1, 1))
def softmax(x, ones, y):
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, COLUMNS), block_count=2)
    ones_dfb = ttl.make_dataflow_buffer_like(ones, shape=(1, 1), block_count=1)
    stat_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1), block_count=2)
    wide_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, COLUMNS), block_count=2)
    exp_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, COLUMNS), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, COLUMNS), block_count=2)

    @ttl.datamovement()
    def read():
        with ones_dfb.reserve() as one:
            ttl.copy(ones[0, 0], one).wait()
        for row in range(ROWS):
            with x_dfb.reserve() as block:
                ttl.copy(x[row : row + 1, 0:COLUMNS], block).wait()

    @ttl.compute()
    def compute():
        with ones_dfb.wait() as one:
            for _ in range(ROWS):
                with x_dfb.wait() as block:
                    with stat_dfb.reserve() as top:
                        top.store(ttl.math.reduce_max(block, one, dims=[1]))
                    with stat_dfb.wait() as top, wide_dfb.reserve() as wide:
                        wide.store(ttl.math.broadcast(top, wide, dims=[1]))
                    with wide_dfb.wait() as wide, exp_dfb.reserve() as power:
                        power.store(ttl.math.exp(block - wide))
                with exp_dfb.wait() as power:
                    with stat_dfb.reserve() as total:
                        total.store(ttl.math.reduce_sum(power, one, dims=[1]))
                    with stat_dfb.wait() as total, wide_dfb.reserve() as wide:
                        wide.store(ttl.math.broadcast(total, wide, dims=[1]))
                    with wide_dfb.wait() as wide, y_dfb.reserve() as out:
                        out.store(power * ttl.math.recip(wide))

    @ttl.datamovement()
    def write():
        for row in range(ROWS):
            with y_dfb.wait() as block:
                ttl.copy(block, y[row : row + 1, 0:COLUMNS]).wait()


@ttl.operation(grid=(1, 1))
def transpose(x, y):
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(ROWS, COLUMNS), block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(COLUMNS, ROWS), block_count=1)

    @ttl.datamovement()
    def read():
        with x_dfb.reserve() as block:
            ttl.copy(x[0:ROWS, 0:COLUMNS], block).wait()

    @ttl.compute()
    def compute():
        with x_dfb.wait() as block, y_dfb.reserve() as out:
            out.store(ttl.math.transpose(block))

    @ttl.datamovement()
    def write():
        with y_dfb.wait() as block:
            ttl.copy(block, y[0:COLUMNS, 0:ROWS]).wait()


def on_device(values):
    return ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


device = ttnn.open_device(device_id=0)
torch.manual_seed(0)
x = torch.randn(ROWS * 32, COLUMNS * 32).bfloat16()
y, z = on_device(torch.zeros_like(x)), on_device(torch.zeros(COLUMNS * 32, ROWS * 32))
softmax(on_device(x), on_device(torch.ones(32, 32)), y)
transpose(y, z)
assert torch.allclose(ttnn.to_torch(z).float(), x.float().softmax(1).T, rtol=0.05, atol=1e-3)
ttnn.close_device(device)
