"""tt-lang 1.1.1's own readers accept the emulator's logs, and find in them what we do."""

import importlib.util
import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness.commands import Workspace
from harness.peers import peer
from harness.programs import with_torch

PROGRAM = Path(__file__).parent / "programs" / "signposts.py"
# It reads two tensors and writes one, each of 3 blocks of 4x4 tiles.
BLOCKS, TILES = 3, 48


def reader(name):
    """One of the readers, loaded by itself: their package needs the whole compiler."""
    spec = importlib.util.spec_from_file_location(
        name, peer("tt-lang-1.1.1") / f"ttl/_src/{name}.py"
    )
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("run"))
    with_torch(workspace, "--signpost-profile", "--perf-dump", "--probes", "zones", PROGRAM)
    return workspace


def test_signpost_totals(run):
    totals, counts = Counter(), Counter()
    log = run.logs / "profile_log_device.csv"
    for name, thread, cycles in reader("signpost_profile").parse_signpost_zones(log):
        totals[name, thread] += cycles
        counts[name, thread] += 1
    ours = run.trace_json("signposts")["zones"]
    assert {(zone["name"], zone["thread"]): zone["total"] for zone in ours} == totals
    assert {(zone["name"], zone["thread"]): zone["count"] for zone in ours} == counts
    assert counts["load_a", "NCRISC"] == counts["save", "BRISC"] == BLOCKS


def test_perf_summary(run):
    summary = reader("perf_summary")
    [trace] = run.logs.glob("noc_trace*.json")
    theirs = summary.format_json_summary(summary.parse_noc_trace(trace), 1000)
    assert (theirs["dram_read_count"], theirs["dram_bytes_read"]) == (2 * TILES, 2 * TILES * 2048)
    assert (theirs["dram_write_count"], theirs["read_barriers"]) == (TILES, 2 * BLOCKS)
    assert "NCRISC" in summary.run(run.logs)
    assert json.loads(summary.run(run.logs, output_json=True))


def test_trace_events(run):
    events = reader("perf_trace_server").csv_to_trace_events(run.logs / "profile_log_device.csv")
    saves = [event for event in events if event["name"].endswith("save")]
    assert len(saves) == BLOCKS and all(event["dur"] > 0 for event in saves)
