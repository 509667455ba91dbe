"""y = a * b + a, written the slow way. docs/tuning-a-kernel.md makes it fast in three steps.

ttlc --auto-profile examples/tuning/gated_add.py
"""

import ttl
import ttnn

TILE = 32
BLOCK = 1  # tiles on each side of a block
BLOCK_COUNT = 1  # blocks in each buffer
GRID = (1, 1)


@ttl.operation(grid=GRID)
def gated_add(a: ttnn.Tensor, b: ttnn.Tensor, y: ttnn.Tensor) -> None:
    grid_columns, grid_rows = ttl.grid_size(dims=2)
    columns = a.shape[1] // TILE // BLOCK
    blocks = a.shape[0] // TILE // BLOCK * columns
    nodes = grid_columns * grid_rows

    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(BLOCK, BLOCK), block_count=BLOCK_COUNT)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(BLOCK, BLOCK), block_count=BLOCK_COUNT)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=BLOCK_COUNT)

    @ttl.datamovement()
    def read() -> None:
        for block in range(ttl.node(dims=1), blocks, nodes):
            top, left = block // columns * BLOCK, block % columns * BLOCK
            with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                a_tx = ttl.copy(a[top : top + BLOCK, left : left + BLOCK], a_blk)
                b_tx = ttl.copy(b[top : top + BLOCK, left : left + BLOCK], b_blk)
                a_tx.wait()
                b_tx.wait()

    @ttl.compute()
    def compute() -> None:
        for _ in range(ttl.node(dims=1), blocks, nodes):
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                y_blk.store(a_blk * b_blk + a_blk)

    @ttl.datamovement()
    def write() -> None:
        for block in range(ttl.node(dims=1), blocks, nodes):
            top, left = block // columns * BLOCK, block % columns * BLOCK
            with y_dfb.wait() as y_blk:
                y_tx = ttl.copy(y_blk, y[top : top + BLOCK, left : left + BLOCK])
                y_tx.wait()


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (1024, 2048)
    a, b = ttnn.rand(shape, device), ttnn.rand(shape, device)
    gated_add(a, b, ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
