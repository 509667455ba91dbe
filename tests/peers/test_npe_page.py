"""The NPE page on real timelines and traces, against a plain reading of the files."""

import json
from collections import Counter

import pytest
from playwright.sync_api import expect

from harness.browser import viewing
from harness.timelines import LINK_BYTES_A_CYCLE, link_id


def demand_in(step):
    return {
        link_id((x, y, chip), name): 100 * demand / LINK_BYTES_A_CYCLE
        for chip, y, x, name, demand in step["link_demand"]
    }


def demand_shown(frame):
    return dict(zip(frame["links"], frame["demand_percent"], strict=True))


@pytest.mark.parametrize(("name", "agrees_with_itself"), [("single", True), ("multi", False)])
def test_every_link_of_every_step(browser, workspace, shared_data, name, agrees_with_itself):
    folder = shared_data / "npe-timeline" / f"visualizer-demo-{name}"
    (path,) = folder.iterdir()
    document = json.loads(path.read_text())
    steps, transfers = document["timestep_data"], document["noc_transfers"]
    sizes = {transfer["id"]: transfer["total_bytes"] for transfer in transfers}
    with viewing(browser, workspace, folder) as viewer:
        means = Counter()
        for index, step in enumerate(steps):
            (frame,) = viewer.api("npe/frames", **{"file": path.name, "from": index, "to": 0})
            assert demand_shown(frame) == pytest.approx(demand_in(step), abs=0.051)
            assert frame["bytes"] == sum(sizes[id] for id in set(step["active_transfers"]))
            means.update({link: load / len(steps) for link, load in demand_in(step).items()})
        survey = viewer.api("npe/survey", file=path.name)
        assert demand_shown(survey["frame"]) == pytest.approx(dict(means), abs=0.051)
        hottest = survey["hottest"][0]
        assert hottest["demand_percent"] == pytest.approx(max(means.values()), abs=0.051)
        assert hottest["bytes"] == sum(
            transfer["total_bytes"]
            for transfer in transfers
            for leg in transfer["route"]
            for chip, y, x, link in leg["links"]
            if link_id((x, y, chip), link) == hottest["link"]
        )

        summary, stated = viewer.api("npe/summary", file=path.name), document["common_info"]
        places = {
            str(chip["id"]): [chip["column"], chip["row"]] for chip in summary["floor"]["chips"]
        }
        assert places == {chip: place[:2] for chip, place in document["chips"].items()}
        kinds = [warning["kind"] for warning in summary["warnings"]]
        assert kinds == ([] if agrees_with_itself else ["inconsistent_demand"])
        if agrees_with_itself:
            # tt-npe's own percentages confirm the capacity that we count from.
            assert summary["mean_demand_percent"] == pytest.approx(stated["link_demand"], abs=0.051)
            peaks = [noc["max_link_demand"] for step in steps for noc in step["noc"].values()]
            assert summary["peak_demand_percent"] == pytest.approx(max(peaks), abs=0.051)

        page = viewer.open("/npe")
        last = max(transfer["end_cycle"] for transfer in transfers)
        expect(viewer.answer).to_contain_text(f"{last:,} cycles estimated")
        expect(viewer.answer).to_contain_text(f"DRAM runs at {stated['dram_bw_util']:.1f}%")
        expect(page.get_by_test_id("moment")).to_contain_text(f"{len(transfers)} transfers")


def test_a_manifest_without_its_timeline(browser, workspace, shared_data):
    with viewing(browser, workspace, shared_data / "npe-timeline" / "manifest-only") as viewer:
        alert = viewer.open("/npe", call=2049).get_by_role("alert")
        expect(alert).to_contain_text("_ID2049.npeviz.zst is in the manifest but not in its folder")


@pytest.mark.parametrize(
    ("folder", "pattern", "arch"),
    [
        ("wh-reshard-2024", "DRAM_TO_8x8_HEIGHT.json", "wormhole"),
        ("wh-reshard-2024", "2x2_BLOCK_TO_4x4_HEIGHT.json", "wormhole"),
        ("bh-nocev-2026-08/A-4096-1", "noc_trace*", "blackhole"),
        ("t3k-fabric-ring-4dev", "noc_trace*", "wormhole"),
    ],
)
def test_traces(browser, workspace, shared_data, folder, pattern, arch):
    folder = shared_data / "noc-trace" / folder
    files = sorted(folder.glob(pattern))
    events = [event for file in files for event in json.loads(file.read_text())]
    with viewing(browser, workspace, folder) as viewer:
        file = viewer.api("npe/choice", file=files[0].name)["chosen"]["file"]
        summary = viewer.api("npe/summary", file=file)
        assert (summary["floor"]["arch"], len(summary["floor"]["chips"])) == (arch, len(files))
        # The model leaves out the fabric's atomics.
        fabric_writes = sum(event.get("type") == "FABRIC_UNICAST_WRITE" for event in events)
        assert summary["fabric_transfers"] == fabric_writes
        assert "inconsistent_demand" not in [warning["kind"] for warning in summary["warnings"]]
        for kind in ("READ", "WRITE_"):
            sizes = [event["num_bytes"] for event in events if event.get("type") == kind]
            frame = viewer.api("npe/survey", file=file, event_type=kind)["frame"]
            assert (frame["transfers"], frame["bytes"]) == (len(sizes), sum(sizes))

        traces = workspace.trace_json("noc", "--path", files[0] if len(files) == 1 else folder)
        slowest = max(trace["estimated_cycles"] for trace in traces["traces"])
        page = viewer.open("/npe", file=file)
        expect(viewer.answer).to_contain_text(f"{slowest:,} cycles estimated")
        expect(page.get_by_role("list", name="Hot links")).to_be_visible()
