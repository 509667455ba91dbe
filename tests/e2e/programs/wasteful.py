"""Kernels that waste something. Each is launched as it is, and then with the waste taken out."""

import sys

import ttl
import ttnn

device = ttnn.open_device(device_id=0)


def tiles(rows, columns):
    return ttnn.zeros((32 * rows, 32 * columns), ttnn.bfloat16, ttnn.TILE_LAYOUT, device)


def buffer(like, rows, columns):
    return ttl.make_dataflow_buffer_like(like, shape=(rows, columns))


def duplicate_work(mended, grid=(8, 8), forgotten=1):
    """The nodes along one axis all do the same rows."""
    workers = grid[0] * grid[1] if mended else grid[1 - forgotten]

    @ttl.operation(grid=grid)
    def negate(x, y):
        x_dfb, y_dfb = buffer(x, 1, 8), buffer(y, 1, 8)

        def first_row():
            return ttl.node(dims=1) if mended else ttl.node(dims=2)[1 - forgotten]

        @ttl.datamovement()
        def read():
            for row in range(first_row(), 128, workers):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[row, 0:8], x_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(128 // workers):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(-x_blk)

        @ttl.datamovement()
        def write():
            for row in range(first_row(), 128, workers):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row, 0:8]).wait()

    negate(tiles(128, 8), tiles(128, 8))


def duplicate_columns(mended):
    duplicate_work(mended, grid=(4, 2), forgotten=0)


def shared_input(mended):
    """Every node adds up all of `w`."""

    @ttl.operation(grid=(8, 8))
    def total(w, y):
        w_dfb, y_dfb = buffer(w, 1, 16), buffer(y, 1, 16)
        net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(slice(0, 8), slice(0, 8)))])

        @ttl.datamovement()
        def read():
            for row in range(12):
                with w_dfb.reserve() as w_blk:

                    def send(pipe, row=row, w_blk=w_blk):
                        ttl.copy(w[row, 0:16], w_blk).wait()
                        ttl.copy(w_blk, pipe).wait()

                    if mended:
                        net.if_src(send)
                        net.if_dst(lambda pipe, w_blk=w_blk: ttl.copy(pipe, w_blk).wait())
                    else:
                        ttl.copy(w[row, 0:16], w_blk).wait()

        @ttl.compute()
        def compute():
            with y_dfb.reserve() as y_blk:
                with w_dfb.wait() as w_blk:
                    y_blk.store(w_blk)
                for _ in range(11):
                    with w_dfb.wait() as w_blk:
                        y_blk += w_blk

        @ttl.datamovement()
        def write():
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[ttl.node(dims=1), 0:16]).wait()

    total(tiles(12, 16), tiles(64, 16))


def repeated_reads(mended):
    """The same bias is added to every row."""

    @ttl.operation(grid=(1, 1))
    def add_bias(x, bias, y):
        x_dfb, bias_dfb, y_dfb = (buffer(x, 1, 32) for _ in range(3))

        @ttl.datamovement()
        def read():
            for row in range(16):
                if row == 0 or not mended:
                    with bias_dfb.reserve() as bias_blk:
                        ttl.copy(bias[0, 0:32], bias_blk).wait()
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[row, 0:32], x_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(1 if mended else 16):
                with bias_dfb.wait() as bias_blk:
                    for _ in range(16 if mended else 1):
                        with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                            y_blk.store(x_blk + bias_blk)

        @ttl.datamovement()
        def write():
            for row in range(16):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row, 0:32]).wait()

    add_bias(tiles(16, 32), tiles(1, 32), tiles(16, 32))


def small_blocks(mended):
    """Each tile goes through four short steps, one after the other."""
    width = 4 if mended else 1

    @ttl.operation(grid=(1, 1))
    def polynomial(x, y):
        x_dfb, step, y_dfb = (buffer(x, 1, width) for _ in range(3))

        @ttl.datamovement()
        def read():
            for left in range(0, 64, width):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[0, left : left + width], x_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(64 // width):
                with x_dfb.wait() as x_blk:
                    with step.reserve() as first:
                        first.store(x_blk * x_blk)
                    for _ in range(6):
                        with step.wait() as old, step.reserve() as new:
                            new.store(old + x_blk)
                    with step.wait() as last, y_dfb.reserve() as y_blk:
                        y_blk.store(last * x_blk)

        @ttl.datamovement()
        def write():
            for left in range(0, 64, width):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[0, left : left + width]).wait()

    polynomial(tiles(1, 64), tiles(1, 64))


def split_block(mended):
    """All of the work is one block."""
    rows = 2 if mended else 8

    @ttl.operation(grid=(1, 1))
    def negate(x, y):
        x_dfb, y_dfb = buffer(x, rows, 8), buffer(y, rows, 8)

        @ttl.datamovement()
        def read():
            for top in range(0, 8, rows):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[top : top + rows, 0:8], x_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(8 // rows):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(x_blk + x_blk)

        @ttl.datamovement()
        def write():
            for top in range(0, 8, rows):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[top : top + rows, 0:8]).wait()

    negate(tiles(8, 8), tiles(8, 8))


def repeated_math(mended):
    """Each row is scaled by the same function of one block."""

    @ttl.operation(grid=(1, 1))
    def scale(x, angle, y):
        x_dfb, angle_dfb, y_dfb = (buffer(x, 1, 4) for _ in range(3))

        @ttl.datamovement()
        def read():
            with angle_dfb.reserve() as angle_blk:
                ttl.copy(angle[0, 0:4], angle_blk).wait()
            for row in range(16):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[row, 0:4], x_blk).wait()

        @ttl.compute()
        def compute():
            with angle_dfb.wait() as angle_blk:
                if mended:
                    factor = ttl.math.exp(ttl.math.cos(angle_blk))
                for _ in range(16):
                    with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                        if mended:
                            y_blk.store(x_blk * factor)
                        else:
                            y_blk.store(x_blk * ttl.math.exp(ttl.math.cos(angle_blk)))

        @ttl.datamovement()
        def write():
            for row in range(16):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row, 0:4]).wait()

    scale(tiles(16, 4), tiles(1, 4), tiles(16, 4))


def one_bank_at_a_time(mended):
    """All nodes are at the same column of tensors whose rows begin in the same bank."""

    @ttl.operation(grid=(8, 6))
    def move(x, y):
        x_dfb = buffer(x, 1, 1)

        @ttl.datamovement()
        def read():
            for step in range(24):
                with x_dfb.reserve() as x_blk:
                    node = ttl.node(dims=1)
                    ttl.copy(
                        x[node, step % 8 * 12 + (step // 8 + node * mended) % 12], x_blk
                    ).wait()

        @ttl.compute()
        def compute():
            pass

        @ttl.datamovement()
        def write():
            for _ in range(24):
                with x_dfb.wait():
                    pass

    move(tiles(48, 96), tiles(1, 1))


def lower_fidelity(mended):
    """Matmuls take more passes of the matrix unit than their data needs."""

    @ttl.operation(grid=(1, 1), math_fidelity="HiFi2" if mended else None)
    def square(x, y):
        x_dfb, y_dfb = buffer(x, 8, 8), buffer(y, 8, 8)

        @ttl.datamovement()
        def read():
            for row in range(0, 64, 8):
                with x_dfb.reserve() as x_blk:
                    ttl.copy(x[row : row + 8, 0:8], x_blk).wait()

        @ttl.compute()
        def compute():
            for _ in range(8):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    y_blk.store(x_blk @ x_blk)

        @ttl.datamovement()
        def write():
            for row in range(0, 64, 8):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row : row + 8, 0:8]).wait()

    square(tiles(64, 8), tiles(64, 8))


kernel = globals()[sys.argv[1]]
kernel(mended=False)
kernel(mended=True)
