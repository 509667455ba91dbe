"""Kernels with lines that can be taken out, each marked `# removable`. The argument names one."""

import sys

import ttl
import ttnn

device = ttnn.open_device(device_id=0)


def tiles(rows, columns):
    return ttnn.zeros((32 * rows, 32 * columns), ttnn.bfloat16, ttnn.TILE_LAYOUT, device)


def buffer(like, rows, columns, blocks=2):
    return ttl.make_dataflow_buffer_like(like, shape=(rows, columns), block_count=blocks)


def add(grid, side, steps, blocks=2):
    @ttl.operation(grid=grid)
    def add(a, b, y):
        a_dfb, b_dfb, y_dfb = (buffer(it, side, side, blocks) for it in (a, b, y))

        @ttl.datamovement()
        def read():
            top = ttl.node(dims=1) * side
            for left in range(0, steps * side, side):
                with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                    ttl.copy(a[top : top + side, left : left + side], a_blk).wait()  # removable
                    ttl.copy(b[top : top + side, left : left + side], b_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(steps):
                with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(a_blk + b_blk)  # removable

        @ttl.datamovement()
        def write():
            top = ttl.node(dims=1) * side
            for left in range(0, steps * side, side):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[top : top + side, left : left + side]).wait()  # removable

    add(*(tiles(grid[0] * grid[1] * side, steps * side) for _ in range(3)))


def functions(grid, width, steps):
    @ttl.operation(grid=grid)
    def functions(x, y):
        x_dfb, middle, y_dfb = (buffer(x, 1, width) for _ in range(3))

        @ttl.datamovement()
        def read():
            row = ttl.node(dims=1)
            for left in range(0, steps * width, width):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[row, left : left + width], x_blk).wait()  # removable

        @ttl.compute()
        def compute():
            for _ in range(steps):
                with x_dfb.wait() as x_blk, middle.reserve() as first:
                    first.store(ttl.math.sigmoid(x_blk))  # removable
                with middle.wait() as first, y_dfb.reserve() as y_blk:
                    y_blk.store(ttl.math.exp(first))  # removable

        @ttl.datamovement()
        def write():
            row = ttl.node(dims=1)
            for left in range(0, steps * width, width):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row, left : left + width]).wait()

    functions(*(tiles(grid[0] * grid[1], steps * width) for _ in range(2)))


def small_steps():
    @ttl.operation(grid=(1, 1))
    def small_steps(x):
        row, column = buffer(x, 1, 4), buffer(x, 4, 1)
        product, shifted, result = (buffer(x, 1, 1) for _ in range(3))

        @ttl.datamovement()
        def read():
            with row.reserve() as a:
                ttl.copy(x[0, 0:4], a).wait()

        @ttl.compute()
        def compute():
            with row.wait() as a:
                for _ in range(100):
                    with column.reserve() as c:
                        c.store(ttl.block.transpose(a))  # removable
                    with column.wait() as c, product.reserve() as p:
                        p.store(a @ c)  # removable
                    with product.wait() as p, shifted.reserve() as s:
                        s.store(p * p + p)  # removable
                    with shifted.wait() as s, result.reserve() as out:
                        out.store(s)  # removable

        @ttl.datamovement()
        def write():
            for _ in range(100):
                with result.wait():
                    pass

    small_steps(tiles(1, 4))


def late_input():
    @ttl.operation(grid=(1, 1))
    def late_input(x, y):
        x_dfb, middle, y_dfb = (buffer(x, 2, 4) for _ in range(3))

        @ttl.datamovement()
        def read():
            with x_dfb.reserve() as x_blk:
                for _ in range(7):
                    ttl.copy(x[0:2, 0:4], x_blk).wait()  # removable

        @ttl.compute()
        def compute():
            with x_dfb.wait() as x_blk, middle.reserve() as kept:
                kept.store(x_blk)  # removable
            with middle.wait() as kept, y_dfb.reserve() as y_blk:
                y_blk.store(ttl.math.exp(kept))  # removable

        @ttl.datamovement()
        def write():
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[0:2, 0:4]).wait()

    late_input(tiles(2, 4), tiles(2, 4))


def two_matmuls(side, steps):
    @ttl.operation(grid=(1, 1))
    def two_matmuls(x, w, y):
        x_dfb, w_dfb, middle, y_dfb = (buffer(x, side, side) for _ in range(4))

        @ttl.datamovement()
        def read():
            for top in range(0, steps * side, side):
                with x_dfb.reserve() as x_blk, w_dfb.reserve() as w_blk:
                    ttl.copy(x[top : top + side, 0:side], x_blk).wait()
                    ttl.copy(w[top : top + side, 0:side], w_blk).wait()  # removable

        @ttl.compute()
        def compute():
            for _ in range(steps):
                with x_dfb.wait() as x_blk, w_dfb.wait() as w_blk:
                    with middle.reserve() as first:
                        first.store(x_blk @ w_blk)  # removable
                    with middle.wait() as first, y_dfb.reserve() as y_blk:
                        y_blk.store(first @ w_blk)  # removable

        @ttl.datamovement()
        def write():
            for top in range(0, steps * side, side):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[top : top + side, 0:side]).wait()

    two_matmuls(*(tiles(steps * side, side) for _ in range(3)))


def broadcast(steps):
    @ttl.operation(grid=(8, 1))
    def broadcast(x, y):
        x_dfb, sent, y_dfb = (buffer(x, 1, 4) for _ in range(3))
        net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(slice(0, 8), 0))])

        @ttl.datamovement()
        def read():
            for left in range(0, 4 * steps, 4):

                def send(pipe, left=left):
                    with sent.reserve() as block:
                        ttl.copy(x[0, left : left + 4], block).wait()  # removable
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
            for _ in range(steps):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(ttl.math.exp(x_blk))  # removable

        @ttl.datamovement()
        def write():
            row = ttl.node(dims=1)
            for left in range(0, 4 * steps, 4):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row, left : left + 4]).wait()  # removable

    broadcast(tiles(1, 4 * steps), tiles(8, 4 * steps))


KERNELS = {
    "add_single_tiles": lambda: add((1, 1), 1, 100),
    "add_in_turns": lambda: add((1, 1), 4, 20, blocks=1),
    "add_on_a_row": lambda: add((8, 1), 2, 30),
    "add_on_all_nodes": lambda: add((8, 8), 2, 16),
    "add_on_a_square": lambda: add((4, 4), 4, 13),
    "add_on_a_column": lambda: add((1, 8), 4, 13),
    "functions_on_half_the_nodes": lambda: functions((8, 4), 2, 25),
    "functions_of_single_tiles": lambda: functions((1, 1), 1, 100),
    "functions_on_all_nodes": lambda: functions((8, 8), 4, 12),
    "small_steps": small_steps,
    "late_input": late_input,
    "two_small_matmuls": lambda: two_matmuls(2, 40),
    "two_large_matmuls": lambda: two_matmuls(4, 10),
    "broadcast": lambda: broadcast(30),
}
for name in sys.argv[1:] or KERNELS:
    KERNELS[name]()
