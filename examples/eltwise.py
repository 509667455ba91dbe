"""A fused elementwise operation, y = relu(a * b + c), on a grid of nodes.

ttlc --auto-profile examples/eltwise.py
"""

import ttl
import ttnn

TILE = 32
BLOCK = 4  # tiles on each side of a block


@ttl.operation(grid=(2, 2))
def multiply_add(a: ttnn.Tensor, b: ttnn.Tensor, c: ttnn.Tensor, y: ttnn.Tensor) -> None:
    grid_columns, grid_rows = ttl.grid_size(dims=2)
    rows = a.shape[0] // TILE // BLOCK // grid_rows
    columns = a.shape[1] // TILE // BLOCK // grid_columns

    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(BLOCK, BLOCK), block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(BLOCK, BLOCK), block_count=2)
    c_dfb = ttl.make_dataflow_buffer_like(c, shape=(BLOCK, BLOCK), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=2)

    @ttl.datamovement()
    def read() -> None:
        node_x, node_y = ttl.node(dims=2)
        for row in range(rows):
            top = (node_y * rows + row) * BLOCK
            for column in range(columns):
                left = (node_x * columns + column) * BLOCK
                with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                    a_tx = ttl.copy(a[top : top + BLOCK, left : left + BLOCK], a_blk)
                    b_tx = ttl.copy(b[top : top + BLOCK, left : left + BLOCK], b_blk)
                    a_tx.wait()
                    b_tx.wait()
                with c_dfb.reserve() as c_blk:
                    c_tx = ttl.copy(c[top : top + BLOCK, left : left + BLOCK], c_blk)
                    c_tx.wait()

    @ttl.compute()
    def compute() -> None:
        for _ in range(rows * columns):
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, c_dfb.wait() as c_blk:
                with y_dfb.reserve() as y_blk:
                    product = a_blk * b_blk
                    y_blk.store(ttl.math.relu(product + c_blk))

    @ttl.datamovement()
    def write() -> None:
        node_x, node_y = ttl.node(dims=2)
        for row in range(rows):
            top = (node_y * rows + row) * BLOCK
            for column in range(columns):
                left = (node_x * columns + column) * BLOCK
                with y_dfb.wait() as y_blk:
                    y_tx = ttl.copy(y_blk, y[top : top + BLOCK, left : left + BLOCK])
                    y_tx.wait()


def random_tensor(shape: tuple[int, int], device: ttnn.Device, seed: int) -> ttnn.Tensor:
    """Made on the host, since Tenstorrent's simulator cannot run `ttnn.rand`."""
    from random import Random

    uniform = Random(seed).uniform
    values = [uniform(-1, 1) for _ in range(shape[0] * shape[1])]
    return ttnn.from_buffer(values, shape, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (512, 512)
    a, b, c = (random_tensor(shape, device, seed) for seed in (1, 2, 3))
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)

    multiply_add(a, b, c, y)

    last_rows = zip(*(tensor.to_list()[-1] for tensor in (a, b, c, y)), strict=True)
    error = max(abs(max(a * b + c, 0) - y) for a, b, c, y in last_rows)
    print(f"largest error in the last row: {error:.4f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
