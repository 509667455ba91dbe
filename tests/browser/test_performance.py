"""The Performance page on small CSVs whose figures are worked out by hand."""

import pytest
from playwright.sync_api import expect
from pytest import approx

from harness import ops_csv, raw_logs
from harness.browser import MARKUP
from harness.ops_csv import L1, host_op, matmul, op, signpost, tensor

SQUARE = tensor(1024, 1024)
SHARDED = tensor(1024, 1024, memory="DEV_0_L1_HEIGHT_SHARDED")
SMALL_BLOCKS = f"{{'config': 'C(in0_block_w=1;out_subblock_h=2)'; 'note': '{MARKUP}'}}"
# 500 us on the device, with IDs from 2.
MODEL = [
    matmul(1024, 1024, 1024, 100_000, attributes=SMALL_BLOCKS, ideal_ns=20_000, program=7),
    op("UnaryDeviceOperation", 30_000, [SHARDED], [SHARDED], cores=8, fidelity="LoFi"),
    matmul(1024, 1024, 1024, 140_000, ideal_ns=20_000, program=7, cache_hit=False, gap=106_000),
    op(MARKUP, 200_000, [SHARDED], [SHARDED], brisc_ns=150_000, ideal_ns=1),
    op("Tilize", 30_000, [SQUARE], [SQUARE]),
    host_op("(torch) cat", 7000),
]


@pytest.fixture
def serve(view, workspace):
    """Serves each list of rows as a report of the given name."""

    def write(name, rows):
        return ops_csv.write(workspace.folder / name / "ops_perf_results.csv", rows).parent

    return lambda **runs: view(*[write(name, rows) for name, rows in runs.items()])


def expect_column(viewer, title, texts, table="Ops"):
    grid = viewer.page.get_by_role("grid", name=table, exact=True)
    expect(grid.get_by_role("columnheader", name=title, exact=True)).to_be_visible()
    place = grid.get_by_role("columnheader").all_text_contents().index(title)
    cells = viewer.rows(table).locator(f"[role=gridcell]:nth-child({place + 1})")
    expect(cells).to_have_text([str(text) for text in texts])


def press(viewer, name):
    viewer.page.get_by_role("button", name=name, exact=True).click()


def menu(viewer, name):
    viewer.page.locator("summary", has_text=name).click()


def test_the_table_sorts_filters_and_opens_a_row(serve):
    viewer = serve(model=MODEL)
    page = viewer.open("/performance")
    expect(viewer.answer).to_contain_text(f"{MARKUP} 1024x1024, 200 µs, 40.0% of the device time")
    expect(viewer.answer).to_contain_text("Matmul 1024x1024x1024, 2 times: 240 µs, 48.0%")
    expect(page.get_by_test_id("Device time")).to_have_text("Device time 500 µs in 5 ops")
    expect(page.get_by_test_id("Host")).to_have_text("Host 7.00 µs in 1 op")
    expect_column(viewer, "ID", [5, 4, 2, 3, 6, 7])
    # 6 MiB in 140 and 100 us, and 4 MiB in 30 us, of 288 GB/s.
    expect_column(viewer, "DRAM", ["", "15.6%", "21.8%", "", "48.5%", ""])
    expect(viewer.rows("Ops").nth(1)).to_contain_text("rebuiltlow use")
    expect(viewer.rows("Ops").nth(3)).to_contain_text("few cores")

    press(viewer, "ID")
    expect_column(viewer, "Gap", ["–", "1.00 µs", "106 µs", "1.00 µs", "1.00 µs", ""])
    menu(viewer, "Columns")
    for title in ("Utilisation", "BRISC µs", "Cache"):
        page.get_by_label(title, exact=True).check()
    expect_column(viewer, "Utilisation", ["20.0%", "", "14.3%", "", "", ""])
    expect_column(viewer, "BRISC µs", ["", "", "", "150.0", "", ""])
    expect_column(viewer, "Cache", ["–", "–", "miss", "–", "–", "–"])

    menu(viewer, "Filter")
    page.get_by_label("HEIGHT_SHARDED").check()
    expect_column(viewer, "ID", [3, 5])
    expect(page.get_by_test_id("matched")).to_contain_text("2 of 6 ops: 230 µs, 46.0%")
    page.get_by_label("LoFi").check()
    expect_column(viewer, "ID", [3])
    page.go_back()
    page.get_by_label("Least device time").fill("100")
    page.keyboard.press("Enter")
    expect_column(viewer, "Share", ["40.0%"])
    with page.expect_download() as download:
        press(viewer, "Download CSV")
    [line] = ops_csv.read(download.value.path())
    assert (line["ID"], line["Device Time"]) == ("5", "200")

    press(viewer, "Clear filters")
    page.get_by_role("searchbox").fill("1024x1024x matmul")
    expect_column(viewer, "ID", [2, 4])
    for key in ("Enter", "j", "Enter"):
        page.keyboard.press(key)
    panel = page.get_by_role("complementary", name="Op")
    for text in (
        "ID 2",
        "Cause: mixed",
        "Raise in0_block_w",
        "1024×1024 BF16",
        f"note {MARKUP}",
        "2 ops: 240 µs",
    ):
        expect(panel).to_contain_text(text)
    expect(panel.get_by_role("link")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(panel).to_have_count(0)


def test_groups_charts_and_advice_lead_to_their_ops(serve):
    viewer = serve(model=MODEL)
    page = viewer.open("/performance", view="stacked", group="category")
    expect_column(viewer, "Share", ["54.0%", "40.0%", "6.0%", "–"], "Groups")
    page.get_by_label("Group by").select_option("memory")
    expect_column(viewer, "Time µs", ["240.0", "200.0", "30.0", "30.0", "–"], "Groups")
    viewer.rows("Groups").nth(1).click()
    expect_column(viewer, "ID", [5])

    viewer.open("/performance", view="advice")
    trace = page.get_by_role("row").filter(has_text="replay the model as a trace")
    expect(trace).to_contain_text("100 µs")
    # Input 0 is a third of each matmul's traffic.
    in_l1 = page.get_by_role("row").filter(has_text="Place input 0")
    expect(in_l1).to_contain_text("80.0 µs16.0% of the device time")
    press(viewer, "Charts")
    matmuls = viewer.section("Matmuls and convolutions").get_by_role("cell")
    expect(matmuls).to_have_text(
        ["Matmul 1024x1024x1024", "2", "240 µs", "40.0 µs", "16.7%", "27.2%"]
    )
    expect(viewer.section("Time by op").get_by_role("row").nth(1)).to_contain_text("48.0%")

    def pick(chart, mark):
        figure = page.get_by_role("figure", name=chart)
        figure.locator(mark).hover(force=True)
        expect(figure.locator("[aria-label=tip] text")).to_be_visible()
        figure.locator(mark).click(force=True)

    pick("Durations", "[aria-label=bar] rect >> nth=2")
    expect(page.get_by_test_id("matched")).to_contain_text("2 of 6 ops: 240 µs")
    assert (viewer.params()["min_us"], viewer.params()["max_us"]) == ("100", "200")
    page.go_back()
    pick("Roofline", "circle")
    expect_column(viewer, "ID", [4, 2])

    charts = viewer.api("performance/charts")
    assert [(b["min_us"], b["count"]) for b in charts["histogram"]] == [
        (20, 2),
        (50, 0),
        (100, 2),
        (200, 1),
    ]
    [point] = charts["matmuls"]
    assert point["flops_per_dram_byte"] == approx(2 * 1024 / 6)
    assert point["tflops"] == approx(2 * 2 * 1024**3 / 240e6)


def test_faulty_rows_are_flagged_and_never_counted(serve):
    rows = [
        op("A", 10_000),
        op("Stale", 6.9e9, gap=-6.9e9),
        op("Untimed", ""),
        matmul(1024, 1024, 1024, 100_000, fidelity="HiFi3"),
        matmul(1024, 1024, 1024, 90_000, fidelity=MARKUP),
    ]
    viewer = serve(faulty=rows, untimed=[op("Div", "")])
    page = viewer.open("/performance", row=3)
    expect(page.get_by_test_id("Device time")).to_contain_text("≥ 200 µs with a time for 3 of 5")
    expect_column(viewer, "Time µs", ["100.0", "90.0", "10.0", "–", "–"])
    expect_column(viewer, "FLOPs", ["24.5%", "", "", "", ""])
    expect_column(viewer, "DRAM", ["21.8%", "24.3%", "", "", ""])
    for text in ("suspect", "kept out of totals", "6.90 s-6.90 s"):
        expect(page.get_by_role("complementary")).to_contain_text(text)

    untimed = viewer.api("catalog/list")["reports"][1]["id"]
    viewer.open("/performance", report=untimed, view="charts")
    expect(viewer.answer).to_contain_text("a device time for 0 of 1 device op")
    expect(page.get_by_text("No op has a device time to chart")).to_be_visible()


def test_overlap_gaps_and_an_assumed_chip_are_told_apart(serve):
    clock = {"arch": None, "first_cycle": 0, "last_cycle": 1350, "firmware_ns": 1000}
    overlapping = [
        op("A", 5 * 10**6, cores=56, available=56, sub_device=0),
        op("B", 5 * 10**6, cores=8, available=8, sub_device=1, gap=-4 * 10**6),
    ]
    waiting = [op("Waits", 2000, **clock), matmul(1024, 1024, 1024, 98_000, gap=10**9, **clock)]
    viewer = serve(overlapping=overlapping, waiting=waiting)
    page = viewer.open("/performance")
    expect(page.get_by_test_id("Device time")).to_contain_text("10.0 ms")
    expect(page.get_by_test_id("Elapsed")).to_contain_text("6.00 ms (ops overlap by 4.00 ms)")
    expect_column(viewer, "Cores", ["56/56", "8/8"])
    expect(page.get_by_role("grid")).not_to_contain_text("few cores")

    viewer.open("/performance", report=viewer.api("catalog/list")["reports"][1]["id"])
    expect(page.get_by_test_id("Gaps")).to_contain_text("1.00 s (100.0%): it mostly waits")
    expect_column(viewer, "Share", ["98.0%", "2.0%"])
    expect(page.get_by_test_id("basis")).to_contain_text("Wormhole (assumed")
    page.get_by_role("button", name="The clock is that of Blackhole").click()
    expect_column(viewer, "DRAM", ["12.5%", ""])


def test_signposts_ranges_and_switches_choose_the_rows(serve):
    def on_two_chips(name, ns):
        return [op(name, ns), op(name, 2 * ns, device=1)]

    rows = [*on_two_chips("A", 1000), signpost(MARKUP), *on_two_chips("B", 2000)]
    rows += [host_op("(torch) cat", 1), signpost("last"), *on_two_chips("C", 4000)]
    early = [op("Late", 1000, host_start=9), op("Early", 1000, host_start=1), signpost("end")]
    viewer = serve(marked=rows, early=early)
    page = viewer.open("/performance", sort="order", row=2)
    expect(page.get_by_test_id("basis")).to_contain_text(
        "Of 7 rows, those after the signpost “last”"
    )
    expect_column(viewer, "Time µs", ["8.0"])
    expect(page.get_by_role("complementary")).to_contain_text("outside the rows that are shown")
    press(viewer, "Show the whole file")
    expect_column(viewer, "ID", [3, 4, 6, 7, 8, 10])
    expect(viewer.rows("Ops").first).to_have_attribute("data-mark", "selected")

    menu(viewer, "Options")
    page.get_by_label("Start", exact=True).select_option(f"signpost:{MARKUP}")
    page.get_by_label("End", exact=True).select_option("signpost:last")
    expect_column(viewer, "ID", [6, 7])
    page.get_by_label("Hide host ops").check()
    page.get_by_label("Keep the chips apart").check()
    expect_column(viewer, "Time µs", ["2.0", "4.0"])
    page.get_by_label("First ID").fill("90")
    page.keyboard.press("Enter")
    expect(page.get_by_role("grid")).to_contain_text("No op lies within the signposts and ranges")

    viewer.open("/performance", report=viewer.api("catalog/list")["reports"][1]["id"], sort="order")
    expect(page.get_by_test_id("basis")).to_contain_text("No op follows the last signpost")
    expect_column(viewer, "ID", [3, 2, 4])
    menu(viewer, "Options")
    page.get_by_label("Tracing mode").check()
    expect_column(viewer, "ID", [2, 3, 4])


def test_the_page_shows_the_commands_pass(serve):
    def one_pass(ns, **cells):
        return [op("A", ns, program=1, **cells), op("B", 1000, program=2, **cells)]

    viewer = serve(run=one_pass(9000, cache_hit=False) + one_pass(8000, cache_hit=True))
    page = viewer.open("/performance", sort="order")
    expect(page.get_by_test_id("basis")).to_contain_text("Of 4 rows, those in pass 2 of 2 (warm)")
    expect(page.get_by_test_id("Device time")).to_contain_text("9.00 µs in 2 ops")
    press(viewer, "Whole file")
    expect_column(viewer, "ID", [2, 3, 4, 5])


def test_three_reports_align_with_the_largest_change_on_top(serve):
    def model(ns, *extra, **cells):
        layer = [matmul(32, 64, 64, ns, **cells), op("Unary", 5000, [SQUARE], [SQUARE])]
        return [*layer, *extra, *layer]

    added = op(MARKUP, 9000)
    viewer = serve(
        before=model(50_000, cores=8),
        after=model(20_000, added),
        later=model(50_000, added, cores=8, memory=L1),
    )
    page = viewer.open("/performance", view="compare")
    expect(page.get_by_role("table", name="Runs")).to_contain_text("59.0 µs−51.0 µs (−46.4%)")
    expect_column(viewer, "Change", ["−60.0 µs (−60.0%)", "+9.00 µs"], "Changes")
    expect_column(viewer, "Also changed", ["cores 8 → 64", "added"], "Changes")
    menu(viewer, "Compare with")
    page.get_by_label("later").check()
    expect_column(viewer, "C: later, µs", ["100.0", "9.0"], "Changes")
    expect(viewer.rows("Changes").first).to_contain_text("DRAM_INTERLEAVED → L1_INTERLEAVED")
    page.get_by_label("Sum", exact=True).select_option("none")
    press(viewer, "ID")
    expect_column(viewer, "ID", [2, 3, "", 4, 5], "Changes")

    after = viewer.api("catalog/list")["reports"][1]["id"]
    ranged = viewer.api("performance/compare", against=after, first_row=3, last_row=4)
    assert [run["matched"]["time"]["after_us"] for run in ranged["runs"]] == [55, 34]


def test_an_op_that_grew_does_not_cancel_its_like_that_shrank(serve):
    viewer = serve(before=[op("A", 50_000)] * 2, after=[op("A", 20_000), op("A", 90_000)])
    after = viewer.api("catalog/list")["reports"][1]["id"]
    for fold, expected in (("alike", [40, -30]), ("op", [10])):
        rows = viewer.api("performance/compare", against=after, fold=fold)["rows"]
        assert [row["runs"][1]["time"]["difference_us"] for row in rows] == expected


def test_a_long_table_comes_a_window_at_a_time(serve):
    viewer = serve(long=[op("Op" + "x" * 5000 * (n == 0), 1000 + n) for n in range(1500)])
    page = viewer.open("/performance", row=700)
    expect(page.locator("[data-mark=selected]")).to_have_attribute("aria-rowindex", "802")
    page.get_by_role("grid").press("End")
    expect(viewer.rows("Ops").last).to_have_attribute("aria-rowindex", "1500")
    assert len(viewer.api("performance/rows", sort="order", limit=1)["rows"][0]["name"]) == 200
    assert len(viewer.api("performance/charts")["run"]) == 150
    for query, status in (("rows?only=x", 400), ("row?row=1", 404), ("compare?against=x", 404)):
        assert viewer.server.ask(f"/api/performance/{query}")[0] == status


@pytest.mark.parametrize(("repeat_us", "hits"), [(60, None), (650, False)])
def test_misses_are_believed_only_if_the_host_had_time_to_build(serve, repeat_us, hits):
    starts = [0, 700, *(700 + repeat_us * n for n in (1, 2, 3))]
    rows = [
        op("Tilize", 1000, program=at % 2, cache_hit=False, host_start=1000 * start, device=chip)
        for at, start in enumerate(starts)
        for chip in (0, 1)
    ]
    found = serve(model=rows).api("performance/rows")["rows"]
    assert [row["cache_hit"] for row in found] == [False, False, hits, hits, hits]
    assert ["rebuilt" in row["flags"] for row in found] == [False] * 2 + [hits is False] * 3


def test_fewer_cores_slow_only_the_ideal_arithmetic(serve):
    rows = [
        matmul(1024, 1024, 1024, 100_000, cores=16, ideal_ns=80_000, ideal_compute_ns=compute)
        for compute in (5000, 22_500)
    ]
    found = serve(model=rows).api("performance/rows")["rows"]
    assert [row["utilisation_percent"] for row in found] == [80, 90]


def test_raw_logs_are_shown_with_their_host_times(view, workspace):
    logs = raw_logs.RawLogs()
    logs.op(raw_logs.program("Softmax"), 30_000)
    logs.op(raw_logs.program("Tilize"), 40_000)
    viewer = view(logs.write(workspace.logs))
    viewer.open("/performance")
    expect_column(viewer, "Time µs", ["40.0", "30.0"])
    expect_column(viewer, "Host time", ["200 ns"] * 2)
