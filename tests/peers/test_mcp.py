"""The official Python client drives `ttl-trace mcp`, beside TT-NN Visualizer's server.

docs/agents.md lists the differences that these tests allow.
"""

import re
import shutil
from collections import Counter

import pytest

from harness import EXAMPLES, agents
from harness.commands import Workspace

WHOLE = {"ignore_signposts": True}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    with agents.ours_through_the_official_client(tmp_path_factory.mktemp("ours")) as client:
        yield client


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    with agents.visualizers(tmp_path_factory.mktemp("theirs")) as client:
        yield client


@pytest.fixture
def both(ours, theirs):
    """Loads a report in both servers, and gives a function that asks both the same."""

    def load(**paths):
        handles = ours.load(**paths), theirs.load(**paths)

        def ask(tool, only_ours=None, **arguments):
            mine = ours.ask(tool, handle=handles[0], **arguments, **only_ours or {})
            return mine, theirs.ask(tool, handle=handles[1], **arguments)

        ask.handles = handles
        return ask

    return load


def fields(row, names):
    return [row[name] for name in names.split()]


def column(rows, names):
    return [fields(row, names) for row in rows]


def test_their_tools_and_arguments_are_ours(ours, theirs):
    mine = ours.tools()
    for name, tool in theirs.tools().items():
        own, other = mine[name]["inputSchema"], tool["inputSchema"]
        assert set(own.get("required", [])) <= set(other.get("required", []))
        for key, argument in other["properties"].items():
            for part in (lambda it: it, lambda it: it.get("items", {})):
                choices = part(own["properties"][key]).get("enum", [])
                assert set(part(argument).get("enum", [])) <= set(choices), (name, key)


@pytest.mark.parametrize(
    "name",
    [
        "segformer-2025-02/*.csv",
        "forge-2025/*.csv",
        "tt-perf-report/bh_p100_dlv3.csv",
        "tt-perf-report/ops_perf_results_2025_09_18_11_39_20.csv",
    ],
)
def test_ops_agree(name, both, shared_data, tmp_path):
    [csv] = (shared_data / "ops-perf").glob(name)
    ask = both(performance_path=agents.performance_report(csv, tmp_path / "run"))
    groups = ["config", "riscs", "cores", "cache", "kernels"]
    mine, other = ask("top_ops", WHOLE, include=groups)
    assert mine["device_time_total"] == pytest.approx(other["device_time_total"], abs=0.01)
    for own, op in zip(mine["ops"], other["ops"], strict=True):
        assert own["id"] == int(op["id"])
        for key in own.keys() & op.keys():
            if key.endswith(("_us", "_datatype", "_kernels", "_hash", "_time", "cores")):
                assert own[key] == pytest.approx(op[key], abs=0.002), (own["id"], key)
    for by in ("op_to_op_gap", "cores"):
        mine, other = ask("top_ops", WHOLE, by=by)
        assert [op[by] for op in mine["ops"]] == pytest.approx(
            [op[by] for op in other["ops"]], abs=0.002
        )
    mine, other = ask("program_cache", limit=100)
    counts = "op_code calls programs repeat_calls repeat_hits"
    assert sorted(column(mine["op_codes"], counts)) == sorted(column(other["op_codes"], counts))


def test_differences_agree(both, ours, theirs, shared_data, tmp_path):
    handles = []
    for name in ("segformer-2024-10", "segformer-2025-02"):
        [csv] = (shared_data / "ops-perf" / name).glob("*.csv")
        handles.append(
            both(performance_path=agents.performance_report(csv, tmp_path / name)).handles
        )
    mine, other = (
        server.ask("diff_reports", handle_a=a, handle_b=b, limit=100, **more)
        for server, a, b, more in zip((ours, theirs), *handles, (WHOLE, {}), strict=True)
    )
    assert mine["delta_total"] == pytest.approx(other["delta_total"], abs=0.01)

    def deltas(answer):
        sums = Counter()
        for change in answer["changes"]:
            code = change["op_code"]
            sums[code.split()[0] if re.search("Halo|Conv", code) else code] += change["delta"]
        return sums

    assert "offset" not in str(mine.get("left_out"))
    assert deltas(mine) == pytest.approx(deltas(other), abs=0.02)


@pytest.mark.parametrize("name", ["wh-n300-llama-smoke-2025", "bh-noc-events-2026-08"])
def test_zones_agree(name, both, shared_data, tmp_path):
    ask = both(
        performance_path=shutil.copytree(shared_data / "device-log" / name, tmp_path / "run")
    )
    mine, other = (
        {
            (zone["zone"], zone["risc"]): fields(zone, "occurrences cores total_cycles total_us")
            for zone in answer["zones"]
            if zone["total_cycles"]
        }
        for answer in ask("zone_timings", limit=100)
    )
    assert mine == other != {}


@pytest.mark.parametrize("name", ["ttnn-0.69-mlp", "ttnn-0.81-conv", "ttnn-0.81-attention"])
def test_memory_agrees(name, both, shared_data, tmp_path):
    ask = both(
        profiler_path=shutil.copytree(shared_data / "memory-report" / name, tmp_path / "run")
    )
    mine, other = (it["memory_by_buffer_type"] for it in ask("memory_profile", limit=100))
    assert other
    for memory, figures in other.items():
        names = "peak operations_at_peak operation_count operations"
        assert fields(mine[memory], names) == fields(figures, names)
        assert mine[memory]["true_peak"]["size"] >= figures["peak"]
    for search in ({"name_contains": "TTNN.T"}, {"called_from": ".py"}, {}):
        mine, other = (it["operations"] for it in ask("find_operations", limit=30, **search))
        assert column(mine, "operation_id name duration") == column(
            other, "operation_id name duration"
        )
    for id in [operation["operation_id"] for operation in other]:
        mine, other = ask("operation_provenance", operation_id=id)
        names = "name argument_count call_site frames"
        assert fields(mine, names) == fields(other, names)
        mine, other = ask("operation_detail", operation_id=id)
        assert mine["allocations"] == other["allocations"]
        for own, tensor in zip(
            *(it["inputs"] + it["outputs"] for it in (mine, other)), strict=True
        ):
            assert own["tensor_id"] == tensor["tensor_id"]
            assert re.findall(r"\d+", own["shape"]) == re.findall(r"\d+", tensor["shape"])
            flows = ask("tensor_flow", tensor_id=own["tensor_id"])
            for side in ("producers", "consumers"):
                a, b = ({each["operation_id"] for each in flow[side]} for flow in flows)
                assert a == b


def test_the_official_client_drives_every_tool(ours, shared_data, tmp_path):
    def ask(tool, **arguments):
        answer = ours.ask(tool, **arguments)
        assert ours.size < 6000, tool
        return answer

    ours.called.clear()
    command = Workspace(tmp_path)
    folder = shared_data / "ops-perf"
    handle, other = (
        ours.load(path=folder / f"bio-2026-08-{name}") for name in ("on_2", "rb_fit_2")
    )
    report = command.trace_json("ops", folder / "bio-2026-08-on_2")
    totals = ask("passes_and_regions", handle=handle)["totals"]
    assert totals["device_time_us"] == pytest.approx(report["totals"]["device_time_us"])
    id = ask("top_ops", handle=handle)["ops"][0]["id"]
    [slowest] = [op for op in report["ops"] if op["rank"] == 1]
    assert ask("op_cause", handle=handle, id=id)["cause"] == slowest["cause"]
    assert ask("program_cache", handle=handle)["calls"] > 0
    delta = ask("diff_reports", handle_a=handle, handle_b=other)["delta_total"]
    change = ask("compare_runs", handle_a=handle, handle_b=other)["device_time"]
    assert change["difference_us"] == pytest.approx(delta)

    folder = shared_data / "memory-report/ttnn-0.81-oom"
    handle = ours.load(profiler_path=folder)
    failure = ask("memory_cures", handle=handle)["failures"][0]
    assert failure["cure"] == command.trace_json("memory", "--path", folder)["failures"][0]["cure"]
    id = ask("memory_profile", handle=handle)["memory_by_buffer_type"]["L1"]["true_peak"][
        "operation_id"
    ]
    name = ask("operation_provenance", handle=handle, operation_id=id)["name"]
    id = ask("find_operations", handle=handle, name_contains=name)["operations"][0]["operation_id"]
    detail = ask("operation_detail", handle=handle, operation_id=id)
    tensor = (detail["inputs"] + detail["outputs"])[0]
    flow = ask("tensor_flow", handle=handle, tensor_id=tensor["tensor_id"])
    assert [id] in column(flow["producers"] + flow["consumers"], "operation_id")

    handle = ours.load(path=shared_data / "device-log/wh-n300-llama-smoke-2025")
    assert ask("zone_timings", handle=handle)["zones"]
    assert ask("kernel_launches", handle=handle)["launches"][0]["cycles"] > 0
    command.ttlc("--auto-profile", EXAMPLES / "eltwise.py")
    handle, [program] = ours.load(path=tmp_path), command.trace_json("lines")["programs"]
    assert ask("kernel_verdict", handle=handle)["advice"] == program["verdict"]["advice"]
    hottest = ask("kernel_lines", handle=handle)["lines"][0]
    assert hottest["saving_cycles"] == program["verdict"]["lines"][0]["saving_cycles"]
    assert handle in ours.refusal("top_ops", handle="none")
    assert ours.called == set(ours.tools())
