"""tt-metal's variables for printing, its profiler's buffer and its folders; and its version."""

import os
import shutil

import pytest

from harness import EXAMPLES
from harness.logs import event, kernel, traced_kernel, warnings, write_log, write_trace

NODES, NEW_PRINT = "TT_METAL_DPRINT_CORES", "TT_METAL_DEVICE_PRINT"
PROFILER, SIZE = "TT_METAL_DEVICE_PROFILER", "TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT"
MOVED = {"TT_METAL_PROFILER_DIR": "moved", "TT_METAL_DEVICE_PROFILER_NOC_EVENTS_RPT_PATH": "noc"}
SHOW = f"""
    move(x, y)
    print("switches", *map(ttnn._ENV.get, {(NODES, NEW_PRINT, PROFILER)}))
"""


def computing(statement, before=""):
    return lambda source: before + source.replace("pass", statement)


def switches(result):
    return result.stdout.split("switches ")[1].strip()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (computing("pass", "def copy(n):\n    print(n)\n"), "None None None"),
        (computing("print('here')"), "worker 1 None"),
        (computing("show(3)", "def show(n):\n    print(n)\n"), "worker 1 None"),
        (computing("outer(3)", "from helpers.debug import outer\n"), "worker 1 None"),
        (computing("if DEBUG: print(1)", "DEBUG = False\n"), "None None None"),
        (computing("if DEBUG: print(1)", "DEBUG = False\nDEBUG = True\n"), "worker 1 None"),
    ],
)
def test_printing_is_on_just_when_a_thread_prints(workspace, on_card, edit, expected):
    workspace.write("helpers/debug.py", "from .inner import show\ndef outer(n):\n    show(n)\n")
    workspace.write("helpers/inner.py", "def show(n):\n    print(n)\n")
    result = on_card(SHOW, edit=edit)
    assert (switches(result), result.stderr) == (expected, "")


@pytest.mark.parametrize(
    ("flags", "env", "expected", "message"),
    [
        ([], {NODES: "0,0"}, "0,0 1 None", ""),
        ([], {NEW_PRINT: "0"}, "worker 0 None", ""),
        (["--auto-profile"], {NODES: ""}, "None None 1", ""),
        (["--auto-profile"], {}, "worker 1 None", "counters are used, not zones: tt-metal cannot"),
        (["--perf-dump"], {}, "None None 1", "move prints, which the card may not show"),
        (["--probes=zones"], {}, "None None 1", "move prints, which the card may not show"),
        ([], {PROFILER: 1}, "None None 1", "move prints, which the card may not show"),
        (["--perf-dump"], {NODES: "all"}, "all 1 None", "the perf dump has no NoC traffic"),
    ],
)
def test_the_users_choice_wins_and_the_profiler_is_never_on_too(
    on_card, flags, env, expected, message
):
    result = on_card(SHOW, *flags, env=env, edit=computing("print('here')"))
    assert switches(result) == expected and message in result.stderr
    assert ("prints, which" in result.stderr) == ("prints, which" in message)


def test_a_print_that_the_source_did_not_show_is_explained(on_card):
    edit = computing("alias(3)", "def show(n):\n    print(n)\nalias = show\n")
    assert f"start the program with {NODES}=worker" in on_card(SHOW, edit=edit).stderr


@pytest.mark.parametrize(
    ("reads", "env", "kept"),
    [(2_800, {}, 2_800), (20_000, {}, 20_000), (58_000, {}, 29_040), (9_000, {SIZE: 2000}, 5_808)],
)
def test_the_perf_dump_has_a_large_buffer_and_marks_its_end(workspace, on_card, reads, env, kept):
    def program(**more):
        on_card("move(x, y)", "--perf-dump", env={"FAKE_READS": reads, **env, **more})
        report = workspace.trace_json("summary")
        return report["programs"][0], warnings(report).get("noc_events_dropped")

    found, warning = program()
    assert (found["dram_read_count"], found["complete"]) == (kept, kept == reads)
    if kept < reads:
        found, warning = program(**{SIZE: warning.split("to about ")[1].split(",")[0]})
    assert (found["dram_read_count"], warning) == (reads, None)


@pytest.mark.parametrize("device", ["card", "emulator"])
def test_the_variables_that_move_files_are_honoured(workspace, on_card, device):
    if device == "card":
        result = on_card("move(x, y)", "--perf-dump", env=MOVED)
    else:
        result = workspace.ttlc("--perf-dump", EXAMPLES / "metalium/add.py", env=MOVED)
    assert "DRAM read" in result.stdout and not (workspace.folder / "generated").exists()
    for folder in ("noc", "moved/.logs"):
        assert "noc_trace_dev0_ID1024.json" in os.listdir(workspace.folder / folder)
    assert workspace.trace_json("summary", env=MOVED)["programs"][0]["dram_read_count"] > 0


def test_the_ops_report_looks_in_the_moved_folder(workspace):
    workspace.ttlc("--report", EXAMPLES / "memory.py", env=MOVED)
    assert "square" in workspace.trace("ops", env=MOVED).stdout
    assert workspace.trace("ops", status=1).stdout == ""


def test_a_program_may_move_the_logs_itself(workspace, on_card):
    before = "import os\nos.environ['TT_METAL_PROFILER_DIR'] = 'mine'\n"
    on_card("move(x, y)", "--perf-dump", edit=lambda source: before + source)
    assert (workspace.folder / "mine/.logs/launches.jsonl").exists()


def test_ttl_trace_joins_the_two_folders_of_a_run_without_ttlc(workspace):
    write_log(workspace.folder / "moved/.logs", kernel(100, 50))
    write_trace(
        workspace.folder / "noc", traced_kernel(100, 150, [event("READ", 120, (0, 11), 64)])
    )
    [program] = workspace.trace_json("summary", env=MOVED)["programs"]
    assert (program["dram_bytes_read"], program["kernel_cycles"]) == (64, {"BRISC": 50})
    named = workspace.trace_json("summary", "--path", "moved", env=MOVED)
    assert named["programs"][0]["dram_bytes_read"] is None
    shutil.rmtree(workspace.folder / "moved")
    assert workspace.trace_json("summary", env=MOVED)["programs"][0]["dram_bytes_read"] == 64


@pytest.mark.parametrize(
    ("version", "word"),
    [
        ("0.68.3", "older"),
        ("0.9.0", "older"),
        ("0.69.0", None),
        ("0.75.0rc4.dev12+g1a2b3c4", None),
        ("0.81.1", None),
        ("0.82.0.dev5+g1a2b3c4", "newer"),
        ("0.100", "newer"),
        ("0.1.dev1+g1a2b3c4", None),
        ("unknown", None),
    ],
)
def test_a_ttnn_that_is_too_old_or_too_new_is_named_once(workspace, on_card, version, word):
    workspace.write("site/ttnn-1.dist-info/METADATA", f"Name: ttnn\nVersion: {version}\n")
    result = on_card("move(x, y)\nmove(x, y)", beside=[workspace.folder / "site"])
    expected = [f"warning: ttnn {version} is {word}"] if word else []
    assert [line.split(" than ")[0] for line in result.stderr.splitlines()] == expected
