"""A closed pipe or a signal ends `ttl-trace` quietly, and leaves no half-written file."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BINARIES, ROOT, ops_csv
from harness.commands import environment
from harness.logs import event, kernel, traced_kernel, write_log, write_trace, zone
from harness.memory_reports import Report

STORED_RUN = ROOT / "viz/analysis/tests/fixtures/version-1"


def write_run(folder, size):
    """A log, a trace and an ops CSV, each of about `size` rows."""
    launches = [
        kernel(9 + 99 * n, 20, zone("ttl_a", 10 + 99 * n, 5, launch=n), launch=n)
        for n in range(size // 6)
    ]
    write_log(folder, [row for rows in launches for row in rows])
    reads = [event("READ", 10 + 5 * n, (0, 11), 32) for n in range(size)]
    write_trace(folder, traced_kernel(5, 900 + 5 * size, reads))
    ops_csv.write(folder / "ops_perf_results.csv", [ops_csv.matmul(32, 32, 32, 900)] * size)


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    write_run(folder, 5000)
    return folder


def start(workspace, arguments, **pipes):
    command = [BINARIES / "ttl-trace", *arguments]
    env = environment(XDG_DATA_HOME=workspace.folder / "data")
    return subprocess.Popen(
        command, cwd=workspace.folder, env=env, stdin=subprocess.DEVNULL, **pipes
    )


def test_every_command_ends_quietly_at_a_closed_pipe(workspace):
    write_run(workspace.logs, 300)
    report = Report()
    report.operation("ttnn.add", outputs=[report.tensor(1, 1_400_000, 4096)])
    report.save(workspace.folder / "memory")
    ops = workspace.logs / "ops_perf_results.csv"
    reports = [["signposts"], ["zones"], ["summary"], ["noc"], ["lines", "--path", STORED_RUN]]
    reports += [["ops", ops], ["memory", "--path", "memory"], ["diff", ops, ops]]
    commands = [
        *reports,
        *([*command, "--json"] for command in reports),
        ["export", "-o", "-"],
        ["export", "--format", "perfetto", "-o", "/dev/stdout"],
        ["export", "-o", "trace.json"],
        ["ops", ops, "--csv", "/dev/stdout"],
        ["ops", ops, "--csv", "table.csv"],
        ["noc", "-o", "timelines"],
        ["serve"],
        ["completions", "bash"],
        ["--help"],
    ]
    reading, closed = os.pipe()
    os.close(reading)
    for command in commands:
        process = start(workspace, command, stdout=closed, stderr=subprocess.PIPE, text=True)
        said = process.communicate(timeout=60)[1]
        assert process.returncode == 0, (command, said)
        assert all(line.startswith(("warning:", "wrote")) for line in said.splitlines()), command
        assert start(workspace, command, stdout=closed, stderr=closed).wait(60) == 0, command
    assert start(workspace, ["zones", "--path", "absent"], stderr=closed).wait(60) == 1
    os.close(closed)


def is_writing_in(folder, process):
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            if link.readlink().is_relative_to(folder) and link.stat().st_size > 0:
                return True
    return False


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "command",
    [
        "export -o out/trace.json",
        "export --format parquet -o out",
        "noc --step 20000 -o out/op.npeviz.zst",
        "ops --csv out/table.csv",
    ],
)
def test_a_signal_while_writing_leaves_the_earlier_files(workspace, large_run, command, sent):
    out = workspace.folder / "out"
    out.mkdir()
    arguments = [*command.split(), "--path", large_run]
    workspace.trace(*arguments)
    whole = contents(out)
    # On a busy machine the command may be done before the signal.
    for _ in range(20):
        process = start(workspace, arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        while process.poll() is None and not is_writing_in(out, process):
            time.sleep(0.0005)
        process.send_signal(signal.SIGSTOP)
        caught = is_writing_in(out, process) and not list(out.glob(".partial-*"))
        if caught:
            process.send_signal(sent)
        process.send_signal(signal.SIGCONT)
        said = process.communicate(timeout=60)[1]
        assert contents(out) == whole
        if caught:
            assert process.returncode == -sent and b"error" not in said
            return
    pytest.fail("it was never caught writing")


def test_two_exports_to_one_file_do_not_mix(workspace, large_run):
    commands = [
        ["export", "--path", large_run, "--format", kind] for kind in ("chrome", "perfetto")
    ]
    out, alone = workspace.folder / "out", []
    for command in commands:
        workspace.trace(*command, "-o", out)
        alone.append(out.read_bytes())
    both = [start(workspace, [*command, "-o", out]) for command in commands]
    assert [process.wait(60) for process in both] == [0, 0]
    assert out.read_bytes() in alone
