"""Kernels built to have one bottleneck get the right verdict, and its advice makes them faster."""

import re
from pathlib import Path

import pytest

from harness import EXAMPLES, ROOT

PROGRAM = Path(__file__).parent / "programs" / "bottlenecks.py"
SOURCE = PROGRAM.read_text().splitlines()


@pytest.fixture(params=["auto", "exact"])
def profile(request, workspace):
    """Runs the program with some arguments, and gives its entry in the line report."""

    def run(arguments):
        flags = ("--auto-profile", "--probes", request.param)
        text = workspace.ttlc(*flags, PROGRAM, "--", *arguments.split()).stdout
        assert max(map(len, text.splitlines())) <= 100
        assert text.count("time the issue of work") == 1
        [program] = workspace.trace_json("lines")["programs"]
        return program

    return run


def advice(program):
    return [item["kind"] for item in program["verdict"]["advice"]]


def speed_up(before, after):
    return before["duration"] / after["duration"]


def test_dram_latency(profile):
    slow = profile("--block 1")
    assert slow["verdict"]["resource"] == "dram_latency"
    assert [line["source"] for line in slow["verdict"]["lines"][:2]] == ["tx.wait()"] * 2
    assert advice(slow)[0] == "barrier_per_tile"
    assert speed_up(slow, profile("--block 8")) > 2.5


def test_dram_bandwidth(profile):
    full = profile("--block 8 --grid 8 8 --tiles 4096")
    assert (full["verdict"]["resource"], advice(full)) == ("dram_bandwidth", ["at_limit"])
    dram = full["verdict"]["dram"]
    assert dram["bytes"] == 2 * 4096 * 2048
    assert dram["gb_per_s"] == pytest.approx(dram["bytes"] / full["duration"])
    assert speed_up(full, profile("--block 32 --grid 8 8 --tiles 4096")) < 1.1


def test_math(profile):
    slow = profile("--block 4 --heavy-math --tiles 1024")
    verdict = slow["verdict"]
    assert (verdict["bound"], verdict["resource"], verdict["kernel"]) == (
        "compute",
        "math",
        "compute",
    )
    assert "sigmoid" in SOURCE[verdict["lines"][0]["line"] - 1]
    assert (verdict["math"]["sfpu_tiles"], advice(slow)) == (2 * 1024, ["more_nodes"])
    spread = profile("--block 4 --heavy-math --tiles 1024 --grid 8 8")
    assert speed_up(slow, spread) > 30
    assert (spread["verdict"]["resource"], advice(spread)) == ("math", ["at_limit"])


def test_the_writer(profile):
    slow = profile("--copies 4")
    assert (slow["verdict"]["thread"], slow["verdict"]["close_behind"]) == ("BRISC", [])
    assert (
        advice(slow)[0] == "barrier_per_tile"
        and "`write`" in slow["verdict"]["advice"][0]["message"]
    )
    assert speed_up(slow, profile("--copies 4 --block 8")) > 2.5


def test_one_overloaded_node(profile):
    slow = profile("--block 8 --grid 3 2 --tiles 768 --overload")
    assert (slow["verdict"]["resource"], advice(slow)[0]) == ("uneven_work", "uneven_work")
    assert [node["logical"] for node in slow["nodes"]["slow"]] == [{"x": 0, "y": 0}]
    assert [node["logical"] for node in slow["nodes"]["idle"]] == [{"x": 2, "y": 1}]
    assert "One node has no work" in slow["verdict"]["advice"][0]["message"]
    even = profile("--block 8 --grid 3 2 --tiles 768")
    assert speed_up(slow, even) > 1.5 and "uneven_work" not in advice(even)


def test_a_node_with_costlier_math(profile):
    slow = profile("--block 4 --grid 2 2 --heavy-node")
    assert (slow["verdict"]["resource"], slow["nodes"]["equal_work"]) == ("uneven_work", False)


def test_math_that_overlaps_the_wait_for_input_is_no_stall(profile):
    alone, fed_slowly = profile("--heavy-math"), profile("--heavy-math --reads 7")
    work = [
        next(t["work"] for t in p["threads"] if t["thread"] == "TRISC_1")
        for p in (alone, fed_slowly)
    ]
    assert work[1] == pytest.approx(work[0], rel=0.2)


def test_writes_that_block_on_a_crowded_column(workspace):
    def run(*grid):
        sizes = ("--block", 32, "--tiles", 1024, "--grid", *grid)
        workspace.ttlc("--auto-profile", PROGRAM, "--", *map(str, sizes))
        return workspace.trace_json("lines")["programs"][0]

    column, row = run(1, 8), run(8, 1)
    assert advice(column) == ["spread_over_banks"] and "spread_over_banks" not in advice(row)
    assert speed_up(column, row) > 2


def test_one_dram_bank(profile):
    slow, spread = (profile(f"--grid 8 8 --tiles 1024 --stride {n}") for n in (12, 13))
    assert (slow["verdict"]["resource"], advice(slow)) == ("dram_hot_spot", ["spread_over_banks"])
    assert speed_up(slow, spread) > 3 and "spread_over_banks" not in advice(spread)


def test_a_buffer_of_one_block(profile):
    slow, double = profile("--block 32 --blocks 1"), profile("--block 32 --blocks 2")
    assert advice(slow)[0] == "single_block" and "single_block" not in advice(double)
    assert speed_up(slow, double) > 1.2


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


def test_the_tuning_guide_shows_real_output(workspace):
    """Each `python` block of the guide changes a constant; each `text` block is from a report."""
    source, report, durations = (EXAMPLES / "tuning" / "gated_add.py").read_text(), None, []
    guide = (ROOT / "docs" / "tuning.md").read_text()
    for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.S):
        if language == "python":
            source, changes = re.subn(rf"(?m)^{block.split()[0]} = .*\n", block, source)
            assert changes == 1
        elif language == "text" and block.startswith("Verdict"):
            report = workspace.program(source, "--auto-profile").stdout
            durations.append(workspace.trace_json("lines")["programs"][0]["duration"])
            assert without_figures(block) in without_figures(report), report
            assert time_in(block) == pytest.approx(durations[-1], rel=0.1)
    assert len(durations) == 4 and durations == sorted(durations, reverse=True)


def without_figures(text):
    """The verdict and advice in words, so that a small change to the timing model is no failure."""
    kept = re.sub(r"(?ms)^(Hottest|Nodes).*?^(?=\S)", "", text)
    return re.sub(r"[\d.,\s]+", " ", kept).strip()


def time_in(text):
    return int(re.search(r"Time +([\d,]+) cycles", text)[1].replace(",", ""))
