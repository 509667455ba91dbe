"""On the emulator a line's cost is its own, and its saving is what taking it out really gains."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest

from harness import EXAMPLES

PROGRAM = Path(__file__).parent / "programs" / "removable.py"
SOURCE = PROGRAM.read_text().splitlines()
# Where a full grid fights over DRAM, any change also changes who meets whom.
CROWDED = ["add_on_all_nodes", "add_on_a_square", "functions_on_all_nodes"]
CALM = [
    name for name in re.findall(r'^    "(\w+)":', PROGRAM.read_text(), re.M) if name not in CROWDED
]
# Every node takes this step, beside the one that makes node 0 the slowest.
BRANCH = "                    if HEAVY or"
EVEN_STEP = BRANCH, f"                    y_blk.store(ttl.math.exp(x_blk))\n{BRANCH}"


def profile(workspace, kernels, *flags, program=PROGRAM):
    workspace.ttlc("--auto-profile", "--launches", "none", *flags, program, "--", *kernels)
    return workspace.trace_json("lines")["programs"]


def line_of(text):
    [number] = [number for number, line in enumerate(SOURCE, 1) if text in line]
    return number


def on(program, risc, text):
    [thread] = [thread for thread in program["threads"] if thread["thread"] == risc]
    return next(line for line in thread["lines"] if line["line"] == line_of(text))


def test_a_saving_is_what_taking_the_line_out_gains(workspace):
    kernels = CALM + CROWDED
    whole, errors = dict(zip(kernels, profile(workspace, kernels), strict=True)), []
    for number in [n for n, line in enumerate(SOURCE, 1) if line.endswith("# removable")]:
        savings = {
            name: line["saving_cycles"]
            for name, program in whole.items()
            for thread in program["threads"]
            for line in thread["lines"]
            if line["line"] == number
        }
        edited = [
            *SOURCE[: number - 1],
            re.sub(r"\S.*", "pass", SOURCE[number - 1]),
            *SOURCE[number:],
        ]
        without = profile(workspace, savings, program=workspace.write("cut.py", "\n".join(edited)))
        for (name, saving), after in zip(savings.items(), without, strict=True):
            time = whole[name]["duration"]
            errors.append((abs(time - after["duration"] - saving) / time, name, number))
    calm = [error for error, name, _ in errors if name in CALM]
    assert len(calm) >= 30 and sum(error <= 0.05 for error in calm) >= 0.9 * len(calm), errors
    assert max(errors)[0] < 0.3, errors


def test_the_default_time_is_the_unprobed_one(workspace):
    free = profile(workspace, CALM + CROWDED)
    workspace.ttlc(PROGRAM, "--", *CALM, *CROWDED, env={"TT_METAL_DEVICE_PROFILER": "1"})
    unprobed = [launch["duration_cycles"] for launch in workspace.trace_json("summary")["programs"]]
    assert [program["duration"] for program in free] == pytest.approx(unprobed, rel=0.01)
    assert all(program["unprobed_duration"] == program["duration"] for program in free)


# Zones that overflow cannot measure their own cost, nor say how many were dropped.
@pytest.mark.parametrize(("probes", "error"), [("counters", 0.1), ("zones", 0.2)])
def test_the_time_without_probes_is_inferred(workspace, probes, error):
    true = [program["duration"] for program in profile(workspace, CALM)]
    probed = profile(workspace, CALM, "--probes", probes)
    assert max(program["duration"] / time for program, time in zip(probed, true, strict=True)) > 1.1
    assert [program["unprobed_duration"] for program in probed] == pytest.approx(true, rel=error)
    assert "without the probes" in workspace.trace("lines", "--only", "small_steps").stdout


@pytest.mark.parametrize("probes", ["auto", "counters", "zones"])
def test_a_stall_is_not_the_cost_of_the_line_that_it_lands_on(workspace, probes):
    [program] = profile(workspace, ["late_input"], "--probes", probes)
    copy, time = on(program, "TRISC_1", "kept.store(x_blk)"), program["duration"]
    landed = [on(program, "TRISC_1", text) for text in ("kept.store(x_blk)", "exp(kept)")]
    reading = on(program, "NCRISC", "ttl.copy(x[0:2, 0:4]")["cycles"]
    assert copy["own_cycles"] < 0.03 * time and copy["saving_cycles"] < 0.06 * time
    stalls = [stall for line in landed for stall in line["stalls"] if stall["buffer"] == "x_dfb"]
    assert sum(stall["cycles"] for stall in stalls) == pytest.approx(reading, rel=0.15)
    assert copy["stalls"][0]["buffer"] == "x_dfb"
    hottest = [line["line"] for line in program["verdict"]["lines"]]
    assert set(hottest[:2]) == {line_of("exp(kept)"), line_of("ttl.copy(x[0:2, 0:4]")}
    for line in (line for thread in program["threads"] for line in thread["lines"]):
        assert line["own_cycles"] + line["stall_cycles"] == line["cycles"]


def test_equal_matmuls_keep_the_units_equally_busy(workspace):
    [program] = profile(workspace, ["two_small_matmuls"])
    rows = {line["line"]: line for line in program["compute"]}
    first, second = (rows[line_of(text)] for text in ("(x_blk @ w_blk)", "(first @ w_blk)"))
    assert first["units"] == second["units"] and first["count"] == 40
    assert first["own_cycles"] == pytest.approx(second["own_cycles"], rel=0.05)
    # 40 blocks of four tiles, at the packer's 64 bytes a cycle and 12 cycles beside.
    assert first["units"]["pack"] == 40 * 4 * (2048 // 64 + 12) and first["units"]["vector"] == 0
    # Eight products a block, in three passes of 16 cycles each.
    assert first["units"]["matrix"] == pytest.approx(40 * 8 * 3 * 16, rel=0.15)


def test_one_table_for_the_compute_thread_unless_asked(workspace):
    text = workspace.ttlc("--auto-profile", EXAMPLES / "eltwise.py").stdout
    assert re.findall(r"THREAD: (\w+)", text) == ["NCRISC", "BRISC", "TRISC"]
    assert len(text.splitlines()) <= 2 * 50 and re.search("UNPACK +MATRIX", text)
    riscs = ["NCRISC", "BRISC", "TRISC_0", "TRISC_1", "TRISC_2"]
    assert re.findall(r"THREAD: (\w+)", workspace.trace("lines", "--by-risc").stdout) == riscs
    asked = workspace.ttlc("--by-risc", EXAMPLES / "eltwise.py").stdout
    assert re.findall(r"THREAD: (\w+)", asked) == riscs


@pytest.mark.parametrize("probes", ["auto", "counters"])
def test_traffic_is_by_tensor_under_its_name(workspace, probes):
    [program] = profile(workspace, ["late_input"], "--probes", probes)
    figures = ("name", "memory", "bytes", "read_bytes", "written_bytes", "reading_nodes")
    size = 8 * 2048
    assert [tuple(tensor[key] for key in figures) for tensor in program["tensors"]] == [
        ("x", "dram", size, 7 * size, 0, 1),
        ("y", "dram", size, 0, size, 0),
    ]
    assert program["tensors"][0]["read_by"] == [
        {"kernel": "read", "line": line_of("ttl.copy(x[0:2, 0:4]")}
    ]


def test_the_timeline_is_whole_and_has_the_critical_path(workspace):
    source = PROGRAM.read_text().replace("add((1, 1), 1, 100)", "add((1, 1), 1, 3000, blocks=1)")
    [program] = profile(workspace, ["add_single_tiles"], program=workspace.write("long.py", source))
    workspace.trace("export", "--format", "chrome", "--out", "t.json")
    events = json.loads((workspace.folder / "t.json").read_text())["traceEvents"]
    events = [event for event in events if event["ph"] == "X"]
    stores = [it for it in events if it["name"] == f"compute_L{line_of('(a_blk + b_blk)')}"]
    assert len(stores) == 3 * 3000
    path = sorted((it for it in events if it["cat"] == "critical path"), key=lambda it: it["ts"])
    nanoseconds = [(round(1000 * it["ts"]), round(1000 * it["dur"])) for it in path]
    assert all(a + length == b for (a, length), (b, _) in pairwise(nanoseconds))
    assert sum(length for _, length in nanoseconds) == program["duration"]
    # With one block a buffer the reader and the compute thread take turns, and the writer ends it.
    threads = [it["name"].split()[0] for it in path]
    assert threads == ["read", "compute"] * 3000 + ["write"]


def test_a_lost_or_damaged_timeline_leaves_the_sums(workspace):
    [program] = profile(workspace, ["two_large_matmuls"])
    [timeline] = workspace.logs.glob("counters/*.timeline")
    for rest in (timeline.read_bytes()[:-3], b""):
        timeline.write_bytes(rest)
        assert "is damaged" in workspace.trace("export", "--out", "t.json", status=1).stderr
    assert workspace.trace_json("lines")["programs"] == [program]
    timeline.unlink()
    assert "cut short" in workspace.trace("export", "--out", "t.json").stderr


def test_inferred_savings_are_those_of_the_slowest_node(workspace):
    flags = ["--grid", "8", "1", "--heavy-node"]
    program = PROGRAM.with_name("bottlenecks.py")
    workspace.write("uneven.py", program.read_text().replace(*EVEN_STEP))
    savings = []
    for probes in ["exact", "counters"]:
        [launch] = profile(workspace, flags, "--probes", probes, program="uneven.py")
        [math] = [thread for thread in launch["threads"] if thread["thread"] == "TRISC_1"]
        savings.append([it["saving_cycles"] for it in math["lines"] if ".store(" in it["source"]])
    followed, inferred = savings
    assert followed[1] > 3 * followed[0] > 0 == followed[2]
    assert inferred == pytest.approx(followed, rel=0.1)


def test_a_comparison_leaves_out_a_line_that_only_waits_for_other_things(workspace):
    source = (EXAMPLES / "tuning/gated_add.py").read_text().replace("BLOCK = 1", "BLOCK = 4")
    for count in "12":
        workspace.write("a.py", source.replace("BLOCK_COUNT = 1", f"BLOCK_COUNT = {count}"))
        workspace.ttlc("--auto-profile", "--out", count, "a.py")
    [operation] = workspace.trace_json("diff", "1", "2")["operations"]
    assert operation["change_percent"] < -40
    lines = [line for thread in operation["threads"] for line in thread["lines"]]
    stores = [line["change_percent"] for line in lines if ".store(" in line["source"]]
    assert stores == pytest.approx([0, 0, 0], abs=1)


def test_a_compared_line_takes_no_longer_than_its_risc(workspace):
    workspace.ttlc("--auto-profile", "--launches", "none", EXAMPLES / "slow_model.py")
    for operation in workspace.trace_json("diff", workspace.logs, workspace.logs)["operations"]:
        for thread in operation["threads"]:
            assert 0 < sum(line["after"] for line in thread["lines"]) <= thread["after"] + 1
