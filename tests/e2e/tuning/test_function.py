"""`ttl_tools.tune`."""

import json
from pathlib import Path

import pytest

from ttl_tools.tuning import folder
from ttl_tools.tuning.result import Candidate, Tuning


def by_block(printed):
    return {each["values"]["block"]: each for each in json.loads(printed)["candidates"]}


@pytest.mark.parametrize("executor", ["None", "ThreadPoolExecutor(2)", "ProcessPoolExecutor(2)"])
def test_a_function_that_makes_its_own_tensors(workspace, executor):
    source = f"""
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
        import ttl_tools, tunable
        result = ttl_tools.tune(tunable.launch, {{"block": [2, 5]}}, executor={executor})
        assert "<table>" in result._repr_html_() and result.best.values == {{"block": 2}}
        print(result.to_json())
    """
    found = by_block(workspace.program(source).stdout)
    assert found[1]["id"] == 0 and found[1]["cycles"] > found[2]["cycles"]
    assert "in 3 of 8 tiles" in found[5]["rejected"] and not workspace.logs.exists()


def test_tensors_that_outlive_a_candidate_are_put_back(workspace):
    """Or a candidate that skips tiles would find the baseline's right values in them."""
    source = """
        import random, ttl_tools, ttnn, tunable
        device = ttnn.open_device(device_id=0)
        x, y = ttnn.rand((32, 256), device), tunable.zeros(device)
        plain = tunable.negate()
        plain(x, tunable.zeros(device))

        def run(block):
            print("hidden")
            plain(x, x)
            tunable.negate(abs(block), fault="deadlock" if block < 0 else None)(x, y)
            return ttnn.rand((32, 32), device)

        state, values = random.getstate(), x.to_list()
        print(ttl_tools.tune(run, {"block": [1, 5, -1, 2]}).to_json())
        assert (random.getstate(), x.to_list()) == (state, values)
        plain(x, y)
    """
    found = by_block(workspace.program(source).stdout)
    assert "in 3 of 8 tiles" in found[5]["rejected"]
    assert found[-1]["rejected"].startswith("deadlocks") and found[2]["rejected"] is None
    assert len(workspace.launches()) == 2
    logs = workspace.folder / "generated" / "tuning" / "run" / found[2]["logs"]
    operations = workspace.trace_json("lines", "--path", logs)["operations"]
    assert sum(each["cycles"] for each in operations) == found[2]["cycles"]


def test_returned_arrays_are_outputs_too(workspace):
    source = """
        import numpy as np, ttl_tools, tunable
        def run(block):
            tunable.launch()
            return {"indices": np.arange(4) * (block % 2)}
        print(ttl_tools.tune(run, {"block": [1, 2, 3]}).to_json())
    """
    found = by_block(workspace.program(source).stdout)
    assert "`result['indices']` has other" in found[2]["rejected"] and not found[3]["rejected"]


def tuning_of(cycles, path=Path("out")):
    candidates = [
        Candidate({"n": at}, each, id=at, origin="modelled", l1_bytes=0, expected_error_percent=7)
        for at, each in enumerate(cycles)
    ]
    return Tuning("f", {"n": list(range(len(cycles)))}, [], path, "whole", candidates)


def test_only_a_gain_below_the_models_error_is_marked():
    tuning = tuning_of([1000, 940, 920, 1010])
    marked = [each["gain_within_error"] for each in json.loads(tuning.to_json())["candidates"]]
    assert marked == [False, True, False, False]
    assert "~1.06x" in repr(tuning) and " 1.09x" in repr(tuning)
    assert "That is within" not in repr(tuning)
    assert "That is within" in repr(tuning_of([1000, 940]))


def test_the_slowest_logs_go_when_the_folder_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MOST_BYTES", 300)
    tuning = tuning_of([900, 500, 700, 100, 800], tmp_path)
    with folder.claimed(tmp_path) as claimed:
        for candidate in tuning.candidates:
            claimed.add(tuning, candidate, {"launches.jsonl": bytes(100)})
    assert sorted(path.name for path in (tmp_path / "candidates").iterdir()) == ["0", "1", "3"]
    assert [each.id for each in tuning.candidates if each.logs] == [0, 1, 3]


def test_a_long_kernel_is_stopped_in_place_and_the_search_goes_on(workspace):
    source = """
        import ttl, ttl_tools, ttnn
        device = ttnn.open_device(device_id=0)
        x = ttnn.rand((32, 32), device)

        def run(block):
            @ttl.operation(grid=(1, 1))
            def reread(x):
                dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1), block_count=1)
                with dfb.reserve() as tile:
                    for _ in range(block):
                        ttl.copy(x[0, 0], tile).wait()

            reread(x)

        run(1)
        print(ttl_tools.tune(run, {"block": [2, 10**9, 1]}, timeout=3).to_json())
    """
    found = by_block(workspace.program(source).stdout)
    assert found[10**9]["rejected"].startswith("takes too long") and not found[1]["rejected"]
