"""What every page's filter boxes, number fields and lists have in common."""

import pytest
from playwright.sync_api import expect

from harness import ops_csv
from harness.browser import viewing
from harness.commands import Workspace
from harness.layer_report import layer
from harness.memory_reports import Report, function
from harness.ops_csv import host_op, matmul, op, tensor


def long_report():
    report = Report()
    for id in range(1, 1301):
        made = report.tensor(id, 1_400_000, 1000)
        name = "Early" if id < 1000 else "Late"
        report.operation(name, [], [made], function(name), frees=[id - 1] * (id > 1))
    return report


def ops():
    sharded = tensor(512, 128, memory="DEV_0_L1_HEIGHT_SHARDED")
    return [
        op("Tilize", 1_200_000, [sharded], [sharded], cores=8, fidelity="LoFi"),
        matmul(1536, 512, 1024, 1_199_000, program=9081726354),
        op("Unary", 1400, [tensor(2512, 128)]),
        host_op("(torch) cat", 1000),
    ]


@pytest.fixture(scope="module")
def viewer(browser, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("filters"))
    layer().save(workspace.folder / "one_layer")
    long_report().save(workspace.folder / "long")
    ops_csv.write(workspace.folder / "ops" / ops_csv.NAME, ops())
    with viewing(browser, workspace, "one_layer", "long", "ops") as viewer:
        yield viewer


def show(viewer, name, path, **params):
    ids = {report["name"]: report["id"] for report in viewer.api("catalog/list")["reports"]}
    return viewer.open(path, report=ids[name], **params)


def expect_first_cells(viewer, table, texts):
    cells = viewer.rows(table).locator("[role=gridcell]:first-child")
    expect(cells).to_have_count(len(texts))
    expect(cells).to_contain_text([str(text) for text in texts])


FOUND = {
    ("ops", "/performance", "Ops"): {
        "height-sharded": [2],
        "512×1024 HiFi4": [3],
        "512x128": [2],
        "9081726354": [3],
        "few cores lofi": [2],
    },
    ("one_layer", "/tensors", "Tensors"): {
        "L1 height-sharded": [12],
        "[32, 64] dram": [11],
        "32×64 from_torch model.py:101": [12],
    },
    ("one_layer", "/buffers", "Buffers"): {
        "height-sharded": [12],
        "temporary": ["none"],
        "never read": [16],
    },
    ("one_layer", "/operations", "Operations"): {
        "changes nothing": [5],
        "32×64 bfloat16 L1 exp": [6],
    },
    ("long", "/operations", "Operations"): {"1,234": [1234]},
    ("ops", "/reports", "Reports"): {"memory one-layer": ["one_layer"]},
}


@pytest.mark.parametrize("place", FOUND, ids=" ".join)
def test_a_filter_box_finds_the_words_of_its_rows(viewer, place):
    name, path, table = place
    page = show(viewer, name, path)
    for typed, rows in FOUND[place].items():
        page.get_by_role("searchbox").fill(typed)
        expect_first_cells(viewer, table, rows)


def test_the_graphs_search_finds_the_tensor_in_a_box(viewer):
    page = show(viewer, "one_layer", "/graph")
    page.get_by_role("searchbox").fill("exp 32×64 bf16")
    expect(page.get_by_role("status")).to_have_text("1 found")


def test_the_list_of_launches_finds_what_a_launch_holds(view, emulator_run):
    viewer = view(emulator_run.folder)
    page = viewer.open("/kernel", view="launches", search="signposts")
    expect(page.get_by_text("No launch matches")).to_be_visible()
    page.get_by_role("searchbox").fill("NoC-trace lines")
    expect(viewer.rows("Launches").first).to_contain_text("NoC trace")


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_a_number_is_read_as_it_is_meant_or_refused_in_sight(viewer):
    page = show(viewer, "long", "/operations")
    enter(page, "First operation", "1,200")
    expect(viewer.rows("Operations").first).to_contain_text("1200")
    for typed, refusal in (("1,5", "whole number"), ("1.100", "whole"), ("2000", "to 1,300")):
        enter(page, "First operation", typed)
        expect(page.get_by_role("alert")).to_contain_text(refusal)
        assert viewer.params()["first"] == "1200"
    page.keyboard.press("Escape")
    expect(page.get_by_label("First operation")).to_have_value("1200")

    show(viewer, "ops", "/performance")
    page.get_by_text("Filter", exact=True).click()
    for typed, read, rows in (("1,200", "1200", [2]), ("1,5", "1.5", [2, 3])):
        enter(page, "Least device time", typed)
        expect(page.get_by_label("Least device time")).to_have_value(read)
        expect_first_cells(viewer, "Ops", rows)
    page.get_by_label("Least device time").fill("2 ms")
    page.get_by_test_id("Device time").click()
    expect(page.get_by_role("alert")).to_be_visible()


def test_a_filter_that_is_on_can_be_seen(viewer):
    page = show(viewer, "long", "/operations", launches="Late")
    enter(page, "Last operation", "5")
    expect(viewer.rows("Operations")).to_have_count(0)
    expect(page.get_by_label("Device operation")).to_have_value("Late")

    show(viewer, "one_layer", "/operations", tensor=12, touching=1)
    expect(page.get_by_label("Only those with tensor 12")).to_be_checked()
    page.keyboard.press("Escape")
    expect(viewer.rows("Operations")).to_have_count(6)
    assert "touching" not in viewer.params()

    show(viewer, "ops", "/performance", no_host=1)
    expect(page.get_by_text("Options (1)")).to_be_visible()
    page.get_by_role("button", name="Whole file").click()
    expect(viewer.rows("Ops")).to_have_count(4)


@pytest.mark.parametrize("table", ["Operations", "Tensors"])
def test_back_returns_to_the_place_in_a_list(viewer, table):
    page = show(viewer, "long", f"/{table.lower()}")
    grid = page.get_by_role("grid", name=table)
    row = grid.locator("[aria-rowindex='710']")
    expect(viewer.rows(table).first).to_be_visible()
    grid.evaluate("grid => grid.scrollTo(0, 26 * 700)")
    row.get_by_role("link").first.click()
    expect(grid).to_have_count(0)
    page.go_back()
    expect(row).to_contain_text("710")
    assert grid.evaluate("grid => grid.scrollTop") == 26 * 700

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name=table, exact=True).first.click()
    expect(viewer.rows(table).first).to_have_attribute("aria-rowindex", "1")
