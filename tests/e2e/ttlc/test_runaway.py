"""Programs that never end or nest too deeply, and Ctrl-C at each stage of a run."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BINARIES
from harness.commands import environment, without_progress

# The body of the reader begins at line 12.
OPERATION = """\
import ttl, ttnn

@ttl.operation(grid=(1, 1))
def example(x):
    dfb = ttl.make_dataflow_buffer_like(x, (1, 1))
    @ttl.compute()
    def compute(): pass
    @ttl.datamovement()
    def write(): pass
    @ttl.datamovement()
    def read():
{body}

device = ttnn.open_device(device_id=0)
x = ttnn.zeros([32, 32], device=device, layout=ttnn.TILE_LAYOUT)
print("launching", flush=True)
example(x)
"""
BY_HAND = """\
import ttnn

device = ttnn.open_device(device_id=0)
x = ttnn.zeros([32, 32], device=device)
node = ttnn.CoreCoord(0, 0)
kernel = ttnn.KernelDescriptor(
    {source!r},
    ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
    ttnn.CoreRangeSet([ttnn.CoreRange(node, node)]),
    config=ttnn.ReaderConfigDescriptor(),
)
print("launching", flush=True)
ttnn.generic_op([x, x], ttnn.ProgramDescriptor([kernel]))
"""
LONG_LOOP = """\
n = ttl.node(dims=1)
for i in range(2_000_000_000):
    for j in range(2_000_000_000):
        n = (n * 5 + j % 7) % 1001
print(n)"""


def operation(body):
    return OPERATION.format(body="\n".join(" " * 8 + line for line in body.splitlines()))


@pytest.mark.parametrize(
    ("body", "cause", "lines"),
    [
        ("while True: pass", "this loop never ends", [12]),
        (
            "n = ttl.node(dims=1)\nwhile n != 50:\n    n = n * 5 % 97",
            "endless loop",
            [13, 14],
        ),
        (LONG_LOOP, "endless loop", [14, 15]),
        ("f = lambda n: f(n + 1)\nf(0)", "deep", [12]),
        ("v = (1,)\nfor _ in [*range(99)]:\n    v = v + v", "more than 262144 items", [14]),
        (
            "for i in range(2):\n    ttl.copy(x[i, 0], dfb.reserve()).wait()",
            "outside the tensor",
            [13],
        ),
    ],
    ids=["while", "while on a node", "for", "recursion", "doubling", "slice"],
)
def test_a_runaway_thread_names_its_line(workspace, body, cause, lines):
    said = workspace.program(operation(body), status=1).stderr
    assert cause in said and any(f"program.py:{line}" in said for line in lines), said


def test_an_expression_too_deep_for_python_is_refused_by_python(workspace):
    said = workspace.program(operation("n = " + "(" * 50_000 + ")" * 50_000), status=1).stderr
    assert "line 12" in said and "SyntaxError" in said


def processes_in(folder):
    """The name of each process whose current folder this is."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == folder:
                names.append((process / "comm").read_text().strip())
    return names


def wait_until(is_met):
    deadline = time.monotonic() + 120
    while not is_met():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def interrupt(workspace, source, is_ready, *flags, env=None):
    """Presses Ctrl-C once the launch has begun and `is_ready`, and returns stderr."""
    process = subprocess.Popen(
        [BINARIES / "ttlc", *flags, workspace.write("program.py", source)],
        cwd=workspace.folder,
        env=environment(**(env or {})),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        assert process.stdout.readline() == "launching\n"
        wait_until(is_ready)
    finally:
        os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT, said
    wait_until(lambda: not processes_in(workspace.folder))
    assert not list(workspace.folder.rglob("*partial*"))
    return without_progress(said)


def test_ctrl_c_in_the_programs_own_code(workspace):
    source = operation("pass").replace("example(x)\n", "import time\ntime.sleep(600)\n")
    assert interrupt(workspace, source, lambda: True) == ""


def test_ctrl_c_ends_clang_and_leaves_the_report_and_the_cache_sound(workspace):
    # clang waits for this header until it is ended.
    header = workspace.folder / "never.h"
    os.mkfifo(header)
    env, writers = {"XDG_CACHE_HOME": workspace.folder / "cache"}, []

    def clang_reads_it():
        with contextlib.suppress(OSError):
            writers.append(os.open(header, os.O_WRONLY | os.O_NONBLOCK))
        return writers

    source = BY_HAND.format(source=f'#include "{header}"\nvoid kernel_main() {{}}')
    try:
        said = interrupt(workspace, source, clang_reads_it, "--report", env=env)
    finally:
        for writer in writers:
            os.close(writer)
    assert said.startswith("note: see the report with") and "error" not in said
    assert workspace.trace_json("memory")["tensors"] == 1
    assert not list(workspace.folder.rglob("building-*"))
    header.unlink()
    header.write_text("")
    workspace.program(source, env=env)
