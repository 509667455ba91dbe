"""A matmul in which one node of each row and column reads DRAM, and multicasts to the others.

ttlc --auto-profile examples/matmul_multicast.py
"""

import ttl
import ttnn

TILE = 32
BLOCK = 4  # tiles on each side of a block
SIDE = 4  # nodes on each side of the grid


@ttl.operation(grid=(SIDE, SIDE))
def matmul(a: ttnn.Tensor, b: ttnn.Tensor, y: ttnn.Tensor) -> None:
    stride = SIDE * BLOCK
    height, inner, width = a.shape[0] // TILE, a.shape[1] // TILE, b.shape[1] // TILE

    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(BLOCK, BLOCK), block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(BLOCK, BLOCK), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=2)

    along_rows = ttl.PipeNet([ttl.Pipe((0, row), (slice(1, SIDE), row)) for row in range(SIDE)])
    down_columns = ttl.PipeNet([ttl.Pipe((x, 0), (x, slice(1, SIDE))) for x in range(SIDE)])

    def share(net: ttl.PipeNet, tiles: ttnn.Tensor, block: ttl.TensorBlock) -> None:
        def send(pipe: ttl.SrcPipeIdentity) -> None:
            ttl.copy(tiles, block).wait()
            ttl.copy(block, pipe).wait()

        def receive(pipe: ttl.DstPipeIdentity) -> None:
            ttl.copy(pipe, block).wait()

        net.if_src(send)
        net.if_dst(receive)

    @ttl.datamovement()
    def read_a() -> None:
        _, node_y = ttl.node(dims=2)
        for top in range(node_y * BLOCK, height, stride):
            for _ in range(width // stride):
                for k in range(0, inner, BLOCK):
                    with a_dfb.reserve() as a_blk:
                        share(along_rows, a[top : top + BLOCK, k : k + BLOCK], a_blk)

    @ttl.compute()
    def compute() -> None:
        for _ in range((height // stride) * (width // stride)):
            with y_dfb.reserve() as y_blk:
                for _ in range(inner // BLOCK):
                    with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk:
                        y_blk += a_blk @ b_blk

    @ttl.datamovement()
    def read_b_write_y() -> None:
        node_x, node_y = ttl.node(dims=2)
        for top in range(node_y * BLOCK, height, stride):
            for left in range(node_x * BLOCK, width, stride):
                for k in range(0, inner, BLOCK):
                    with b_dfb.reserve() as b_blk:
                        share(down_columns, b[k : k + BLOCK, left : left + BLOCK], b_blk)
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[top : top + BLOCK, left : left + BLOCK]).wait()


def random_tensor(shape: tuple[int, int], device: ttnn.Device, seed: int) -> ttnn.Tensor:
    """Made on the host, since Tenstorrent's simulator cannot run `ttnn.rand`."""
    from random import Random

    uniform = Random(seed).uniform
    values = [uniform(0, 1) for _ in range(shape[0] * shape[1])]
    return ttnn.from_buffer(values, shape, ttnn.bfloat16, device, ttnn.TILE_LAYOUT)


def main() -> None:
    device = ttnn.open_device(device_id=0)
    shape = (1024, 1024)
    a, b = (random_tensor(shape, device, seed) for seed in (1, 2))
    y = ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    matmul(a, b, y)
    expected = sum(left * row[-1] for left, row in zip(a.to_list()[-1], b.to_list(), strict=True))
    print(f"the last element is {y.to_list()[-1][-1]:.0f}, and should be about {expected:.0f}")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
