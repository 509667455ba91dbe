"""The Kernel and Timeline pages on logs from cards, against `ttl-trace zones --json`."""

import pytest
from playwright.sync_api import expect

from harness.browser import viewing


@pytest.mark.parametrize(
    "name", ["wh-n300-llama-smoke-2025", "wh-perf-counters-2026-08-instrn-mm-1"]
)
def test_the_launches_zones_add_up_to_the_commands(browser, workspace, shared_data, name):
    folder = shared_data / "device-log" / name
    report = workspace.trace_json("zones", "--path", folder)
    wanted = {(row["name"], row["thread"]): row["total"] for row in report["zones"]}
    covered = report["summed_over"]
    with viewing(browser, workspace, folder, size=(1920, 1080)) as viewer:
        shown = dict.fromkeys(wanted, 0)
        for launch in range(1, covered["launches"] + 1):
            viewer.open("/kernel", launch=launch, view="zones")
            # One log ends within its last launch.
            none = viewer.page.get_by_text("This launch left no zones")
            expect(viewer.rows("Zones").first.or_(none)).to_be_visible()
            for row in viewer.rows("Zones").all():
                zone, risc, _, total, *_ = row.get_by_role("gridcell").all_text_contents()
                shown[zone, risc] += int(total.replace(",", "").removeprefix("≥"))
        assert shown == wanted

        viewer.open("/timeline")
        zones = sum(row["count"] for row in report["zones"])
        expect(viewer.answer).to_contain_text(f"{zones:,} zones on {covered['nodes']} node")
        expect(viewer.answer).to_contain_text(f"in {covered['launches']} launch")
        expect(viewer.answer).not_to_contain_text("critical path")
