"""The list of operations and their pages, on every real memory report."""

import pytest
from playwright.sync_api import expect

from harness import SHARED_DATA
from harness.browser import viewing

REPORTS = sorted(path.parent.name for path in SHARED_DATA.glob("memory-report/*/db.sqlite"))


def settle(viewer, path, **params):
    page = viewer.open(path, **params)
    expect(viewer.answer).to_be_visible()
    page.wait_for_load_state("networkidle")
    expect(page.get_by_role("status")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("name", REPORTS)
def test_every_operation_has_a_page(browser, workspace, shared_data, name):
    with viewing(browser, workspace, shared_data / "memory-report" / name) as viewer:
        settle(viewer, "/operations")
        rows = viewer.api("operations/list", sort="l1", descending="true", limit=1000)["rows"]
        one_of_each_name = {row["name"]: row["id"] for row in reversed(rows)}
        for id in one_of_each_name.values():
            one = viewer.api("operations/one", id=id)
            lanes = viewer.api("operations/map", id=id, memory="l1")["lanes"]
            assert one["l1"] is None or one["l1"][0]["bytes"] == max(la["bytes"] for la in lanes)
        for row in rows[:1] + [row for row in rows if row["error"]]:
            settle(viewer, f"/operations/{row['id']}")
            settle(viewer, f"/operations/{row['id']}", memory="dram", inside="graph")
        if viewer.api("operations/unlisted")["total"]:
            settle(viewer, "/operations/unlisted")


def test_the_real_failure_can_be_cured_from_its_page(browser, workspace, shared_data):
    """The figures are those of tt-metal's own message."""
    with viewing(browser, workspace, shared_data / "memory-report/ttnn-0.81-oom") as viewer:
        page = viewer.open("/operations/3")
        for phrase in ["fragmentation", "700,416 B", "926,368 B", "459,424 B", "free tensor 7"]:
            expect(page.get_by_test_id("failure")).to_contain_text(phrase)
        expect(viewer.rows("Buffers and gaps").filter(has_text="must go")).to_contain_text(
            "565,248"
        )
        expect(viewer.section("Called from")).to_contain_text("T(6144, 4096, mem=L1)")
        expect(page.get_by_test_id("failure")).to_contain_text("reached from make_report.py:87")


def test_a_reshape_that_the_capture_lacks_joins_its_operations(browser, workspace, shared_data):
    """Operation 62 takes another tensor id at the address of 61's output."""
    with viewing(browser, workspace, shared_data / "memory-report/xla-2026-07-7965a876") as viewer:
        viewer.open("/operations/61")
        operands = viewer.section("Inputs and outputs")
        operands.get_by_role("link", name="62 InterleavedToSharded").click()
        expect(operands.get_by_role("row", name="2883874")).to_contain_text("in 61 Embeddings")


def test_shards_lie_on_the_cores_where_tt_metal_put_their_pages(browser, workspace, shared_data):
    checked = 0
    for name in ["ttnn-0.81-attention", "ttnn-0.81-conv", "ttnn-0.81-mlp"]:
        with viewing(browser, workspace, shared_data / "memory-report" / name) as viewer:
            for row in viewer.api("operations/list")["rows"]:
                one = viewer.api("operations/one", id=row["id"])
                for tensor, sharding in one["shardings"]["shown"]:
                    held = viewer.api("context/followed", tensor=tensor)["buffers"]
                    followed = [buffer["id"] for buffer in held]
                    cores = viewer.api("operations/cores", id=row["id"], followed=followed)
                    recorded = [cell["core"] for cell in cores["cores"] if cell["followed"]]
                    if recorded and not cores["inferred"]:
                        ours = [shard["core"] for shard in sharding["shards"] if shard["part"]]
                        assert sorted(ours, key=str) == sorted(recorded, key=str), (name, tensor)
                        checked += 1
    assert checked > 10
