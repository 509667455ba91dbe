"""A small model that keeps a tensor in L1 for too long, to explore with `ttl-trace memory`.

ttlc --report examples/memory.py
ttl-trace memory
"""

import ttl
import ttnn

TILE = 32
BLOCK = 2  # tiles on each side of a block


@ttl.operation(grid=(2, 2))
def square(x: ttnn.Tensor, y: ttnn.Tensor) -> None:
    grid_columns, grid_rows = ttl.grid_size(dims=2)
    rows = x.shape[0] // TILE // BLOCK // grid_rows
    columns = x.shape[1] // TILE // BLOCK // grid_columns
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(BLOCK, BLOCK), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=2)

    @ttl.datamovement()
    def read() -> None:
        node_x, node_y = ttl.node(dims=2)
        for row in range(rows):
            for column in range(columns):
                top = (node_y * rows + row) * BLOCK
                left = (node_x * columns + column) * BLOCK
                with x_dfb.reserve() as block:
                    ttl.copy(x[top : top + BLOCK, left : left + BLOCK], block).wait()

    @ttl.compute()
    def compute() -> None:
        for _ in range(rows * columns):
            with x_dfb.wait() as value, y_dfb.reserve() as result:
                result.store(value * value)

    @ttl.datamovement()
    def write() -> None:
        node_x, node_y = ttl.node(dims=2)
        for row in range(rows):
            for column in range(columns):
                top = (node_y * rows + row) * BLOCK
                left = (node_x * columns + column) * BLOCK
                with y_dfb.wait() as block:
                    ttl.copy(block, y[top : top + BLOCK, left : left + BLOCK]).wait()


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape, tiled, l1 = (512, 512), ttnn.TILE_LAYOUT, ttnn.L1_MEMORY_CONFIG
    grid, by_height = ttnn.CoreGrid(x=8, y=1), ttnn.ShardStrategy.HEIGHT

    x = ttnn.full(shape, 0.75, ttnn.bfloat16, tiled, device)
    sharded = ttnn.to_memory_config(x, ttnn.create_sharded_memory_config(shape, grid, by_height))
    squares = ttnn.zeros(shape, ttnn.bfloat16, tiled, device, l1)
    square(sharded, squares)
    # `sharded` is not read again, so this is the place for ttnn.deallocate(sharded).
    fourths = ttnn.zeros(shape, ttnn.bfloat16, tiled, device, l1)
    square(squares, fourths)
    ttnn.deallocate(squares)

    total = ttnn.add(fourths, x, memory_config=l1)
    print(f"x ** 4 + x begins with {total.to_list()[0][0]:.3f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
