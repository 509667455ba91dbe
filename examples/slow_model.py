"""A model of four layers, in which one op takes most of the time. docs/a-slow-model.md finds it.

ttlc --report examples/slow_model.py
ttl-trace ops
"""

import ttl
import ttnn
from tracy import signpost

TILE = 32
TOKENS, WIDTH = 512, 128
LAYERS = 4
PASSES = 3


@ttl.operation(grid=(8, 2))
def matmul(x: ttnn.Tensor, weight: ttnn.Tensor, y: ttnn.Tensor) -> None:
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, WIDTH // TILE))
    weight_dfb = ttl.make_dataflow_buffer_like(weight, shape=(WIDTH // TILE, WIDTH // TILE))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, WIDTH // TILE))
    for row in range(ttl.node(dims=1), TOKENS // TILE, ttl.grid_size(dims=1)):
        with x_dfb.reserve() as x_blk, weight_dfb.reserve() as weight_blk:
            ttl.copy(x[row, :], x_blk)
            ttl.copy(weight[:, :], weight_blk)
        with x_dfb.wait() as x_blk, weight_dfb.wait() as weight_blk, y_dfb.reserve() as y_blk:
            y_blk.store(x_blk @ weight_blk)
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[row, :])


@ttl.operation(grid=(1, 1))
def silu(x: ttnn.Tensor, y: ttnn.Tensor) -> None:
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, WIDTH // TILE))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, WIDTH // TILE))
    for row in range(ttl.node(dims=1), TOKENS // TILE, ttl.grid_size(dims=1)):
        with x_dfb.reserve() as x_blk:
            ttl.copy(x[row, :], x_blk)
        with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
            y_blk.store(ttl.math.silu(x_blk))
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[row, :])


@ttl.operation(grid=(8, 2))
def softmax(x: ttnn.Tensor, y: ttnn.Tensor) -> None:
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, WIDTH // TILE))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, WIDTH // TILE))
    for row in range(ttl.node(dims=1), TOKENS // TILE, ttl.grid_size(dims=1)):
        with x_dfb.reserve() as x_blk:
            ttl.copy(x[row, :], x_blk)
        with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
            powers = ttl.math.exp(x_blk)
            scale = ttl.math.recip(ttl.math.reduce_sum(powers, dims=[1], shape=(1, 1)))
            y_blk.store(powers * ttl.block.broadcast(scale, dims=[1], shape=x_blk.shape))
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[row, :])


def main() -> None:
    device = ttnn.open_device(device_id=0)

    def full(rows: int, value: float) -> ttnn.Tensor:
        return ttnn.full((rows, WIDTH), value, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)

    x, hidden, scores = (full(TOKENS, 0.5) for _ in range(3))
    weight = full(WIDTH, 1 / WIDTH)
    for _ in range(PASSES):
        for _ in range(LAYERS):
            signpost("layer start")
            matmul(x, weight, hidden)
            silu(hidden, x)
            signpost("layer end")
        signpost("head start")
        softmax(x, scores)
        signpost("head end")
    print(f"the last row adds up to {sum(scores.to_list()[-1]):.2f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
