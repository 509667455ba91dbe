"""What a run writes into the logs folder, and what it leaves alone there."""

import json

from harness import EXAMPLES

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
