"""Touches of one page that nothing orders are found, whatever the timing, and no others."""

import re

import pytest

from harness import EXAMPLES

HEAD = """
import ttl, ttnn
device = ttnn.open_device(device_id=0)
def tiles(rows, columns):
    return ttnn.zeros((32 * rows, 32 * columns), ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
"""

# Node 0 writes a tile, and node 1 reads it much later.
BETWEEN_NODES = """
@ttl.operation(grid=(2, 1))
def hand_on(x, other):
    data, token = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(2))
    net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(1, 0))])
    @ttl.datamovement()
    def move():
        with data.reserve() as block, token.reserve() as sign:
            ttl.copy(other[0, 0], block).wait()
            ttl.copy(other[0, 0], sign).wait()
            if ttl.node(dims=1) == 0:
                ttl.copy(block, x[1, 2]).wait()
                net.if_src(lambda pipe: ttl.copy(sign, pipe).wait())
            else:
                for _ in range(50):
                    ttl.copy(other[0, 0], block).wait()
                if RECEIVE_FIRST:
                    net.if_dst(lambda pipe: ttl.copy(pipe, sign).wait())
                ttl.copy(x[1, 2], block).wait()
                if not RECEIVE_FIRST:
                    net.if_dst(lambda pipe: ttl.copy(pipe, sign).wait())
    @ttl.compute()
    def compute():
        pass
    @ttl.datamovement()
    def idle():
        pass
hand_on(tiles(2, 3), tiles(1, 1))
"""

# The reader of one node reads tile `i + AHEAD`, and its writer writes tile `i`.
IN_PLACE = """
@ttl.operation(grid=(1, 1))
def shift(x):
    src, dst = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(2))
    @ttl.datamovement()
    def load():
        for i in range(1, 7):
            with src.reserve() as block:
                ttl.copy(x[0, i + AHEAD], block).wait()
    @ttl.compute()
    def compute():
        for _ in range(6):
            with src.wait() as a, dst.reserve() as b:
                b.store(a + a)
    @ttl.datamovement()
    def save():
        for i in range(1, 7):
            with dst.wait() as block:
                ttl.copy(block, x[0, i]).wait()
shift(tiles(1, 8))
"""


def races(workspace):
    warnings = workspace.trace_json("lines")["warnings"]
    return [warning["message"] for warning in warnings if warning["kind"] == "race"]


@pytest.mark.parametrize("flags", [(), ("--auto-profile",), ("--probes", "counters")])
def test_a_late_read_is_still_a_race_in_any_run(workspace, flags):
    source = HEAD + "RECEIVE_FIRST = False" + BETWEEN_NODES
    stderr = " ".join(workspace.program(source, *flags).stderr.split())
    lines = (workspace.folder / "program.py").read_text().splitlines()
    write, read = (
        1 + next(n for n, it in enumerate(lines) if text in it) for text in ("(block, x[", "(x[")
    )
    assert stderr.count("has a race on tile [1, 2] of `x`") == 1
    assert f"node (0, 0) writes it at program.py:{write} " in stderr
    assert f"node (1, 0) reads it at program.py:{read} " in stderr
    assert not flags or len(races(workspace)) == 1


def test_a_pipe_orders_two_nodes(workspace):
    assert "race" not in workspace.program(HEAD + "RECEIVE_FIRST = True" + BETWEEN_NODES).stderr


@pytest.mark.parametrize(("ahead", "is_race"), [(0, False), (1, False), (-1, True)])
def test_the_two_data_movers_of_a_node(workspace, ahead, is_race):
    workspace.program(HEAD + f"AHEAD = {ahead}" + IN_PLACE, "--auto-profile")
    found = races(workspace)
    assert len(found) == is_race
    assert all("`save` on node (0, 0) writes" in it and "and 4 other tiles" in it for it in found)


# full_l1.py fails on purpose, and launches no kernel.
WITH_KERNELS = sorted(set(EXAMPLES.rglob("*.py")) - {EXAMPLES / "full_l1.py"})


@pytest.mark.parametrize("example", WITH_KERNELS, ids=lambda path: path.stem)
def test_no_example_has_a_warning_or_duplicate_work(workspace, example):
    assert "warning" not in workspace.ttlc("--auto-profile", example).stderr
    programs = workspace.trace_json("lines")["programs"]
    kinds = [advice["kind"] for program in programs for advice in program["verdict"]["advice"]]
    assert programs and "duplicate_work" not in kinds


# Node 0 writes some bytes of a page, by its address, and node 1 writes or reads others.
HAND_WRITTEN = """
kernel = '''
void kernel_main() {
    const InterleavedAddrGen<true> pages{get_common_arg_val<uint32_t>(0), 2048};
    const uint32_t here = get_write_ptr(0), flag = get_semaphore(0);
    if (get_absolute_logical_x() == 0) {
        noc_async_write(here, pages.get_noc_addr(3), BYTES);
        BARRIER;
        const uint32_t x = get_common_arg_val<uint32_t>(1), y = get_common_arg_val<uint32_t>(2);
        noc_semaphore_inc(get_noc_addr(x, y, flag), 1);
        noc_async_write_barrier();
    } else {
        while (*(volatile uint32_t*)flag == 0) {}
        noc_async_read(pages.get_noc_addr(3, OFFSET), here, 1024);
        noc_async_read_barrier();
    }
}'''
x = tiles(1, 16)
nodes = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(1, 0))])
second = device.worker_core_from_logical_core(ttnn.CoreCoord(1, 0))
reader = ttnn.KernelDescriptor(
    kernel_source=kernel,
    source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
    core_ranges=nodes,
    defines=[("BARRIER", BARRIER), ("BYTES", BYTES), ("OFFSET", OFFSET)],
    common_runtime_args=[x.buffer_address(), second.x, second.y],
    config=ttnn.ReaderConfigDescriptor(),
)
page = ttnn.CBFormatDescriptor(buffer_index=0, data_format=ttnn.bfloat16, page_size=2048)
buffer = ttnn.CBDescriptor(total_size=4096, core_ranges=nodes, format_descriptors=[page])
flag = ttnn.SemaphoreDescriptor(id=0, core_ranges=nodes, initial_value=0)
program = ttnn.ProgramDescriptor(kernels=[reader], semaphores=[flag], cbs=[buffer])
ttnn.generic_op([x, tiles(1, 1)], program)
"""


@pytest.mark.parametrize(
    ("barrier", "written", "offset", "tile"),
    [
        ("noc_async_write_barrier()", 1024, 0, None),
        ("noc_async_writes_flushed()", 1024, 0, 3),
        ("noc_async_write_barrier(1 - noc_index)", 1024, 0, 3),
        ("noc_async_writes_flushed()", 1024, 1024, None),
        # Tile 15 follows tile 3 in their bank.
        ("noc_async_writes_flushed()", 4096, 2048, 15),
    ],
)
def test_only_its_barrier_ends_a_write_and_only_the_same_bytes_race(
    workspace, barrier, written, offset, tile
):
    source = HEAD + f"BARRIER, BYTES, OFFSET = {barrier!r}, '{written}', '{offset}'" + HAND_WRITTEN
    found = re.findall(r"race on tile \[0, (\d+)\] of tensor 0", workspace.program(source).stderr)
    assert found == [str(tile)] * (tile is not None)
