"""`ttlc tune`."""

import json
import signal
import subprocess
import time

import pytest

from harness import BINARIES
from harness.commands import environment

PLAIN = """
    import tunable
    BLOCK = 1  # tiles
    NODES = 1
    UNUSED = "a"
    tunable.launch(BLOCK, NODES)
"""


def reasons(result, name):
    return {each["values"][name]: each["rejected"] for each in result["candidates"]}


def cycles_of(workspace, source, *arguments):
    workspace.program(source, "--auto-profile", *arguments)
    return sum(program["duration"] for program in workspace.trace_json("lines")["programs"])


def test_the_best_is_what_its_lines_give_and_a_fast_wrong_one_is_rejected(workspace, tune):
    before = cycles_of(workspace, PLAIN)
    logs = {path: path.read_bytes() for path in workspace.logs.rglob("*") if path.is_file()}
    source = (workspace.folder / "program.py").read_text()
    result = tune(PLAIN, "BLOCK=1,5", "NODES=1,2", 'UNUSED="a",b')
    assert (workspace.folder / "program.py").read_text() == source
    assert logs == {path: path.read_bytes() for path in workspace.logs.rglob("*") if path.is_file()}

    baseline, best = result["baseline"], result["best"]
    assert (baseline["cycles"], result["origin"], len(result["candidates"])) == (
        before,
        "modelled",
        8,
    )
    assert best["values"] == {"BLOCK": 1, "NODES": 2, "UNUSED": "a"}
    assert (best["l1_bytes"], best["gain_within_error"]) == (4 * 2048, False)
    wrong = next(each for each in result["candidates"] if each["values"]["BLOCK"] == 5)
    assert wrong["cycles"] < before and "in 3 of 8 tiles" in wrong["rejected"]
    effects = {effect["name"]: effect["at_most"] for effect in result["effects"]}
    assert effects == {"NODES": before / best["cycles"], "UNUSED": 1, "BLOCK": None}

    folder = workspace.folder / "generated" / "tuning" / "program"
    assert json.loads((folder / "tuning.json").read_text()) == result
    [kept] = workspace.trace_json("lines", "--path", folder / best["logs"])["programs"]
    assert result["changes"] == [{"line": 3, "before": "NODES = 1", "after": "NODES = 2"}]
    after = cycles_of(workspace, source.replace("NODES = 1", "NODES = 2"))
    assert kept["duration"] == best["cycles"] == after < before


def test_the_text(workspace):
    workspace.write("program.py", PLAIN)
    text = workspace.ttlc("tune", "program.py", "--set", "BLOCK=2,5").stdout
    assert "Cycles are modelled" in text and "Rejected, other outputs: 1" in text
    assert "program.py:2\n  - BLOCK = 1  # tiles\n  + BLOCK = 2  # tiles\n" in text
    command = text.splitlines()[-1].split()
    assert "negate" in workspace.trace(*command[1:]).stdout
    text = workspace.ttlc("tune", "program.py", "--set", "UNUSED=b").stdout
    assert "nothing to change" in text and "~" not in text


def test_each_kind_of_failure_has_its_reason(tune):
    source = """
        import os, sys, time, tunable
        FAULT = None
        assert FAULT != "assert", "not that"
        if FAULT == "crash":
            os.abort()
        if FAULT == "exit":
            sys.exit(3)
        if FAULT != "idle":
            tunable.launch(1, 2, FAULT, tiles=4 if FAULT == "small" else 8)
        sys.exit(0)
    """
    expected = {
        "syntax": "does not compile: ",
        "large": "does not fit L1: ",
        "deadlock": "deadlocks: a thread waits at tunable.py:",
        "race": "races: ",
        "small": "other outputs: `y` of negate has the shape (32, 128), not (32, 256)",
        "assert": "fails: AssertionError at program.py:3: not that",
        "crash": "crashes: Python ended with the signal 6",
        "exit": "fails: it exits with 3",
        "idle": "launches no operation",
    }
    result = tune(source, "FAULT=" + ",".join(map(repr, expected)))
    found = reasons(result, "FAULT")
    assert found.pop(None) is None and result["best"] == result["baseline"]
    assert {name: why[: len(expected[name])] for name, why in found.items()} == expected


def test_a_candidate_that_never_ends_is_stopped(tune):
    source = "import tunable\nFOREVER = False\nwhile FOREVER: pass\ntunable.launch()"
    result = tune(source, "FOREVER=True", flags=["--timeout", "0.5"])
    assert reasons(result, "FOREVER")[True].startswith("takes too long")


def test_constants_as_people_write_them(workspace, tune):
    source = """
        import argparse, tunable
        HALF: int = 1
        NODES = 2 * HALF
        GRID, LABEL = (1, 1), "é"
        WIDE = ALSO = False
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--tiles", type=int, default=8)
            tiles = parser.parse_args().tiles
            BLOCK = 1
            BLOCK = min(BLOCK, 2)
            assert not ALSO and GRID in [(1, 1), (2, 1)]
            tunable.launch(BLOCK, NODES * GRID[0], tiles=tiles)
    """
    sets = "HALF=2", "GRID=(2,1)", "WIDE=True", "BLOCK=7"
    result = tune(source, *sets, flags=["--", "--tiles", "64"])
    assert result["baseline"]["values"] == {"HALF": 1, "GRID": [1, 1], "WIDE": False, "BLOCK": 1}
    assert [change["after"].strip() for change in result["changes"]] == [
        "HALF: int = 2",
        'GRID, LABEL = (2, 1), "é"',
        "WIDE = True",
        "BLOCK = 7",
    ]
    by_hand = "import tunable\ntunable.launch(2, 8, tiles=64)"
    assert result["best"]["cycles"] == cycles_of(workspace, by_hand)


def test_random_inputs_nan_in_place_outputs_and_only(workspace, tune):
    source = """
        import random, numpy as np, ttnn, tunable
        NODES = 1
        device = ttnn.open_device(device_id=0)
        values = np.random.rand(32, 256) + np.random.default_rng().random((32, 256))
        values *= random.random() + random.Random().random()
        values[0, :2] = np.nan, np.inf
        x = ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        tunable.negate(1, NODES)(x, x)
        a, b = ttnn.rand((32, 1024), device), ttnn.randn((1024, 32), device)
        tunable.matmul(4)(a, b, tunable.zeros(device, 1))
    """
    result = tune(source, "NODES=2", flags=["--only", "negate"])
    assert (result["best"]["values"], result["best"]["difference"]) == ({"NODES": 2}, 0)
    logs = workspace.folder / "generated" / "tuning" / "program" / result["best"]["logs"]
    negate, _ = workspace.trace_json("lines", "--path", logs)["programs"]
    assert result["best"]["cycles"] == negate["duration"]


def test_a_matmuls_rounding_passes_and_a_dropped_term_does_not(tune):
    source = """
        import ttnn, tunable
        DEPTH = 1
        device = ttnn.open_device(device_id=0)
        a, b = ttnn.rand((32, 1024), device), ttnn.rand((1024, 32), device)
        tunable.matmul(DEPTH)(a, b, tunable.zeros(device, 1))
    """
    result = tune(source, "DEPTH=4,31")
    assert result["best"]["values"] == {"DEPTH": 4} and result["best"]["difference"] > 0
    assert reasons(result, "DEPTH")[31].startswith("other outputs")
    assert reasons(tune(source, "DEPTH=4", flags=["--tolerance", "0"]), "DEPTH")[4]


def test_other_launches_are_judged_by_what_is_left_at_the_end(tune):
    source = """
        import ttnn, tunable
        TIMES = 3
        device = ttnn.open_device(device_id=0)
        x = ttnn.rand((32, 256), device)
        for _ in range(TIMES):
            y = tunable.zeros(device)
            tunable.negate()(x, y)
            x = y
    """
    found = reasons(tune(source, "TIMES=1,2"), "TIMES")
    assert found[1] is None and found[2].startswith("other outputs")


def test_candidates_leave_no_temporary_files(workspace):
    source = "import atexit, shutil, tempfile, tunable\nNODES = 1\n"
    source += "atexit.register(shutil.rmtree, tempfile.mkdtemp())\n"
    program = workspace.write("program.py", source + "tunable.launch(nodes=NODES)\n")
    temporary = workspace.folder / "temporary"
    temporary.mkdir()
    flags = "--set", "NODES=1,2", "--json"
    tuned = json.loads(workspace.ttlc("tune", program, *flags, env={"TMPDIR": temporary}).stdout)
    assert [candidate["rejected"] for candidate in tuned["candidates"]] == [None, None]
    assert list(temporary.iterdir()) == []


def test_inputs_that_no_seed_reaches_or_that_prove_little_are_named(tune):
    source = """
        import os, ttnn, tunable
        NODES = 1
        device = ttnn.open_device(device_id=0)
        x = ttnn.rand((32, 256), device, seed=os.getpid())
        tunable.negate(1, NODES)(x, tunable.zeros(device))
    """
    [note] = tune(source, "NODES=2")["notes"]
    assert "other outputs each time" in note
    [note] = tune(source.replace("(x,", "(x * 0,"), "NODES=2")["notes"]
    assert "one value throughout" in note


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (PLAIN, ["--set", "BLOK=2"], "did you mean `BLOCK`?"),
        (PLAIN, ["--set", "BLOCK"], "should be like BLOCK=1,2,4"),
        (PLAIN, ["--set", "BLOCK=(1,2"], "must be Python literals"),
        (PLAIN, ["--set", "BLOCK=false"], "Python spells it False"),
        (PLAIN, ["--set", "BLOCK=2", "--only", "add"], "launches no `add`, only negate"),
        ("def f():\n    N = 1", ["--set", "N=2"], "at line 2 is a variable of a function"),
        ("from math import pi", ["--set", "pi=3"], "line 1 imports it"),
        ("N = (", ["--set", "N=2"], "is not Python that can run"),
        ("N = 0\n1 / N", ["--set", "N=2"], "as written fails: ZeroDivisionError at program.py:2"),
    ],
)
def test_mistakes(workspace, source, flags, message):
    result = workspace.ttlc("tune", workspace.write("program.py", source).name, *flags, status=1)
    assert result.stderr.startswith("error: ") and message in result.stderr and not result.stdout


def test_a_folder_with_other_files_is_left_alone(workspace):
    mine = workspace.write("out/candidates/mine.txt", "mine")
    program = workspace.write("program.py", PLAIN)
    result = workspace.ttlc("tune", program, "--set", "NODES=2", "--out", "out", status=1)
    assert "did not write" in result.stderr and mine.exists()


def test_a_large_space_is_searched_within_its_budget(workspace, tune):
    thousand = "UNUSED=" + ",".join(map(str, range(1000)))
    result = tune(PLAIN, "NODES=1,2", thousand, flags=["--budget", "8"])
    tried = {tuple(each["values"].values()) for each in result["candidates"]}
    assert (result["search"], len(tried), result["best"]["values"]["NODES"]) == ("optuna", 9, 2)

    workspace.write("broken/optuna.py", "raise ImportError")
    arguments = "tune", "program.py", "--set", thousand
    env = {"PYTHONPATH": workspace.folder / "broken"}
    assert "-m pip install optuna" in workspace.ttlc(*arguments, env=env, status=1).stderr


def test_ctrl_c_keeps_what_was_found(workspace):
    source = """
        import pathlib, time, tunable
        NODES = 1
        if NODES == 3:
            pathlib.Path("waiting").touch()
            time.sleep(600)
        tunable.launch(1, NODES)
    """
    program = workspace.write("program.py", source)
    command = [BINARIES / "ttlc", "tune", program, "--set", "NODES=2,3,4", "--jobs", "1", "--json"]
    options = {"cwd": workspace.folder, "env": environment(), "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process:
        while not (workspace.folder / "waiting").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=20)[0])
    assert (process.returncode, result["interrupted"]) == (130, True)
    assert (len(result["candidates"]), result["best"]["values"]) == (2, {"NODES": 2})
