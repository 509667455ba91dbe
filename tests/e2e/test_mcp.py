"""`ttl-trace mcp` over stdio, on runs that are small enough to work out by hand."""

import json
import os
import subprocess

import pytest

from harness import EXAMPLES, agents, logs, ops_csv
from harness.layer_report import layer
from harness.memory_reports import Report, function
from harness.passes import compiled, launch, step


@pytest.fixture
def agent(workspace):
    with agents.ours(workspace.folder) as client:
        yield client


def write_ops(workspace, rows, folder="run"):
    return ops_csv.write(workspace.folder / folder / ops_csv.NAME, rows)


def three_passes(matmul_us=100):
    return compiled(step(matmul_us) * 3)


def test_every_tool_only_reads_and_describes_its_arguments(agent):
    tools = agent.tools()
    assert tools
    for tool in tools.values():
        assert tool["annotations"]["readOnlyHint"]
        assert all(each["description"] for each in tool["inputSchema"]["properties"].values())


def test_ops_are_of_one_pass_and_say_how_to_get_the_rest(workspace, agent):
    handle = agent.load(path=write_ops(workspace, three_passes()))
    top = agent.ask("top_ops", handle=handle, limit="1")
    assert (top["device_time_total"], top["scope"]["pass_kind"]) == (200, "warm")
    assert [op["device_time"] for op in top["ops"]] == [100]
    assert "2 more of 3 ops: pass `offset` 1" in top["left_out"]
    assert [op["device_time"] for op in agent.ask("top_ops", handle=handle, offset=1)["ops"]] == [
        50,
        50,
    ]
    assert "ignore_signposts" in top["left_out"][-1]
    whole = agent.ask("top_ops", handle=handle, ignore_signposts=True)
    assert whole["device_time_total"] == 600 and "left_out" not in whole
    passes = agent.ask("passes_and_regions", handle=handle)["passes"]
    assert [each["kind"] for each in passes] == ["compile", "warm", "warm"]
    assert agent.ask("op_cause", handle=handle)["op"]["id"] == top["ops"][0]["id"]
    assert agent.ask("op_cause", handle=handle, id=3)["op"]["device_time"] == 50


def test_a_repeat_that_builds_again_is_a_miss(workspace, agent):
    rows = [launch("Exp", 5, cache_hit=hit) for hit in (False, True, False, None)]
    cache = agent.ask("program_cache", handle=agent.load(path=write_ops(workspace, rows)))
    names = "calls programs repeat_hits repeat_misses repeat_unrecorded first_repeat_miss_perf_id"
    assert [cache["op_codes"][0][name] for name in names.split()] == [4, 1, 1, 1, 1, 4]
    assert cache["repeat_hit_percent"] == 50


def test_a_wrong_argument_gets_the_valid_ones(workspace, agent):
    marks = [ops_csv.signpost(name) for name in ("mlp start", "mlp end")]
    write_ops(workspace, [marks[0], *step(), marks[1]])
    layer().save(workspace.folder / "run")
    logs.write_log(workspace.folder / "run", logs.kernel(100, 50))
    handle = agent.load(path="run")
    assert agent.ask("load_report", path="run")["unanswerable"] == [
        "kernel_verdict",
        "kernel_lines",
    ]
    pair = {"handle_a": handle, "handle_b": handle}
    for tool, arguments, valid in [
        ("top_ops", {"handle": "mine"}, handle),
        (
            "top_ops",
            {"by": "speed"},
            "`by`: unknown variant `speed`, expected one of `device_time`",
        ),
        ("top_ops", {"include": ["all"]}, "`riscs`"),
        ("top_ops", {"count": 3}, "limit"),
        ("top_ops", {"limit": "many"}, "`limit`: expected a whole number"),
        ("top_ops", {"start_signpost": "go"}, "`mlp start`"),
        ("top_ops", {"end_signpost": "go"}, "`mlp end`"),
        ("top_ops", {"region": "attention"}, "`mlp`"),
        ("top_ops", {"pass": 9}, "single pass"),
        ("top_ops", {"arch": "z80"}, "n150"),
        ("op_cause", {"id": 99}, "from 2 to 6"),
        ("operation_detail", {}, "missing field `operation_id`"),
        ("operation_detail", {"operation_id": "last"}, "`operation_id`: expected"),
        ("operation_detail", {"operation_id": 99}, "from 1 to 6"),
        ("operation_detail", {"operation_id": 1, "rank": 4}, "[0]"),
        ("tensor_flow", {"tensor_id": 2**63}, "its ids run from"),
        ("memory_profile", {"buffer_type": "L2"}, "L1_SMALL"),
        ("memory_profile", {"buffer_type": "TRACE"}, "DRAM"),
        ("kernel_verdict", {"launch": 7}, "only 1 to 1"),
        ("kernel_lines", {}, "ttlc --auto-profile"),
        ("fastest_ops", {}, "top_ops"),
    ]:
        assert valid in agent.refusal(tool, **{"handle": handle} | arguments), (tool, arguments)
    assert "total_percent" in agent.refusal("diff_reports", **pair, by="cores")
    for tool in ("diff_reports", "compare_runs"):
        assert "`mlp start`" in agent.refusal(tool, **pair, start_signpost="go")
    os.mkfifo(workspace.folder / "pipe")
    assert "pipe or a device" in agent.refusal("load_report", path="pipe")
    assert "nowhere" in agent.refusal("load_report", path="nowhere")
    assert "notes.txt" in agent.refusal("load_report", path=workspace.write("notes.txt", "hello"))


def test_no_value_of_any_argument_panics_or_ends_the_server(workspace, agent):
    write_ops(workspace, step())
    layer().save(workspace.folder / "run")
    logs.write_log(workspace.folder / "run", logs.kernel(100, 50))
    handle = agent.load(path="run")
    for line in ("not json", "[]", '{"jsonrpc": "2.0", "id": "x", "method": "tools/call"}'):
        agent.send(line)
    for name, tool in agent.tools().items():
        schema = tool["inputSchema"]
        needed = {key: handle if "handle" in key else 1 for key in schema.get("required", [])}
        for key in schema["properties"]:
            for value in (0, -1, 2**64 - 1, 1e300, "", "é\0" * 900, [[]], None, True):
                call = {"name": name, "arguments": needed | {key: value}}
                text = agent.request("tools/call", call)["content"][0]["text"]
                assert "panic" not in text and len(text) < 8000 and json.loads(text), call


def test_memory_is_looked_up_and_cured(workspace, agent):
    report = Report()
    report.tensor(1, 1_400_000, 30_000)
    report.operation("ttnn.ones", [], [1], function("Fill"), line=1)
    report.tensor(2, 1_390_000, 1_000)
    report.operation("ttnn.sum", [1], [2], function("Sum"), line=2)
    report.tensor(3, 1_340_000, 40_000)
    report.operation("ttnn.repeat", [2], [3], function("Repeat"), line=21)
    report.save(workspace.folder / "run")
    before = agent.load(profiler_path="run")
    profile = agent.ask("memory_profile", handle=before)["memory_by_buffer_type"]["L1"]
    assert [row["size"] for row in profile["operations"]] == [71_000, 31_000, 30_000]
    found = agent.ask("find_operations", handle=before, called_from="model.py:2")["operations"]
    assert [(row["name"], row["called_at"]) for row in found] == [("ttnn.sum", "src/model.py:2")]
    detail = agent.ask("operation_detail", handle=before, operation_id=2)
    assert detail["allocations"] == {"L1": {"buffers": 2, "size": 31_000}}
    assert (
        agent.ask("operation_provenance", handle=before, operation_id=3)["call_site"]["line"] == 21
    )
    assert agent.ask("tensor_flow", handle=before, tensor_id=2)["consumers"][0]["operation_id"] == 3
    cure = agent.ask("memory_cures", handle=before)["cures"][0]
    assert (cure["tensor_id"], cure["after"]["name"], cure["off_peak"]) == (1, "ttnn.sum", 30_000)

    cured = Report()
    cured.tensor(1, 1_400_000, 30_000)
    cured.operation("ttnn.ones", [], [1], function("Fill"), line=1)
    cured.tensor(2, 1_390_000, 1_000)
    cured.operation("ttnn.sum", [1], [2], function("Sum"), line=2)
    cured.deallocate(1)
    cured.tensor(3, 1_340_000, 40_000)
    cured.operation("ttnn.repeat", [2], [3], function("Repeat"), line=21)
    (workspace.folder / "run/db.sqlite").unlink()
    cured.save(workspace.folder / "run")
    after = agent.load(path="run")
    diff = agent.ask("compare_runs", handle_a=before, handle_b=after, fail_above=5)
    assert (diff["what"], diff["peak_l1"]["change"], diff["gate"]["passed"]) == (
        "memory",
        -30_000,
        True,
    )
    assert not any(each["off_peak"] for each in agent.ask("memory_cures", handle=after)["cures"])
    assert "written over" in agent.refusal("operation_provenance", handle=before, operation_id=3)


def test_a_handle_keeps_its_ops_when_the_file_is_written_over(workspace, agent):
    write_ops(workspace, three_passes(100))
    before = agent.load(performance_path="run")
    assert before in agent.ask("load_report", path="run")["note"]
    write_ops(workspace, three_passes(1000))
    old = agent.ask("top_ops", handle=before, **{"pass": 1})
    assert old["device_time_total"] == 200 and "superseded" in old["run"]
    pair = {"handle_a": before, "handle_b": agent.load(path="run")}
    assert agent.ask("diff_reports", **pair)["delta_total"] == 900
    diff = agent.ask("compare_runs", **pair, fail_above=5)
    assert not diff["gate"]["passed"] and "Matmul" in " ".join(diff["gate"]["failures"])
    assert ["superseded" in diff["runs"][handle] for handle in pair.values()] == [True, False]


def test_the_loop_of_profile_change_and_profile_in_one_folder(workspace, agent):
    source = (EXAMPLES / "tuning/gated_add.py").read_text().replace("(1024, 2048)", "(256, 256)")

    def profile(text, *flags):
        workspace.program(text, "--auto-profile", *flags)
        return agent.load(path="generated"), workspace.trace_json("lines")["programs"][0]

    before, slow = profile(source, "--report")
    verdict = agent.ask("kernel_verdict", handle=before)
    assert agent.size < 4000
    assert (verdict["origin"], verdict["cycles"]) == ("modelled", slow["duration"])
    assert "more nodes" in verdict["advice"][0]["message"]
    line = agent.ask("kernel_lines", handle=before, kernel="compute")["lines"][0]
    assert line["source"] in source.splitlines()[line["line"] - 1] and ".store(" in line["source"]
    assert "read" in agent.refusal("kernel_lines", handle=before, kernel="fetch")
    assert slow["name"] in agent.refusal("kernel_verdict", handle=before, name="other")
    detail = agent.ask("op_cause", handle=before)
    assert detail["operation_link"]["status"] == "linked"

    after, fast = profile(source.replace("GRID = (1, 1)", "GRID = (4, 2)"))
    diff = agent.ask("compare_runs", handle_a=before, handle_b=after, fail_above=0)
    assert (diff["what"], diff["gate"]["passed"]) == ("kernels", True)
    assert diff["total"]["after"] < diff["total"]["before"] / 3
    assert "superseded" in agent.ask("top_ops", handle=before)["run"]
    assert agent.ask("kernel_verdict", handle=after)["cycles"] == fast["duration"]
    # The first run's report is still there, and is not taken for the second's.
    assert "no ops CSV" in agent.refusal("top_ops", handle=after)

    last, _ = profile(source)
    assert "written over" in agent.refusal("kernel_verdict", handle=after)
    assert not agent.ask("compare_runs", handle_a=after, handle_b=last, fail_above=5)["gate"][
        "passed"
    ]
    workspace.program("raise SystemExit(1)", "--auto-profile", status=1)
    assert "launched nothing" in agent.refusal("load_report", path="generated")


def test_a_script_may_send_all_its_calls_at_once(workspace):
    path = logs.write_log(
        workspace.folder, logs.kernel(100, 50) + logs.kernel(100, 70, node=(2, 1))
    )
    calls = [("load_report", {"path": str(path)}), ("zone_timings", {"handle": "report-1"})]
    requests = [("initialize", agents.HELLO)]
    requests += [("tools/call", {"name": name, "arguments": given}) for name, given in calls]
    script = "".join(
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"
        for number, (method, params) in enumerate(requests)
    )
    done = subprocess.run(agents.OURS, input=script, capture_output=True, text=True, timeout=60)
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    zones = json.loads(replies[2]["result"]["content"][0]["text"])["zones"]
    [kernel] = [zone for zone in zones if zone["zone"] == "BRISC-KERNEL"]
    assert (kernel["total_cycles"], kernel["cores"], kernel["mean_cycles"]) == (120, 2, 60)
    assert (done.returncode, done.stderr) == (0, "")


def test_another_rank_is_read_only_from_the_files_that_were_loaded(workspace, agent):
    for rank, size in enumerate((1_000, 5_000)):
        report = Report(rank=rank)
        report.operation("ttnn.ones", [], [report.tensor(1, 1_400_000, size)], function("Fill"))
        database = report.save(workspace.folder / "run")
    handle = agent.load(path=database)

    def peak(**rank):
        answer = agent.ask("memory_profile", handle=handle, **rank)
        return answer["rank"], answer["memory_by_buffer_type"]["L1"]["peak"]

    assert [peak(), peak(rank=0)] == [(1, 5_000), (0, 1_000)]
    database.unlink()
    assert peak() == (1, 5_000)
    assert "removed" in agent.refusal("memory_profile", handle=handle, rank=0)
