"""One operation with each kind of row-major copy, element access and late check."""

import ttl
import ttnn


@ttl.operation(grid=(1, 1))
def rows_and_elements(x, shards):
    x_dfb, y_dfb = (ttl.make_dataflow_buffer_like(x, shape=(2, 32)) for _ in range(2))

    @ttl.datamovement()
    def read():
        with x_dfb.reserve() as block:
            ttl.copy(x[0:2, 0:32], block).wait()
            row = (ttl.read_index(block, 0, 0) * 3 + 1 - 1) // -2 * -1
            ttl.copy(shards[row : row + 2, 3:35], block).wait()
            a, b = ttl.raw_element_read(block, 0, row), ttl.raw_element_read(block, 1, 1)
            ttl.raw_element_write(block, 0, 0, a if a < b or a <= 0.5 or a == row else b)
            print(a, block, x)

    @ttl.compute()
    def compute():
        with x_dfb.wait() as a, y_dfb.reserve() as y:
            print(a)
            y.store(a + a)

    @ttl.datamovement()
    def write():
        with y_dfb.wait() as block:
            ttl.copy(block, x[2:4, 0:32])
            ttl.copy(block, shards[2:4, 5:37])


with ttnn.manage_device(0) as device:
    grid, strategy = ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.WIDTH
    memories = ttnn.DRAM_MEMORY_CONFIG, ttnn.create_sharded_memory_config((4, 64), grid, strategy)
    rows_and_elements(
        *(
            ttnn.full((4, 64), 0.25, ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT, device, m)
            for m in memories
        )
    )
