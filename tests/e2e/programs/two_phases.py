"""A norm whose reader is the limit while a row is summed, and whose compute is afterwards.

The arguments are the blocks of each buffer, and whether each row begins at a column of its own.
"""

import sys

import ttl
import ttnn

ROWS, COLUMNS = 48, 16
BLOCKS, STAGGERED = map(int, sys.argv[1:])


@ttl.operation(grid="full")
def gated_norm(x, gate, weight, out):
    def buffer(blocks):
        return ttl.make_dataflow_buffer_like(x, shape=(1, 1), block_count=blocks)

    x_dfb, gate_dfb, weight_dfb, out_dfb = (buffer(BLOCKS) for _ in range(4))
    sum_dfb = buffer(2)

    def column(row, step):
        return (step + STAGGERED * row) % COLUMNS

    @ttl.datamovement()
    def read():
        for row in range(ttl.node(dims=1), ROWS, ttl.grid_size(dims=1)):
            for step in range(COLUMNS):
                with x_dfb.reserve() as block:
                    ttl.copy(x[row, column(row, step)], block).wait()
            for step in range(COLUMNS):
                with x_dfb.reserve() as block:
                    ttl.copy(x[row, column(row, step)], block).wait()
                with gate_dfb.reserve() as block:
                    ttl.copy(gate[row, column(row, step)], block).wait()
                with weight_dfb.reserve() as block:
                    ttl.copy(weight[0, column(row, step)], block).wait()

    @ttl.compute()
    def compute():
        for _ in range(ttl.node(dims=1), ROWS, ttl.grid_size(dims=1)):
            with sum_dfb.reserve() as total:
                for _ in range(COLUMNS):
                    with x_dfb.wait() as a:
                        total += a * a
            with sum_dfb.wait() as total:
                sums = ttl.math.reduce_sum(total, dims=[1], shape=(1, 1))
                scale = ttl.math.rsqrt(ttl.block.broadcast(sums, dims=[1], shape=(1, 1)) + 1e-5)
                for _ in range(COLUMNS):
                    with x_dfb.wait() as a, gate_dfb.wait() as g, weight_dfb.wait() as w:
                        with out_dfb.reserve() as block:
                            block.store(a * scale * w * ttl.math.sigmoid(g))

    @ttl.datamovement()
    def write():
        for row in range(ttl.node(dims=1), ROWS, ttl.grid_size(dims=1)):
            for step in range(COLUMNS):
                with out_dfb.wait() as block:
                    ttl.copy(block, out[row, column(row, step)]).wait()


device = ttnn.open_device(device_id=0)
shapes = [(32 * rows, 32 * COLUMNS) for rows in (ROWS, ROWS, 1, ROWS)]
gated_norm(*(ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for shape in shapes))
