"""Prints integers and a block, from a data-movement thread and from the compute thread."""

import ttl
import ttnn


@ttl.operation(grid=(1, 1))
def show(x):
    dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

    @ttl.datamovement()
    def read():
        with dfb.reserve() as block:
            ttl.copy(x[0, 0], block).wait()
            print(f"reader {ttl.node(dims=1) - 3}")
            print(block)

    @ttl.compute()
    def compute():
        with dfb.wait() as block:
            print("compute", ttl.node(dims=1))
            print(block)

    @ttl.datamovement()
    def write():
        pass


device = ttnn.open_device(device_id=0)
show(ttnn.full((32, 32), 1.5, ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
ttnn.close_device(device)
