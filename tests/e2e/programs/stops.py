"""A launch in which one node's slice is outside its tensor, and then a sound one."""

import ttl
import ttnn


@ttl.operation(grid=(2, 1))
def copy_rows(x, y, shift):
    dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

    @ttl.datamovement()
    def read():
        with dfb.reserve() as block:
            ttl.copy(x[ttl.node(dims=1) + shift, 0], block).wait()

    @ttl.compute()
    def compute():
        pass

    @ttl.datamovement()
    def write():
        with dfb.wait() as block:
            ttl.copy(block, y[ttl.node(dims=1), 0]).wait()


device = ttnn.open_device(device_id=0)
x, y = (ttnn.full((64, 32), value, ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for value in (3.0, 0.0))
try:
    copy_rows(x, y, 1)
except RuntimeError as error:
    print(error)
copy_rows(x, y, 0)
print("copied", y.to_list()[-1][-1])
ttnn.close_device(device)
