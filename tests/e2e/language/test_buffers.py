"""Acquiring, releasing, accumulating into and copying blocks."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import download, tiles, upload
from ttl_tools.errors import CompileError, KernelError

STEPS = 4


def stream(device, compute, outputs=1, dtype=ttnn.bfloat16, **options):
    """Feeds `compute(source, sink)` STEPS blocks, and returns them and those that it pushes."""

    @ttl.kernel(grid=(1, 1), **options)
    def run(x, y):
        source = ttl.make_dataflow_buffer_like(x, shape=(2, 2), buffer_factor=2)
        sink = ttl.make_dataflow_buffer_like(y, shape=(2, 2), buffer_factor=2)

        @ttl.compute()
        def work():
            compute(source, sink)

        # Neither thread waits for its copies or releases its blocks.
        @ttl.datamovement()
        def read():
            for step in range(STEPS):
                ttl.copy(x[step, :, :], source.reserve())

        @ttl.datamovement()
        def write():
            for step in range(outputs):
                ttl.copy(sink.wait(), y[step, 0:2, 0:2])

    x = np.round(tiles(STEPS, 2, 2) * 8) / 8
    y = upload(device, np.ones((outputs, 64, 64)), dtype)
    run(upload(device, x), y)
    return x, download(y)


def adds_to_the_reserved_block(source, sink):
    for _ in range(2):
        with sink.reserve() as total:
            for _ in range(STEPS // 2):
                with source.wait() as block:
                    total += block


def stores_then_adds(source, sink):
    for _ in range(2):
        total = sink.reserve()
        total.store(source.wait())
        source.pop()
        total.store(source.wait(), acc=True)
        source.pop()
        sink.push()


def reads_its_own_store(source, sink):
    for _ in range(2):
        with sink.reserve() as total:
            with source.wait() as block:
                total.store(block)
            with source.wait() as block:
                total.store(total + block)


def outlives_its_inputs(source, sink):
    for _ in range(2):
        with source.wait() as block:
            first = block * 1
        second = source.wait()
        second.store(second + first)
        result = sink.reserve()
        result.store(second)


@pytest.mark.parametrize(
    "compute",
    [adds_to_the_reserved_block, stores_then_adds, reads_its_own_store, outlives_its_inputs],
)
@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.bfloat8_b], ids=["bf16", "bfp8"])
def test_ways_to_add_two_blocks(device, compute, dtype):
    x, y = stream(device, compute, outputs=2, dtype=dtype)
    np.testing.assert_array_equal(y, x[0::2] + x[1::2])


def test_a_store_to_a_waited_block_reaches_a_loop_that_rebinds_its_name(device):
    def doubles(source, sink):
        for _ in range(STEPS):
            with source.wait() as block, sink.reserve() as result:
                block.store(block + block)
                for _ in range(3):
                    block = block + block
                result.store(block)

    x, y = stream(device, doubles, outputs=STEPS)
    np.testing.assert_array_equal(y, 16 * x)


def test_a_block_waited_for_in_a_loop_is_read_before_and_after_it(device):
    def prefetches(source, sink):
        with sink.reserve() as total:
            block = source.wait()
            for _ in range(STEPS - 1):
                total += block
                block = source.wait()
            total += block

    x, y = stream(device, prefetches)
    np.testing.assert_array_equal(y[0], x.sum(axis=0))


def test_a_sum_that_starts_from_a_waited_block_can_be_stored_back(device):
    def sums(source, sink):
        for _ in range(STEPS):
            with source.wait() as block, sink.reserve() as result:
                total = block
                for _ in range(3):
                    total = total + block
                block.store(total)
                result.store(block)

    x, y = stream(device, sums, outputs=STEPS)
    np.testing.assert_array_equal(y, 4 * x)


def test_a_store_that_a_chosen_block_would_miss_is_refused(device):
    def chooses(source, sink):
        with source.wait() as block, sink.reserve() as result:
            chosen = block if ttl.node(dims=1) == 0 else -block
            block.store(block + 1)
            result.store(chosen)

    with pytest.raises(CompileError, match="is stored into after a run-time"):
        stream(device, chooses)


def test_every_operator_works_in_place_on_a_reserved_block(device):
    def in_place(source, sink):
        for _ in range(STEPS):
            with source.wait() as block, sink.reserve() as result:
                result.store(block)
                result *= 4
                result -= block

    x, y = stream(device, in_place, outputs=STEPS)
    np.testing.assert_array_equal(y, 3 * x)


def test_leaving_a_with_early_releases_its_block(device):
    def skips_odd_steps(source, sink):
        for step in range(STEPS):
            with source.wait() as block:
                if step % 2:
                    continue
                with sink.reserve() as result:
                    result.store(block)

    x, y = stream(device, skips_odd_steps, outputs=2)
    np.testing.assert_array_equal(y, x[0::2])


@pytest.mark.parametrize(
    "memory", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG], ids=["dram", "l1"]
)
def test_slices_of_a_tensor_of_four_dimensions(device, memory):
    @ttl.operation(grid=(3, 2))
    def swap_and_double(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1, 2, 1))

        @ttl.compute()
        def compute():
            pass

        @ttl.datamovement()
        def read():
            i, j = ttl.core(dims=2)
            for column in range(x.shape[-1] // 32):
                with dfb.reserve() as block:
                    ttl.copy(x[i, j, -2:, column], block).wait()

        @ttl.datamovement()
        def write():
            i, j = ttl.node(dims=2)
            for column in range(3):
                with dfb.wait() as block:
                    group = ttl.GroupTransfer()
                    for copy in range(2):
                        group.add(ttl.copy(block, y[j, i, slice(2 * copy, 2 * copy + 2), column]))
                    group.wait_all()

    x, y = tiles(3, 2, 5, 3), upload(device, np.zeros((2, 3, 128, 96)), memory=memory)
    swap_and_double(upload(device, x, memory=memory), y)
    np.testing.assert_array_equal(download(y), np.tile(x[:, :, -64:].swapaxes(0, 1), (1, 1, 2, 1)))


@ttl.operation(grid="auto")
def copy_rows(x, y, rows, scale):
    source, sink = (ttl.make_dataflow_buffer_like(one, shape=(1, 2)) for one in (x, y))
    nodes = ttl.grid_size(dims=1)

    @ttl.datamovement()
    def read():
        for row in range(ttl.node(dims=1), rows, nodes):
            with source.reserve() as block:
                ttl.copy(x[row, :], block).wait()

    @ttl.compute()
    def compute():
        for _ in range(ttl.node(dims=1), rows, nodes):
            with source.wait() as block, sink.reserve() as result:
                result.store(block * scale)

    @ttl.datamovement()
    def write():
        for row in range(ttl.node(dims=1), rows, nodes):
            with sink.wait() as result:
                ttl.copy(result, y[row, :]).wait()


def test_a_changed_value_is_compiled_anew_on_the_full_grid(device):
    x = tiles(150, 2)
    for scale in (2, 4, 2):
        y = upload(device, 0 * x)
        copy_rows(upload(device, x), y, 150, scale)
        np.testing.assert_array_equal(download(y), x * scale)


def test_a_slice_beyond_the_tensor_stops_at_its_line(device):
    x = upload(device, tiles(3, 2))
    with pytest.raises(KernelError) as stop:
        copy_rows(x, upload(device, tiles(4, 2)), 4, 1)
    assert "the slice lies outside the tensor, which has (3, 2) tiles" in str(stop.value)
    assert "ttl.copy(x[row, :], block).wait()" in str(stop.value)


def shared_end(device, end, nodes):
    """Both data movers use one end of `shared`, each on its list of `nodes`."""

    @ttl.operation(grid=(2, 1))
    def run(x, y):
        shared = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        def fill():
            with shared.reserve() as block:
                ttl.copy(x[0, 0], block).wait()

        def drain():
            with shared.wait() as block:
                ttl.copy(block, y[ttl.node(dims=1), 0]).wait()

        @ttl.datamovement()
        def first():
            if end == "wait":
                fill()
            if ttl.node(dims=1) in nodes[0]:
                drain() if end == "wait" else fill()

        @ttl.compute()
        def work():
            pass

        @ttl.datamovement()
        def second():
            if ttl.node(dims=1) in nodes[1]:
                drain() if end == "wait" else fill()
            if end == "reserve":
                drain()

    x, y = tiles(1, 1), upload(device, np.zeros((64, 32)))
    run(upload(device, x), y)
    return x, download(y)


@pytest.mark.parametrize(("end", "verb"), [("wait", "consume"), ("reserve", "produce into")])
def test_two_threads_share_an_end_of_a_buffer_only_on_different_nodes(device, end, verb):
    x, y = shared_end(device, end, [[0], [1]])
    np.testing.assert_array_equal(y, np.vstack([x, x]))
    both = rf"`first` \(line \d+\) and `second` \(line \d+\), both {verb} `shared` on node \(1, 0\)"
    with pytest.raises(CompileError, match=both):
        shared_end(device, end, [[0, 1], [1]])
