"""Input beyond the limits of docs/limits.md is refused clearly, and in little memory."""

import gzip
import json
import os
import struct
import sys

import pytest

from harness import BINARIES, ROOT, ops_csv
from harness.logs import event, kernel, log_text, traced_kernel, write_trace
from harness.memory_reports import Report, allocate, circular, node

GIGABYTE = 1 << 30
STORED_RUN = ROOT / "viz/analysis/tests/fixtures/version-1"
OPS_START = f"OP CODE,OP TYPE,{ops_csv.KERNEL}\nAdd,tt_dnn_device,5\n"


# A child's peak begins at its parent's, so a small Python stands between the tests and it.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def capped(workspace, *arguments, status=1, megabytes=150):
    """The stderr of a `ttl-trace` that stayed within so much memory."""
    command = [sys.executable, "-c", MEASURE, BINARIES / "ttl-trace", *arguments]
    result = workspace.run(*command, status=status, timeout=120)
    assert int(result.stdout) < megabytes * 1000
    return result.stderr


def plain(path, start):
    """`start` and a gigabyte of NULs, which take no room on disk."""
    path.write_bytes(start)
    os.truncate(path, GIGABYTE)


def gzipped(path, start):
    path.write_bytes(gzip.compress(start) + gzip.compress(b"7" * (1 << 20)) * 1024)


def zstd(path, start):
    """One frame: `start` as it is, and then blocks that each repeat a byte."""

    def block(kind, size, last=0):
        return struct.pack("<I", size << 3 | kind << 1 | last)[:3]

    repeats = (block(1, 1 << 17) + b"7") * (GIGABYTE >> 17)
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + block(0, len(start)) + start
    path.write_bytes(frame + repeats + block(0, 0, last=1))


@pytest.mark.parametrize("write", [plain, gzipped, zstd])
def test_a_line_of_a_gigabyte(workspace, write):
    def refusal(command, name, start):
        write(workspace.folder / name, start.encode())
        said = capped(workspace, command, "--path", name)
        (workspace.folder / name).unlink()
        return said

    log, ops = "profile_log_device.csv", "ops_perf_results.csv"
    said = refusal("zones", log, log_text(kernel(10, 10)))
    assert f"{log}:7: expected a row, but the line is longer than 256 KiB" in said
    assert f"{log}:1: expected a device log" in refusal("zones", log, "7")
    for start in (OPS_START + 'Add,"', OPS_START.replace("\n", "\r\n") + "Add,"):
        assert f"{ops}:3: expected a row, but it is longer than 4 MiB" in refusal("ops", ops, start)
    assert f"{ops}:1: expected an ops CSV" in refusal("ops", ops, "7")
    said = refusal("summary", "noc_trace_dev0_ID1.json", '[\n{"op_name": "')
    assert "noc_trace_dev0_ID1.json:2: expected a NoC trace" in said
    assert write is plain or "one record is longer than 256 KiB" in said

    write_trace(workspace.folder / "run", traced_kernel(1, 9, [event("READ", 2, (0, 11), 32)]))
    write(workspace.folder / "run/topology.json", b'{"cluster_type": "')
    said = capped(workspace, "noc", "--path", "run", status=0)
    assert "topology.json: it holds more than 16 MiB" in said
    said = capped(workspace, "lines", "--path", STORED_RUN, "--source", "run/topology.json")
    assert "topology.json: it holds more than 16 MiB" in said


@pytest.mark.parametrize(
    ("name", "too_large"),
    [
        ("launches.jsonl", ":1: expected a launch record, but the line is longer than 64 MiB"),
        ("kernels/square/site_map.json", ": it holds more than 256 MiB"),
        ("counters/1.json", ": it holds more than 256 MiB"),
    ],
)
def test_a_stored_file_that_is_huge_or_deep(workspace, name, too_large):
    workspace.run("cp", "-r", STORED_RUN, "run")
    path = workspace.folder / "run" / name
    whole = path.read_text()
    plain(path, b'{"version": 1, "operation": "')
    assert name + too_large in capped(workspace, "lines", "--path", "run")
    path.write_text("[" * 1_000_000 + "\n")
    assert f"{name}:1: expected a" in capped(workspace, "lines", "--path", "run")
    # What is not read may nest as it likes.
    path.write_text('{"new": ' + "[" * 1_000_000 + "]" * 1_000_000 + "," + whole[1:])
    capped(workspace, "lines", "--path", "run", status=0)


def test_deep_json_in_a_trace(workspace):
    path = write_trace(workspace.folder, [event("READ", 2, (0, 11), 32, new="DEEP")])
    text = path.read_text()
    path.write_text(text.replace('"DEEP"', "[" * 100_000 + "]" * 100_000))
    capped(workspace, "summary", "--path", path, status=0)
    path.write_text(text.replace('"DEEP"', "[" * 10_000_000))
    assert "one record is longer than 256 KiB" in capped(workspace, "summary", "--path", path)


@pytest.mark.parametrize(
    ("nodes", "count", "cause"),
    [
        ({}, 3_000_000, "more than 250,000 nodes"),
        (node("function_start", name="f"), 50_000, "more than 1,000 functions inside each other"),
        (circular(32), 20_000, "more than 16,384 circular buffers at once"),
    ],
)
def test_a_graph_beyond_the_limits_is_left_out(workspace, nodes, count, cause):
    report = Report()
    report.operation("ttnn.add", outputs=[report.tensor(1, 1_400_000, 4096)])
    report.operation("ttnn.add", graph="[" + ",".join([json.dumps(nodes)] * count) + "]")
    said = capped(
        workspace, "memory", "--path", report.save(workspace.folder), status=0, megabytes=250
    )
    assert "cannot read the captured graph of 1 operation (2)" in said and cause in said


def test_a_long_graph_whose_nodes_point_nowhere_takes_no_quadratic_time(workspace):
    freed = node("buffer_deallocate", type="L1") | {"connections": [1]}
    call = node("function_start", name="Add") | {"input_tensors": [10**9] * 60_000}
    report = Report()
    report.operation("ttnn.add", graph=[call, allocate(1_400_000, 4096), *[freed] * 60_000])
    path = report.save(workspace.folder)
    assert workspace.trace_json("memory", "--path", path)["peak_l1"]["bytes"] == 4096
