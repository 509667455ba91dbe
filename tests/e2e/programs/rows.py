"""Four nodes copy a row-major tensor, each a part of every row. The argument says which part."""

import sys

import ttl
import ttnn

ROWS, PART = 64, 96
STEP = {"own": PART, "unaligned": PART + 1, "overlapping": PART - 1, "same": 0}[sys.argv[1]]


@ttl.operation(grid=(4, 1))
def parts(x, y):
    dfb = ttl.make_dataflow_buffer_like(x, shape=(PART,))

    @ttl.datamovement()
    def read():
        first = STEP * ttl.node(dims=1)
        for row in range(ROWS):
            with dfb.reserve() as block:
                ttl.copy(x[row, first : first + PART], block).wait()

    @ttl.compute()
    def compute():
        pass

    @ttl.datamovement()
    def write():
        first = STEP * ttl.node(dims=1)
        for row in range(ROWS):
            with dfb.wait() as block:
                ttl.copy(block, y[row, first : first + PART]).wait()


with ttnn.manage_device(0) as device:
    memory = ttnn.L1_MEMORY_CONFIG if "l1" in sys.argv else ttnn.DRAM_MEMORY_CONFIG
    shape = (ROWS, 5 * PART)
    parts(*(ttnn.zeros(shape, ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT, device, memory) for _ in "xy"))
