"""The Buffers page, on reports whose figures are worked out by hand."""

import re

from playwright.sync_api import expect

from harness import ops_csv
from harness.browser import MARKUP
from harness.layer_report import RESULT, X, Y, Z, layer
from harness.memory_reports import L1_BASE, L1_END, Report

# The layer's map in L1. Its circular buffers end at 105,000 and its buffers lie from 1,340,000 to
# 1,430,000. The fold between the two is a twentieth as high as both.
LAYER = (6, 5_000 + 4_750 + 90_000)
L1_SMALL = 3

PAINT_AT = """(canvas, [x, y]) => {
    const [r, g, b, alpha] = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
    const style = getComputedStyle(canvas);
    const isNear = (token) => [r, g, b].every((value, at) => Math.abs(
        value - parseInt(style.getPropertyValue("--" + token).substr(1 + 2 * at, 2), 16)) < 6);
    const tokens = [0, 1, 2, 3, 4, 5, 6, 7].map((n) => "series-" + n);
    return alpha ? tokens.find(isNear) ?? "other" : "empty";
}"""


def height(address):
    return address - 1_340_000 + 9_750


class Map:
    """The fitted map of a run of so many operations and such a height."""

    def __init__(self, page, size=LAYER):
        self.page, self.size = page, size
        self.plane = page.get_by_label("Buffer map", exact=True)

    def settle(self):
        expect(self.page.get_by_test_id("planes")).to_have_attribute("aria-busy", "false")

    def point(self, position, up):
        self.settle()
        box = self.plane.bounding_box()
        x = 84 + (box["width"] - 88) * position / self.size[0]
        return {"x": x, "y": 18 + (box["height"] - 19) * (1 - up / self.size[1])}

    def paint(self, position, up):
        point = self.point(position, up)
        return self.plane.locator("canvas").evaluate(PAINT_AT, [point["x"], point["y"]])


def column(viewer, index):
    return viewer.rows("Buffers").locator(f"[role=gridcell]:nth-child({index})")


def test_the_peak_the_map_and_what_to_free(view, workspace):
    viewer = view(layer().save(workspace.folder / "run"))
    page = viewer.open("/buffers")
    expect(viewer.answer).to_contain_text(
        "L1 peaks at ≥ 64,000 B a core, 4.6% of 1.33 MiB, in 3 ttnn.repeat model.py:103."
    )
    expect(page.get_by_role("table", name="Kinds").get_by_role("row")).to_have_text(
        [
            "inputs and outputs21,000 B32.8%",
            "temporaries8,000 B12.5%",
            "circular buffers5,000 B7.8%",
            "past last use30,000 B46.9%",
        ]
    )
    advice = viewer.section("What to free")
    expect(advice).to_contain_text("takes 30,000 B off the peak")
    expect(advice.get_by_test_id("late").first).to_have_text(
        f"tensor {X}, 29.3 KiBidle 1 opFree it after 2 ttnn.sum{MARKUP} model.py:102."
        "That takes 30,000 B off the L1 peak."
    )
    tightest = viewer.section("Tightest operations").get_by_test_id("held")
    expect(tightest).to_have_text(["62.5 KiB", "32.2 KiB", "29.3 KiB", "≥ 24.4 KiB", "20.5 KiB"])
    expect(page.get_by_test_id("usage-legend")).to_contain_text("lower bound")

    map, in_x = Map(page), height(1_427_000)
    assert [map.paint(at, in_x) for at in (1.5, 3.2, 4.5)] == ["series-0", "series-1", "empty"]
    assert [map.paint(at, 3_500) for at in (0.5, 1.5, 4.5)] == ["empty"] * 3
    assert map.paint(1.5, 1_000) == "series-5"
    assert map.paint(5.9, height(1_401_000)) == "series-7"
    map.plane.hover(position=map.point(2.5, height(1_344_000)))
    expect(page.get_by_role("tooltip")).to_contain_text("Temporary8,000 B at 0x147260")
    map.plane.hover(position=map.point(1.5, in_x))
    expect(page.get_by_role("tooltip")).to_contain_text(f"2 ttnn.sum{MARKUP}")
    expect(page.get_by_role("tooltip")).to_contain_text("operations 1 to 4; idle for 1 operation")

    page.get_by_label("Late deallocation").click()
    page.get_by_label("Layout", exact=True).click()
    expect(page.get_by_test_id("map-legend")).to_contain_text("height-sharded")
    assert map.paint(3.2, in_x) == "series-3"

    map.plane.click(position=map.point(1.5, in_x), modifiers=["Shift"])
    expect(page.locator("[data-mark=followed]")).to_contain_text(f"{X} [32, 64] bfloat16")
    expect(page.get_by_role("complementary")).to_contain_text("30,000 B at 0x155cc0")
    map.plane.click(position=map.point(4.5, 3_000))
    expect(page).to_have_url(re.compile(r"/operations/5\?.*buffer=\d"))


def test_the_table_a_range_and_other_memories(view, workspace):
    viewer = view(layer().save(workspace.folder / "run"))
    page = viewer.open("/buffers")
    sizes = column(viewer, 4)
    expect(sizes).to_have_text(["29.3 KiB", "19.5 KiB", "7.81 KiB", "3.91 KiB", "1,000 B"])
    page.get_by_role("button", name="Address", exact=True).click()
    expect(column(viewer, 3)).to_have_text(
        ["0x155cc0", "0x155cc0", "0x1535b0", "0x14c080", "0x147260"]
    )
    for only, expected in [
        ("late", ["29.3 KiB", "1,000 B"]),
        ("temporary", ["7.81 KiB"]),
        ("unread", ["3.91 KiB"]),
        ("peak", ["29.3 KiB", "1,000 B", "19.5 KiB", "7.81 KiB"]),
    ]:
        page.get_by_label("Buffers to list").select_option(only)
        expect(sizes).to_have_text(expected)
    page.get_by_label("Filter the table").fill("MODEL.py:102 height")
    expect(sizes).to_have_text(["29.3 KiB"])
    page.get_by_label("Filter the table").fill("nothing like it")
    expect(page.get_by_text("No buffer passes the filters.")).to_be_visible()

    viewer.open("/buffers", first=5, last=6)
    expect(viewer.answer).to_contain_text("in this range at ≥ 25,000 B a core")
    expect(column(viewer, 1)).to_contain_text([str(Z), str(RESULT), str(Y)])
    expect(viewer.section("What to free")).to_contain_text("takes 1,000 B off the peak")
    viewer.open("/buffers", first=1, last=2, tensor=X)
    expect(viewer.answer).to_contain_text("in this range at 33,000 B a core")
    page.get_by_role("button", name="DRAM", exact=True).click()
    expect(viewer.answer).to_contain_text("DRAM peaks in this range at 4,096 B a bank")
    expect(viewer.answer).to_contain_text("What you follow lies in L1.")
    page.go_back()
    expect(viewer.answer).to_contain_text("L1 peaks")
    viewer.open("/buffers", first=70)
    expect(page.get_by_text("No operation lies in this range.")).to_be_visible()

    for query in ("from=3&until=3", "low=NaN", "from=-inf", "device=9"):
        assert viewer.server.ask(f"/api/buffers/picture?memory=l1&{query}")[0] in (400, 404)
    huge = viewer.api("buffers/picture", memory="l1", width=10**18, height=0, until=1e300)
    assert len(huge["marks"]) == 5


def test_highlights_come_from_the_report_and_its_ops_csv(view, workspace):
    layer().save(workspace.folder / "run")
    rows = [ops_csv.op(*row) for row in (("Sum", 7_000), ("Repeat", 2_000), ("Unary", 90_000))]
    ops_csv.write(workspace.folder / "run/ops_perf_results.csv", rows)
    viewer = view(workspace.folder / "run")
    page = viewer.open("/buffers")
    page.get_by_text("View", exact=True).click()
    for title, names, figures in [
        ("Slowest operations", ["6 ", "2 ", "3 "], ["90.0 µs", "7.00 µs", "2.00 µs"]),
        ("Longest idle buffers", [f"tensor {Y}", f"tensor {X}"], ["2 ops", "1 op"]),
    ]:
        page.get_by_label("Highlight", exact=True).select_option(label=title)
        expect(viewer.section(title).locator("td:nth-child(3)")).to_have_text(figures)
        expect(viewer.section(title).locator("td:nth-child(2)")).to_contain_text(names)


def test_devices_small_l1_and_a_failed_allocation(view, workspace):
    report, bank = Report(devices=[0, 1]), L1_END - L1_BASE
    alike = [report.tensor(1 + device, 1_100_000, 100_000, device=device) for device in (0, 1)]
    report.live["small"] = (0, L1_END, 512, L1_SMALL)
    report.operation("ttnn.ones", outputs=alike)
    report.operation("ttnn.ones", outputs=[report.tensor(3, 600_000, 200_000, device=1)])
    error = (
        "Out of Memory: Not enough space to allocate 44800000 B L1 buffer across 64 banks, where "
        f"each bank needs to store 700000 B, but bank size is {bank} B (allocated: 300000 B, "
        f"free: {bank - 300_000} B, largest free block: 500000 B)."
    )
    report.operation(MARKUP, [1, 2, 3], error=error)
    viewer = view(report.save(workspace.folder / "run"))
    page = viewer.open("/buffers", merge=1)
    expect(viewer.answer).to_contain_text("L1 of device 1 peaks at ≥ 300,000 B a core, 21.4%")
    expect(viewer.answer).to_contain_text(f"3 {MARKUP} failed.")
    expect(viewer.answer).to_contain_text("fragmentation")
    expect(viewer.section("To make room")).to_be_visible()
    expect(column(viewer, 9)).to_have_text(["1", "0, 1"])
    [failure] = viewer.api("buffers/outline")["failures"]
    assert (failure["position"], failure["room"]["end"] - failure["room"]["start"]) == (2, 700_000)

    page.get_by_label("Device", exact=True).select_option("0")
    expect(viewer.answer).to_contain_text("L1 of device 0 peaks at ≥ 100,000 B")
    expect(viewer.answer).to_contain_text("An allocation failed in L1 of device 1.")
    page.get_by_role("button", name="L1 small").click()
    expect(viewer.answer).to_contain_text("L1 small of device 0 peaks at 512 B a core")


def test_a_long_run_is_merged_without_losing_its_one_spike(view, workspace):
    report, operations, spike = Report(), 4_000, 2_777
    for id in range(1, operations + 1):
        address, size = (1_000_000, 401_000) if id == spike else (1_400_000, 1_000)
        report.operation("ttnn.ones", outputs=[report.tensor(id, address, size)])
        del report.live[id]
    viewer = view(report.save(workspace.folder / "run"))
    picture = viewer.api("buffers/picture", memory="l1", width=200, height=100)
    assert (picture["marks"], picture["merged"], len(picture["columns"])) == ([], operations, 100)
    [high] = [column for column in picture["columns"] if column["bytes"] > 1_000]
    assert (high["bytes"], high["fullest_position"]) == (401_000, spike - 1)

    page = viewer.open("/buffers")
    map = Map(page, (operations, 401_000))
    expect(page.get_by_test_id("map-legend")).to_contain_text("4,000 merged")
    # The line that marks the peak runs through the spike, and the chart is where it is opened.
    chart = page.get_by_label("Usage over time")
    chart.hover(position={"x": map.point(spike - 0.5, 0)["x"], "y": 30})
    expect(page.get_by_role("tooltip")).to_contain_text(f"{spike} ttnn.ones")
    assert map.paint(100, 400_700) == "series-7"
    assert map.paint(100, 200_000) == "empty"

    page.keyboard.press("p")
    expect(page).to_have_url(re.compile(r"x=2736\.0*_2817"))
    expect(page.get_by_test_id("map-legend")).not_to_contain_text("merged")
    page.get_by_label("Zoom in on addresses").click()
    expect(page).to_have_url(re.compile(r"y=100250_300750"))
    page.reload()
    map.settle()
    map.plane.click(position=map.point(operations / 2, 200_000))
    expect(page).to_have_url(re.compile(rf"/operations/{spike}\?"))


def test_an_empty_report_and_the_emulators(view, workspace, emulator_run):
    viewer = view(Report().save(workspace.folder / "run"))
    expect(viewer.open("/buffers").get_by_text("The report has no operations.")).to_be_visible()
    expect(viewer.answer).to_contain_text("The peak of L1 is unknown.")
    expect(viewer.open("/tensors").get_by_text("The report lists no tensors.")).to_be_visible()

    viewer = view(emulator_run.folder)
    for path in ("/buffers", "/tensors"):
        viewer.open(path)
        expect(viewer.answer).to_contain_text("modelled")
