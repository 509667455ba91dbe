"""`ttl-trace summary` on NoC traces that other programs wrote."""

import gzip
import json

import pytest

from harness.logs import event, kernel, traced_kernel, warnings, write_log, write_trace

DRAM, IDLE_TENSIX = (0, 11), (9, 9)
BARRIER = [event("READ_BARRIER_START", 800), event("READ_BARRIER_END", 900)]


@pytest.fixture
def summary(workspace):
    def read(events, end=1100, **options):
        write_log(workspace.logs, kernel(100, end - 100, risc="NCRISC"), **options)
        write_trace(workspace.logs, traced_kernel(100, end, events))
        return workspace.trace_json("summary")

    return read


def program(report):
    [only] = report["programs"]
    return only


@pytest.mark.parametrize(("on_set", "on_read"), [(512, 0), (0, 512)])
def test_stateful_reads_use_the_stored_size_and_target(summary, on_set, on_read):
    events = [event("READ_SET_STATE", 200, DRAM, on_set), event("WRITE_SET_STATE", 201, (2, 2), 64)]
    events += [event("READ_WITH_STATE", 210 + n, size=on_read) for n in range(10)]
    events += [event("WRITE_WITH_TRID_WITH_STATE", 300, DRAM), event("WRITE_FLUSH", 400, DRAM, 32)]
    found = program(summary(events))
    assert (found["dram_read_count"], found["dram_bytes_read"]) == (10, 5120)
    assert (found["dram_write_count"], found["l1_bytes_written"]) == (0, 64)
    assert found["transfer_sizes"] == {"64": 1, "512": 10}


def test_the_floor_plan_decides_what_is_l1(summary):
    corners = {"mcast_start_x": 9, "mcast_start_y": 9, "mcast_end_x": 8, "mcast_end_y": 8}
    events = [event("READ", 200, IDLE_TENSIX, 32), event("WRITE_", 210, (1, 0), 64)]
    events += [
        event("WRITE_", 220, (0, 3), 128),
        event("WRITE_MULTICAST", 230, size=256, **corners),
    ]
    found = program(summary(events))
    assert (found["l1_bytes_read"], found["l1_bytes_written"]) == (32, 64)
    assert (found["host_bytes"], found["multicast_bytes"]) == (128, 256)
    assert (found["dram_bytes_read"], found["dram_bytes_written"], found["dram_channels"]) == (
        0,
        0,
        0,
    )


def test_the_same_node_is_dram_on_blackhole(summary):
    chip = "ARCH: blackhole, CHIP_FREQ[MHz]: 1350"
    found = program(summary([event("READ", 200, IDLE_TENSIX, 32)], end=2800, chip=chip))
    assert (found["dram_bytes_read"], found["duration_us"]) == (32, 2.0)


def test_with_no_clock_times_stay_in_cycles(workspace, summary):
    report = summary([], chip="ARCH: blackhole, CHIP_FREQ[MHz]: 0")
    assert (program(report)["duration_cycles"], program(report)["duration_us"]) == (1000, None)
    assert "unknown_clock" in warnings(report)
    assert "duration: 1,000 cycles\n" in workspace.trace("summary").stdout


def test_fabric_writes_are_not_this_chips_traffic(summary):
    parts = [{"dx": 0, "dy": 11, "num_bytes": 96}, {"dx": 0, "dy": 1, "num_bytes": 32}]
    events = [
        event("FABRIC_UNICAST_WRITE", 200, DRAM, 1088, fabric_send={"eth_chan": 1, "hops": 2}),
        event("FABRIC_UNICAST_SCATTER_WRITE", 300, dst=parts, fabric_send={"start_distance": 1}),
        event("FABRIC_UNICAST_ATOMIC_INC", 400, (1, 1), 32),
    ]
    found = program(summary(events))
    assert (found["fabric_bytes"], found["fabric_count"], found["semaphore_events"]) == (1216, 3, 1)
    assert found["dram_bytes_written"] == 0


def test_programs_and_names_follow_dispatch_order(workspace):
    for launch in (10240, 1024, 2048):
        write_trace(
            workspace.logs, traced_kernel(0, launch), launch=launch, op=f"Op{20000 - launch}"
        )
    programs = workspace.trace_json("summary", "--names", "first, second")["programs"]
    named = [(program["program_id"], program["name"]) for program in programs]
    assert named == [(1024, "first"), (2048, "second"), (10240, "Op9760")]


def test_barriers_that_were_not_recorded_are_not_zero(workspace, summary):
    read = [event("READ", 200, DRAM, 32)]
    found = program(summary(read + BARRIER))
    assert (found["read_barriers"], found["write_barriers"]) == (1, 0)
    assert program(summary(read))["read_barriers"] is None
    assert "barriers:       not recorded" in workspace.trace("summary").stdout


def test_a_device_log_alone_gives_kernel_times_and_unknown_traffic(workspace):
    write_log(workspace.logs, kernel(100, 50) + kernel(110, 70, node=(2, 1)))
    report = workspace.trace_json("summary")
    found = program(report)
    assert (found["grid"], found["duration_cycles"]) == ([2, 1], 80)
    assert (found["kernel_cycles"], found["kernel_cycles_min"]) == ({"BRISC": 70}, {"BRISC": 50})
    assert found["dram_bytes_read"] is None
    assert "TT_METAL_DEVICE_PROFILER_NOC_EVENTS=1" in warnings(report)["no_noc_traces"]


def test_traces_alone_give_traffic_and_zones(workspace):
    trace = write_trace(workspace.logs, traced_kernel(100, 900, [event("READ", 200, DRAM, 64)]))
    trace.with_suffix(".json.gz").write_bytes(gzip.compress(trace.read_bytes()))
    trace.unlink()
    report = workspace.trace_json("summary")
    assert (program(report)["dram_bytes_read"], program(report)["kernel_cycles"]) == (
        64,
        {"NCRISC": 800},
    )
    assert "inferred to be Wormhole" in warnings(report)["no_device_log"]
    assert [zone["total"] for zone in workspace.trace_json("zones")["zones"]] == [800]


def test_a_skewed_node_does_not_stretch_the_duration(workspace):
    write_log(workspace.logs, kernel(100, 50) + kernel(15 * 10**12, 70, node=(2, 1)))
    report = workspace.trace_json("summary")
    assert program(report)["duration_cycles"] == 70 and "clock_skew" in warnings(report)


def test_events_that_stop_at_the_end_of_the_dram_buffer_are_lower_bounds(workspace, summary):
    reads = [event("READ", 200 + 100 * n, DRAM, 2048) for n in range(2904)]
    assert program(summary(reads, end=290_900))["complete"]
    report = summary(reads, end=900_000)
    assert not program(report)["complete"]
    message = warnings(report)["noc_events_dropped"]
    assert (
        "NCRISC on node (1,1)" in message and "TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT" in message
    )
    assert ">=2,904 transfers" in workspace.trace("summary").stdout


def test_the_dram_buffer_fills_over_several_launches(workspace):
    for launch, count in ((1024, 2000), (2048, 850), (3072, 0)):
        reads = [event("READ", 100 * n, DRAM, 2048) for n in range(count)]
        write_trace(workspace.logs, traced_kernel(0, 200_000, reads), launch=launch)
    programs = workspace.trace_json("summary")["programs"]
    assert [program["complete"] for program in programs] == [True, False, False]


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        (event("READ", 300, DRAM, 8160), "saturated_size"),
        (event("TELEPORT", 300, DRAM, 32), "unknown_event"),
        (event("READ_WITH_STATE", 300), "missing_state"),
    ],
)
def test_what_a_trace_cannot_tell_makes_its_figures_lower_bounds(summary, last, kind):
    report = summary([event("READ", 200, DRAM, 32), last])
    assert kind in warnings(report) and not program(report)["complete"]


def test_a_trace_cut_short_keeps_what_it_has(workspace):
    trace = write_trace(workspace.logs, [event("READ", n, DRAM, 32) for n in range(3)])
    trace.write_text(trace.read_text()[:-30])
    report = workspace.trace_json("summary")
    assert (program(report)["dram_read_count"], program(report)["complete"]) == (2, False)
    assert "truncated" in warnings(report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "json:1: expected a NoC trace (a JSON array of events), but the file is empty"),
        ('{"mesh_shapes": []}', "json:1: expected a NoC trace"),
        ('[\n{"sx": 1, "sy": 1}]', "json:2: expected a NoC trace"),
        (json.dumps([event("READ", "soon")], indent=1), "json:6: expected a NoC trace"),
    ],
)
def test_a_wrong_trace_gets_its_line_and_the_cause(workspace, text, message):
    workspace.write("noc_trace_dev0_ID1.json", text)
    assert message in workspace.trace("summary", "--path", ".", status=1).stderr


@pytest.mark.parametrize(("size", "warned"), [(32, True), (1088, False)])
def test_a_fabric_write_that_records_only_its_header(summary, size, warned):
    events = [event("WRITE_", 200, (1, 0), 1088), event("FABRIC_UNICAST_WRITE", 300, (1, 2), size)]
    assert ("fabric_headers_only" in warnings(summary(events))) == warned
