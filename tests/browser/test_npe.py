"""The NPE page, on timelines and traces whose figures are worked out by hand."""

import json
import re

from playwright.sync_api import expect

from harness import ops_csv
from harness.browser import MARKUP
from harness.logs import event, traced_kernel, write_trace
from harness.memory_reports import Report, function
from harness.timelines import leg, link_id, node_id, timeline, transfer, write

# In steps of 100 cycles. The first two meet on the link east from (4,5), in step 1, and each
# asks for all of it. So its demand is 100%, 200%, 100% and 0.
TRANSFERS = [
    transfer(1, 6000, leg((0, 5), (6, 5), 0, 300), zones=f"KERNEL[0]/{MARKUP}[2]"),
    transfer(2, 2000, leg((4, 5), (5, 5), 100, 200), event=MARKUP, zones="KERNEL[0]"),
    transfer(5, 1024, leg((1, 2), (1, 1), 200, 390, noc=1, rate=15), event="WRITE_"),
]
INNER = {"id": f"{MARKUP}[2]", "start": 0.0, "end": 150.0, "zones": []}
ZONES = [
    {
        "core": [0, 5, 6],
        "proc": "NCRISC",
        "zones": [{"id": "KERNEL[0]", "start": 0, "end": 380, "zones": [INNER]}],
    },
    {"core": [0, 1, 1], "proc": "BRISC"},
]

# With one NoC shown, the middle of the grid lies on the link east from (4,5).
MIDDLE_HAS = """(token) => {
  const canvas = document.querySelector("[aria-label='Chip grid'] canvas");
  if (!canvas) return false;
  const wanted = getComputedStyle(canvas).getPropertyValue(`--${token}`).trim();
  const { data } = canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 4);
  const hex = (at) => [...data.slice(at, at + 3)].map((n) => n.toString(16).padStart(2, "0"));
  return [0, 4, 8, 12].some((at) => `#${hex(at).join("")}` === wanted && data[at + 3] === 255);
}"""


def small(steps=range(4), transfers=TRANSFERS, **info):
    return timeline(transfers, steps, zones=ZONES, dram_bw_util=12.5, link_util=1.25, **info)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def hot_links(page):
    return page.get_by_role("list", name="Hot links").get_by_role("listitem")


def cells(row):
    return row.get_by_role("gridcell")


def test_a_timeline_is_summed_up_stepped_through_and_played(workspace, view):
    viewer = view(write(workspace.folder / f"{MARKUP}.csv", small()))
    assert viewer.api("catalog/list")["reports"][0]["parts"] == ["noc"]
    page = viewer.open("/npe", noc=0)
    moment = page.get_by_test_id("moment")
    expect(viewer.answer).to_contain_text(
        "modelled by tt-npeWhole run: 390 cycles estimated; a timeline holds no measured time. "
        "DRAM runs at 12.5% of its peak, and the average link at 1.3%. "
        "Some link on NoC 0 is overloaded 25.0%"
    )
    expect(viewer.answer).to_contain_text(
        "Hottest on NoC 0: NoC 0 east from (4,5) to (5,5), with a mean demand of 100.0%: "
        f"75% READ in {MARKUP}, 25% {MARKUP} in KERNEL; 75% from DRAM (0,5), 25% from (4,5)."
    )
    expect(hot_links(page).filter(has_text="east from (0,5) to (4,5)")).to_contain_text("75.0%")
    expect(moment).to_have_text("Cycles 0 to 400: 2 transfers, 7.81 KiB")
    page.wait_for_function(MIDDLE_HAS, arg="series-1")

    page.keyboard.press("p")
    expect(moment).to_have_text("Step 1, cycles 100 to 200: 2 transfers, 7.81 KiB")
    expect(hot_links(page).first).to_contain_text("200.0%")
    page.wait_for_function(MIDDLE_HAS, arg="heat")
    page.keyboard.press("ArrowRight")
    expect(moment).to_have_text("Step 2, cycles 200 to 300: 1 transfer, 5.86 KiB")
    expect(page).to_have_url(re.compile("step=2"))
    page.keyboard.press("x")
    page.reload()
    expect(moment).to_have_text("Step 2, cycles 200 to 300: 2 transfers, 6.86 KiB")

    page.get_by_role("slider", name="Step").fill("0")
    expect(moment).to_contain_text("Step 0,")
    page.keyboard.press("Space")
    expect(moment).to_have_text("Step 3, cycles 300 to 400: 1 transfer, 1.00 KiB")
    expect(button(page, "Play")).to_be_visible()
    expect(hot_links(page).first).to_contain_text("NoC 1 north from (1,2) to (1,1)")
    expect(hot_links(page).first).to_contain_text("50.0%")

    strip = page.get_by_role("application", name="Congestion timeline")
    strip.click(position={"x": strip.bounding_box()["width"] * 0.4, "y": 20})
    expect(moment).to_contain_text("Step 1,")
    # 6 + 1 of a NoC's 240 links between routers are asked for all they can carry.
    expect(page.get_by_role("tooltip")).to_contain_text(
        "NoC 0: demand 200.0% on the hottest link, 2.9% on average"
    )
    page.keyboard.press("ArrowLeft")
    expect(moment).to_contain_text("Step 0,")
    page.keyboard.press("o")
    expect(moment).to_have_text("Cycles 0 to 400: 3 transfers, 8.81 KiB")


def test_every_figure_and_jump_follows_the_filters(workspace, view):
    nocs = {"NOC0": {"avg_link_util": 2.0}, "NOC1": {"avg_link_util": 0.5}}
    viewer = view(write(workspace.folder / "one.npeviz", small(noc=nocs)))
    page = viewer.open("/npe", tab="summary", link=link_id((4, 5), "NOC0_EAST"))
    moment = page.get_by_test_id("moment")
    expect(button(page, "Peak: 200.0%")).to_be_visible()

    # The write alone is on NoC 1, where it asks for half of one link in the last two steps.
    button(page, "NoC 1").click()
    expect(viewer.answer).to_contain_text(
        "the average link of NoC 1 at 0.5%. Some link on NoC 1 is overloaded 0.0% of the time."
        "Hottest on NoC 1: NoC 1 north from (1,2) to (1,1), with a mean demand of 25.0%"
    )
    expect(viewer.section("Traffic on NoC 1").locator("dd")).to_have_text(
        ["1 transfer, 1.00 KiB", "0.1%", "50.0%, in step 2", "some link, 0.0% of the time"]
    )
    button(page, "Peak: 50.0%").click()
    expect(moment).to_have_text("Step 2, cycles 200 to 300: 1 transfer, 1.00 KiB")
    viewer.answer.get_by_role("button", name="NoC 1 north").click()
    expect(viewer.rows("Transfers")).to_have_text([re.compile("WRITE_")])

    for filters, peak, step in [
        ({"type": "WRITE_"}, "50.0%", 2),
        ({"node": node_id((1, 1))}, "50.0%", 2),
        ({"zone": MARKUP}, "200.0%", 1),
    ]:
        viewer.open("/npe", **filters)
        expect(button(page, f"Peak: {peak}")).to_be_enabled()
        page.keyboard.press("p")
        expect(moment).to_contain_text(f"Step {step},")
    viewer.open("/npe", noc=0, type="WRITE_")
    expect(viewer.answer).to_contain_text("No link carries anything under these filters.")
    expect(button(page, "Peak: 0.0%")).to_be_disabled()


def test_a_links_peak_is_of_a_step_in_which_a_chosen_transfer_takes_it(workspace, view):
    way = (1, 1), (2, 1)
    transfers = [
        transfer(0, 9000, leg(*way, 0, 100, rate=90)),
        transfer(1, 1500, leg(*way, 300, 400, rate=15), event="WRITE_"),
    ]
    viewer = view(write(workspace.folder / "t.json", timeline(transfers, range(4))))
    page = viewer.open("/npe", type="WRITE_")
    expect(button(page, "Peak: 50.0%")).to_be_visible()
    hot_links(page).first.get_by_role("button", name="peak 50.0%").click()
    expect(page.get_by_test_id("moment")).to_contain_text("Step 3, cycles 300 to 400: 1 transfer")


def test_the_parts_of_a_split_timeline_show_as_the_whole_does(workspace, view):
    # One transfer lasts through all twelve parts. Each has another, which meets it in part 10.
    long = transfer(0, 72_000, leg((0, 5), (6, 5), 0, 2400))
    for part in range(12):
        way = [(4, 5), (5, 5)] if part == 10 else [(1, 1), (2, 1)]
        own = transfer(part + 1, 1000, leg(*way, 200 * part + 100, 200 * part + 200, rate=15))
        split = {"split_index": part, "total_splits": 12}
        document = timeline([long, own], range(2 * part, 2 * part + 2), split_info=split)
        write(workspace.folder / "all" / f"t_split_{part}.npeviz.zst", document)
        if part in (0, 10):
            write(workspace.folder / "some" / f"t_split_{part}.npeviz.zst", document)

    viewer = view("all")
    page = viewer.open("/npe")
    moment = page.get_by_test_id("moment")
    expect(viewer.answer).to_contain_text("timeline, 12 parts")
    expect(viewer.answer).to_contain_text("overloaded 4.2% of the time")
    expect(moment).to_have_text("Cycles 0 to 2,400: 13 transfers, 82.0 KiB")
    expect(page.locator("summary", has_text="warning")).to_have_count(0)
    button(page, "Peak: 150.0%").click()
    expect(moment).to_have_text("Step 21, cycles 2,100 to 2,200: 2 transfers, 71.3 KiB")
    page.keyboard.press("ArrowRight")
    expect(moment).to_have_text("Step 22, cycles 2,200 to 2,300: 1 transfer, 70.3 KiB")

    viewer = view("some")
    page = viewer.open("/npe")
    expect(viewer.answer).to_contain_text("≥ 2,400 cycles")
    expect(page.locator("summary", has_text="only _split_0 and _split_10")).to_be_visible()
    button(page, "Peak: 150.0%").click()
    expect(page.get_by_test_id("moment")).to_contain_text("cycles 2,100 to 2,200: 2 transfers")


def test_transfers_are_found_by_link_node_event_and_zone(workspace, view):
    viewer = view(write(workspace.folder / "one.npeviz.zst", small()))
    page = viewer.open("/npe", noc=0)
    grid, rows = page.get_by_role("application", name="Chip grid"), viewer.rows("Transfers")
    page.wait_for_function(MIDDLE_HAS, arg="series-1")
    grid.click()
    expect(page.get_by_role("tooltip")).to_have_text("NoC 0 east from (4,5): mean demand 100.0%")
    expect(rows).to_have_count(2)
    assert viewer.params()["link"] == str(link_id((4, 5), "NOC0_EAST"))
    expect(cells(rows.first)).to_have_text(["(0,5) → (6,5)", "READ", "5.86 KiB", "0", "300"])
    rows.first.hover()
    page.wait_for_function(MIDDLE_HAS, arg="accent")
    rows.first.click()
    expect(viewer.section("Selected transfer")).to_contain_text(f"KERNEL \u203a {MARKUP}")
    expect(viewer.section("Selected transfer")).to_contain_text("8 links from DRAM (0,5)")

    box = grid.bounding_box()
    grid.click(position={"x": box["width"] / 2 - box["height"] / 32, "y": box["height"] / 2})
    expect(rows).to_have_text([re.compile(r"^\(4,5\) → \(5,5\)")])
    expect(page.get_by_label("Node", exact=True)).to_have_value(str(node_id((4, 5))))
    page.go_back()
    expect(rows).to_have_count(2)

    button(page, "Clear").click()
    expect(rows).to_have_count(3)
    button(page, "Cycles").click()
    expect(rows).to_contain_text(["READ", "WRITE_", MARKUP])
    page.get_by_label("Event type").select_option("WRITE_")
    expect(rows).to_have_text([re.compile("WRITE_")])
    button(page, "Clear").click()

    button(page, "Zones").click()
    zones = viewer.rows("Zones")
    expect(cells(zones.first)).to_have_text(["KERNEL", "1", "380", "2", "7.81 KiB"])
    expect(cells(zones.last)).to_have_text([MARKUP, "1", "150", "1", "5.86 KiB"])
    zones.last.click()
    expect(page.get_by_test_id("moment")).to_contain_text("1 transfer, 5.86 KiB")
    lanes = viewer.api("npe/curves", file="one.npeviz.zst", node=node_id((6, 5)))["lanes"]
    bars = [(bar["name"], bar["from"], bar["to"]) for lane in lanes for bar in lane["bars"]]
    assert bars == [("KERNEL", 0, 3.8), (MARKUP, 0, 1.5)]


def test_a_fabric_transfer_loads_one_chip_after_the_other(workspace, view):
    legs = leg((1, 1), (1, 6), 0, 100), leg((9, 6, 1), (9, 8, 1), 200, 300, rate=45)
    transfers = [
        transfer(0, 4096, *legs, event="FABRIC_UNICAST_WRITE"),
        transfer(1, 32, leg((2, 2, 1), (3, 2, 1), 0, 1200, rate=3)),
    ]
    viewer = view(write(workspace.folder / "t.json", timeline(transfers, range(12), chips=2)))
    page = viewer.open("/npe", tab="transfers", routes=1)
    rows, moment = viewer.rows("Transfers"), page.get_by_test_id("moment")
    expect(viewer.answer).to_contain_text("DRAM runs at \u2013 of its peak")
    page.get_by_label("Fabric").select_option("none")
    expect(rows).to_have_text([re.compile(r"^1:\(2,2\) → 1:\(3,2\)")])
    page.get_by_label("Fabric").select_option("only")
    expect(rows).to_have_text([re.compile(r"^0:\(1,1\) → 1:\(9,8\)")])
    rows.first.click()
    expect(viewer.section("Selected transfer")).to_contain_text(
        "4 links from Ethernet 1:(9,6), cycles 200 to 300, offered at 45.0 B a cycle"
    )
    page.get_by_label("Chip", exact=True).select_option("1")
    button(page, "One step").click()
    expect(moment).to_have_text("Step 0, cycles 0 to 100: 0 transfers, 0 B")
    button(page, "Peak: 150.0%").click()
    expect(moment).to_have_text("Step 2, cycles 200 to 300: 1 transfer, 4.00 KiB")

    # Zoomed in, the grid and the lists are of what is in view: 150% in one step of four.
    viewer.open("/npe", steps="2_6")
    expect(moment).to_contain_text("Cycles 200 to 600: 2 transfers")
    expect(hot_links(page).first).to_contain_text("NoC 0 south from 1:(9,6) to 1:(9,8)")
    expect(hot_links(page).first).to_contain_text("peak 150.0%mean 37.5%")
    page.get_by_role("application", name="Congestion timeline").press("f")
    expect(hot_links(page).first).to_contain_text("12.5%")


def test_a_performance_report_lists_its_timelines_and_what_is_wrong_with_them(workspace, view):
    run, folder = workspace.folder / "run", workspace.folder / "run" / "npe_viz"
    codes = ["Matmul", "Conv", "Halo", "Unary", "Binary", "Softmax"]
    rows = [ops_csv.op(code, 1000 * number) for number, code in enumerate(codes, 1)]
    ops_csv.write(
        run / "ops_perf_results.csv", [row | {"NPE CONG IMPACT (%)": 7.5} for row in rows]
    )
    report = Report()
    for code in codes:
        report.operation(f"ttnn.{code.lower()}", graph=function(code))
    report.save(run)

    write(folder / "_ID1024.npeviz.zst", small())
    write(folder / "_ID1024_split_0.npeviz.zst", small(range(2)))
    for part, steps in enumerate([range(2), range(2, 4)]):
        split = {"split_index": part, "total_splits": 2}
        write(folder / f"Conv_ID2048_split_{part}.npeviz", small(steps, split_info=split))
    split = {"split_index": 1, "total_splits": 3}
    write(folder / "halo_split_1.npeviz", small(range(2, 4), TRANSFERS, split_info=split))
    secret = write(workspace.folder / "secret.npeviz", small())
    (folder / "linked.npeviz").symlink_to(secret)
    files = ["_ID1024.npeviz.zst", "Conv_ID2048.npeviz", "halo.npeviz", "gone.npeviz.zst"]
    files += ["../../secret.npeviz", str(secret)]
    manifest = [{"global_call_count": 1024 * n, "file": file} for n, file in enumerate(files, 1)]
    (folder / "manifest.json").write_text(json.dumps(manifest))

    viewer = view(run)
    page = viewer.open("/npe", call=2048)
    expect(viewer.answer).to_contain_text("Convcall 2048 · timeline, 2 parts")
    expect(viewer.answer).to_contain_text("Congestion costs 7.5%, says the ops CSV")
    expect(page.get_by_test_id("moment")).to_have_text("Cycles 0 to 400: 3 transfers, 8.81 KiB")
    expect(page.get_by_role("link", name="Operation 2")).to_be_visible()
    page.keyboard.press("]")
    expect(viewer.answer).to_contain_text("≥ 390 cycles")
    expect(page.locator("summary", has_text="3 parts, this is only _split_1")).to_be_visible()
    page.keyboard.press("]")
    expect(page.get_by_role("alert")).to_contain_text("gone.npeviz.zst is in the manifest but not")
    page.keyboard.press("]")
    expect(page.get_by_role("alert")).to_contain_text("secret.npeviz lies outside the folder")
    for file in [*files[4:], "linked.npeviz"]:
        status, body = viewer.server.ask(f"/api/npe/summary?file={file}")
        assert (status, b"lies outside" in body) == (422, True)
    assert viewer.server.ask("/api/npe/summary?file=../ops_perf_results.csv")[0] == 404

    page.keyboard.press("/")
    listed = viewer.rows("Traces and timelines")
    expect(listed).to_have_count(7)
    page.keyboard.type("matmul")
    expect(cells(listed).nth(4)).to_have_text("1.00 µs")
    expect(listed).to_have_count(1)
    page.keyboard.press("Enter")
    expect(viewer.answer).to_contain_text("Matmulcall 1024")

    viewer.open("/npe", first=2, last=3)
    expect(viewer.answer).to_contain_text("Convcall 2048")
    expect(viewer.answer).to_contain_text("1 of 2 in the range")
    viewer.open("/npe", call=99)
    expect(
        page.get_by_text("No NoC trace or timeline was recorded for the launch with the ID 99")
    ).to_be_visible()

    for path in (folder / "manifest.json", run / "ops_perf_results.csv"):
        assert view(path).api("npe/choice")["total"] == 7


def test_a_damaged_timeline_says_where(workspace, view):
    text = json.dumps(small())
    workspace.write("npe/a.npeviz", text[: text.rindex("active_transfers")])
    workspace.write("npe/b.npeviz", text.replace('"NOC1_NORTH", 15]', '"NOC1_NORTH"]'))
    viewer = view("npe")
    viewer.expects_refusals = True
    page = viewer.open("/npe", step=10**6, node="x", chip=7, link=2**29)
    expect(page.locator("summary", has_text="a.npeviz is cut off after 3 steps")).to_be_visible()
    expect(page.get_by_test_id("moment")).to_have_text(
        "Step 2, cycles 200 to 300: 0 transfers, 0 B"
    )
    button(page, "Next").click()
    expect(page.get_by_role("alert")).to_contain_text(
        "b.npeviz:1: expected a tt-npe timeline, but in timestep_data[2], the JSON has a fault at "
        "link_demand[9]: a link lacks"
    )


def test_a_trace_is_estimated_as_the_command_does(workspace, view):
    records = []
    for x in (1, 2, 3, 4):
        reads = [event("READ", 1010 + 10 * n, (0, 1), 2048, node=(x, 1)) for n in range(8)]
        wait = [("READ_BARRIER_START", 1100), ("READ_BARRIER_END", 4000)]
        barrier = [event(kind, time, node=(x, 1)) for kind, time in wait]
        records += traced_kernel(1000, 4100, reads + barrier, node=(x, 1))
    write_trace(workspace.folder / "logs", records, op="Gather")
    write_trace(workspace.folder / "logs", traced_kernel(0, 50), launch=2048, op="Idle")
    figures, _ = workspace.trace_json("noc", "--path", "logs")["traces"]
    assert figures["congestion_cycles"] > 0

    viewer = view("logs")
    page = viewer.open("/npe")
    expect(viewer.answer).to_contain_text("modelled by ttl-tools")
    expect(viewer.answer).to_contain_text(
        f"{figures['estimated_cycles']:,} cycles estimated, against 3,000 measured"
    )
    expect(viewer.answer).to_contain_text(f"costs {figures['congestion_cycles']:,} cycles")
    expect(viewer.answer).to_contain_text("east from (0,1) to (1,1)")
    expect(viewer.answer).to_contain_text("READ in NCRISC-KERNEL; from DRAM (0,1).")
    expect(page.get_by_test_id("moment")).to_contain_text("32 transfers, 64.0 KiB")
    button(page, "Next").click()
    expect(viewer.answer).to_contain_text("No data moves over the NoCs in this trace.")
    expect(page.get_by_test_id("moment")).to_contain_text("0 transfers")


def test_the_emulator_is_not_said_to_measure(view, emulator_run):
    viewer = view(emulator_run.folder)
    page = viewer.open("/npe", tab="summary")
    expect(viewer.answer).to_contain_text("in the emulator")
    expect(viewer.section("Chip 0")).to_contain_text("In the emulator")
    expect(page.get_by_role("main")).not_to_contain_text(re.compile("measured", re.I))
