"""The memory pages on real memory reports, beside plain SQL and the command."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from harness.browser import chromium, viewing
from harness.memory_pages import compare_pages

MEMORIES = {0: "dram", 1: "l1", 3: "l1_small", 4: "trace"}
FULLEST_ROWS = """
    SELECT buffer_type, max(held) FROM (
        SELECT buffer_type, sum(size) AS held FROM (
            SELECT operation_id, device_id, buffer_type, max(max_size_per_bank) AS size
            FROM buffers GROUP BY operation_id, device_id, buffer_type, address)
        GROUP BY operation_id, device_id, buffer_type)
    GROUP BY buffer_type"""


def check_map(viewer, memory, fullest_rows):
    page = viewer.open("/buffers", memory=memory, top="largest")
    expect(page.get_by_test_id("planes")).to_have_attribute("aria-busy", "false")
    expect(viewer.section("At the peak")).to_be_visible()
    expect(viewer.rows("Buffers").first).to_be_visible()
    # The table lists only what operations leave behind, so the peak cannot be below its sums.
    peak = viewer.api("buffers/outline", memory=memory)["peak"]["usage"]["bytes"]
    assert peak >= fullest_rows
    expect(viewer.answer).to_contain_text(f"{peak:,} B")
    columns = viewer.api("buffers/picture", memory=memory, width=20)["columns"]
    assert max(column["bytes"] for column in columns) == peak


def test_both_pages_open_on_every_real_report(workspace, shared_data):
    reports = sorted((shared_data / "memory-report").glob("*/db.sqlite"))
    assert len(reports) > 10
    with chromium() as browser:
        for report in reports:
            with closing(sqlite3.connect(f"file:{report}?immutable=1", uri=True)) as db:
                [[tensors]] = db.execute("SELECT count(DISTINCT tensor_id) FROM tensors")
                fullest = dict(db.execute(FULLEST_ROWS))
            with viewing(browser, workspace, report) as viewer:
                viewer.open("/buffers")
                expect(viewer.answer).to_contain_text("peaks at" if fullest else "unknown")
                for code, held in fullest.items():
                    check_map(viewer, MEMORIES[code], held)
                page = viewer.open("/tensors", sort="idle", down=1)
                expect(viewer.answer).to_contain_text(f"{tensors:,} tensors")
                if tensors:
                    viewer.rows("Tensors").first.get_by_role("gridcell").first.click()
                    expect(viewer.section("Producers")).to_be_visible()
                expect(page.get_by_role("alert")).to_have_count(0)


def test_the_pages_have_the_figures_of_the_command(workspace, shared_data):
    """One run failed, one has two chips, and one has views and weights that it does not list."""
    with chromium() as browser:
        for name in ["ttnn-0.81-oom", "ttnn-0.69-multi", "xla-2026-07-7965a876"]:
            report = shared_data / "memory-report" / name
            with viewing(browser, workspace, report) as viewer:
                compare_pages(viewer, workspace, report)
