"""`ttl-trace export` and `serve`. The peer tests open the same files in Perfetto and DuckDB."""

import itertools
import json
import os
import pty
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BINARIES, EXAMPLES, ROOT
from harness.logs import event, kernel, traced_kernel, write_log, write_trace, zone
from harness.server import serving

SERVE = (BINARIES / "ttl-trace", "serve")
PACKAGES = {"PYTHONPATH": ROOT / "runtime" / "python"}


@pytest.fixture
def log(workspace):
    """Two chips at 1250 MHz whose clocks are far apart, and 12,500 bytes read on the first."""
    rows = kernel(1005, 5000, zone('ttl_"odd"\\', 2250, 1250, line=42, file="k/read.cpp"))
    rows += kernel(9_000_005, 2500, chip=1, launch=1025, risc="TRISC_0")
    reads = [event("READ", 1100 + 700 * n, (0, 11), 2500, risc="BRISC") for n in range(5)]
    write_trace(workspace.logs, traced_kernel(1005, 6005, reads, risc="BRISC"))
    return write_log(workspace.logs, rows, chip="ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1250")


def exported(workspace):
    return json.loads(workspace.trace("export", "-o", "-").stdout)["traceEvents"]


def test_chrome_json_has_tracks_times_and_sources(workspace, log):
    events = exported(workspace)
    names = {(e["name"], e.get("tid")): e["args"].get("name") for e in events if e["ph"] == "M"}
    slices = {
        e["name"]: (
            names["process_name", e["pid"]],
            names["thread_name", e["tid"]],
            e["ts"],
            e["dur"],
        )
        for e in events
        if e["ph"] == "X"
    }
    assert slices['ttl_"odd"\\'] == ("Chip 0 node (1,1)", "BRISC", 1.0, 1.0)
    assert slices["TRISC-KERNEL"] == ("Chip 1 node (1,1)", "TRISC_0", 0.004, 2.0)
    assert "k/read.cpp:42" in [e["args"]["source"] for e in events if e["ph"] == "X"]


def test_the_area_under_the_bandwidth_counter_is_the_bytes_moved(workspace, log):
    samples = [e for e in exported(workspace) if e["ph"] == "C"]
    assert {e["name"] for e in samples} == {"DRAM read (GB/s issued)"}
    pairs = itertools.pairwise(samples)
    area = sum(a["args"]["value"] * (b["ts"] - a["ts"]) * 1000 for a, b in pairs)
    assert area == pytest.approx(12_500, rel=0.005) and samples[-1]["args"]["value"] == 0


def test_a_timeline_is_marked_where_the_marker_buffer_ends(workspace):
    steps = [row for n in range(125) for row in zone("z", 1000 + 10 * n, 10)]
    write_log(workspace.logs, kernel(1005 - 5, 9000, steps))
    [mark] = [e for e in exported(workspace) if e["ph"] == "i"]
    assert "cut short" in mark["name"] and mark["ts"] == 1.255


def test_export_never_overwrites_its_input(workspace, log):
    before = log.read_bytes()
    (workspace.folder / "link.json").symlink_to(log)
    assert "is being read" in workspace.trace("export", "-o", "link.json", status=1).stderr
    assert log.read_bytes() == before
    assert "cannot write" in workspace.trace("export", "-o", "no/such/x.json", status=1).stderr


def test_parquet_is_a_folder_of_tables(workspace, log):
    said = workspace.trace("export", "--format", "parquet", "-o", "tables").stderr
    assert "zones.parquet: 5 rows" in said and "noc_events.parquet: 5 rows" in said
    files = sorted((workspace.folder / "tables").iterdir())
    assert [file.read_bytes()[-4:] for file in files] == [b"PAR1", b"PAR1"]


def test_the_server_gives_the_page_and_the_trace_to_parallel_connections(workspace, log):
    expected = exported(workspace)
    with serving(workspace, *SERVE) as server:
        count = sum(event["ph"] != "M" for event in expected)
        assert f"{count} trace events" in server.banner and "ssh -N -L" in server.banner
        assert b"<title>ttl-trace</title>" in server.ask("/")[1]
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(server.ask, ["/trace.json"] * 6))
        assert [json.loads(body)["traceEvents"] for _, body in answers] == [expected] * 6
        assert server.ask("/trace.json?report=1")[0] == server.ask("/" + log.name)[0] == 404
        taken = workspace.trace("serve", "--port", server.port, status=1)
        assert f"port {server.port} is in use" in taken.stderr
        log.write_text("")
        status, body = server.ask("/trace.json")
        assert status == 422 and b"the file is empty" in body


def test_enter_stops_the_server_on_a_terminal(workspace, log):
    keyboard, terminal = pty.openpty()
    try:
        with serving(workspace, *SERVE, stdin=terminal) as server:
            assert "Press Enter" in server.banner
            os.write(keyboard, b"\n")
            assert server.process.wait(timeout=30) == 0
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_tt_langs_module_commands_forward(workspace, log):
    module = (sys.executable, "-m")
    summary = workspace.run(*module, "ttl._src.perf_summary", "--json", "--names=a", env=PACKAGES)
    assert json.loads(summary.stdout) == workspace.trace_json("summary", "--names=a")
    with serving(
        workspace, *module, "ttl._src.perf_trace_server", "--path", log, env=PACKAGES
    ) as s:
        assert s.ask("/trace.json")[0] == 200


@pytest.mark.parametrize("probes", ["zones", "counters", "exact"])
def test_every_kind_of_probe_leaves_a_timeline_of_python_lines(workspace, probes):
    program = EXAMPLES / "tuning" / "gated_add.py"
    workspace.ttlc("--auto-profile", "--probes", probes, program)
    events = exported(workspace)
    waits = [e for e in events if e["ph"] == "X" and e["args"].get("code") == "a_tx.wait()"]
    line = [text.strip() for text in program.read_text().splitlines()].index("a_tx.wait()") + 1
    assert all(wait["args"]["source"].endswith(f"gated_add.py:{line}") for wait in waits)
    [frame] = [event for event in events if event["name"] == "NCRISC-KERNEL"]
    assert all(frame["ts"] < wait["ts"] < frame["ts"] + frame["dur"] for wait in waits)
    marks = [e for e in events if e["ph"] == "i" and e["tid"] == frame["tid"]]
    if probes == "exact":
        assert (len(waits), marks) == (2048, [])
    else:
        assert 10 < len(waits) < 2048 and "cut short" in marks[0]["name"]


@pytest.mark.parametrize(("flags", "env"), [(["--serve"], {}), ([], {"TTLANG_PERF_SERV": 1})])
def test_ttlc_serves_when_the_program_ends(workspace, flags, env):
    with serving(workspace, BINARIES / "ttlc", *flags, EXAMPLES / "eltwise.py", env=env) as server:
        assert "modelled by the emulator" in server.banner
        assert b'"TRISC-KERNEL"' in server.ask("/trace.json")[1]
