"""Pipe nets of every pattern. Each node sends its own blocks, and writes out all that it gets."""

import numpy as np
import pytest

import ttl
from harness.kernels import download, tiles, upload

COLUMNS, ROWS, ROUNDS = 5, 3, 3
NODES = [(x, y) for x in range(COLUMNS) for y in range(ROWS)]

PATTERNS = {
    "ring": [((x, y), ((x + 1) % COLUMNS, y)) for x, y in NODES],
    "gather": [((x, y), (0, y)) for x, y in NODES if x > 0],
    "scatter": [((0, 0), node) for node in NODES],
    "multicast": [((0, y), (slice(1, COLUMNS), y)) for y in range(ROWS)],
    "to_a_rectangle_and_back": [((2, 1), (slice(0, COLUMNS), slice(0, ROWS)))],
    "all_to_all": [((x, y), (x, slice(0, ROWS))) for x, y in NODES],
}


def exchange(net, sends_first):
    @ttl.operation(grid=(COLUMNS, ROWS))
    def run(sent, received):
        outgoing = ttl.make_dataflow_buffer_like(sent, shape=(1, 2))
        incoming = ttl.make_dataflow_buffer_like(sent, shape=(1, 2), block_count=1)

        def send(turn):
            x, y = ttl.node(dims=2)
            with outgoing.reserve() as block:
                ttl.copy(sent[x, y, turn, :], block).wait()
            with outgoing.wait() as block:
                net.if_src(lambda pipe: ttl.copy(block, pipe).wait())

        def receive(turn):
            def keep(pipe):
                source_x, source_y = pipe.src
                with incoming.reserve() as block:
                    arrival = ttl.copy(pipe, block)
                    arrival.wait()
                with incoming.wait() as block:
                    ttl.copy(block, received[ttl.node(dims=1), source_x, source_y, turn, :]).wait()

            net.if_dst(keep)

        @ttl.compute()
        def compute():
            pass

        @ttl.datamovement()
        def first():
            for turn in range(ROUNDS):
                if sends_first:
                    send(turn)
                receive(turn)

        @ttl.datamovement()
        def second():
            if not sends_first:
                for turn in range(ROUNDS):
                    send(turn)

    return run


@pytest.mark.parametrize("in_one_thread", [True, False])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_receiver_gets_each_block(device, pattern, in_one_thread):
    sent = tiles(COLUMNS, ROWS, ROUNDS, 2)
    expected = np.zeros((COLUMNS, ROWS, *sent.shape))
    for source, destination in PATTERNS[pattern]:
        expected[(*destination, *source)] = sent[source]
    expected = expected.reshape(len(NODES), *sent.shape)
    received = upload(device, 0 * expected)
    net = ttl.PipeNet([ttl.Pipe(src=source, dst=to) for source, to in PATTERNS[pattern]])
    exchange(net, in_one_thread)(upload(device, sent), received)
    np.testing.assert_array_equal(download(received), expected)


@pytest.mark.parametrize("guarded", [False, True])
def test_nodes_on_no_pipe_run_only_in_a_program_that_tells_nodes_apart(device, guarded):
    net = ttl.PipeNet([ttl.Pipe(src=0, dst=1)])

    @ttl.operation(grid=(3, 1))
    def forward(x, y):
        dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 1))

        @ttl.compute()
        def compute():
            pass

        @ttl.datamovement()
        def read():
            with dfb.reserve() as block:
                ttl.copy(x[ttl.node(dims=1), 0], block)
                if not guarded or net.is_active():
                    net.if_src(lambda pipe: ttl.copy(block, pipe))
                    net.if_dst(lambda pipe: ttl.copy(pipe, block))

        @ttl.datamovement()
        def write():
            ttl.copy(dfb.wait(), y[ttl.node(dims=1), 0])

    x, y = np.repeat([5, 6, 7], 32 * 32).reshape(96, 32), upload(device, np.zeros((96, 32)))
    forward(upload(device, x), y)
    assert download(y)[::32, 0].tolist() == [5, 5, 7 if guarded else 0]
