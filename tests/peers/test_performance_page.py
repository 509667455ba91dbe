"""Every view of the Performance page on every real ops CSV, against `ttl-trace ops --json`."""

import re

import pytest
from playwright.sync_api import expect
from pytest import approx

from harness import SHARED_DATA
from harness.browser import expect_figure, viewing
from harness.comparisons import expect_ops

FILES = sorted(str(path.relative_to(SHARED_DATA)) for path in SHARED_DATA.glob("ops-perf/*/*.csv"))
FIGURES = ["id", "device_time_us", "gap_us", "cores", "dram_percent", "flops_percent", "bound"]


def total(times):
    return sum(time or 0 for time in times)


def check_choices(page, expected, command):
    """Chooses the first pass and the last region, where the run has any."""
    time = page.get_by_test_id("Device time")
    if len(expected["passes"]) > 1:
        page.get_by_role("group", name="Passes").get_by_role("button").first.click()
        expect(page.get_by_test_id("basis")).to_contain_text("in pass 1 of")
        expect_figure(time, command("--pass", "1")["totals"]["device_time_us"])
        page.go_back()
    if regions := [region for region in expected["regions"] if region["device_ops"]]:
        tree = page.get_by_role("navigation", name="Regions").locator("[aria-pressed]")
        for at, region in enumerate(regions, 1):
            expect_figure(tree.nth(at), region["device_time_us"])
        tree.last.click()
        expect(page.get_by_test_id("basis")).to_contain_text("in the region")
        expect_figure(time, command("--region", regions[-1]["path"])["totals"]["device_time_us"])
        page.go_back()


@pytest.mark.parametrize("name", FILES or ["none"])
def test_every_view_agrees_with_the_command(browser, workspace, shared_data, name):
    other = FILES[FILES.index(name) - 1]
    expected = workspace.trace_json("ops", shared_data / name)
    time = expected["totals"]["device_time_us"]
    with viewing(browser, workspace, shared_data / name, shared_data / other) as viewer:
        assert viewer.api("performance/summary")["totals"] == expected["totals"]
        rows = []
        while more := viewer.api("performance/rows", offset=len(rows), limit=1000)["rows"]:
            rows += more
        assert [[row[key] for key in FIGURES] for row in rows if row["kind"] != "signpost"] == [
            [op[key] for key in FIGURES] for op in expected["ops"]
        ]
        charts = viewer.api("performance/charts")
        stacks = viewer.api("performance/stacked", limit=1000)["rows"]
        for parts in (stacks, charts["histogram"], charts["run"], charts["by_op"]):
            assert total(part["device_time_us"] for part in parts) == approx(time or 0)
        assert charts["by_cause"] == expected["causes"]
        against = viewer.api("catalog/list")["reports"][1]["id"]
        compared = viewer.api("performance/compare", against=against, fold="op", limit=1000)
        diff = workspace.trace_json("diff", shared_data / name, shared_data / other)
        assert {
            row["name"]: row["runs"][1]["time"]["difference_us"] for row in compared["rows"]
        } == (approx({row["name"]: row["difference_us"] for row in diff["op_codes"]}))

        page = viewer.open("/performance")
        viewer.rows("Ops").first.click()
        expect(page.get_by_role("complementary").get_by_role("heading").first).to_be_visible()
        if time is not None:
            expect_figure(page.get_by_test_id("Device time"), time)
            cause = next(cause for cause in expected["causes"] if cause["kind"])
            if cause["percent"] >= 0.5:
                expect(page.get_by_test_id("Causes")).to_contain_text(f"{cause['percent']:.1f}%")
        check_choices(
            page, expected, lambda *flags: workspace.trace_json("ops", shared_data / name, *flags)
        )
        contents = {
            "Stacked": viewer.rows("Groups").first,
            "Charts": page.get_by_role("figure").locator("svg").first
            if time
            else page.get_by_text("No op has a device time"),
            "Advice": page.get_by_text(re.compile("Saves at best|No advice applies")),
            "Compare": page.get_by_role("table", name="Runs"),
        }
        for view, content in contents.items():
            page.get_by_role("button", name=view, exact=True).click()
            expect(content).to_be_visible()
            expect(page.get_by_role("alert")).to_have_count(0)
        names = [report["name"] for report in viewer.api("catalog/list")["reports"]]
        expect_ops(viewer, diff, names)
