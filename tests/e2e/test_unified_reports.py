"""In an operation without hand-written threads, each line's cycles are on the RISC that runs it."""

import re

import pytest

from harness import EXAMPLES

HEAD = """
import ttl, ttnn
device = ttnn.open_device(device_id=0)
def tiles(rows, value=0.0):
    return ttnn.full((32 * rows, 32), value, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
"""

STEPS = """
    source, result = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(2))
    def load(row):
        with source.reserve() as block:
            ttl.copy(x[row, 0], block).wait()
    def work(row):
        with source.wait() as given, result.reserve() as block:
            block.store(ttl.math.exp(given))
    def save(row):
        with result.wait() as block:
            ttl.copy(block, y[row, 0]).wait()
"""

BOTH_WAYS = f"""
@ttl.operation(grid=(1, 1))
def unified(x, y):{STEPS}
    for row in range(64):
        load(row)
        work(row)
        save(row)

@ttl.operation(grid=(1, 1))
def by_hand(x, y):{STEPS}
    @ttl.datamovement()
    def reader():
        for row in range(64):
            load(row)
    @ttl.compute()
    def compute():
        for row in range(64):
            work(row)
    @ttl.datamovement()
    def writer():
        for row in range(64):
            save(row)

x, y = tiles(64), tiles(64)
unified(x, y)
by_hand(x, y)
"""

WITH_A_PIPE = """
@ttl.operation(grid=(2, 1))
def hand_on(x, y):
    sent, received = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(2))
    net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(1, 0))])
    def send(pipe):
        ttl.copy(x[0, 0], sent.reserve())
        ttl.copy(sent.wait(), pipe)
    net.if_src(send)
    if net.is_src():
        pass
    else:
        net.if_dst(lambda pipe: ttl.copy(pipe, received.reserve()))
        ttl.copy(
            received.wait(),
            y[0, 0],
        )
hand_on(tiles(1), tiles(1))
"""

TALKING = """
@ttl.operation(grid=(2, 1))
def talk(x, y):
    source, result = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2))
    node = ttl.node(dims=1)
    print("starting on", node)
    ttl.copy(x, source.reserve())
    with source.wait() as block:
        print("the input", block)
        result.reserve().store(block)
    ttl.copy(result.wait(), y[node, 0])
talk(tiles(1, 1.5), tiles(2))
"""


def riscs_of(program, text):
    """The RISCs on which a line that holds `text` has cycles."""
    return {
        thread["thread"]
        for thread in program["threads"]
        for line in thread["lines"]
        if text in line["source"] and line["cycles"] > 0
    }


@pytest.mark.parametrize("probes", ["exact", "counters"])
def test_reading_computing_and_writing_are_on_three_threads(workspace, probes):
    report = workspace.ttlc("--auto-profile", "--probes", probes, EXAMPLES / "unified.py").stdout
    [program] = workspace.trace_json("lines")["programs"]
    assert riscs_of(program, "ttl.copy(a[") == riscs_of(program, "ttl.copy(b[") == {"NCRISC"}
    assert riscs_of(program, "ttl.copy(y_blk") == {"BRISC"}
    assert riscs_of(program, ".store(") == {"TRISC_0", "TRISC_1", "TRISC_2"}
    assert "cb_wait y_dfb" in report


def test_it_is_as_fast_as_the_threads_that_one_would_write(workspace):
    workspace.program(HEAD + BOTH_WAYS, "--auto-profile")
    unified, by_hand = workspace.trace_json("lines")["programs"]
    assert unified["duration"] == pytest.approx(by_hand["duration"], rel=0.01)


def test_a_pipes_sides_are_on_two_threads_and_each_lists_only_its_own_lines(workspace):
    report = workspace.program(HEAD + WITH_A_PIPE, "--auto-profile").stdout
    [program] = workspace.trace_json("lines")["programs"]
    assert riscs_of(program, "ttl.copy(x[") == riscs_of(program, "sent.wait()") == {"BRISC"}
    assert riscs_of(program, "received.") == {"NCRISC"}
    listings = dict(re.findall(r"THREAD: \w+ \[(\w+)\](.*?)\n\n", report, re.DOTALL))
    assert "def send(pipe):" in listings["sender"] and "received" not in listings["sender"]
    assert "sent" not in listings["mover"]
    assert all(text in listings["mover"] for text in ("if net.is_src():", "else:", "y[0, 0],"))


def test_each_print_runs_in_one_thread(workspace):
    printed = workspace.program(HEAD + TALKING).stdout
    assert sorted(re.findall(r"starting on (\d)", printed)) == ["0", "1"]
    assert printed.count("the input") == 2
    assert "1.5" in printed
