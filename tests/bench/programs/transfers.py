"""Launches that move one tile at a time on the full grid: `transfers.py SHAPE [SCALE]`.

At a scale of 1 each has over a million transfers. It prints the call's time and a digest of its
result.
"""

import hashlib
import sys
import time

import numpy as np

import ttl
import ttnn

TILE = 32
device = ttnn.open_device(device_id=0)
random = np.random.default_rng(0)


def tiles(rows, columns):
    values = random.random((TILE * rows, TILE * columns), dtype=np.float32) - 0.5
    return ttnn.from_torch(values, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


def buffer(like, columns=1):
    return ttl.make_dataflow_buffer_like(like, shape=(1, columns), block_count=2)


def extent(tensor):
    return tensor.shape[0] // TILE, tensor.shape[1] // TILE


def elementwise(scale):
    """A barrier follows each tile, so each node has one read under way."""
    passes = round(64 * scale)

    @ttl.operation(grid="full")
    def elementwise(a, b, c, y):
        (rows, columns), nodes = extent(y), ttl.grid_size(dims=1)
        a_dfb, b_dfb, c_dfb, y_dfb = (buffer(it) for it in (a, b, c, y))

        @ttl.datamovement()
        def read():
            for _ in range(passes):
                for tile in range(ttl.node(dims=1), rows * columns, nodes):
                    row, column = tile // columns, tile % columns
                    with a_dfb.reserve() as a_blk:
                        ttl.copy(a[row, column], a_blk).wait()
                    with b_dfb.reserve() as b_blk:
                        ttl.copy(b[row, column], b_blk).wait()
                    with c_dfb.reserve() as c_blk:
                        ttl.copy(c[row, column], c_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(passes):
                for _ in range(ttl.node(dims=1), rows * columns, nodes):
                    with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, c_dfb.wait() as c_blk:
                        with y_dfb.reserve() as y_blk:
                            y_blk.store(a_blk * b_blk + c_blk)

        @ttl.datamovement()
        def write():
            for _ in range(passes):
                for tile in range(ttl.node(dims=1), rows * columns, nodes):
                    with y_dfb.wait() as y_blk:
                        ttl.copy(y_blk, y[tile // columns, tile % columns]).wait()

    return elementwise, [tiles(64, 64) for _ in range(4)]


def matmul(scale):
    """Each product of two tiles reads both, and its sum goes through a buffer."""

    @ttl.operation(grid="full")
    def matmul(a, b, y):
        (rows, columns), inner, nodes = extent(y), extent(a)[1], ttl.grid_size(dims=1)
        a_dfb, b_dfb, sum_dfb, y_dfb = (buffer(it) for it in (a, b, y, y))

        @ttl.datamovement()
        def read():
            for tile in range(ttl.node(dims=1), rows * columns, nodes):
                for k in range(inner):
                    with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                        left = ttl.copy(a[tile // columns, k], a_blk)
                        right = ttl.copy(b[k, tile % columns], b_blk)
                        left.wait()
                        right.wait()

        @ttl.compute()
        def compute():
            for _ in range(ttl.node(dims=1), rows * columns, nodes):
                with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, sum_dfb.reserve() as total:
                    total.store(a_blk @ b_blk)
                for _ in range(inner - 1):
                    with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, sum_dfb.wait() as before:
                        with sum_dfb.reserve() as total:
                            total.store(before + a_blk @ b_blk)
                with sum_dfb.wait() as total, y_dfb.reserve() as y_blk:
                    y_blk.store(total)

        @ttl.datamovement()
        def write():
            for tile in range(ttl.node(dims=1), rows * columns, nodes):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[tile // columns, tile % columns]).wait()

    rows = round(80 * scale)
    return matmul, [tiles(rows, 80), tiles(80, 80), tiles(rows, 80)]


def rows(scale):
    """A barrier follows each row of tiles, so each node has many transfers under way."""
    passes, width = round(64 * scale), 32

    @ttl.operation(grid="full")
    def rows(x, y):
        height, nodes, block = extent(x)[0], ttl.grid_size(dims=1), buffer(x, width)

        @ttl.datamovement()
        def read():
            for _ in range(passes):
                for row in range(ttl.node(dims=1), height, nodes):
                    with block.reserve() as x_blk:
                        ttl.copy(x[row, 0:width], x_blk).wait()

        @ttl.compute()
        def compute():
            pass

        @ttl.datamovement()
        def write():
            for _ in range(passes):
                for row in range(ttl.node(dims=1), height, nodes):
                    with block.wait() as y_blk:
                        ttl.copy(y_blk, y[row, 0:width]).wait()

    return rows, [tiles(256, width) for _ in range(2)]


def pipes(scale):
    """The first node of each row reads tiles and multicasts them along its row."""
    passes, width = round(128 * scale), 64
    size = device.compute_with_storage_grid_size()

    @ttl.operation(grid=(size.x, size.y))
    def pipes(x, y):
        sent, x_dfb, y_dfb = (buffer(x) for _ in range(3))
        net = ttl.PipeNet([ttl.Pipe((0, row), (slice(0, size.x), row)) for row in range(size.y)])

        @ttl.datamovement()
        def read():
            for step in range(passes * width):

                def send(pipe, step=step):
                    with sent.reserve() as block:
                        ttl.copy(x[ttl.node(dims=2)[1], step % width], block).wait()
                        ttl.copy(block, pipe).wait()
                    with sent.wait():
                        pass

                def receive(pipe):
                    with x_dfb.reserve() as x_blk:
                        ttl.copy(pipe, x_blk).wait()

                net.if_src(send)
                net.if_dst(receive)

        @ttl.compute()
        def compute():
            for _ in range(passes * width):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(x_blk + x_blk)

        @ttl.datamovement()
        def write():
            for step in range(passes * width):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[ttl.node(dims=1), step % width]).wait()

    return pipes, [tiles(size.y, width), tiles(size.x * size.y, width)]


SHAPES = {shape.__name__: shape for shape in (elementwise, matmul, rows, pipes)}
operation, tensors = SHAPES[sys.argv[1]](float(sys.argv[2]) if sys.argv[2:] else 1)
start = time.perf_counter()
operation(*tensors)
print(f"operation took {time.perf_counter() - start} s")
result = tensors[-1].to_numpy()
print("digest", hashlib.sha256(result.tobytes()).hexdigest()[:16])
