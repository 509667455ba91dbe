"""A gated activation, y = silu(x + bias) * gate, with signposts around its parts.

ttlc --signpost-profile examples/signposts.py
"""

import ttl
import ttnn

TILE = 32
BLOCK = 4  # tiles on each side of a block


@ttl.operation(grid=(1, 1))
def gated(x: ttnn.Tensor, bias: ttnn.Tensor, gate: ttnn.Tensor, y: ttnn.Tensor) -> None:
    height = x.shape[0] // TILE

    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(BLOCK, BLOCK), block_count=2)
    bias_dfb = ttl.make_dataflow_buffer_like(bias, shape=(1, BLOCK), block_count=1)
    gate_dfb = ttl.make_dataflow_buffer_like(gate, shape=(BLOCK, BLOCK), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=2)

    @ttl.datamovement()
    def read() -> None:
        with bias_dfb.reserve() as bias_blk:
            ttl.copy(bias[0, :], bias_blk).wait()
        for top in range(0, height, BLOCK):
            with x_dfb.reserve() as x_blk, gate_dfb.reserve() as gate_blk:
                with ttl.signpost("load"):
                    x_tx = ttl.copy(x[top : top + BLOCK, :], x_blk)
                    gate_tx = ttl.copy(gate[top : top + BLOCK, :], gate_blk)
                    x_tx.wait()
                    gate_tx.wait()

    @ttl.compute()
    def compute() -> None:
        with bias_dfb.wait() as bias_blk:
            for _ in range(height // BLOCK):
                with x_dfb.wait() as x_blk, gate_dfb.wait() as gate_blk, y_dfb.reserve() as y_blk:
                    with ttl.signpost("math"):
                        with ttl.signpost("bias"):
                            biased = x_blk + ttl.block.broadcast(bias_blk, [0], x_blk.shape)
                        with ttl.signpost("activation"):
                            active = ttl.math.silu(biased)
                        with ttl.signpost("gate"):
                            y_blk.store(active * gate_blk)

    @ttl.datamovement()
    def write() -> None:
        for top in range(0, height, BLOCK):
            with y_dfb.wait() as y_blk, ttl.signpost("save"):
                ttl.copy(y_blk, y[top : top + BLOCK, :]).wait()


def random_tensor(shape: tuple[int, int], device: ttnn.Device, seed: int) -> ttnn.Tensor:
    """Made on the host, since Tenstorrent's simulator cannot run `ttnn.rand`."""
    from random import Random

    uniform = Random(seed).uniform
    values = [uniform(0, 1) for _ in range(shape[0] * shape[1])]
    return ttnn.from_buffer(values, shape, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (1024, BLOCK * TILE)
    x, gate = (random_tensor(shape, device, seed) for seed in (1, 2))
    bias = random_tensor((1, shape[1]), device, seed=3)
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    gated(x, bias, gate, y)
    print(f"the last element is {y.to_list()[-1][-1]:.3f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
