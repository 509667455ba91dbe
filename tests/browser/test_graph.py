"""The Graph page, on a small model whose paths and times are worked out here."""

import re
from urllib.parse import parse_qs

from playwright.sync_api import expect

from harness import ops_csv
from harness.browser import MARKUP
from harness.memory_reports import DRAM, Report, function

LAYERS = 3
# Device time in microseconds. A layer is norm, then gate and up side by side, then mix and add.
TIMES = {"embed": 5, "norm": 10, "gate": 40, "up": 25, "mix": 4, "add": 1, "head": 100}


def model(folder, with_device_times=True):
    """Operation 1 embeds; a layer has eight: two load a weight, five work, one frees. 26 ends."""
    report, rows = Report(), []

    def run(name, *inputs, shown=None):
        id = 100 + len(report.rows["operations"]) + 1
        output = report.tensor(id, 4096 * id, 64, DRAM)
        graph = function(f"{name.title()}DeviceOperation") if name in TIMES else "[]"
        report.operation(shown or f"ttnn.{name}", inputs, [output], graph=graph, line=id)
        rows.extend([ops_csv.op(name.title(), 1000 * TIMES[name])] if name in TIMES else [])
        return output

    x = run("embed", report.tensor(1, 0, 64, DRAM))
    for _ in range(LAYERS):
        weight = run("to_device", run("from_torch"))
        normed = run("norm", x)
        x = run("add", run("mix", run("gate", normed, weight), run("up", normed)), x)
        report.deallocate(normed)
    run("head", x, shown=MARKUP)
    report.save(folder)
    if with_device_times:
        ops_csv.write(folder / "ops_perf_results.csv", rows)
    return folder


def nodes(viewer):
    """The nodes that the page draws, by id, and its wires."""
    expect(viewer.page.get_by_test_id("picture")).to_have_attribute("aria-busy", "false")
    asked = viewer.page.evaluate("performance.getEntriesByType('resource').map((e) => e.name)")
    query = [name for name in asked if "graph/rows" in name][-1].split("?")[1]
    rows = viewer.api("graph/rows", **parse_qs(query))
    return {node["id"]: node for node in rows["nodes"]}, rows["wires"]


def test_layers_fold_and_the_critical_path_takes_the_slower_branch(view, workspace):
    viewer = view(model(workspace.folder / "run"))
    page, repeats = viewer.open("/graph"), viewer.section("Repeats in view")
    # 5 + 3 * (10 + 40 + 4 + 1) + 100, of that and 3 * 25.
    expect(viewer.answer).to_contain_text("26 operations; a block of 5 repeats 3 times.")
    expect(viewer.answer).to_contain_text(
        "(14 operations) takes 270 µs of 345 µs device time (78.3%)"
    )
    expect(viewer.answer).to_contain_text("inferred")
    slowest = viewer.section("Slowest operations").get_by_role("row")
    expect(slowest.first).to_have_text(f"26 {MARKUP}100 µs29.0%")
    expect(slowest.nth(1)).to_have_text("5 gate40.0 µs11.6%")
    expect(repeats).to_contain_text("▾ Repeat 1 of 32–980.0 µs▸ Repeats 2–3 of 310–25160 µs")

    shown, wires = nodes(viewer)
    rows = {id: node["row"] for id, node in shown.items()}
    assert rows == {1: 0, 4: 1, 5: 2, 6: 2, 7: 3, 8: 4, 10: 5, 26: 6}
    assert [id for id, node in shown.items() if not node["critical"]] == [6]
    assert (shown[1]["outside"], shown[5]["loads"], shown[10]["time"]["operations"]) == (1, 1, 16)
    at = {(node["row"], node["column"]): id for id, node in shown.items()}
    edges = {(at[tuple(w["from"])], at[tuple(w["to"])]): w["critical"] for w in wires}
    path = dict.fromkeys([(1, 4), (4, 5), (5, 7), (7, 8), (8, 10), (10, 26)], True)
    assert edges == path | {(4, 6): False, (6, 7): False, (1, 8): False}

    # The picture is centred on the two columns in use, and a row is 64 pixels high.
    plane = page.get_by_role("application", name="Graph")
    x = plane.bounding_box()["width"] / 2 - 117
    plane.click(position={"x": x, "y": 2 * 64 + 36})
    expect(viewer.section("Operation")).to_contain_text("5 ttnn.gateDevice time40.0 µs, 11.6%")
    expect(viewer.section("Inputs")).to_contain_text("Tensor 103 32×64 bf16 DRAMfrom 3 to_device")
    expect(viewer.section("Device operations")).to_contain_text("Gate64 cores40.0 µs")
    plane.press("j")
    expect(viewer.section("Operation")).to_contain_text("6 ttnn.up")
    expect(viewer.section("Operation")).to_contain_text("not on it")
    plane.click(position={"x": x, "y": 5 * 64 + 36})
    expect(repeats).to_contain_text("▾ Repeat 2 of 3")
    repeats.get_by_role("button", name="▾ Repeat 1 of 3").click()
    expect(repeats).to_contain_text("▸ Repeat 1 of 3")
    assert list(nodes(viewer)[0]) == [1, 2, 12, 13, 14, 15, 16, 18, 26]
    page.go_back()
    expect(repeats).to_contain_text("▾ Repeat 1 of 3")

    repeats.get_by_role("button", name="10–17").click()
    expect(viewer.answer).to_contain_text(
        "8 operations in this range. The critical path (4 operations) takes 55.0 µs"
    )
    assert nodes(viewer)[0][12]["far_writers"] == [[8], 1]


def test_search_reaches_what_is_folded_or_hidden_and_a_tensor_is_followed(view, workspace):
    viewer = view(model(workspace.folder / "run", with_device_times=False))
    page, operation = viewer.open("/graph"), viewer.section("Operation")
    # Each takes 1 ms on the host. The first layer's weight is loaded while the embedding runs.
    expect(viewer.answer).to_contain_text("(14 operations) takes 14.0 ms of 26.0 ms host time")
    search, status = page.get_by_label("Find an operation"), page.get_by_role("status")
    search.fill("GateDevice")
    expect(status).to_have_text("3 found")
    assert {id: n["matches"] for id, n in nodes(viewer)[0].items() if n["matches"]} == {5: 1, 10: 2}
    search.press("Shift+Enter")
    expect(status).to_have_text("3 of 3")
    expect(operation).to_contain_text("21 ttnn.gate")
    assert 21 in nodes(viewer)[0]
    search.fill("dealloc|(up")
    expect(status).to_have_text("0 found")
    page.get_by_text("View", exact=True).click()
    page.get_by_label("Search by regular expression").check()
    expect(status).to_contain_text("no regular expression")
    search.fill(r"dealloc|\.up$")
    expect(status).to_have_text("6 found")

    page.get_by_label("Fold repeats").uncheck()
    assert len(nodes(viewer)[0]) == 17
    page.get_by_text("View", exact=True).click()
    page.get_by_label("Hide deallocations (3)").uncheck()
    assert len(nodes(viewer)[0]) == 20
    page.get_by_label("Collapse weight and input loads (6)").uncheck()
    assert len(nodes(viewer)[0]) == 26

    viewer.section("Inputs").get_by_role("button", name="Tensor 120").click()
    expect(viewer.section("Followed tensor")).to_contain_text(re.compile("by20 Taken by21 22 25"))
    shown, wires = nodes(viewer)
    assert [id for id, node in shown.items() if node["followed"]] == [20, 21, 22, 25]
    assert sum(wire["followed"] for wire in wires) == 3

    viewer.open("/graph", op=17)
    expect(operation).to_contain_text("17 ttnn.deallocate")
    assert 17 in nodes(viewer)[0]
    viewer.open("/graph", first=30)
    expect(page.get_by_text("This range has no operations.")).to_be_visible()


def test_a_long_graph_is_fetched_by_the_window_and_the_minimap_moves_it(view, workspace):
    report = Report()
    shared = report.tensor(1, 0, 64)
    report.operation("ttnn.ones", outputs=[shared])
    for id in range(2, 601):
        report.tensor(id, 64 * id, 64)
        report.operation(f"ttnn.op{id}", [id - 1, shared], [id], frees=[id - 1] * (id > 2))
    viewer = view(report.save(workspace.folder))
    page = viewer.open("/graph")
    expect(viewer.answer).to_contain_text("600 operations.")
    assert max(nodes(viewer)[0]) < 60
    minimap = page.get_by_role("img", name="Minimap")
    minimap.click(position={"x": 10, "y": minimap.bounding_box()["height"] / 2})
    expect(page).to_have_url(re.compile("view="))
    shown, _ = nodes(viewer)
    assert 240 < min(shown) < 300 < max(shown) < 360
    assert shown[300]["far_writers"] == [[1], 1]
    far = viewer.api("graph/rows", from_row=2**64 - 1, to_row=2**64 - 1, first=9, last=3)
    assert far == {"nodes": [], "wires": [], "copies": []}
