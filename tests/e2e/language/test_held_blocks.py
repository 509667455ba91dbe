"""Several blocks at one end of a buffer, which come and go in the order of their acquisition."""

import numpy as np
import pytest

import ttl
from harness.kernels import TILE, download, tiles, upload
from ttl_tools.errors import CompileError

ROUNDS = 4


def one_by_one(dfb, tensor, first):
    for row in range(first, first + 3):
        with dfb.reserve() as block:
            ttl.copy(tensor[row, 0], block).wait()
            block.push()


def all_at_once(dfb, tensor, first):
    blocks = [dfb.reserve() for _ in range(3)]
    transfers = [ttl.copy(tensor[first + n, 0], block) for n, block in enumerate(blocks)]
    for transfer, block in zip(transfers, blocks):  # noqa: B905
        transfer.wait()
        block.push()


def in_order(source, result):
    blocks = [source.wait() for _ in range(3)]
    outs = [result.reserve() for _ in range(3)]
    for out, block in zip(outs, blocks):  # noqa: B905
        out.store(block * 2)


def backwards(source, result):
    blocks = [source.wait() for _ in range(3)]
    for block in reversed(blocks):
        result.reserve().store(block)
    for block in blocks:
        block.pop()


def nested(source, result):
    with source.wait() as first:
        for _ in range(2):
            with source.wait() as other:
                result.reserve().store(other - first)
        result.reserve().store(first)


def run(device, read, compute, x):
    @ttl.operation(grid=(1, 1))
    def operation(x, out):
        # The groups of three wrap round the ends of the buffers.
        source, result = (ttl.make_dataflow_buffer_like(x, (1, 1), 4) for _ in range(2))

        @ttl.datamovement()
        def reader():
            for turn in range(ROUNDS):
                read(source, x, 3 * turn)

        @ttl.compute()
        def work():
            for _ in range(ROUNDS):
                compute(source, result)

        @ttl.datamovement()
        def writer():
            for turn in range(ROUNDS):
                blocks = [result.wait() for _ in range(3)]
                for n, block in enumerate(blocks):
                    ttl.copy(block, out[3 * turn + n, 0])

    out = upload(device, x * 0)
    operation(upload(device, x), out)
    return download(out).reshape(ROUNDS, 3, TILE, TILE)


@pytest.mark.parametrize(
    ("read", "compute", "expected"),
    [
        (all_at_once, in_order, lambda a, b, c: [2 * a, 2 * b, 2 * c]),
        (one_by_one, backwards, lambda a, b, c: [c, b, a]),
        (one_by_one, nested, lambda a, b, c: [b - a, c - a, a]),
    ],
)
def test_each_block_keeps_its_own_data(device, read, compute, expected):
    x = tiles(3 * ROUNDS, 1)
    wanted = [expected(*group) for group in x.reshape(ROUNDS, 3, TILE, TILE)]
    np.testing.assert_allclose(run(device, read, compute, x), wanted, atol=0.02)


def test_filling_two_blocks_in_turns_is_refused(device):
    def in_turns(source, result):
        first, second = result.reserve(), result.reserve()
        second.store(source.wait())
        first.store(source.wait())

    with pytest.raises(CompileError, match="block of `result`"):
        run(device, one_by_one, in_turns, tiles(3 * ROUNDS, 1))
