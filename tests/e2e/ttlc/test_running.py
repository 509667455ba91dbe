"""`ttlc` as a way to run a program: arguments, exit statuses, errors and signals."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from harness import BINARIES, EXAMPLES, ROOT
from harness.commands import environment, without_progress

ADD = EXAMPLES / "metalium" / "add.py"
ENDLESS = """
    import ttnn

    device = ttnn.open_device(device_id=0)
    try:
        tensor = ttnn.zeros([32, 32], device=device)
        node = ttnn.CoreCoord(0, 0)
        kernel = ttnn.KernelDescriptor(
            '''#include "api/dataflow/dataflow_api.h"
            void kernel_main() { for (volatile uint32_t i = 1; i != 0;) { i = i + 2; } }''',
            ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
            ttnn.CoreRangeSet([ttnn.CoreRange(node, node)]),
            config=ttnn.ReaderConfigDescriptor(),
        )
        print("launching", flush=True)
        ttnn.generic_op([tensor, tensor], ttnn.ProgramDescriptor([kernel]))
    finally:
        ttnn.close_device(device)
"""


def start(workspace, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [BINARIES / "ttlc", *arguments]
    return subprocess.Popen(command, cwd=workspace.folder, env=environment(), **pipes)


def test_a_program_runs_as_under_python(workspace):
    workspace.write("src/neighbour.py", "ANSWER = 42")
    workspace.write(
        "src/main.py",
        """
        import json, sys
        import neighbour
        print(json.dumps([__name__, sys.argv, neighbour.ANSWER, sys.modules["__main__"].__file__]))
        sys.exit(7)
        """,
    )
    result = workspace.ttlc("src/main.py", "--", "--serve", "a b", status=7)
    main = str(workspace.folder / "src/main.py")
    assert json.loads(result.stdout) == ["__main__", ["src/main.py", "--serve", "a b"], 42, main]
    assert not (workspace.folder / "generated").exists()


def test_the_programs_own_exception_has_only_its_own_frames(workspace):
    result = workspace.program("def f():\n    return 1 / 0\nf()\n", status=1)
    files = [line.split('"')[1] for line in result.stderr.splitlines() if "File " in line]
    assert files == [str(workspace.folder / "program.py")] * 2
    assert result.stderr.endswith("ZeroDivisionError: division by zero\n")


def test_a_refused_call_is_one_message_with_its_line(workspace):
    result = workspace.program("import ttnn\nttnn.ones([2]) + ttnn.ones([3])\n", status=1)
    assert result.stderr == (
        "error: ttnn.add: the shapes [[2], [3]] do not broadcast\n"
        f"  at {workspace.folder}/program.py:2: ttnn.ones([2]) + ttnn.ones([3])\n"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Usage: ttlc"),
        (["--probes", "many", "empty.py"], 2, "possible values: auto, zones, counters, exact"),
        (["--port", "80", "empty.py"], 2, "need --serve"),
        (["--device", "card", "--probes", "exact", "empty.py"], 2, "needs the emulator"),
        (["absent.py"], 1, "error: cannot read absent.py: No such file"),
        (["--python", "./absent", "empty.py"], 1, "error: cannot run ./absent"),
        (["--device", "card", "empty.py"], 1, "error: a card needs Tenstorrent's ttnn"),
        (["--compiler", "tt-lang", "empty.py"], 1, "error: tt-lang's compiler is not installed"),
        (["--out", "empty.py/logs", ADD], 1, "empty.py/logs as the logs folder"),
    ],
)
def test_bad_arguments(workspace, arguments, status, message):
    workspace.write("empty.py", "")
    result = workspace.ttlc(*arguments, status=status)
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_flags_reach_the_device_and_tt_metals_switches(workspace):
    source = """
        import os, ttnn
        print(ttnn.open_device(device_id=0).arch(), ttnn.GetNumAvailableDevices())
        print(*sorted(name for name in os.environ if name.startswith("TT_METAL")))
    """
    assert workspace.program(source).stdout == "Arch.WORMHOLE_B0 2\n\n"
    assert workspace.program(source, "--arch=blackhole", "--chips=8", "--perf-dump").stdout == (
        "Arch.BLACKHOLE 8\n"
        "TT_METAL_DEVICE_PROFILER TT_METAL_DEVICE_PROFILER_NOC_EVENTS "
        "TT_METAL_PROFILER_MID_RUN_DUMP\n"
    )


def test_operations_on_the_host_are_said_not_to_be_profiled(workspace):
    source = "import ttnn\nx = ttnn.rand([4, 4], ttnn.open_device(device_id=0))\nttnn.relu(x @ x)"
    assert workspace.program(source).stderr == ""
    assert workspace.program(source, "--auto-profile").stderr == (
        "note: ttnn.matmul, ttnn.relu ran on the host, not profiled\n"
    )


def test_plain_python_works_from_the_variables(workspace):
    variables = {"PYTHONPATH": ROOT / "runtime/python", "TTLANG_PERF_DUMP": 1, "TT_METAL_HOME": "m"}
    workspace.run(sys.executable, "-B", ADD, env=variables)
    assert len(list(workspace.folder.glob("m/generated/profiler/.logs/noc_trace*.json"))) == 1
    result = workspace.run(sys.executable, "-B", ADD, env=variables | {"TTLC_ARCH": "x"}, status=1)
    assert result.stderr.startswith("error: TTLC_ARCH: unknown chip 'x': expected one of wormhole,")


def test_a_python_that_the_program_starts_has_the_packages_too(workspace):
    source = """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "import ttnn; print(ttnn.arange(3).to_list())"])
    """
    assert workspace.program(source).stdout == "[0.0, 1.0, 2.0]\n"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_during_a_launch_ends_quietly_and_leaves_no_process(workspace, sent):
    process = start(workspace, workspace.write("endless.py", ENDLESS))
    assert process.stdout.readline() == "launching\n"
    time.sleep(0.5)
    process.send_signal(sent)
    # The pipes close only when the child that shares them has gone too.
    printed, said = process.communicate(timeout=60)
    assert (printed, without_progress(said)) == ("", "")
    assert process.returncode == -sent


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_ends_quietly(workspace, unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    command = [BINARIES / "ttlc", "--probes", "exact", "--perf-dump", ADD]
    env = environment(PYTHONUNBUFFERED=unbuffered)
    result = subprocess.run(
        command, cwd=workspace.folder, env=env, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert without_progress(result.stderr.decode()) == ""


def test_the_server_starts_when_the_program_ends_and_keeps_its_status(workspace):
    program = f"import runpy, sys\nrunpy.run_path({str(ADD)!r}, run_name='__main__')\nsys.exit(3)"
    process = start(workspace, "--serve", "--port", "0", workspace.write("program.py", program))
    try:
        assert process.stdout.readline() == "the sum is right\n"
        assert any("http://" in line for line in process.stdout)
    finally:
        process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 3
