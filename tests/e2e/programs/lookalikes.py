"""One operation whose flags make it look like a kind of waste, or hide one."""

import sys

import ttl
import ttnn

CASE = sys.argv[1]
GRID = {"one_row_writes": (8, 8), "in_l1": (8, 8), "recurrence": (1, 1)}.get(CASE, (4, 2))
STEPS = 32
device = ttnn.open_device(device_id=0)
place = ttnn.L1_MEMORY_CONFIG if CASE == "in_l1" else ttnn.DRAM_MEMORY_CONFIG


def tiles(rows, columns):
    shape = (32 * rows, 32 * columns)
    return ttnn.zeros(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device, memory_config=place)


def fetch(tile, block):
    ttl.copy(tile, block).wait()


@ttl.operation(grid=GRID)
def rows(x, bias, y):
    x_dfb, other, state, y_dfb = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(4))

    def own_row():
        return ttl.node(dims=2)[0] if CASE in ("one_row_writes", "rewrites") else ttl.node(dims=1)

    @ttl.datamovement()
    def read():
        with state.reserve() as block:
            if CASE == "small_shared_input":
                fetch(bias[0, 0], block)
            else:
                fetch(x[own_row(), STEPS], block)
        for step in range(STEPS):
            with x_dfb.reserve() as block:
                fetch(x[own_row(), step], block)
            if CASE == "two_buffers":
                with other.reserve() as block:
                    fetch(x[own_row(), step], block)

    @ttl.compute()
    def compute():
        with state.wait() as first:
            if CASE == "recurrence":
                with other.reserve() as kept:
                    kept.store(first)
        for _ in range(STEPS):
            with x_dfb.wait() as block, y_dfb.reserve() as result:
                if CASE == "recurrence":
                    with other.wait() as old, other.reserve() as new:
                        new.store(block + old)
                        result.store(block + old)
                elif CASE == "two_buffers":
                    with other.wait() as again:
                        result.store(ttl.math.exp(block) + again)
                elif CASE in ("in_l1", "small_shared_input"):
                    result.store(block + block)
                else:
                    result.store(ttl.math.exp(ttl.math.exp(block)))

    @ttl.datamovement()
    def write():
        row = 0 if CASE == "same_output" else own_row()
        for step in range(STEPS):
            with y_dfb.wait() as result:
                if CASE != "one_row_writes" or ttl.node(dims=2)[1] == 0:
                    ttl.copy(result, y[row, 0 if CASE == "rewrites" else step]).wait()


rows(tiles(64, STEPS + 1), tiles(1, 1), tiles(64, STEPS))
