"""A gate, y = silu(a) * b, with no hand-written threads. The compiler gives each line its RISC.

ttlc --auto-profile examples/unified.py
"""

import math

import ttl
import ttnn

TILE = 32
BLOCK = 2  # tiles on each side of a block


@ttl.operation()
def gate(a_dfb: ttl.DFB, b_dfb: ttl.DFB, y_dfb: ttl.DFB) -> None:
    """A part for other operations, since it takes buffers."""
    with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
        y_blk.store(ttl.math.silu(a_blk) * b_blk)


@ttl.operation(grid=(4, 4))
def gated(a: ttnn.Tensor, b: ttnn.Tensor, y: ttnn.Tensor) -> None:
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(BLOCK, BLOCK))
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(BLOCK, BLOCK))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK))
    rows, columns = (extent // TILE // BLOCK for extent in a.shape)

    for block in range(ttl.node(dims=1), rows * columns, ttl.grid_size(dims=1)):
        top, left = block // columns * BLOCK, block % columns * BLOCK
        with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
            ttl.copy(a[top : top + BLOCK, left : left + BLOCK], a_blk)
            ttl.copy(b[top : top + BLOCK, left : left + BLOCK], b_blk)
        gate(a_dfb, b_dfb, y_dfb)
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[top : top + BLOCK, left : left + BLOCK])


def random_tensor(shape: tuple[int, int], device: ttnn.Device, seed: int) -> ttnn.Tensor:
    """Made on the host, since Tenstorrent's simulator cannot run `ttnn.rand`."""
    from random import Random

    uniform = Random(seed).uniform
    values = [uniform(-1, 1) for _ in range(shape[0] * shape[1])]
    return ttnn.from_buffer(values, shape, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (512, 512)
    a, b = (random_tensor(shape, device, seed) for seed in (1, 2))
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)

    gated(a, b, y)

    last_rows = zip(*(tensor.to_list()[-1] for tensor in (a, b, y)), strict=True)
    error = max(abs(a / (1 + math.exp(-a)) * b - y) for a, b, y in last_rows)
    print(f"largest error in the last row: {error:.4f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
