"""The Timeline page, on logs whose every figure is worked out here."""

import json
import re
from collections import Counter
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from harness import EXAMPLES, ops_csv
from harness.browser import MARKUP
from harness.logs import kernel, marker, write_log, zone
from harness.memory_reports import Report

# The canvas: the names' width, the rulers' height, and the middles of the first RISC's lanes.
NAMES, HEAD = 96, 38
OUTER, INNER = HEAD + 18 + 8 + 8, HEAD + 18 + 8 + 24
PERFETTO_STAND_IN = """<script>addEventListener("message", ({ data, source, origin }) => {
  if (data === "PING") source.postMessage("PONG", origin);
  else window.handed = [...new Uint8Array(data.perfetto.buffer)];
});</script>"""


def two_launches():
    """From the first marker: 0 to 1010, and after 2 ms of nothing 2,001,010 to 2,004,020."""
    steps = [row for n in range(4) for row in zone("step", 1105 + 100 * n, 40 + 10 * n)]
    first = kernel(1005, 1000, zone(MARKUP, 1100, 800) + steps)
    later = {"launch": 2048}
    second = kernel(2_002_015, 3000, zone("step", 2_003_010, 1500, **later), **later)
    other = {"risc": "TRISC_1", "node": (2, 1), **later}
    level = marker("level", "TS_DATA", 2_002_500, data=2**60 + 1, **other)
    return first + second + kernel(2_002_015, 900, [level], **other)


def drawn(page):
    expect(page.get_by_test_id("lanes")).to_have_attribute("aria-busy", "false")
    return page.get_by_role("application", name="Zones")


def point(plane, place, view, y):
    """Where a place on the axis is, when `view` is in view."""
    width = plane.bounding_box()["width"] - NAMES
    return {"x": NAMES + width * (place - view[0]) / (view[1] - view[0]), "y": y}


def shows_times(page, start, end):
    expect(page).to_have_url(re.compile(rf"time={start}(\.0+)?_{end}(\.0+)?(&|$)"))


def test_zones_nest_and_can_be_found_and_launches_jumped_between(view, workspace):
    viewer = view(write_log(workspace.logs, two_launches()))
    page, selected = viewer.open("/timeline"), viewer.section("Selected zone")
    expect(viewer.answer).to_contain_text("12 zones on 2 nodes, in 2 launches.")
    expect(viewer.answer).to_contain_text("The longest, ID 2048, spans 3.01 µs.")
    expect(viewer.answer).to_contain_text("No zones for 2.00 ms, in 1 gap drawn narrow.")

    # The gap is a twelfth of the mean launch, so the second launch fills most of the first view.
    plane, whole = drawn(page), (0, 1010 + 167 + 3010)
    plane.click(position=point(plane, 700, whole, OUTER))
    expect(selected).to_contain_text(f"{MARKUP}800 cycles (800 ns)")
    plane.click(position=point(plane, 440, whole, INNER))
    expect(selected).to_contain_text("step70 cycles (70 ns)kernel.cpp:10")
    expect(selected).to_contain_text("BRISC · Node (1,1) · at 0.405 µs · 5 shown on this RISC")
    expect(selected).to_contain_text("mean 344 ns, longest 1.50 µs")
    plane.hover(position=point(plane, 1177 + 1700, whole, OUTER))
    expect(page.get_by_role("tooltip")).to_contain_text("step 1,500 cycles (1.50 µs)")

    search = page.get_by_label("Find a zone or code")
    search.fill("STEP")
    expect(page.get_by_text("5 matches")).to_be_visible()
    for key, cycles in (("Enter", "1,500"), ("Enter", "40"), ("Shift+Enter", "1,500")):
        search.press(key)
        expect(selected).to_contain_text(f"step{cycles} cycles")
    expect(selected).to_contain_text("at 2,002.010 µs")
    page.get_by_label("RISC", exact=True).select_option("TRISC_1")
    expect(page.get_by_text("0 matches")).to_be_visible()
    search.fill("level")
    page.get_by_role("button", name="Next match").click()
    expect(selected).to_contain_text(f"levelvalue {2**60 + 1}")

    page = viewer.open("/timeline", call=2048)
    shows_times(page, 1177 - 30, 4187)
    drawn(page).press("[")
    shows_times(page, 0, 1020)
    page.go_back()
    expect(page.get_by_label("Launch", exact=True)).to_have_value("1")
    page.get_by_label("Gaps to scale").check()
    plane = drawn(page)
    expect(viewer.answer).not_to_contain_text("drawn narrow")
    page.get_by_role("button", name="ID 2048").click()
    shows_times(page, 2_001_010 - 30, 2_004_020)
    viewer.open("/timeline", call=5)
    expect(page.get_by_text("These logs have no launch with the ID 5.")).to_be_visible()


def test_chips_start_apart_cycles_stay_cycles_and_a_full_buffer_is_marked(view, workspace):
    full = [row for n in range(125) for row in zone("tick", 105 + 8 * n, 4)]
    rows = kernel(105, 199_990, full)
    for node in range(40):
        rows += kernel(9_000_000_005, 100, chip=1, node=(node % 8, node // 8), launch=1025)
    viewer = view(write_log(workspace.logs, rows, chip="ARCH: blackhole, CHIP_FREQ[MHz]: 0"))
    page = viewer.open("/timeline")
    expect(viewer.answer).to_contain_text("207 zones on 41 nodes of 2 chips")
    expect(viewer.answer).to_contain_text("spans 200,000 cycles")
    expect(viewer.answer).to_contain_text("cut short on 1 RISC")
    plane, selected = drawn(page), viewer.section("Selected zone")
    plane.click(position=point(plane, 100_000, (0, 200_000), OUTER))
    expect(selected).to_contain_text("timeline cut short: the marker buffer is full198,994 cycles")
    plane.hover(position=point(plane, 400, (0, 200_000), OUTER))
    expect(page.get_by_role("tooltip")).to_contain_text("125 zones")

    with page.expect_response(re.compile(r"timeline/window.*last_track=40")) as scrolled:
        page.get_by_label("Go to node").select_option(label="Chip 1 (7,4)")
    lanes = scrolled.value.json()["lanes"]
    assert lanes[0]["lane"] > 3
    assert [zone[:2] for zone in lanes[-1]["zones"]] == [[5, 100]]
    for odd in ({"from": -(2**63), "to": 2**63 - 1, "cells": 2**60}, {"to": -5, "cells": 0}):
        assert len(viewer.api("timeline/window", **odd, last_track=2**64 - 1)["lanes"]) == 83
    assert viewer.server.ask("/api/timeline/zone?lane=0&ordinal=1")[0] == 404


def test_the_range_narrows_launches_and_an_empty_log_says_so(view, workspace):
    report = Report()
    report.operation("ttnn.add")
    report.operation("ttnn.matmul")
    report.save(workspace.folder / "run")
    codes = [ops_csv.op("Add", 1000), ops_csv.op("Matmul", 3000)]
    ops_csv.write(workspace.folder / "run" / "ops_perf_results.csv", codes)
    write_log(workspace.folder / "run", two_launches())
    viewer = view(workspace.folder / "run")
    page = viewer.open("/timeline", last=1, search="step")
    expect(viewer.answer).to_contain_text("2 launches (1 in this range). Add spans 1.01 µs")
    expect(page.get_by_text("4 matches")).to_be_visible()
    page.get_by_role("button", name="Longest").click()
    expect(viewer.section("Selected zone")).to_contain_text(re.compile("step70 .*operation 1"))
    viewer.open("/timeline", first=3)
    expect(page.get_by_text("None of the 2 launches")).to_be_visible()

    write_log(workspace.folder / "run", [])
    page = view(workspace.folder / "run").open("/timeline")
    expect(page.get_by_text("holds no complete zones")).to_be_visible()


@pytest.mark.parametrize("probes", ["zones", "counters", "exact"])
def test_a_zone_of_every_probe_leads_to_its_line(view, workspace, probes):
    program = EXAMPLES / "eltwise.py"
    workspace.ttlc("--auto-profile", "--probes", probes, program)
    lines = program.read_text().splitlines()
    number, code = next((n, text.strip()) for n, text in enumerate(lines, 1) if ".store(" in text)
    viewer = view(workspace.logs)
    page = viewer.open("/timeline", search=f"eltwise.py:{number}", risc="TRISC_2")
    expect(viewer.answer).to_contain_text("modelled")
    page.get_by_role("button", name="Longest").click()
    expect(viewer.section("Selected zone")).to_contain_text(code)
    expect(page.get_by_role("link", name=f"eltwise.py:{number}")).to_be_visible()
    drawn(page).press("o")
    expect(page).to_have_url(re.compile(rf"/kernel\?.*launch=1&line={number}&risc=TRISC_2"))


def exported(workspace):
    workspace.trace("export", "--format", "chrome", "-o", "trace.json")
    events = json.loads((workspace.folder / "trace.json").read_text())["traceEvents"]
    return [event for event in events if event["ph"] == "X"]


def test_a_signpost_counts_once_under_exact_probes(view, workspace):
    workspace.ttlc("--signpost-profile", "--probes", "exact", EXAMPLES / "signposts.py")
    viewer = view(workspace.logs)
    # The example loads eight blocks.
    page = viewer.open("/timeline", search="ttl_load")
    expect(page.get_by_text("8 matches")).to_be_visible()
    page.get_by_role("button", name="Longest").click()
    expect(viewer.section("Selected zone")).to_contain_text("8 shown on this RISC")
    total = sum(row["count"] for row in workspace.trace_json("zones")["zones"])
    expect(viewer.answer).to_contain_text(f"{total} zones")


def test_a_kernels_own_zones_lie_above_its_lines_and_the_critical_path_above_all(view, workspace):
    workspace.ttlc("--probes", "exact", EXAMPLES / "metalium/add.py")
    viewer, events = view(workspace.logs), exported(workspace)
    window = viewer.api("timeline/window", to=8000, cells=8000, last_track=99)
    names = {number: label["name"] for number, label, _ in window["labels"]}
    lanes = [[names[zone[2]] for zone in lane["zones"]] for lane in window["lanes"]]
    own = next(at for at, lane in enumerate(lanes) if "fetch" in lane)
    assert set(lanes[own]) == {"fetch"} and "reader_L19" in lanes[own + 1]
    for lane in window["lanes"]:
        assert all(a[0] + a[1] <= b[0] for a, b in pairwise(sorted(lane["zones"])))
    rows = {name: {it["tid"] for it in events if it["name"] == name} for name in names.values()}
    assert rows["fetch"].isdisjoint(rows["reader_L19"])

    page = viewer.open("/timeline")
    legs = [event for event in events if event["cat"] == "critical path"]
    shares = Counter()
    for leg in legs:
        shares[leg["name"].split()[0]] += 100 * leg["dur"] / sum(leg["dur"] for leg in legs)
    for thread, share in shares.items():
        expect(viewer.answer).to_contain_text(f"{share:.0f}% in {thread}")
    longest = max(legs, key=lambda leg: leg["dur"])
    thread, *_, node = longest["name"].split()
    plane, whole = drawn(page), viewer.api("timeline/outline")["bounds"]
    middle = point(plane, 1000 * (longest["ts"] + longest["dur"] / 2), whole, HEAD + 8)
    plane.hover(position=middle)
    expect(page.get_by_role("tooltip")).to_contain_text(
        re.compile(rf"{thread} {round(1000 * longest['dur']):,} cycles .*Node {re.escape(node)}")
    )


def test_the_launch_box_follows_the_view_and_reaches_every_launch(view, workspace):
    rows = []
    for n in range(1, 1201):
        inside = zone("rare", 10_000 * n + 5, 80, launch=1024 * n) if n == 700 else []
        rows += kernel(10_000 * n, 100, inside, launch=1024 * n)
    viewer = view(write_log(workspace.logs, rows))
    page = viewer.open("/timeline", launch=2, search="rare")
    box = page.get_by_label("Launch", exact=True)
    chosen = box.locator("option:checked")
    expect(chosen).to_contain_text("2. ID 2048")
    page.get_by_role("button", name="Longest").click()
    expect(chosen).to_have_text("No single launch")
    page.get_by_role("button", name="Zoom to zone").click()
    expect(chosen).to_contain_text("700. ID")
    expect(page.get_by_role("link", name="Kernel")).to_have_attribute("href", re.compile("=700"))
    drawn(page).press("]")
    expect(chosen).to_contain_text("701. ID")

    expect(box.locator("option", has_text="500 earlier launches")).to_be_attached()
    box.select_option(label="200 later launches…")
    expect(chosen).to_contain_text("1001. ID")
    expect(box.locator("option").last).to_contain_text("1200. ID")
    drawn(page).press("[")
    expect(chosen).to_contain_text("1000. ID")
    drawn(page).press("f")
    expect(chosen).to_have_text("All launches")
    expect(page).not_to_have_url(re.compile("launch="))


def test_the_chosen_report_goes_to_perfetto_and_to_downloads(view, workspace):
    write_log(workspace.folder / "other", kernel(5, 10))
    write_log(workspace.logs, two_launches())
    viewer = view(workspace.folder / "other", workspace.logs)
    viewer.page.context.route(
        "https://ui.perfetto.dev/**",
        lambda route: route.fulfill(content_type="text/html", body=PERFETTO_STAND_IN),
    )
    page = viewer.open("/timeline", report=viewer.api("catalog/list")["reports"][1]["id"])
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Open in Perfetto").click()
    handed = bytes(opened.value.wait_for_function("window.handed").json_value())
    workspace.trace("export", "--format", "perfetto", "-o", "trace")
    assert handed == (workspace.folder / "trace").read_bytes()

    def download(name):
        with page.expect_download() as saved:
            page.get_by_role("link", name=name).click()
        return saved.value.path().read_bytes()

    page.get_by_text("Save", exact=True).click()
    assert download("Perfetto protobuf") == handed
    events = json.loads(download("Chrome JSON"))["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == 12
