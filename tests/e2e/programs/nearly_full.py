"""A kernel whose code fits a node, but not with a probe on each of its lines.

The argument is how many times its statements are repeated.
"""

import sys

import ttl
import ttnn

STEPS = int(sys.argv[1]) if sys.argv[1:] else 380


@ttl.operation(grid=(1, 1))
def alternate(x, y):
    x_dfb, y_dfb, total_dfb = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(3))

    @ttl.datamovement()
    def read():
        with x_dfb.reserve() as block:
            ttl.copy(x[0, 0], block).wait()

    @ttl.compute()
    def compute():
        with x_dfb.wait() as first:
            with total_dfb.reserve() as total:
                total.store(first + first)
            for _ in tuple(range(STEPS)):
                with total_dfb.wait() as before, total_dfb.reserve() as total:
                    total.store(first - before)
        with total_dfb.wait() as total, y_dfb.reserve() as result:
            result.store(total)

    @ttl.datamovement()
    def write():
        with y_dfb.wait() as block:
            ttl.copy(block, y[0, 0]).wait()


device = ttnn.open_device(device_id=0)
x, y = (ttnn.full((32, 32), value, ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for value in (3.0, 0.0))
alternate(x, y)
assert y.to_list()[0][0] == (-3 if STEPS % 2 else 6)
print("the sum is right")
ttnn.close_device(device)
