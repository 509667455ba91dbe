"""Signposts in every thread, around a whole fused group and inside one."""

import torch

import ttl
import ttnn

BLOCKS = 3


@ttl.operation(grid=(1, 1))
def gate(a, b, y):
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(4, 4), block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(4, 4), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(4, 4), block_count=2)

    @ttl.datamovement()
    def read():
        for i in range(BLOCKS):
            with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                with ttl.signpost("load"):
                    with ttl.signpost("load_a"):
                        ttl.copy(a[4 * i : 4 * i + 4, 0:4], a_blk).wait()
                    ttl.copy(b[4 * i : 4 * i + 4, 0:4], b_blk).wait()

    @ttl.compute()
    def compute():
        for _ in range(BLOCKS):
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                with ttl.signpost("math"):
                    with ttl.signpost("sigmoid"):
                        opening = ttl.math.sigmoid(a_blk)
                    y_blk.store(opening * b_blk)

    @ttl.datamovement()
    def write():
        for i in range(BLOCKS):
            with y_dfb.wait() as y_blk:
                with ttl.signpost("save"):
                    ttl.copy(y_blk, y[4 * i : 4 * i + 4, 0:4]).wait()


def on_device(values):
    return ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


device = ttnn.open_device(device_id=0)
torch.manual_seed(0)
a, b = torch.randn(2, BLOCKS * 128, 128).bfloat16()
y = on_device(torch.zeros_like(a))
gate(on_device(a), on_device(b), y)
assert torch.allclose(ttnn.to_torch(y), a.sigmoid() * b, rtol=0.03, atol=0.01)
ttnn.close_device(device)
