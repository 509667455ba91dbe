"""Softmax along the rows of a matrix. Each node takes whole rows of tiles.

ttlc --auto-profile examples/softmax.py
"""

import ttl
import ttnn

TILE = 32


@ttl.operation(grid="full")
def softmax(x: ttnn.Tensor, y: ttnn.Tensor) -> None:
    rows, width = x.shape[0] // TILE, x.shape[1] // TILE
    nodes = ttl.grid_size(dims=1)

    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, width), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, width), block_count=2)

    @ttl.datamovement()
    def read() -> None:
        for row in range(ttl.node(dims=1), rows, nodes):
            with x_dfb.reserve() as x_blk:
                ttl.copy(x[row, :], x_blk).wait()

    @ttl.compute()
    def compute() -> None:
        for _ in range(ttl.node(dims=1), rows, nodes):
            with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                largest = ttl.math.reduce_max(x_blk, dims=[1], shape=(1, 1))
                shifted = x_blk - ttl.block.broadcast(largest, dims=[1], shape=x_blk.shape)
                powers = ttl.math.exp(shifted)
                total = ttl.math.reduce_sum(powers, dims=[1], shape=(1, 1))
                scale = ttl.math.recip(total)
                y_blk.store(powers * ttl.block.broadcast(scale, dims=[1], shape=x_blk.shape))

    @ttl.datamovement()
    def write() -> None:
        for row in range(ttl.node(dims=1), rows, nodes):
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[row, :]).wait()


def random_tensor(shape: tuple[int, int], device: ttnn.Device, seed: int) -> ttnn.Tensor:
    """Made on the host, since Tenstorrent's simulator cannot run `ttnn.rand`."""
    from random import Random

    uniform = Random(seed).uniform
    values = [uniform(-4, 4) for _ in range(shape[0] * shape[1])]
    return ttnn.from_buffer(values, shape, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (4096, 256)
    x = random_tensor(shape, device, seed=1)
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    softmax(x, y)
    print(f"the last row adds up to {sum(y.to_list()[-1]):.2f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
