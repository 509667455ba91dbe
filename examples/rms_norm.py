"""RMS norm, y = x / sqrt(mean(x * x) + epsilon) * weight, a row of tiles at a time.

ttlc --auto-profile examples/rms_norm.py
"""

import ttl
import ttnn

TILE = 32
EPSILON = 1e-5


@ttl.operation(grid="full")
def rms_norm(x: ttnn.Tensor, weight: ttnn.Tensor, y: ttnn.Tensor) -> None:
    rows, width = x.shape[0] // TILE, x.shape[1] // TILE
    nodes = ttl.grid_size(dims=1)

    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, width), block_count=2)
    weight_dfb = ttl.make_dataflow_buffer_like(weight, shape=(1, width), block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, width), block_count=2)

    @ttl.datamovement()
    def read() -> None:
        with weight_dfb.reserve() as weight_blk:
            ttl.copy(weight[0, :], weight_blk).wait()
        for row in range(ttl.node(dims=1), rows, nodes):
            with x_dfb.reserve() as x_blk:
                ttl.copy(x[row, :], x_blk).wait()

    @ttl.compute()
    def compute() -> None:
        with weight_dfb.wait() as weight_blk:
            for _ in range(ttl.node(dims=1), rows, nodes):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    squares = ttl.math.reduce_sum(x_blk * x_blk, dims=[1], shape=(1, 1))
                    scale = ttl.math.rsqrt(squares / x.shape[1] + EPSILON)
                    normed = x_blk * ttl.block.broadcast(scale, dims=[1], shape=x_blk.shape)
                    weights = ttl.block.broadcast(weight_blk, dims=[0], shape=x_blk.shape)
                    y_blk.store(normed * weights)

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
    weight = ttnn.full((1, shape[1]), 1.0, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    rms_norm(x, weight, y)
    squares = [value * value for value in y.to_list()[-1]]
    print(f"the last row's mean square is {sum(squares) / len(squares):.2f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
