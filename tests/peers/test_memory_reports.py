"""`ttl-trace memory` against TT-NN Visualizer, on real reports and on the emulator's."""

from harness import EXAMPLES, visualizer
from harness.peers import peer

ROUTES = ["operations", "tensors", "operation-buffers"]
MEMORIES = ["dram", "l1", "system", "l1_small", "trace"]


def alive_after(buffers, id):
    """The rows of the `buffers` table, made again from our lifetimes."""
    return {
        (buffer["device"], buffer["memory"], buffer["address"], buffer["bytes"])
        for buffer in buffers
        if buffer["first_operation"] <= id <= buffer["last_operation"]
        if id < buffer["last_operation"] or buffer["freed"] != "during"
    }


def compare(ours, theirs):
    def ids(tensors):
        return sorted(tensor["id"] for tensor in tensors)

    assert [
        (o["id"], o["name"], sorted(o["inputs"]), sorted(o["outputs"]), o["failed"])
        for o in ours["operations"]
    ] == [
        (o["id"], o["name"], ids(o["inputs"]), ids(o["outputs"]), bool(o["error"]))
        for o in theirs["operations"]
    ]

    tensors = {tensor["id"]: tensor for tensor in ours["tensors"]}
    assert sorted(tensors) == ids(theirs["tensors"])
    for their in theirs["tensors"]:
        our = tensors[their["id"]]
        assert our["shape"] in their["shape"] and their["dtype"].endswith(our["dtype"])
        assert (our["producers"], our["consumers"]) == (their["producers"], their["consumers"])
        if their["address"] is not None:
            place = their["address"], MEMORIES[their["buffer_type"]]
            assert (our["address"], our["memory"]) == place
        if their["size"] is not None and our["bytes"] is not None:
            assert our["bytes"] == their["size"], their

    for operation in theirs["operation-buffers"]:
        assert alive_after(ours["buffers"], operation["id"]) == {
            (b["device_id"], MEMORIES[b["buffer_type"]], b["address"], b["size"])
            for b in operation["buffers"]
        }, operation["id"]


def test_every_real_report_agrees_with_the_visualizer(workspace, shared_data):
    folders = sorted(file.parent for file in shared_data.glob("memory-report/*/db.sqlite"))
    answers = visualizer.answers(workspace.folder, [(folder, None) for folder in folders], ROUTES)
    assert folders
    for folder, theirs in zip(folders, answers, strict=True):
        print(folder.name)
        ours = workspace.trace_json("memory", "--path", folder, "--all")
        if ours["operations"]:
            compare(ours["all"], theirs)
            peak = ours["peak_l1"]["operation_id"]
            workspace.trace("memory", "--path", folder, "--op", peak)
        else:
            assert not theirs["operations"]


def test_the_known_facts_of_the_real_reports(workspace, shared_data):
    def summary(name):
        return workspace.trace_json("memory", "--path", shared_data / "memory-report" / name)

    hardware = summary("xla-2026-07-7965a876")
    assert (hardware["sharded_tensors"], hardware["chips"]) == (786, 1)
    assert hardware["circular_buffers"]["inferred"] > hardware["circular_buffers"]["recorded"]
    assert [summary(f"ttnn-0.81-{name}")["chips"] for name in ("mlp", "multi")] == [1, 2]
    [failure] = summary("ttnn-0.81-oom")["failures"]
    figures = [failure[key] for key in ("cause", "wanted", "free", "largest_free")]
    assert figures == ["fragmentation", 700_416, 926_368, 459_424]
    assert [blocker["address"] for blocker in failure["blockers"]] == [565_248, 1_032_192]
    assert len(failure["to_free"]) == 1


def test_the_visualizer_and_tt_perf_report_open_what_the_emulator_wrote(workspace):
    workspace.ttlc("--report", EXAMPLES / "memory.py")
    [memory] = (workspace.folder / "generated/ttnn/reports").iterdir()
    [performance] = (workspace.folder / "generated/profiler/reports").iterdir()
    more = ["operations/4", "buffer-pages?operation_id=4", "performance/perf-results/report"]
    [theirs] = visualizer.answers(workspace.folder, [(memory, performance)], ROUTES + more)
    compare(workspace.trace_json("memory", "--all")["all"], theirs)
    detail, pages, times = (theirs[route] for route in more)
    assert detail["inputs"][0]["memory_config"]["shard_spec"]["shape"] == [64, 512]
    assert "circular_buffer_allocate" in [node["node_type"] for node in detail["device_operations"]]
    assert len(pages) == 8 + 64
    assert [row["raw_op_code"] for row in times["report"]] == ["square", "square"]

    [csv] = performance.glob("ops_perf_results*.csv")
    assert "square" in workspace.run(peer("tt-perf-report") / "bin/tt-perf-report", csv).stdout
