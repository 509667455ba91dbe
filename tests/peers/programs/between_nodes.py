"""Each call that pipes, `wait_any` and semaphores can make, for the check against the headers."""

import ttl
import ttnn


@ttl.operation(grid=(3, 2))
def between_nodes(x):
    pipes = [ttl.Pipe(src=(source, 0), dst=(2, 0)) for source in range(2)]
    net = ttl.PipeNet(pipes)
    outgoing, first, second = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(3))
    started, done = ttl.Semaphore(), ttl.Semaphore(3)
    node = ttl.node(dims=1)

    ragged = ttl.PipeNet([ttl.Pipe(src=0, dst=slice(1, 4))])

    def send(number):
        if node == 2 * number:
            ttl.copy(x[0, 0], outgoing.reserve())
            ttl.copy(outgoing.wait(), pipes[number])
            done.get_remote((2, 0)).inc(1)

    @ttl.datamovement()
    def move():
        send(0)
        if net.is_dst():
            started.get_remote_multicast().set(1)
            requests = ttl.copy(pipes[0], first.reserve()), ttl.copy(pipes[1], second.reserve())
            started.set(ttl.wait_any(requests).index())
            done.wait_ge(5)

    @ttl.datamovement()
    def help_out():
        ragged.if_src(lambda pipe: ttl.copy(second.reserve(), pipe))
        ragged.if_dst(lambda pipe: ttl.copy(pipe, second.reserve()))
        if node == 2:
            started.wait_eq(1)
            started.wait_ge(1)
        send(1)

    @ttl.compute()
    def compute():
        pass


device = ttnn.open_device(device_id=0)
between_nodes(ttnn.zeros((32, 32), ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
