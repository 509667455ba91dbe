"""Pipes that a copy names itself, `wait_any`, semaphores, and `ttl.node` in an operation's body."""

import math

import numpy as np
import pytest

import ttl
from harness.kernels import TILE, download, tiles, upload
from ttl_tools.errors import CallError, CompileError, KernelError


def idle():
    pass


def define(first, second=idle, compute=idle):
    ttl.datamovement()(first)
    ttl.datamovement()(second)
    ttl.compute()(compute)


def run(device, operation, values, rows=None):
    result = upload(device, np.zeros((rows * TILE, TILE)) if rows else values * 0)
    operation(upload(device, values), result)
    return download(result).reshape(-1, TILE, TILE)


def each_tile(values):
    return values.reshape(-1, TILE, TILE)


def send(part, dfb, pipe):
    with dfb.reserve() as block:
        ttl.copy(part, block).wait()
    with dfb.wait() as block:
        ttl.copy(block, pipe).wait()


def keep(dfb, part):
    with dfb.wait() as block:
        ttl.copy(block, part).wait()


def buffers(tensor, count):
    return [ttl.make_dataflow_buffer_like(tensor, shape=(1, 1)) for _ in range(count)]


@pytest.mark.parametrize("has_net", [True, False])
def test_two_pipes_with_the_same_ends_are_received_in_any_order(device, has_net):
    @ttl.operation(grid=(2, 1))
    def swap(x, out):
        pipes = [ttl.Pipe(src=(0, 0), dst=(1, 0)) for _ in range(2)]
        net = ttl.PipeNet(pipes) if has_net else None
        outgoing, first, second = buffers(x, 3)

        def move():
            if net.is_src() if has_net else ttl.node(dims=1) == 0:
                # The second pipe's second block can be sent only once its first is taken.
                for row, number in enumerate([1, 1, 0]):
                    send(x[row, 0], outgoing, pipes[number])
            else:
                with first.reserve() as late:
                    request = ttl.copy(pipes[0], late)
                    for row in (1, 2):
                        with second.reserve() as block:
                            ttl.copy(pipes[1], block).wait()
                        keep(second, out[row, 0])
                    request.wait()
                keep(first, out[0, 0])

        define(move)

    x = tiles(3, 1)
    np.testing.assert_array_equal(run(device, swap, x), each_tile(x)[[2, 0, 1]])


def test_a_receive_is_posted_in_one_branch_and_awaited_in_another(device):
    @ttl.operation(grid=(3, 1))
    def exchange(x, out):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0)), ttl.Pipe((1, 0), (0, 0))])
        outgoing, incoming = buffers(x, 2)

        def move():
            node = ttl.node(dims=1)
            with incoming.reserve() as block:
                net.if_dst(lambda pipe: ttl.copy(pipe, block))
                net.if_src(lambda pipe: send(x[node, 0], outgoing, pipe))
            for _ in range(net.destination_count()):
                keep(incoming, out[node, 0])

        define(move)

    x = tiles(2, 1)
    np.testing.assert_array_equal(run(device, exchange, x), each_tile(x)[::-1])


def test_a_receive_that_is_never_awaited_is_done_before_its_block_is_needed(device):
    @ttl.operation(grid=(2, 1))
    def double(x, out):
        pipe = ttl.Pipe(src=(0, 0), dst=(1, 0))
        outgoing, incoming, doubled = buffers(x, 3)

        def move():
            for row in range(3):
                if ttl.node(dims=1) == 0:
                    send(x[row, 0], outgoing, pipe)
                else:
                    ttl.copy(pipe, incoming.reserve())
                    keep(doubled, out[row, 0])

        def compute():
            for _ in range(3 * ttl.node(dims=1)):
                doubled.reserve().store(incoming.wait() * 2)

        define(move, compute=compute)

    x = tiles(3, 1)
    np.testing.assert_array_equal(run(device, double, x), each_tile(x) * 2)


def test_both_threads_serve_one_net(device):
    @ttl.operation(grid=(2, 1))
    def both(x, out):
        pipes = [ttl.Pipe(src=(0, 0), dst=(1, 0)) for _ in range(2)]
        net, dfbs = ttl.PipeNet(pipes), buffers(x, 2)

        def serve(number):
            for row in range(number, 6, 2):
                if net.is_src():
                    send(x[row, 0], dfbs[number], pipes[number])
                else:
                    with dfbs[number].reserve() as block:
                        ttl.copy(pipes[number], block).wait()
                    keep(dfbs[number], out[row, 0])

        def even():
            serve(0)

        def odd():
            serve(1)

        define(even, odd)

    x = tiles(6, 1)
    np.testing.assert_array_equal(run(device, both, x), each_tile(x))


@pytest.mark.parametrize("is_bare", [False, True])
def test_pipes_to_runs_of_nodes_that_are_no_rectangle(device, is_bare):
    runs = {0: range(1, 11), 5: range(2, 7), 11: range(5, 7), 3: range(3, 9)}

    @ttl.operation(grid=(4, 3))
    def spread(x, out):
        pipes = [ttl.Pipe(n, (slice(to.start, to.stop),)) for n, to in runs.items()]
        net, (outgoing, incoming) = ttl.PipeNet(pipes), buffers(x, 2)

        def receive(pipe):
            ttl.copy(pipe, incoming.reserve()).wait()
            keep(incoming, out[12 * pipe.src + ttl.node(dims=1), 0])

        def sender():
            net.if_src(lambda pipe: send(x[pipe.src, 0], outgoing, pipe))

        def receiver():
            for pipe in pipes if is_bare else []:
                if pipe.dst.start <= ttl.node(dims=1) < pipe.dst.stop:
                    receive(pipe)
            if not is_bare:
                net.if_dst(receive)

        define(receiver, sender)

    x, expected = tiles(12, 1), np.zeros((12, 12, TILE, TILE))
    for source, nodes in runs.items():
        expected[source, nodes] = each_tile(x)[source]
    np.testing.assert_array_equal(run(device, spread, x, rows=144), each_tile(expected))


def test_a_send_from_a_node_that_is_not_the_source_fails_the_launch(device):
    @ttl.operation(grid=(3, 1))
    def unguarded(x, out):
        pipe, [dfb] = ttl.Pipe(src=(0, 0), dst=(1, 0)), buffers(x, 1)

        def move():
            if ttl.node(dims=1) == 1:
                ttl.copy(pipe, dfb.reserve())
            else:
                send(x[0, 0], dfb, pipe)

        define(move)

    with pytest.raises(KernelError, match=r"(?s)node \(2, 0\).*only a pipe's source can send"):
        run(device, unguarded, tiles(1, 1))


@pytest.mark.parametrize("early", [0, 1])
def test_wait_any_takes_the_block_that_comes_first(device, early):
    """The other source sends only when it is told to, which is after the choice."""

    @ttl.operation(grid=(3, 1))
    def choose(x, out):
        pipes = [ttl.Pipe(src=(source, 0), dst=(2, 0)) for source in range(2)]
        outgoing, first, second = buffers(x, 3)
        go = ttl.Semaphore()

        def move():
            node = ttl.node(dims=1)
            if node < 2:
                if node != early:
                    go.wait_eq(1)
                send(x[node, 0], outgoing, pipes[node])
                return
            first_block, second_block = first.reserve(), second.reserve()
            requests = ttl.copy(pipes[0], first_block), ttl.copy(pipes[1], second_block)
            chosen = ttl.wait_any(requests, start=1 - early).index()
            go.get_remote((1 - chosen, 0)).inc(1)
            if chosen == 0:
                first_block.push()
                keep(first, out[0, 0])
                requests[1].wait()
                second_block.push()
                keep(second, out[1, 0])
            if chosen == 1:
                second_block.push()
                keep(second, out[0, 0])
                first_block.push()
                keep(first, out[1, 0])

        define(move)

    x = tiles(2, 1)
    np.testing.assert_array_equal(run(device, choose, x), each_tile(x)[[early, 1 - early]])


def test_wait_any_looks_from_its_start_on_and_goes_round(device):
    count, landed, starts = 11, (3, 9), [0, 3, 4, 9, 10, 15, -1]

    @ttl.operation(grid=(1, 1))
    def choose(x, out):
        pipes = [ttl.Pipe(src=(0, 0), dst=(0, 0)) for _ in range(count)]
        outgoing, *landings = buffers(x, 1 + count)

        def move():
            requests = [ttl.copy(pipe, dfb.reserve()) for pipe, dfb in zip(pipes, landings)]  # noqa: B905
            for turn in range(2):
                send(x[0, 0], outgoing, pipes[landed[turn]])
            requests[landed[0]].wait()
            ttl.wait_any([requests[landed[1]]])
            for row in range(len(starts)):
                chosen = ttl.wait_any(requests, start=starts[row]).index()
                with outgoing.reserve() as block:
                    ttl.copy(x[chosen, 0], block).wait()
                keep(outgoing, out[row, 0])
            for number in range(count):
                if number not in landed:
                    send(x[0, 0], outgoing, pipes[number])

        define(move)

    x = tiles(count, 1)
    result = run(device, choose, x, rows=len(starts))
    np.testing.assert_array_equal(result, each_tile(x)[[3, 3, 9, 9, 3, 9, 3]])


@pytest.mark.emulator_only
def test_wait_any_for_what_nobody_sends_is_a_deadlock(device):
    @ttl.operation(grid=(2, 1))
    def stuck(x, out):
        pipes = [ttl.Pipe(src=(0, 0), dst=(1, 0)) for _ in range(13)]
        outgoing, *landings = buffers(x, 13)

        def move():
            if ttl.node(dims=1) == 0:
                send(x[0, 0], outgoing, pipes[12])
            else:
                ttl.wait_any([ttl.copy(pipes[n], landings[n].reserve()) for n in range(12)])

        define(move)

    with pytest.raises(KernelError, match=r"(?s)deadlock.*ttl\.wait_any"):
        run(device, stuck, tiles(1, 1))


@pytest.mark.parametrize("initial", [0, 5])
def test_semaphores_order_a_write_before_the_reads_of_all_nodes_and_back(device, initial):
    @ttl.operation(grid=(3, 2))
    def relay(x, out):
        written, done = ttl.Semaphore(initial), ttl.Semaphore(initial)
        everyone, leader = written.get_remote_multicast(), done.get_remote((1, 1))
        node, [dfb] = ttl.node(dims=1), buffers(x, 1)

        def copy(source, destination):
            with dfb.reserve() as block:
                ttl.copy(source, block).wait()
            keep(dfb, destination)

        def move():
            if node == 3:
                copy(x[0, 0], out[6, 0])
                everyone.set(2)
            written.wait_eq(2)
            copy(out[6, 0], out[node, 0])
            leader.inc(2)
            if node == 3:
                done.wait_ge(initial + 12)
                copy(x[1, 0], out[6, 0])
                written.get_remote(0).set(7)
            elif node == 0:
                written.wait_ge(7)
                copy(out[6, 0], out[7, 0])

        define(move)

    x = tiles(2, 1)
    np.testing.assert_array_equal(run(device, relay, x, rows=8), each_tile(x)[[0] * 6 + [1, 1]])


def test_the_body_works_out_each_nodes_share(device):
    @ttl.operation(grid=(2, 2))
    def negate_some(x, out):
        rows, node = x.shape[0] // TILE, ttl.node(dims=1)
        share = math.ceil(rows / ttl.grid_size(dims=1))
        mine = range(node * share, min((node + 1) * share, rows))
        facts = {"is_odd": bool(np.prod(ttl.node(dims=2))), "column": slice(0, 1)}
        source, result = buffers(x, 2)

        def read():
            for row in mine:
                ttl.copy(x[row, facts["column"]], source.reserve())

        def compute():
            for _ in mine:
                with source.wait() as block:
                    result.reserve().store(-block if facts["is_odd"] else block)

        def write():
            for row in mine:
                keep(result, out[row, 0])

        define(read, write, compute)

    x = tiles(11, 1)
    expected = each_tile(x) * np.array([1] * 9 + [-1] * 2)[:, None, None]
    np.testing.assert_array_equal(run(device, negate_some, x), expected)


def test_what_no_table_can_hold_must_not_differ_by_node(device):
    @ttl.operation(grid=(2, 1))
    def uneven(x, out):
        tensor = (x, out)[ttl.node(dims=1)]

        def move():
            print(tensor)

        define(move)

    with pytest.raises(CallError, match="`tensor` differs from node to node"):
        run(device, uneven, tiles(1, 1))


def test_wait_any_takes_only_distinct_receives(device):
    @ttl.operation(grid=(1, 1))
    def wrong(x, out):
        pipe, (first, second) = ttl.Pipe(src=(0, 0), dst=(0, 0)), buffers(x, 2)

        def move():
            ttl.wait_any(
                choose(
                    ttl.copy(pipe, first.reserve()),
                    lambda it: ttl.copy(it, second.reserve()),
                    pipe,
                    x,
                )
            )

        define(move)

    for choose, message in [  # noqa: B007
        (lambda request, *_: (), "from 1 to 32 requests"),
        (lambda request, *_: (request, request), "same request twice"),
        (lambda request, copy, pipe, x: (request, copy(x)), "only copies from a pipe"),
        (lambda request, copy, pipe, x: (request, copy(pipe)), "has another one pending"),
    ]:
        with pytest.raises(CompileError, match=message):
            run(device, wrong, tiles(1, 1))
