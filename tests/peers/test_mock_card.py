"""`--device card`, against the real ttnn 0.69.0 on its mock device, which computes nothing."""

import json
from pathlib import Path

import pytest

from harness import EXAMPLES
from harness.programs import TT_LANG_EXAMPLES, example_name, mock_device, with_torch

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def on_card(workspace, shared_data):
    def run(*arguments, installed=()):
        # Without its assertions, which no result from this device can meet.
        env = mock_device(shared_data) | {"PYTHONOPTIMIZE": 1, "PYTHONDONTWRITEBYTECODE": 1}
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
