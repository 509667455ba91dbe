"""`ttl-trace zones` and `signposts` on device logs that other programs wrote."""

import csv
import gzip
import io
import json
import sys

import pytest

from harness import TOOLS
from harness.logs import (
    CHIP,
    END,
    FIRST,
    START,
    by_name,
    kernel,
    log_text,
    marker,
    warnings,
    write_log,
    zone,
)

WRAP = 2**44
NESTED = kernel(
    1000,
    900,
    [
        marker("ttl_outer", START, 1100, timer_id=1),
        *zone("ttl_inner", 1110, 30, timer_id=2),
        *zone("ttl_inner", 1200, 50, timer_id=2),
        marker("ttl_outer", END, 1400, timer_id=1),
    ],
)
# Count, total, self, min, max.
NESTED_FIGURES = {
    "BRISC-FW": (1, 910, 10, 910, 910),
    "BRISC-KERNEL": (1, 900, 600, 900, 900),
    "ttl_outer": (1, 300, 220, 300, 300),
    "ttl_inner": (2, 80, 80, 30, 50),
}


def figures(report):
    keys = ("count", "total", "self", "min", "max")
    return {name: tuple(row[key] for key in keys) for name, row in by_name(report).items()}


@pytest.fixture
def zones(workspace):
    def read(rows, *arguments, **options):
        write_log(workspace.logs, rows, **options)
        return workspace.trace_json("zones", *arguments)

    return read


def repeated(count, name="ttl_step", **where):
    return [row for n in range(count) for row in zone(name, 1000 + 20 * n, 10, **where)]


def test_a_full_marker_buffer_is_named_and_its_figures_are_lower_bounds(workspace, zones):
    full = {"risc": "NCRISC", "node": (2, 3)}
    report = zones(
        kernel(900, 9000, repeated(125, **full), **full) + kernel(9, 9000, repeated(124))
    )
    assert "NCRISC on node (2,3)" in warnings(report)["marker_overflow"]
    assert "BRISC on" not in warnings(report)["marker_overflow"]
    assert not by_name(report, "NCRISC")["ttl_step"]["complete"]
    assert by_name(report, "NCRISC")["NCRISC-KERNEL"]["complete"]
    assert by_name(report, "BRISC")["ttl_step"]["complete"]
    assert ">=1,250" in workspace.trace("signposts").stdout


def test_data_records_take_room_in_the_marker_buffer(zones):
    records = [marker("seen", "TS_DATA", 5000 + n, data=n) for n in range(25)]
    report = zones(kernel(900, 9000, repeated(100) + records))
    assert not by_name(report)["ttl_step"]["complete"]


def test_a_buffer_that_was_flushed_for_noc_events_has_not_overflowed(zones):
    later = [row for n in range(62) for row in zone("ttl_step", 4000 + 20 * n, 10)]
    flush = zone("PROFILER-NOC-QUICK-PUSH", 3500, 100)
    assert zones(kernel(900, 9000, repeated(63) + flush + later))["warnings"] == []


@pytest.mark.parametrize(
    "columns",
    [
        "stat value, Run ID, zone name, zone phase, source line, source file",
        "stat value, run ID, run host ID,  zone name, zone phase, source line, source file",
        "data, run ID, run host ID,  zone name, type, source line, source file, meta data",
        "data, run host ID,  zone name, type, source line, source file, meta data",
    ],
)
def test_every_header_generation_gives_the_same_result(zones, columns):
    old = [
        row
        | {"zone phase": "begin" if row["type"] == START else "end  "}
        | {"timer_id": row["timer_id"] + 65536 * (row["type"] == END and "Run ID" in columns)}
        for row in NESTED
    ]
    assert figures(zones(old, columns=columns)) == NESTED_FIGURES


def test_six_columns_give_the_firmware_and_kernel_zones(workspace):
    marks = [(1, 100), (2, 120), (5, 130), (5, 140), (3, 200), (4, 210)]
    rows = "".join(f"0, 0, 0, NCRISC, {timer}, {time}\n" for timer, time in marks)
    log = workspace.write("old.csv", f"Chip clock is at 1.2 GHz\n{FIRST}\n{rows}")
    report = workspace.trace_json("zones", "--path", log)
    assert figures(report) == {
        "NCRISC-FW": (1, 110, 30, 110, 110),
        "NCRISC-KERNEL": (1, 80, 80, 80, 80),
    }
    assert (report["freq_mhz"], report["data_records"][0]["count"]) == (1200, 2)


def test_the_streaming_csv_has_no_limit_and_its_launch_is_in_trace_id(zones):
    rows = [*repeated(124, trace=(7, 0)), *zone("ttl_all", 990, 3000, trace=(7, 0))]
    rows += zone("ttl_step", 9000, 1, trace=(8, 0))
    columns = log_text([]).splitlines()[1].removeprefix(f"{FIRST}, ") + ", logical_x, logical_y"
    report = zones(rows, "--launch", "7", columns=columns, separator=", ")
    assert figures(report)["ttl_all"] == (1, 3000, 3000 - 1240, 3000, 3000)
    assert (by_name(report)["ttl_step"]["count"], report["warnings"]) == (124, [])


def test_unmatched_markers_and_a_half_written_line_cost_only_themselves(workspace):
    rows = [marker("lost", END, 50), *NESTED, marker("open", START, 1500)]
    log = write_log(workspace.logs, rows + zone("cut", 1600, 10)[:1])
    log.write_text(log.read_text()[:-22])
    report = workspace.trace_json("zones")
    assert figures(report) == NESTED_FIGURES
    assert all(row["complete"] for row in report["zones"])
    assert "line 3, lost of BRISC on node (1,1)" in warnings(report)["unmatched_end"]
    assert "line 14, open" in warnings(report)["unmatched_start"]
    assert "line 15, it is only half written" in warnings(report)["bad_row"]


def test_a_damaged_row_makes_every_total_a_lower_bound(workspace):
    log = write_log(workspace.logs, NESTED)
    log.write_text(log.read_text().replace("1110", "11?0"))
    report = workspace.trace_json("signposts")
    assert "line 6" in warnings(report)["bad_row"]
    assert [(row["total"], row["complete"]) for row in report["zones"]] == [
        (300, False),
        (50, False),
    ]


def test_zones_that_share_a_timer_id_stay_apart(zones):
    rows = [
        marker("a", START, 0),
        marker("b", START, 10),
        marker("a", END, 25),
        marker("b", END, 70),
    ]
    assert {name: row[1] for name, row in figures(zones(rows)).items()} == {"a": 25, "b": 60}


def test_nameless_zones_are_told_apart_by_timer_id(zones):
    rows = [row for n in range(6) for row in zone("", 99 * n, 1 + n % 2, timer_id=n % 2, line=0)]
    totals = {name: row[1] for name, row in figures(zones(rows)).items()}
    assert totals == {"timer_id 0": 3, "timer_id 1": 6}


def test_chips_and_launches_never_pair_and_can_be_kept_apart(workspace, zones):
    rows = [marker("z", START, 100, chip=0), marker("z", START, 5000, chip=1, launch=1025)]
    rows += [marker("z", END, 5007, chip=1, launch=1025), marker("z", END, 130, chip=0)]
    rows += zone("z", 9000, 11, trace=(0, 1)) + zone("z", 9900, 13, trace=(0, 2))
    assert figures(zones(rows))["z"] == (4, 61, 61, 7, 30)
    assert "4 launches and 2 nodes of 2 chips" in workspace.trace("zones").stdout
    assert [row["total"] for row in zones(rows, "--by", "launch")["zones"]] == [30, 7, 11, 13]
    assert [row["total"] for row in zones(rows, "--by", "chip")["zones"]] == [54, 7]


def test_launches_without_ids_are_split_at_their_firmware_zones(zones):
    rows = [
        row
        for start in (1000, 50_000)
        for row in kernel(start, 4000, zone("z", start + 1, start // 1000, launch=0), launch=0)
    ]
    report = zones(rows, "--by", "launch", "--name", "z")
    assert [(row["launch"]["repeat"], row["total"]) for row in report["zones"]] == [(0, 1), (1, 50)]


def test_rows_out_of_time_order_give_true_durations(zones):
    buffer_order = [NESTED[0], NESTED[-1], NESTED[1], NESTED[-2], *NESTED[2:-2]]
    assert figures(zones(buffer_order)) == figures(zones(NESTED[::-1])) == NESTED_FIGURES


@pytest.mark.parametrize("host_sorts", [False, True])
def test_the_clock_may_wrap_inside_a_zone(zones, host_sorts):
    time = "time[cycles since reset]"
    rows = [row | {time: (row[time] - 1220) % WRAP} for row in NESTED]
    assert figures(zones(sorted(rows, key=lambda row: host_sorts * row[time]))) == NESTED_FIGURES


def test_meta_data_is_text_and_performance_counters_are_named(zones):
    meta = '{"counter type":"FPU_COUNTER";"ref cnt":711;"value":%d}'
    counters = [marker("", "TS_DATA", 1500 + n, timer_id=9090, meta=meta % n) for n in (3, 9)]
    odd = [row | {"meta data": '{"a":"it\'s;"b":"}'} for row in NESTED]
    report = zones(odd + counters)
    assert (figures(report), report["warnings"]) == (NESTED_FIGURES, [])
    [row] = report["data_records"]
    assert (row["name"], row["count"], row["min_value"], row["max_value"]) == (
        "FPU_COUNTER",
        2,
        3,
        9,
    )


def test_sum_zones_and_ethernet_cores(zones):
    sums = [marker("WAIT", "ZONE_TOTAL", 95, data=d, node=(x, 1)) for x, d in ((1, 40), (2, 2))]
    report = zones(sums + kernel(100, 77, risc="ERISC", node=(9, 0)))
    assert (by_name(report)["WAIT"]["total"], by_name(report)["WAIT"]["median"]) == (42, None)
    assert by_name(report, "ERISC")["ERISC-KERNEL"]["total"] == 77


def test_spread_filters_and_the_slowest_node(zones):
    rows = [row for n in range(1, 101) for row in zone("z", 999 * n, n, node=(1 + (n > 40), 1))]
    rows += zone("other", 5, 5, risc="TRISC_1")
    row = by_name(zones(rows))["z"]
    assert (row["min"], row["median"], row["p99"], row["max"]) == (1, 50, 99, 100)
    assert row["slowest_node"] == {"chip": 0, "x": 2, "y": 1, "total": sum(range(41, 101))}
    assert by_name(zones(rows, "--node", "1,1"))["z"]["count"] == 40
    assert list(by_name(zones(rows, "--risc", "trisc"))) == ["other"]
    assert list(by_name(zones(rows, "--top", "1"))) == ["z"]
    assert "no_zones" in warnings(zones(rows, "--chip", "3"))


def through_a_spreadsheet(text, **dialect):
    rows = list(csv.reader(io.StringIO(text)))
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(row + [""] * (16 - len(row)) for row in rows)
    return out.getvalue().encode()


def reordered(text):
    title, *lines = text.splitlines()
    return "\n".join([title, *(",".join(line.split(",")[::-1]) for line in lines)]).encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace("\n", "  \n\n,,,\n").encode(),
        lambda text: f"My run\n\n{text.rstrip()}".encode(),
        lambda text: text.replace(",1100,", ',"1,100",').replace(",1200,", ",1200.0,").encode(),
        lambda text: through_a_spreadsheet(text, quoting=csv.QUOTE_ALL),
        lambda text: through_a_spreadsheet(text, delimiter=";"),
        lambda text: (log_text(NESTED[:3]) + log_text(NESTED[3:])).encode(),
        lambda text: gzip.compress(text[:300].encode()) + gzip.compress(text[300:].encode()),
        # One frame with one stored block.
        lambda text: (
            b"\x28\xb5\x2f\xfd\0\x58" + (len(text) * 8 + 1).to_bytes(3, "little") + text.encode()
        ),
        reordered,
    ],
)
def test_a_log_saved_another_way_gives_the_same_result(workspace, save):
    (workspace.folder / "log.csv").write_bytes(save(log_text(NESTED)))
    report = workspace.trace_json("zones", "--path", "log.csv")
    assert (figures(report), report["freq_mhz"], report["warnings"]) == (NESTED_FIGURES, 1000, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "log.csv:1: expected a device log, whose columns begin `PCIe slot"),
        ("name,age\nann,3\n", "but found `name,age`"),
        ("\0\1\2", "binary data"),
        (f"{CHIP}\n", "log.csv:2: expected a device log"),
        (log_text(NESTED).replace(" type, source", " kind, source"), "column `type` is missing"),
        (log_text([]) + "1,2,3\n", "log.csv:3: expected a row of a device log, but it has 3 of 15"),
        (log_text(NESTED).replace("1100", "1.1E+03"), "log.csv:5: expected a whole number"),
        (log_text(NESTED) + log_text([], chip="ARCH: blackhole, CHIP_FREQ[MHz]: 1350"), "csv:13:"),
        (log_text(NESTED) + "x" * 300_000, "log.csv:13: expected a row, but the line is longer"),
    ],
    ids=range(9),
)
def test_a_wrong_file_gets_its_line_and_the_cause(workspace, text, message):
    (workspace.folder / "log.csv").write_text(text)
    for command in (["zones"], ["summary"], ["lines"], ["export", "-o", "out.json"]):
        result = workspace.trace(*command, "--path", "log.csv", status=1)
        assert message in result.stderr and result.stdout == ""
    assert not (workspace.folder / "out.json").exists()


def test_path_takes_a_file_its_folder_or_a_folder_above(workspace):
    log = write_log(workspace.logs, NESTED)
    for path in (log, log.parent, workspace.folder / "generated", workspace.folder):
        assert figures(workspace.trace_json("zones", "--path", path)) == NESTED_FIGURES
    write_log(workspace.folder / "home/generated/profiler/.logs", zone("elsewhere", 1, 2))
    home = {"TT_METAL_HOME": workspace.folder / "home"}
    assert list(by_name(workspace.trace_json("zones", env=home))) == ["elsewhere"]
    several = workspace.trace_json("zones", "--path", ".")
    assert figures(several) == NESTED_FIGURES and "home" in warnings(several)["several_runs"]


def test_a_folder_without_logs_says_what_is_there_and_how_to_record(workspace):
    assert "does not exist. Record a run" in workspace.trace("lines", status=1).stderr
    workspace.write("ops_perf_results_1.csv", "OP CODE,OP TYPE\n")
    message = workspace.trace("zones", "--path", ".", status=1).stderr
    assert "is an ops CSV" in message and "TT_METAL_DEVICE_PROFILER=1" in message


def test_totals_of_a_generated_run_are_exact(workspace):
    workspace.run(sys.executable, TOOLS / "make_big_logs.py", "big", "--csv-mb=14", "--noc-mb=3")
    expected = json.loads((workspace.folder / "big/expected.json").read_text())
    report = workspace.trace_json("zones", "--path", "big")
    found = {
        (row["name"], row["thread"]): [row[key] for key in ("count", "total", "self", "min", "max")]
        for row in report["zones"]
    }
    keys = ("count", "total", "own", "shortest", "longest")
    assert found == {(z["zone"], z["risc"]): [z[key] for key in keys] for z in expected["zones"]}
    assert report["warnings"] == []
    programs = workspace.trace_json("summary", "--path", "big")["programs"]
    assert {program["file"] for program in programs} == set(expected["noc"])
    ours = {"dram_read_bytes": "dram_bytes_read", "dram_write_bytes": "dram_bytes_written"}
    ours |= {"l1_read_bytes": "l1_bytes_read", "l1_write_bytes": "l1_bytes_written"}
    ours |= {"run_host_id": "program_id"}
    for program in programs:
        traffic = expected["noc"][program["file"]]
        assert {key: program[ours.get(key, key)] for key in traffic} == traffic
        assert len(program["kernel_cycles"]) == 5
