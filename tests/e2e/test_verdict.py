"""Kernels built to have one bottleneck get the right verdict, and its advice makes them faster."""

from pathlib import Path

import pytest

from harness import EXAMPLES

PROGRAM = Path(__file__).parent / "programs" / "bottlenecks.py"
SOURCE = PROGRAM.read_text().splitlines()


@pytest.fixture(params=["auto", "counters"])
def profile(request, workspace):
    """Runs the program with some arguments, and gives its entry in the line report."""

    def run(arguments):
        flags = ("--auto-profile", "--probes", request.param)
        text = workspace.ttlc(*flags, PROGRAM, "--", *arguments.split()).stdout
        assert max(map(len, text.splitlines())) <= 100
        assert text.count("time the issue of work") == (request.param == "counters")
        [program] = workspace.trace_json("lines")["programs"]
        savings = [item["saving_cycles"] for item in program["verdict"]["advice"]]
        assert savings == sorted(savings, reverse=True) and all(savings)
        return program

    return run


def advice(program):
    return [item["kind"] for item in program["verdict"]["advice"]]


def said(program, kind):
    [message] = [item["message"] for item in program["verdict"]["advice"] if item["kind"] == kind]
    return message


def assert_gains(kind, before, after):
    """Following the advice gains at least half of what it promised, and not far more."""
    [promised] = [it["saving_cycles"] for it in before["verdict"]["advice"] if it["kind"] == kind]
    gain = before["unprobed_duration"] - after["unprobed_duration"]
    assert promised / 2 <= gain <= promised * 2


def test_dram_latency(profile):
    slow = profile("--block 1")
    assert slow["verdict"]["resource"] == "dram_latency"
    assert advice(slow) == ["more_nodes", "barrier_per_tile"]
    assert_gains("barrier_per_tile", slow, profile("--block 8"))
    assert_gains("more_nodes", slow, profile("--block 1 --grid 8 8"))


def test_dram_bandwidth(profile):
    sizes = "--grid 8 8 --tiles 4096"
    full = profile(f"--block 8 {sizes}")
    assert (full["verdict"]["resource"], advice(full)) == ("dram_bandwidth", ["at_limit"])
    dram = full["verdict"]["dram"]
    assert dram["bytes"] == dram["needed_bytes"] == 2 * 4096 * 2048
    assert dram["gb_per_s"] == pytest.approx(dram["bytes"] / full["duration"])
    assert profile(f"--block 32 {sizes}")["duration"] > 0.9 * full["duration"]
    assert_gains("at_limit", full, profile(f"--block 8 {sizes} --dtype bfloat8_b"))


def test_math(profile):
    slow = profile("--block 4 --heavy-math --tiles 1024")
    verdict = slow["verdict"]
    assert (verdict["bound"], verdict["resource"], verdict["kernel"]) == (
        "compute",
        "math",
        "compute",
    )
    assert "sigmoid" in SOURCE[verdict["lines"][0]["line"] - 1]
    assert verdict["math"]["sfpu_tiles"] == 2 * 1024
    assert advice(slow) == ["more_nodes", "costly_line"]
    assert_gains("costly_line", slow, profile("--block 4 --half-math --tiles 1024"))
    spread = profile("--block 4 --heavy-math --tiles 1024 --grid 8 8")
    assert_gains("more_nodes", slow, spread)
    assert (spread["verdict"]["resource"], advice(spread)) == ("math", ["at_limit"])
    assert_gains("at_limit", spread, profile("--block 4 --half-math --tiles 1024 --grid 8 8"))


def test_the_writer(profile):
    slow = profile("--copies 4")
    assert (slow["verdict"]["thread"], slow["verdict"]["close_behind"]) == ("BRISC", [])
    assert slow["verdict"]["lines"][0]["kernel"] == "write"
    assert "`write`" in said(slow, "barrier_per_tile")
    assert_gains("barrier_per_tile", slow, profile("--copies 4 --block 8"))


def test_one_overloaded_node(profile):
    slow = profile("--block 8 --grid 3 2 --tiles 768 --overload")
    assert (slow["verdict"]["resource"], advice(slow)[0]) == ("uneven_work", "uneven_work")
    assert [node["logical"] for node in slow["nodes"]["slow"]] == [{"x": 0, "y": 0}]
    assert [node["logical"] for node in slow["nodes"]["idle"]] == [{"x": 2, "y": 1}]
    assert "One node has no work" in said(slow, "uneven_work")
    even = profile("--block 8 --grid 3 2 --tiles 768")
    assert_gains("uneven_work", slow, even)
    assert "uneven_work" not in advice(even)


def test_a_node_with_costlier_math(profile):
    slow = profile("--block 4 --grid 2 2 --heavy-node")
    assert (slow["verdict"]["resource"], slow["nodes"]["equal_work"]) == ("uneven_work", False)


def test_math_that_overlaps_the_wait_for_input_is_no_stall(workspace):
    def work(*arguments):
        workspace.ttlc("--auto-profile", PROGRAM, "--", "--heavy-math", *arguments)
        threads = workspace.trace_json("lines")["programs"][0]["threads"]
        return next(thread["work"] for thread in threads if thread["thread"] == "TRISC_1")

    assert work("--reads", "7") == pytest.approx(work(), rel=0.05)


@pytest.mark.parametrize(("crowded", "rows", "writes"), [("1 8", "8 1", 1), ("4 4", "8 2", 0)])
def test_a_grid_whose_columns_crowd_the_links(profile, crowded, rows, writes):
    sizes = f"--block 32 --tiles 4096 --copies {writes}"
    slow, wide = (profile(f"{sizes} --grid {grid}") for grid in (crowded, rows))
    assert advice(slow)[0] == "grid_shape" and "more_nodes" not in advice(slow)
    assert f"grid=({rows.replace(' ', ', ')})" in said(slow, "grid_shape")
    assert_gains("grid_shape", slow, wide)
    assert "grid_shape" not in advice(wide)


def test_a_grid_of_nodes_with_few_blocks_gains_no_more_than_compute_allows(workspace):
    def profile(grid):
        source = (EXAMPLES / "eltwise.py").read_text().replace("grid=(2, 2)", f"grid={grid}")
        workspace.program(source, "--auto-profile")
        return workspace.trace_json("lines")["programs"][0]

    square = profile((2, 2))
    assert advice(square) == ["more_nodes", "grid_shape"]
    assert_gains("grid_shape", square, profile((4, 1)))
    assert_gains("more_nodes", square, profile((4, 4)))


def test_one_dram_bank(profile):
    slow, spread = (profile(f"--grid 8 8 --tiles 1024 --stride {n}") for n in (12, 13))
    assert (slow["verdict"]["resource"], advice(slow)) == ("dram_hot_spot", ["spread_over_banks"])
    assert_gains("spread_over_banks", slow, spread)
    assert "spread_over_banks" not in advice(spread)


def test_a_buffer_of_one_block(profile):
    slow, double = profile("--block 32 --blocks 1"), profile("--block 32 --blocks 2")
    assert_gains("single_block", slow, double)
    assert "single_block" not in advice(double)
    assert "single_block" not in advice(profile("--block 32 --blocks 1 --tiles 32"))


def test_a_kernel_with_two_phases(workspace):
    def profile(blocks, staggered):
        program = PROGRAM.with_name("two_phases.py")
        workspace.ttlc("--auto-profile", program, "--", blocks, int(staggered))
        return workspace.trace_json("lines")["programs"][0]

    single, double, staggered = profile(1, False), profile(2, False), profile(2, True)
    # The reader waits only in the phase in which compute is the limit.
    assert double["duration"] > 0.95 * single["duration"] and "single_block" not in advice(single)
    # One tensor in four is shared, which is too little to explain the queues.
    assert {"spread_over_banks", "shared_input"} <= set(advice(double))
    assert_gains("spread_over_banks", double, staggered)


@pytest.mark.parametrize("probes", ["auto", "counters"])
@pytest.mark.parametrize(
    ("kernel", "kind", "words"),
    [
        ("duplicate_work", "duplicate_work", "each tile of `y` is written 8 times"),
        ("duplicate_columns", "duplicate_work", "x coordinate"),
        ("shared_input", "shared_input", "64 nodes each read"),
        ("repeated_reads", "repeated_reads", "`bias`: a node reads each of its tiles 16 times"),
        ("small_blocks", "small_blocks", "at most 1 tile a block"),
        ("repeated_math", "repeated_math", "is done 16 times on the same tiles"),
        ("one_bank_at_a_time", "spread_over_banks", "pad the width of `x`"),
        ("split_block", "split_block", "one block of 64 tiles"),
        ("lower_fidelity", "lower_fidelity", 'pass `math_fidelity="HiFi2"` to `@ttl.operation`'),
    ],
)
def test_waste_is_named_and_mending_it_gains(workspace, probes, kernel, kind, words):
    workspace.ttlc("--probes", probes, PROGRAM.with_name("wasteful.py"), "--", kernel)
    slow, mended = workspace.trace_json("lines")["programs"]
    assert words in said(slow, kind) and "at_limit" not in advice(slow)
    assert_gains(kind, slow, mended)
    assert kind == "small_blocks" or kind not in advice(mended)


@pytest.mark.parametrize(
    ("case", "given", "withheld"),
    [
        ("one_row_writes", "duplicate_work", "at_limit"),
        ("rewrites", "duplicate_work", "shared_input"),
        ("same_output", "more_nodes", "duplicate_work"),
        ("small_shared_input", "more_nodes", "shared_input"),
        ("two_buffers", "more_nodes", "repeated_math"),
        ("recurrence", "barrier_per_tile", "more_nodes"),
        ("in_l1", None, "barrier_per_tile"),
    ],
)
def test_what_only_looks_like_a_waste_is_told_from_one(workspace, case, given, withheld):
    workspace.ttlc("--auto-profile", PROGRAM.with_name("lookalikes.py"), "--", case)
    [program] = workspace.trace_json("lines")["programs"]
    assert given in [*advice(program), None] and withheld not in advice(program)
    assert given != "duplicate_work" or "y coordinate" in said(program, given)


def test_waits_name_their_other_end_and_time_adds_up(profile):
    threads = {thread["thread"]: thread for thread in profile("--block 4 --tiles 64")["threads"]}
    for thread in threads.values():
        lines = sum(line["cycles"] for line in thread["lines"])
        split = thread["work"] + thread["buffer_wait"] + thread["noc_wait"]
        assert lines + thread["other"] == split == thread["cycles"]
    parts = [part for line in threads["TRISC_0"]["lines"] for part in line["parts"]]
    [wait] = [part for part in parts if part["kind"] == "cb_wait"]
    [end] = wait["other_end"]
    assert (wait["buffer"], end["kernel"]) == ("x_dfb", "read")
    assert "x_dfb.reserve()" in SOURCE[end["line"] - 1]


def test_waiting_on_pipes_is_not_taken_for_dram_latency(workspace):
    workspace.ttlc("--auto-profile", EXAMPLES / "matmul_multicast.py")
    [program] = workspace.trace_json("lines")["programs"]
    assert program["verdict"]["resource"] == "pipes" and "barrier_per_tile" not in advice(program)


def test_diff_follows_lines_that_moved(workspace):
    workspace.ttlc("--auto-profile", "--out", "before", PROGRAM, "--", "--block", "8")
    workspace.write("moved.py", "# Two lines\n# more.\n" + PROGRAM.read_text())
    workspace.ttlc(
        "--auto-profile", "--out", "after", "moved.py", "--", "--block", "8", "--heavy-math"
    )
    [operation] = workspace.trace_json("diff", "before", "after")["operations"]
    [reader] = [thread for thread in operation["threads"] if thread["thread"] == "NCRISC"]
    assert reader["lines"] and all(
        line["line_after"] == line["line_before"] + 2 for line in reader["lines"]
    )
    workspace.trace("diff", "before", "after", "--fail-above", "50", status=1)
    workspace.trace("diff", "after", "before", "--fail-above", "0")


def test_a_modelled_report_says_what_error_to_expect(workspace):
    limits = {}
    for flags in ("--block 1", "--block 4 --heavy-math"):
        text = workspace.ttlc("--auto-profile", PROGRAM, "--", *flags.split()).stdout
        error = workspace.trace_json("lines")["programs"][0]["expected_error"]
        assert f"Accuracy {error['mean_percent']}% from a card on average" in text
        limits[flags] = error["limit"]
    assert list(limits.values()) == ["DRAM's latency", "math"]
