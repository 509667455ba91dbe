"""Passes, regions, causes, chips and counters on the Performance page, beside the command."""

import pytest
from playwright.sync_api import expect

from harness import ops_csv
from harness.browser import MARKUP, expect_figure, viewing
from harness.commands import Workspace
from harness.ops_csv import matmul, op, signpost, tensor

SQUARE = tensor(1024, 1024)


def one_pass(extra_ns, **cells):
    """It takes 331 us and `extra_ns`, of which the two blocks take 320 us."""
    block = [
        signpost("block start"),
        signpost(f"{MARKUP} start"),
        matmul(1024, 1024, 1024, 100_000, program=2, **cells),
        signpost(f"{MARKUP} end"),
        op("Softmax", 60_000, [SQUARE], [SQUARE], program=3, **cells),
        signpost("block end"),
    ]
    first = op("Embeddings", 10_000 + extra_ns, program=1, **cells)
    return [first, *block, *block, signpost("head start"), op("Tilize", 1000, program=4, **cells)]


def passes():
    rows = [signpost("load start"), op("Typecast", 7000, program=9), signpost("load end")]
    for extra, hit in ((9000, False), (3000, True), (2000, True), (1000, True)):
        rows += [*one_pass(extra, cache_hit=hit), signpost("head end")]
    return rows


def repeats_within_a_region():
    rows = [matmul(32, 32, 32, 50_000, code="Stem"), signpost("loop start")]
    for ns, hit in ((9000, False), (8000, True), (8000, True)):
        rows += [matmul(64, 64, 64, ns, program=1, cache_hit=hit, gap=5 * 10**7)]
        rows += [op("Softmax", 1000, program=2, cache_hit=hit)]
    tail = [matmul(32, 32, 32 * n, 10_000) for n in range(2, 10)]
    return [*rows, signpost("loop end"), *tail]


def two_chips():
    counted = {"FPU Util Avg (%)": 71.5, "FPU Util Max (%)": 80, "SrcA Valid Wait Avg (%)": 12}
    return [
        *[op("Skewed", ns, device=chip) for chip, ns in enumerate((100_000, 300_000))],
        *[op("Busy", ns, device=chip) | counted for chip, ns in enumerate((90_000, 91_000))],
    ]


RUNS = {
    "passes": passes(),
    "chips": two_chips(),
    "inner": repeats_within_a_region(),
    "replays": [
        op("A", 1000 * (20 + n), replay=n) | {"GLOBAL CALL COUNT": 1024} for n in range(1, 31)
    ],
}


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("choices"))
    for name, rows in RUNS.items():
        ops_csv.write(workspace.folder / name / ops_csv.NAME, rows)
    with viewing(browser, workspace, *RUNS) as viewer:
        yield viewer, workspace


def show(viewer, name, path="/performance", **params):
    ids = {report["name"]: report["id"] for report in viewer.api("catalog/list")["reports"]}
    return viewer.open(path, report=ids[name], **params)


def test_a_pass_and_a_region_give_the_commands_totals(served):
    viewer, workspace = served
    page = show(viewer, "passes")
    choices = page.get_by_role("group", name="Passes").get_by_role("button")
    regions = page.get_by_role("navigation", name="Regions").locator("[aria-pressed]")

    def expect_total(text, *flags):
        expect(page.get_by_test_id("Device time")).to_have_text(f"Device time {text}")
        totals = workspace.trace_json("ops", "passes", *flags)["totals"]
        expect_figure(page.get_by_test_id("Device time"), totals["device_time_us"])
        expect(viewer.rows("Ops")).to_have_count(totals["device_ops"])

    expect(choices).to_have_text(
        ["1 compiling 340 µs", "2 warm 334 µs", "3 warm, typical 333 µs", "4 warm 332 µs", "All"]
    )
    expect_total("333 µs in 6 ops")
    tree = ["load 7.00 µs", "block ×2 320 µs", f"{MARKUP} ×2 200 µs", "head 1.00 µs"]
    expect(regions).to_have_text(["All 333 µs", *tree])

    regions.nth(3).click()
    expect_total("200 µs in 2 ops", "--region", f"block/{MARKUP}")
    expect(regions).to_have_text(["All 333 µs", *tree])
    choices.last.click()
    expect_total("800 µs in 8 ops", "--region", MARKUP, "--pass", "all")
    regions.first.click()
    choices.first.click()
    expect_total("340 µs in 6 ops", "--pass", "1")
    regions.nth(1).click()
    expect_total("7.00 µs in 1 op", "--region", "load")
    page.go_back()
    expect(choices.first).to_have_attribute("aria-pressed", "true")

    show(viewer, "passes", **{"pass": 9})
    expect(page.get_by_role("grid")).to_contain_text("There is no pass 9")
    page.get_by_role("button", name="Show the usual rows").click()
    expect_total("333 µs in 6 ops")


def test_a_link_to_a_row_of_another_pass_offers_that_pass(served):
    viewer, workspace = served
    ops = workspace.trace_json("ops", "passes", "--pass", "2")["ops"]
    page = show(viewer, "passes", row=next(op["id"] for op in ops if op["op_code"] == "Softmax"))
    page.get_by_role("button", name="Show pass 2").click()
    expect(page.get_by_test_id("Device time")).to_have_text("Device time 334 µs in 6 ops")
    expect(page.get_by_role("complementary")).not_to_contain_text("outside the rows")
    expect(page.locator("[data-mark=selected]")).to_contain_text("Softmax")


def test_passes_within_a_region_are_left_with_it(served):
    viewer, workspace = served
    page = show(viewer, "inner", region="loop")
    regions = page.get_by_role("navigation", name="Regions").locator("[aria-pressed]")
    expect(regions).to_have_text(["All 158 µs", "loop 28.0 µs"])
    totals = workspace.trace_json("ops", "inner", "--region", "loop")["totals"]
    expect_figure(page.get_by_test_id("Device time"), totals["device_time_us"])
    page.get_by_role("group", name="Passes").get_by_role("button").first.click()
    expect(page.get_by_test_id("Device time")).to_contain_text("10.0 µs")
    regions.first.click()
    expect(page.get_by_test_id("Device time")).to_contain_text("158 µs")


def test_many_passes_stand_together_and_any_can_be_chosen(served):
    viewer, _ = served
    page = show(viewer, "replays")
    choices = page.get_by_role("group", name="Passes").get_by_role("button")
    expect(choices).to_have_text(
        ["1, 2 and 27 more replay 21.0 µs to 50.0 µs", "15 replay, typical 35.0 µs", "All"]
    )
    page.get_by_label("Pass", exact=True).fill("28")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("Device time")).to_contain_text("48.0 µs")


def test_the_time_by_cause_is_the_commands_on_both_pages(served):
    viewer, workspace = served
    causes = workspace.trace_json("ops", "passes")["causes"]
    named = [cause for cause in causes if cause["percent"] >= 0.5]
    assert len(named) > 1
    for path in ("/performance", "/overview"):
        page = show(viewer, "passes", path)
        for cause in named:
            share = f"{cause['word']} {cause['percent']:.1f}%"
            expect(page.get_by_test_id("Causes")).to_contain_text(share)
    expect(page.get_by_role("link", name="Device time").first).to_contain_text("in pass 3 of 4")

    page.get_by_test_id("Causes").get_by_role("link", name=causes[0]["word"]).click()
    expect(viewer.rows("Ops")).to_have_count(causes[0]["ops"])
    expect_figure(page.get_by_test_id("matched"), causes[0]["device_time_us"])
    show(viewer, "passes", view="charts")
    rows = viewer.section("Time by cause").locator("tbody tr")
    expect(rows).to_contain_text([f"{cause['percent']:.1f}%" for cause in causes])


def test_an_op_shows_its_chips_spread_and_its_counters(served):
    viewer, workspace = served
    page = show(viewer, "chips")
    expect(viewer.rows("Ops").first).to_contain_text("200 µs")
    page.get_by_text("The chips differ.").click()
    page.get_by_role("button", name="Open it").click()
    expect(viewer.section("Chips")).to_contain_text(
        "100.0 µs on chip 0, but 300.0 µs on chip 1. An even split would save 100.0 µs at best."
    )
    expect(viewer.section("Hardware counters")).to_have_count(0)

    viewer.rows("Ops").last.click()
    expect(viewer.section("Chips")).to_contain_text("differ by 1.0 µs, so the work is split evenly")
    counters = viewer.section("Hardware counters")
    for text in ("(FPU) is busy for 80.0%", "FPU71.5%80.0%", "math waits for SrcA12.0%"):
        expect(counters).to_contain_text(text)
    cause = workspace.trace_json("ops", "chips")["ops"][1]["cause"]
    expect(viewer.section("Cause: matrix unit")).to_contain_text(cause["basis"] + cause["reason"])
