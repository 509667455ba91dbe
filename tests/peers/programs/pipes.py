"""A multicast and a unicast pipe, in the spelling that tt-lang 1.1.1 compiles."""

import torch

import ttl
import ttnn

NODES = 4


@ttl.operation(grid=(NODES, 1))
def multicast(x, y):
    net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(slice(1, NODES), 0))])
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(2, 2), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(2, 2), block_count=2)

    @ttl.datamovement()
    def read():
        if net.is_active():
            with x_dfb.reserve() as block:

                def send(pipe):
                    ttl.copy(x[0:2, 0:2], block).wait()
                    ttl.copy(block, pipe).wait()

                def receive(pipe):
                    ttl.copy(pipe, block).wait()

                net.if_src(send)
                net.if_dst(receive)

    @ttl.compute()
    def compute():
        if net.is_active():
            with x_dfb.wait() as block, y_dfb.reserve() as out:
                out.store(block + block)

    @ttl.datamovement()
    def write():
        column, _ = ttl.node(dims=2)
        if net.is_active():
            with y_dfb.wait() as block:
                ttl.copy(block, y[0:2, 2 * column : 2 * column + 2]).wait()


@ttl.operation(grid=(2, 1))
def unicast(x, y):
    net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(1, 0))])
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(2, 2), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(2, 2), block_count=2)

    @ttl.datamovement()
    def read():
        if net.is_active():
            with x_dfb.reserve() as block:

                def send(pipe):
                    ttl.copy(x[0:2, 0:2], block).wait()
                    ttl.copy(block, pipe).wait()

                def receive(pipe):
                    ttl.copy(pipe, block).wait()

                net.if_src(send)
                net.if_dst(receive)

    @ttl.compute()
    def compute():
        if net.is_active():
            with x_dfb.wait() as block, y_dfb.reserve() as out:
                out.store(ttl.math.neg(block))

    @ttl.datamovement()
    def write():
        column, _ = ttl.node(dims=2)
        if net.is_active():
            with y_dfb.wait() as block:
                ttl.copy(block, y[0:2, 2 * column : 2 * column + 2]).wait()


def on_device(values):
    return ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


device = ttnn.open_device(device_id=0)
torch.manual_seed(0)
x = torch.randn(64, 64).bfloat16()
y, z = on_device(torch.zeros(64, 64 * NODES)), on_device(torch.zeros(64, 128))
multicast(on_device(x), y)
unicast(on_device(x), z)
assert torch.equal(ttnn.to_torch(y), (x + x).repeat(1, NODES))
assert torch.equal(ttnn.to_torch(z), -x.repeat(1, 2))
ttnn.close_device(device)
