"""What a run writes into the logs folder, and what it leaves alone there."""

import json

import pytest

from harness import EXAMPLES
from harness.logs import kernel, write_log

ADD = EXAMPLES / "metalium" / "add.py"
RUN_ADD = f"import runpy\nrunpy.run_path({str(ADD)!r}, run_name='__main__')\n"


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_each_launch_is_recorded_with_its_rows(workspace):
    workspace.program(RUN_ADD * 2, "--perf-dump")
    first, second = workspace.launches()
    log = (workspace.logs / "profile_log_device.csv").read_bytes()
    assert first["kernels"] == second["kernels"]
    assert first["run_host_ids"] != second["run_host_ids"]
    rows = log[second["device_log_bytes"]["start"] : second["device_log_bytes"]["end"]]
    assert {int(row.split(b",")[7]) for row in rows.splitlines()} == set(second["run_host_ids"])
    plan = json.loads((workspace.logs / first["kernels"] / "launch.json").read_text())
    assert [kernel["role"] for kernel in plan["kernels"]] == ["reader", "compute", "writer"]


def test_a_run_removes_the_run_before_and_nothing_else(workspace):
    workspace.ttlc("--out", "fresh", ADD)
    workspace.program(RUN_ADD * 2, "--out", "logs", "--probes", "exact", "--perf-dump")
    mine = {"notes.txt", "kernels/mine/reader.cpp", "counters/notes.txt"}
    for name in mine:
        workspace.write(f"logs/{name}", "mine")
    assert workspace.ttlc("--out", "logs", ADD).stderr == ""
    assert files(workspace.folder / "logs") == files(workspace.folder / "fresh") | mine


def test_someone_elses_log_is_kept(workspace):
    workspace.ttlc("--out", "replaced", "--perf-dump", ADD)
    for folder in ("never_ours", "replaced"):
        log = workspace.write(f"{folder}/profile_log_device.csv", "from a card")
        result = workspace.ttlc("--out", folder, "--perf-dump", ADD)
        assert "holds a profile_log_device.csv that ttlc did not write" in result.stderr
        assert log.read_text() == "from a card"
        assert (workspace.folder / f"{folder}-2/profile_log_device.csv").exists()


def test_a_concurrent_run_takes_a_sibling_folder(workspace):
    meanwhile = f"import subprocess, sys\nsubprocess.run([sys.executable, {str(ADD)!r}])\n"
    result = workspace.program(RUN_ADD + meanwhile + RUN_ADD, "--out", "logs")
    assert "logs is in use by another run, so this run's logs are in" in result.stderr
    journals = [workspace.folder / name / "launches.jsonl" for name in ("logs", "logs-2")]
    assert [len(journal.read_text().splitlines()) for journal in journals] == [2, 1]


def test_the_logs_of_a_killed_run_are_still_ours(workspace):
    workspace.program(RUN_ADD + "import os\nos.kill(os.getpid(), 9)", "--perf-dump", status=-9)
    assert workspace.ttlc(ADD).stderr == ""
    assert not (workspace.logs / "profile_log_device.csv").exists()


@pytest.mark.parametrize(("source", "status"), [("pass", 0), ("def (", 1), ("import absent", 1)])
def test_a_run_that_launches_nothing_fails_the_gate_and_keeps_the_files(workspace, source, status):
    for side in ("before", "after"):
        workspace.ttlc("--perf-dump", "--out", side, ADD)
    earlier = files(workspace.folder / "after")
    workspace.program(source, "--perf-dump", "--out", "after", status=status)
    refusal = workspace.trace("diff", "before", "after", "--fail-above", 5, status=1).stderr
    assert "launched nothing" in refusal
    assert files(workspace.folder / "after") == earlier
    named = workspace.trace("summary", "--path", "after/launches.jsonl")
    assert "programs: 1" in named.stdout and "still holds an earlier one" in named.stderr
    workspace.ttlc("--perf-dump", "--out", "after", ADD)
    assert "passed" in workspace.trace("diff", "before", "after", "--fail-above", 5).stdout


@pytest.mark.parametrize(
    ("end", "status"), [("assert False", 1), ("raise SystemExit(3)", 3), ("raise SystemExit(0)", 0)]
)
def test_a_failed_run_is_not_taken_for_a_good_one(workspace, end, status):
    workspace.ttlc("--perf-dump", "--out", "before", ADD)
    workspace.program(RUN_ADD + end, "--perf-dump", "--out", "after", status=status)
    said = workspace.trace("diff", "before", "after").stderr
    assert ("after: the program that wrote after failed" in said) == bool(status)
    workspace.ttlc("--perf-dump", "--out", "after", ADD)
    assert "failed" not in workspace.trace("diff", "before", "after").stderr


def test_the_workers_of_one_run_add_to_its_logs(workspace):
    workers = (
        f"import subprocess, sys\nfor _ in range(3): subprocess.run([sys.executable, {str(ADD)!r}])"
    )
    for _ in range(2):
        assert "warning" not in workspace.program(workers, "--perf-dump").stderr
    assert [launch["run_host_ids"] for launch in workspace.launches()] == [[1024], [2048], [3072]]
    starts = [launch["first_kernel"][0] for launch in workspace.launches()]
    assert starts == sorted(set(starts))
    summary = workspace.trace_json("summary")
    assert len(summary["programs"]) == 3 and summary["warnings"] == []


def test_reports_follow_a_run_into_its_sibling_folder(workspace):
    write_log(workspace.logs, kernel(100, 50))
    workspace.ttlc("--perf-dump", ADD)
    assert workspace.trace_json("summary")["origin"] == "modelled"


def test_a_new_log_of_tt_metal_is_not_joined_to_our_launches(workspace):
    workspace.ttlc("--perf-dump", ADD)
    write_log(workspace.logs, kernel(100, 50))
    summary = workspace.trace_json("summary")
    [program] = summary["programs"]
    assert (summary["origin"], program["kernel_cycles"]) == ("recorded", {"BRISC": 50})
    assert [warning["kind"] for warning in summary["warnings"]].count("earlier_run") == 2
