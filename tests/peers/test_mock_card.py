"""`--device card`, against the real ttnn 0.69.0 on its mock device, which computes nothing."""

import json
import re
import shlex
from pathlib import Path

import pytest

from harness import EXAMPLES, ROOT
from harness.peers import python_path, torch_python
from harness.programs import TT_LANG_EXAMPLES, example_name, mock_device, with_torch

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def on_card(workspace, shared_data):
    def run(*arguments, installed=(), cluster="wormhole_N150"):
        # Without its assertions, which no result from this device can meet.
        env = mock_device(shared_data) | {"PYTHONOPTIMIZE": 1, "PYTHONDONTWRITEBYTECODE": 1}
        env["TT_METAL_MOCK_CLUSTER_DESC_PATH"] = shared_data / f"cluster-desc/umd/{cluster}.yaml"
        installed = ["ttnn-0.69.0", *installed]
        arguments = "--device", "card", *arguments
        return with_torch(workspace, *arguments, installed=installed, env=env, status=None)

    return run


def check_no_data(workspace, result):
    assert "error:" not in result.stderr and "ttl_tools" not in result.stderr
    launches = workspace.launches()
    assert {(launch["device"], launch["probes"]) for launch in launches} == {("card", "counters")}
    assert "no data came back" in (result.stdout + result.stderr).lower()
    assert "%TIME" not in result.stdout


@pytest.mark.parametrize("example", TT_LANG_EXAMPLES, ids=example_name)
def test_every_example_is_launched_with_counters(workspace, on_card, example):
    check_no_data(workspace, on_card("--auto-profile", "--probes", "counters", example))


def test_tt_langs_code_falls_back_to_counters_without_a_device_profiler(workspace, on_card):
    result = on_card(
        "--auto-profile", "--perf-dump", PROGRAMS / "pipes.py", installed=["tt-lang-1.1.1"]
    )
    check_no_data(workspace, result)
    assert result.stderr.count("counters are used, not zones: this build of ttnn has no") == 1
    assert "the perf dump has no NoC traffic to show" in result.stderr


def test_zones_are_refused_without_a_device_profiler(on_card):
    result = on_card("--probes", "zones", PROGRAMS / "signposts.py")
    assert result.returncode == 1
    assert "error: zones cannot be recorded: this build of ttnn has no device" in result.stderr


def test_handwritten_kernels_are_launched_as_they_are(workspace, on_card):
    result = on_card(EXAMPLES / "metalium" / "add.py")
    assert result.returncode == 0, result.stderr
    assert [launch["device"] for launch in workspace.launches()] == ["card"]


def test_tensors_lie_where_tt_metal_puts_them(workspace, on_card):
    on_card(PROGRAMS / "placement.py", "--", "real.json")
    with_torch(workspace, PROGRAMS / "placement.py", "--", "ours.json")
    real, ours = (
        json.loads((workspace.folder / f).read_text()) for f in ("real.json", "ours.json")
    )
    assert len(real) > 200 and ours == real


@pytest.mark.parametrize(
    ("cluster", "banks", "axis", "first"),
    [
        ("wormhole_N150", 12, "rows", [1, 2, 3, 4, 5, 7, 9, 10]),
        ("wormhole_N300", 12, "rows", [2, 3, 4, 5, 7, 9, 10]),
        ("blackhole_P100", 7, "columns", [1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15]),
    ],
)
def test_a_launch_records_its_harvested_card(workspace, on_card, cluster, banks, axis, first):
    on_card("--auto-profile", EXAMPLES / "eltwise.py", cluster=cluster)
    card = workspace.launches()[0]["card"]
    [workers] = card["workers"]
    assert (card["dram_banks"], workers[axis][: len(first)]) == (banks, first)
    assert card["grid"] == [len(workers["columns"]), len(workers["rows"])]


def test_our_recipe_for_a_memory_report_on_a_card_writes_one(workspace, shared_data):
    advice = workspace.trace("memory", status=1).stderr
    block, command = re.findall("`(with .*?|ttl-trace memory .*?)`", " ".join(advice.split()))
    manual = (ROOT / "docs/memory-recording.md").read_text()
    assert block in manual and command in manual
    assert block in (ROOT / "viz/web/src/shell/parts.ts").read_text()
    refusal = workspace.ttlc("--device=card", "--report", "model.py", status=2).stderr
    assert block in refusal and command in refusal

    model = f"""
        import ttnn
        device = ttnn.open_device(device_id=0)
        {block}
            x = ttnn.zeros([256, 256], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
            y = ttnn.add(x, x, memory_config=ttnn.L1_MEMORY_CONFIG)
        ttnn.close_device(device)
    """
    env = mock_device(shared_data) | {"PYTHONPATH": python_path("ttnn-0.69.0")}
    workspace.run(torch_python(), workspace.write("model.py", model), env=env)
    report = workspace.trace_json(*shlex.split(command)[1:], "--all")
    assert "ttnn.add" in [operation["name"] for operation in report["all"]["operations"]]
    assert report["peak_l1"]["bytes"] > 0
