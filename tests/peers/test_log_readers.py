"""Real logs are read, and our figures agree with those of tt-lang's readers."""

import json
import sys

import pytest

from harness import ROOT, TOOLS
from harness.logs import tt_lang_reader
from harness.programs import with_torch


def test_every_real_log_and_trace_is_read(workspace, shared_data):
    logs = sorted(shared_data.glob("**/profile_log_device.csv"))
    traces = [*shared_data.glob("**/noc_trace*.json"), *shared_data.glob("*/wh-reshard*/*.json")]
    assert logs and traces
    for log in logs:
        report = workspace.trace_json("zones", "--path", log)
        ends = [
            line for line in log.read_text().splitlines() if "ZONE_END" in line or ",end" in line
        ]
        # The six-column log has no marker types, and two zones.
        assert sum(zone["count"] for zone in report["zones"]) == (len(ends) or 2), log
        assert {warning["kind"] for warning in report["warnings"]} <= {"unmatched_start"}, log
    for trace in traces:
        [program] = workspace.trace_json("summary", "--path", trace)["programs"]
        events = [e for e in json.loads(trace.read_text()) if e.get("type") in ("READ", "WRITE_")]
        places = ("dram_bytes_read", "dram_bytes_written", "l1_bytes_read", "l1_bytes_written")
        assert sum(program[key] for key in places) == sum(e["num_bytes"] for e in events), trace
        assert program["complete"], trace
        workspace.trace("export", "--path", trace, "-o", "trace.json")


def assert_summaries_agree(workspace, folder):
    theirs = json.loads(workspace.run(*tt_lang_reader("summary", folder)).stdout)
    ours = workspace.trace_json("summary", "--path", folder)
    programs = sorted(theirs.pop("programs"), key=lambda program: program["program_id"])
    assert {key: ours[key] for key in theirs} == theirs
    for their, our in zip(programs, ours["programs"], strict=True):
        assert {key: our[key] for key in their} == their


def test_summaries_of_real_runs_agree(workspace, shared_data):
    folders = sorted(shared_data.glob("noc-trace/*-nocev-*/[AB]-*"))
    assert folders
    for folder in folders:
        assert_summaries_agree(workspace, folder)


def test_what_tt_lang_takes_for_dram_on_an_idle_node_is_l1(workspace, shared_data):
    for chip in ("wh", "bh"):
        folder = shared_data / f"noc-trace/{chip}-nocev-2026-08/C-256-1"
        [theirs] = json.loads(workspace.run(*tt_lang_reader("summary", folder)).stdout)["programs"]
        [ours] = workspace.trace_json("summary", "--path", folder)["programs"]
        assert (ours["dram_bytes_read"], ours["l1_bytes_read"]) == (0, theirs["dram_bytes_read"])


def assert_all_readers_agree(workspace, folder):
    assert_summaries_agree(workspace, folder)
    table = workspace.run(*tt_lang_reader("signposts", folder)).stdout.replace(",", "")
    rows = [line.split() for line in table.splitlines() if "RISC" in line]
    theirs = {(name, thread): [int(n) for n in figures] for name, thread, *figures in rows}
    ours = workspace.trace_json("signposts", "--path", folder)["zones"]
    keys = ("count", "total", "mean", "min", "max")
    assert theirs and {(z["name"], z["thread"]): [z[key] for key in keys] for z in ours} == theirs

    def slices(text):
        events = [e for e in json.loads(text)["traceEvents"] if e["ph"] == "X"]
        own = [e for e in events if not e["name"].endswith(("-FW", "-KERNEL"))]
        return sorted((e["name"], e["cat"], round(e["dur"] * 1000)) for e in own)

    exported = workspace.trace("export", "--path", folder, "-o", "-").stdout
    assert slices(exported) == slices(workspace.run(*tt_lang_reader("export", folder)).stdout)


@pytest.mark.parametrize("seed", [1, 2])
def test_all_three_readers_agree_on_a_generated_run(workspace, seed):
    sizes = ["--csv-mb=1", "--noc-mb=9", "--cores=5", "--devices=1", f"--seed={seed}"]
    workspace.run(sys.executable, TOOLS / "make_big_logs.py", "run", *sizes)
    assert_all_readers_agree(workspace, "run")


def test_all_three_readers_agree_on_the_emulators_logs(workspace):
    program = ROOT / "tests" / "peers" / "programs" / "signposts.py"
    with_torch(workspace, "--signpost-profile", "--perf-dump", "--probes", "zones", program)
    assert_all_readers_agree(workspace, workspace.logs)
