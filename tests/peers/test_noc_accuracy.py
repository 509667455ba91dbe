"""The NoC model against traces from real cards. Run with -s to see the figures."""

import json
from statistics import mean, median

import pytest

MOVES = ("READ", "WRITE_")


def span(records):
    """From the first record to the last barrier's end."""
    ends = (r["timestamp"] for r in records if r.get("type", "").endswith("BARRIER_END"))
    return max(ends) - min(r["timestamp"] for r in records)


def test_reshards_from_issue_events_alone(workspace, shared_data):
    folder = shared_data / "noc-trace" / "wh-reshard-2024"
    measured = {}
    for path in sorted(folder.glob("*.json")):
        records = json.loads(path.read_text())
        measured[path.name] = span(records)
        issues = [r for r in records if "BARRIER" not in r.get("type", "")]
        workspace.write(f"issues/{path.name}", json.dumps(issues))
    traces = workspace.trace_json("noc", "--path", "issues")["traces"]
    estimated = {trace["file"]: trace["estimated_cycles"] for trace in traces}
    errors = [100 * abs(estimated[name] / cycles - 1) for name, cycles in measured.items()]
    # By name, the constants were fitted on the first, third and so on.
    for name, half in (("fitted", errors[::2]), ("held out", errors[1::2])):
        print(f"{len(half)} traces {name}: mean {mean(half):.2f}%, worst {max(half):.2f}%")
        assert mean(half) < 2.5
        assert max(half) < 10

    for trace in workspace.trace_json("noc", "--path", folder)["traces"]:
        assert trace["measured_cycles"] == measured[trace["file"]]
        assert trace["estimated_cycles"] == estimated[trace["file"]]
        uses = [*trace["hottest_links"], trace["dram"], *trace["dram"]["banks"]]
        assert all(0 <= use["utilisation_percent"] <= 100 for use in uses)


@pytest.mark.parametrize(("folder", "arch"), [("wh", "wormhole"), ("bh", "blackhole")])
def test_lone_transfers(workspace, shared_data, folder, arch):
    """Each kernel repeats one transfer and its barrier; the median sets DRAM refresh aside."""
    latencies = {}
    for path in sorted(shared_data.glob(f"noc-trace/{folder}-nocev-*/*/noc_trace*.json")):
        assert workspace.trace_json("noc", "--path", path)["traces"][0]["arch"] == arch
        for record in json.loads(path.read_text()):
            if record.get("type") in MOVES:
                issue, name = record, f"{path.parent.name}-{record['type']}.json"
                workspace.write(f"lone/{name}", json.dumps([issue]))
            elif record.get("type", "").endswith("BARRIER_END"):
                latencies.setdefault(name, []).append(record["timestamp"] - issue["timestamp"])
    traces = workspace.trace_json("noc", "--path", "lone", "--arch", arch)["traces"]
    assert len(traces) == len(latencies) == 14
    for trace in traces:
        modelled, measured = trace["estimated_cycles"], median(latencies[trace["file"]])
        error = 100 * (modelled / measured - 1)
        print(f"{arch} {trace['file']}: measured {measured}, modelled {modelled} ({error:+.1f}%)")
        assert abs(error) < 10


def test_fabric_packets_reach_the_chips_of_the_line(workspace, shared_data):
    folder = shared_data / "noc-trace" / "t3k-fabric-line-4"
    traces = workspace.trace_json("noc", "--path", folder, "-o", "line.npeviz")["traces"]
    reached = {t["chip"]: sorted(use["to_chip"] for use in t["fabric"]) for t in traces}
    # The chips are cabled 4, 0, 3, 7, and an all-gather sends to both ends.
    assert reached == {4: [7], 0: [4, 7], 3: [4, 7], 7: [4]}
    timeline = json.loads((workspace.folder / "line.npeviz").read_text())
    assert set(timeline["chips"]) == {"0", "3", "4", "7"}
    fabric = [transfer for transfer in timeline["noc_transfers"] if transfer["fabric_event_type"]]
    assert len(fabric) == 60
    assert all(transfer["dst"][0][0] != transfer["src"][0] for transfer in fabric)
