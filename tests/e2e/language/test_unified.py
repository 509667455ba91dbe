"""Operations without hand-written threads, and operations made of others."""

import math
import types

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import TILE, download, tiles, upload
from ttl_tools.errors import CallError, CompileError, KernelError


def run(device, operation, inputs, shape):
    result = upload(device, np.zeros(shape))
    operation(*(upload(device, one) for one in inputs), result)
    return download(result)


def assert_close(result, expected):
    np.testing.assert_allclose(result, expected, rtol=0.02, atol=0.02)


def test_blocks_in_with_statements_on_several_nodes(device):
    @ttl.operation(grid=(3, 2))
    def scaled_sum(a, b, out):
        a_dfb, b_dfb, out_dfb = (
            ttl.make_dataflow_buffer_like(t, shape=(1, 2)) for t in (a, b, out)
        )
        rows = a.shape[0] // ttl.TILE_SHAPE[0]
        share = math.ceil(rows / ttl.grid_size(dims=1))
        first = ttl.node(dims=1) * share
        for row in range(first, min(first + share, rows)):
            with a_dfb.reserve() as a_block, b_dfb.reserve() as b_block:
                transfers = [ttl.copy(a[row, :], a_block), ttl.copy(b[row, :], b_block)]
                for transfer in transfers:
                    transfer.wait()
            with a_dfb.wait() as x, b_dfb.wait() as y, out_dfb.reserve() as result:
                result.store(x + y * row)
            with out_dfb.wait() as result:
                ttl.copy(result, out[row, :]).wait()

    a, b = tiles(16, 2), tiles(16, 2, seed=1)
    rows = np.repeat(np.arange(16), TILE)[:, None]
    np.testing.assert_allclose(run(device, scaled_sum, [a, b], a.shape), a + b * rows, atol=0.15)


def test_each_thread_keeps_its_own_order_whatever_the_order_of_the_steps(device):
    @ttl.operation(grid=(1, 1))
    def product(a, b, out):
        a_dfb = ttl.make_dataflow_buffer_like(a, shape=(2, 1))
        b_dfb = ttl.make_dfb("bf16", shape=(1, 2))
        out_dfb = ttl.make_dataflow_buffer_like(out, shape=(2, 2), block_count=1)
        total = ttl.block.fill(0, shape=(2, 2))
        for _ in range(5):
            total += a_dfb.wait() @ b_dfb.wait()
        out_dfb.reserve().store(total)
        for k in range(5):
            ttl.copy(a[:, k], a_dfb.reserve())
            ttl.copy(b[k, :], b_dfb.reserve())
        ttl.copy(out_dfb.wait(), out)

    a, b = tiles(2, 5), tiles(5, 2)
    np.testing.assert_allclose(run(device, product, [a, b], (64, 64)), a @ b, atol=0.2)


def test_a_tensor_is_read_only_after_what_the_body_wrote_to_it_before(device):
    @ttl.operation(grid=(1, 1))
    def running_sum(x):
        before, own, after = [ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(3)]
        for row in range(1, 6):
            ttl.copy(x[row - 1, 0], before.reserve()).wait()
            ttl.copy(x[row, 0], own.reserve()).wait()
            after.reserve().store(before.wait() + own.wait())
            ttl.copy(after.wait(), x[row, 0]).wait()

    values = tiles(6, 1)
    tensor = upload(device, values)
    running_sum(tensor)
    expected = values.reshape(6, TILE, TILE).cumsum(axis=0).reshape(values.shape)
    np.testing.assert_allclose(download(tensor), expected, atol=0.05)


def test_one_end_of_a_buffer_stays_with_one_thread(device):
    @ttl.operation(grid=(1, 1))
    def every_other(x, out):
        dfb = ttl.make_dataflow_buffer_like(x, (1, 1))
        for row in range(3):
            for offset in (0, 1):
                ttl.copy(x[2 * row + offset, 0], dfb.reserve())
            dfb.wait().pop()
            ttl.copy(dfb.wait(), out[row, 0])

    x = tiles(6, 1)
    expected = x.reshape(3, 2, TILE, TILE)[:, 1].reshape(96, TILE)
    np.testing.assert_array_equal(run(device, every_other, [x], (96, TILE)), expected)


@ttl.operation()
def load(part, dfb: ttl.DFB):
    ttl.copy(part, dfb.reserve()).wait()


def make_polynomial(*coefficients):
    @ttl.operation()
    def polynomial(source: ttl.DFB, result: ttl.DFB):
        partial = ttl.make_dfb(source.dtype, shape=source.shape)
        with source.wait() as x:
            partial.reserve().store(x * coefficients[0] + coefficients[1])
            result.reserve().store(partial.wait() * x + coefficients[2])

    return polynomial


first_step, second_step = make_polynomial(1, 2, -1), make_polynomial(0.5, 0, 1)


def test_operations_are_made_of_others_that_have_buffers_of_their_own(device):
    @ttl.operation(grid=(2, 1))
    def both(x, out):
        stages = []
        for _ in range(3):
            stages.append(ttl.make_dataflow_buffer_like(x, shape=(1, 1)))
        column, _ = ttl.node(dims=2)
        for row in range(40):
            load(x[row, column], stages[0])
            first_step(stages[0], stages[1])
            second_step(result=stages[2], source=stages[1])
            ttl.copy(stages[2].wait(), out[row, column])

    x = tiles(40, 2)
    assert_close(run(device, both, [x], x.shape), 0.5 * (x * x + 2 * x - 1) ** 2 + 1)


@ttl.operation(grid=(1, 1))
def negate(x, out):
    source, result = ttl.make_dataflow_buffer_like(x, (1, 1)), ttl.make_dfb(out.dtype, (1, 1))
    load(x[0, 0], source)
    result.reserve().store(-source.wait())
    ttl.copy(result.wait(), out[0, 0])


def test_a_part_that_takes_only_tensors_runs_alone_too_and_may_come_from_a_module(device):
    module = types.SimpleNamespace(negate=negate)

    @ttl.operation(grid=(1, 1))
    def twice(x, between, out):
        module.negate(x, between)
        module.negate(between, out)

    x = tiles(1, 1)
    np.testing.assert_array_equal(run(device, negate, [x], x.shape), -x)
    np.testing.assert_array_equal(run(device, twice, [x, x * 0], x.shape), x)


@ttl.operation()
def share(net: ttl.PipeNet, part, staging: ttl.DFB, landing: ttl.DFB):
    def send(pipe):
        ttl.copy(part, staging.reserve())
        ttl.copy(staging.wait(), pipe)

    # A source receives too, so this order works only if another thread sends.
    net.if_dst(lambda pipe: ttl.copy(pipe, landing.reserve()))
    net.if_src(send)


def test_a_matmul_that_multicasts_both_operands(device):
    columns, rows, depth = 3, 2, 4

    @ttl.operation(grid=(columns, rows))
    def product(a, b, out):
        along_rows = ttl.PipeNet([ttl.Pipe((0, y), (slice(0, columns), y)) for y in range(rows)])
        along_columns = ttl.PipeNet(
            ttl.Pipe(src=(x, 0), dst=(x, slice(0, rows))) for x in range(columns)
        )
        a_out, b_out, a_in, b_in, sums = (
            ttl.make_dataflow_buffer_like(a, (1, 1)) for _ in range(5)
        )
        x, y = ttl.node(dims=2)
        with sums.reserve() as result:
            total = ttl.block.fill(0, shape=(1, 1))
            for k in range(depth):
                share(along_rows, a[y, k], a_out, a_in)
                share(along_columns, b[k, x], b_out, b_in)
                total += a_in.wait() @ b_in.wait()
            result.store(total)
        ttl.copy(sums.wait(), out[y, x])

    a, b = tiles(rows, depth), tiles(depth, columns)
    result = run(device, product, [a, b], (rows * TILE, columns * TILE))
    np.testing.assert_allclose(result, a @ b, atol=0.2)


def test_blocks_reserved_outside_the_callbacks_that_use_them(device):
    @ttl.operation(grid=(2, 1))
    def add_across(a, out):
        own, sent, received, sums = (ttl.make_dataflow_buffer_like(a, (1, 1)) for _ in range(4))
        net = ttl.PipeNet([ttl.Pipe(src=(1, 0), dst=(0, 0))])
        outgoing, incoming = sent.reserve(), received.reserve()

        def send(pipe):
            ttl.copy(a[1, 0], outgoing)
            ttl.copy(outgoing, pipe)

        net.if_src(send)
        net.if_dst(lambda pipe: ttl.copy(pipe, incoming))
        if ttl.node(dims=1) == 0:
            ttl.copy(a[0, 0], own.reserve())
            sums.reserve().store(own.wait() + received.wait())
            ttl.copy(sums.wait(), out[0, 0])

    a = tiles(2, 1)
    assert_close(run(device, add_across, [a], (TILE, TILE)), a[:TILE] + a[TILE:])


def test_a_ring_of_bare_pipes_that_receives_before_it_sends(device):
    @ttl.operation(grid=(4, 1))
    def rotate(x, out):
        pipes = [ttl.Pipe(src=n, dst=(n + 1) % 4) for n in range(4)]
        outgoing, incoming = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2))
        node = ttl.node(dims=1)
        ttl.copy(x[node, 0], outgoing.reserve())
        ttl.copy(pipes[node - 1], incoming.reserve())
        ttl.copy(outgoing.wait(), pipes[node])
        ttl.copy(incoming.wait(), out[node, 0])

    x = tiles(4, 1)
    np.testing.assert_array_equal(run(device, rotate, [x], x.shape), np.roll(x, TILE, axis=0))


def test_an_index_from_a_tensor_decides_where_a_block_is_written(device):
    @ttl.operation(grid=(1, 1))
    def scatter(x, places, out):
        data, doubled, numbers = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(3))
        ttl.copy(places, numbers.reserve())
        with numbers.wait() as block:
            for row in range(3):
                ttl.copy(x[row, 0], data.reserve())
                doubled.reserve().store(data.wait() * 2)
                ttl.copy(doubled.wait(), out[ttl.read_index(block, 0, row), 0])

    x, places = tiles(3, 1), np.zeros((TILE, TILE))
    places[0, :3] = [2, 0, 1]
    expected = 2 * x.reshape(3, TILE, TILE)[[1, 2, 0]].reshape(x.shape)
    np.testing.assert_array_equal(run(device, scatter, [x, places], x.shape), expected)


def test_a_constant_that_changes_is_compiled_anew(device):
    @ttl.operation(grid=(1, 1))
    def scale(x, out):
        source, result = (ttl.make_dataflow_buffer_like(x, (rows, 1)) for _ in range(2))
        ttl.copy(x, source.reserve())
        result.reserve().store(source.wait() * rows)
        ttl.copy(result.wait(), out)

    for rows in (2, 4):
        x = tiles(rows, 1)
        np.testing.assert_array_equal(run(device, scale, [x], x.shape), x * rows)


def test_an_assertion_stops_the_launch(device):
    @ttl.operation(grid=(2, 1))
    def checked(x, out):
        assert ttl.node(dims=1) < 1, "too many nodes"
        negate(x, out)

    with pytest.raises(KernelError, match=r"(?s)node \(1, 0\).*too many nodes"):
        run(device, checked, [tiles(1, 1)], (TILE, TILE))


def stored_and_copied(x):
    dfb = ttl.make_dataflow_buffer_like(x, (1, 1))
    with dfb.reserve() as block:
        block.store(ttl.block.fill(1, shape=(1, 1)))
        ttl.copy(block, x[0, 0])


def copies_a_value(x):
    dfb = ttl.make_dataflow_buffer_like(x, (1, 1))
    ttl.copy(-dfb.wait(), x[0, 0])


def computes_with_an_element(x):
    dfb, other = ttl.make_dataflow_buffer_like(x, (1, 1)), ttl.make_dfb("bf16", (1, 1))
    count = ttl.read_index(dfb.wait(), 0, 0)
    other.reserve().store(ttl.block.fill(count, shape=(1, 1)))


def makes_a_bad_buffer(x):
    ttl.make_dataflow_buffer_like(x, (0, 1)).reserve()


def sizes_a_buffer_by_node(x):
    ttl.make_dataflow_buffer_like(x, (ttl.node(dims=1) + 1, 1)).reserve()


@ttl.operation(grid=(1, 1))
def hand_written(x):
    @ttl.compute()
    def compute():
        pass


def has_a_hand_written_part(x):
    ttl.make_dataflow_buffer_like(x, (1, 1)).reserve()
    hand_written(x)


def reads_past_the_end(x):
    ttl.copy(x[3, 0], ttl.make_dataflow_buffer_like(x, (1, 1)).reserve())


@pytest.mark.parametrize(
    ("body", "message", "line"),
    [
        (stored_and_copied, "both computed with and copied", "ttl.copy(block, x[0, 0])"),
        (copies_a_value, "cannot copy a computed block value", "ttl.copy(-dfb.wait()"),
        (computes_with_an_element, "only a data-movement thread has this", "ttl.read_index"),
        (makes_a_bad_buffer, "`shape` counts tiles", "(0, 1)).reserve()"),
        (sizes_a_buffer_by_node, "must be known at compile time", "ttl.node(dims=1) + 1"),
        (has_a_hand_written_part, "`compute` is a hand-written thread", "@ttl.compute()"),
        (reads_past_the_end, "outside the tensor", "x[3, 0]"),
    ],
)
def test_mistakes_are_refused_at_their_line(device, body, message, line):
    with pytest.raises(CompileError) as refusal:
        ttl.operation(grid=(2, 1))(body)(upload(device, tiles(1, 1)))
    assert message in str(refusal.value)
    assert line in str(refusal.value)


def test_a_part_that_takes_a_buffer_cannot_be_launched(device):
    x = upload(device, tiles(1, 1))
    with pytest.raises(CompileError, match="a tensor has no attribute `reserve`"):
        load(x, x)
    with pytest.raises(CallError, match="needs at least one tensor"):
        first_step(ttnn.bfloat16, ttnn.bfloat16)
