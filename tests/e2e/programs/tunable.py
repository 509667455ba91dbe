"""Operations for the tuner's tests. Each is right only for some of its settings."""

import ttl
import ttnn


def negate(block=1, nodes=1, fault=None):
    """A block that does not divide the width leaves the last tiles out."""

    @ttl.operation(grid=(nodes, 1))
    def negate(x, y):
        blocks = x.shape[1] // 32 // block
        step = 1 if fault == "race" else nodes
        count = 4000 if fault == "large" else 2
        x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, block), block_count=count)
        y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, block), block_count=2)

        @ttl.datamovement()
        def read():
            for at in range(ttl.node(dims=1), blocks - (fault == "deadlock"), step):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[0:1, at * block : (at + 1) * block], x_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(ttl.node(dims=1), blocks, step):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    if fault == "syntax":
                        y_blk.store(x_blk.nothing)
                    y_blk.store(-x_blk)

        @ttl.datamovement()
        def write():
            for at in range(ttl.node(dims=1), blocks, step):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[0:1, at * block : (at + 1) * block]).wait()

    return negate


def matmul(depth):
    """Of a row of tiles and a column. Each step of `depth` tiles rounds the sum to bfloat16."""

    @ttl.operation(grid=(1, 1))
    def matmul(a, b, y):
        steps = a.shape[1] // 32 // depth
        a_dfb = ttl.make_dataflow_buffer_like(a, shape=(1, depth), block_count=2)
        b_dfb = ttl.make_dataflow_buffer_like(b, shape=(depth, 1), block_count=2)
        sum_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 1), block_count=2)
        y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 1), block_count=2)

        @ttl.datamovement()
        def read():
            for k in range(0, steps * depth, depth):
                with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                    ttl.copy(a[0:1, k : k + depth], a_blk).wait()
                    ttl.copy(b[k : k + depth, 0:1], b_blk).wait()

        @ttl.compute()
        def compute():
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, sum_dfb.reserve() as first:
                first.store(a_blk @ b_blk)
            for _ in range(steps - 1):
                with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, sum_dfb.wait() as so_far:
                    with sum_dfb.reserve() as more:
                        more.store(so_far + a_blk @ b_blk)
            with sum_dfb.wait() as whole, y_dfb.reserve() as y_blk:
                y_blk.store(whole)

        @ttl.datamovement()
        def write():
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[0, 0]).wait()

    return matmul


def zeros(device, tiles=8):
    return ttnn.zeros((32, 32 * tiles), ttnn.bfloat16, ttnn.TILE_LAYOUT, device)


def launch(block=1, nodes=1, fault=None, tiles=8):
    device = ttnn.open_device(device_id=0)
    negate(block, nodes, fault)(ttnn.rand((32, 32 * tiles), device), zeros(device, tiles))
    ttnn.close_device(device)
