"""The tuner on a local Dask cluster, with torch, and with tt-lang's own compiler."""

import json
import shutil

from harness import ROOT
from harness.peers import peer, python_path, torch_python
from harness.programs import with_torch

TUNABLE = ROOT / "tests" / "e2e" / "programs" / "tunable.py"
TT_LANG = ["tt-lang-1.1.1"]


def outcomes(result):
    return sorted(
        (list(each["values"].values()), each["cycles"], each["rejected"])
        for each in result["candidates"]
    )


def test_a_dask_cluster_finds_what_one_machine_does(workspace):
    shutil.copy(TUNABLE, workspace.folder)
    source = """
        import json, ttl_tools
        from distributed import Client, LocalCluster

        def run(block, nodes):
            import tunable
            tunable.launch(block, nodes)

        if __name__ == "__main__":
            space = {"block": [1, 2, 5], "nodes": [1, 2]}
            here = ttl_tools.tune(run, space, out="here")
            local = {"host": "127.0.0.1", "dashboard_address": None}
            with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
                with Client(cluster) as client:
                    there = ttl_tools.tune(run, space, executor=client.get_executor(), out="there")
                    tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
            print(json.dumps([here.to_json(), there.to_json(), sum(tasks.values())]))
    """
    printed = workspace.program(source, "--python", peer("dask") / "bin" / "python").stdout
    *results, tasks = json.loads(printed)
    here, there = map(json.loads, results)
    assert outcomes(there) == outcomes(here) and tasks == 6
    assert sum(each["rejected"] is not None for each in there["candidates"]) == 2
    logs = workspace.folder / "there" / there["best"]["logs"]
    [program] = workspace.trace_json("lines", "--path", logs)["programs"]
    assert program["duration"] == there["best"]["cycles"]


def test_torchs_random_inputs_are_seeded_alike(workspace):
    shutil.copy(TUNABLE, workspace.folder)
    source = """
        import torch, ttnn, tunable
        BLOCK = 1
        device = ttnn.open_device(device_id=0)
        values = torch.randn(32, 512) @ torch.rand(512, 256)
        x = ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        tunable.negate(BLOCK)(x, tunable.zeros(device))
    """
    program = workspace.write("program.py", source)
    python = torch_python()
    printed = workspace.ttlc("tune", program, "--set", "BLOCK=2,5", "--json", "--python", python)
    assert [why is None for *_, why in outcomes(json.loads(printed.stdout))] == [True, True, False]


def for_tt_lang():
    """The guide's operation on one node, since tt-lang has no `ttl.node(dims=1)`."""
    text = (ROOT / "examples" / "tuning" / "gated_add.py").read_text()
    return text.replace("ttl.node(dims=1), blocks, nodes", "blocks").replace(
        "1024, 2048", "128, 128"
    )


def test_tuning_with_tt_langs_compiler(workspace):
    program = workspace.write("program.py", for_tt_lang())
    flags = "--set", "BLOCK=2,3", "--json", "--compiler", "tt-lang", "--python", torch_python()
    printed = workspace.ttlc("tune", program, *flags, env={"PYTHONPATH": python_path(*TT_LANG)})
    one, two, three = outcomes(json.loads(printed.stdout))
    assert two[1] < one[1] and two[2] is None and "in 7 of 16 tiles" in three[2]


def test_profile_with_tt_langs_compiler_after_a_warm_up(workspace):
    text = for_tt_lang().split("def main")[0]
    steps = """
import ttl_tools
device = ttnn.open_device(device_id=0)
a, b, y = (ttnn.rand((64, 64), device) for _ in range(3))
gated_add(a, b, y)
with ttl_tools.profile() as run:
    gated_add(a, b, y)
[launch] = run.launches
print([line.source for thread in launch.threads for line in thread.lines], launch.cycles)
"""
    result = with_torch(workspace, workspace.write("program.py", text + steps), installed=TT_LANG)
    assert "TTNN INTEROP" in result.stdout and "Verdict" not in result.stdout
    [program] = workspace.trace_json("lines")["programs"]
    assert "a_tx = ttl.copy(" in result.stdout and result.stdout.endswith(
        f" {program['duration']}\n"
    )
