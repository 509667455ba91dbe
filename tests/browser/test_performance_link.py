"""What a memory report, a device log and NoC traces add to the Performance page."""

import re

from playwright.sync_api import expect

from harness import ops_csv
from harness.memory_reports import DRAM, L1_BASE, L1_END, Report, circular, function, memory_config
from harness.ops_csv import host_op, op, signpost

QUARTER = (L1_END - L1_BASE) // 4
OUT_OF_MEMORY = (
    "Out of Memory: Not enough space to allocate 128000000 B L1 buffer across 64 banks, where each "
    "bank needs to store 2000000 B"
)


def linked_run(folder):
    """Five operations with a row each, of 10, 20, 30, 40 and 50 us."""
    report = Report()
    first = report.tensor(1, L1_END - QUARTER, QUARTER)
    report.operation("ttnn.exp", [], [first], function("Unary", circular(QUARTER)))
    report.operation("ttnn.add", [first], graph=function("Binary"), error=OUT_OF_MEMORY)
    report.operation("ttnn.add", [], [report.tensor(2, 64, 64, DRAM)], function("Binary"))
    report.operation("ttnn.sum", [], [report.tensor(3, 128, 64, DRAM)], function("Reduce"))
    report.operation("ttnn.sort", [], [report.tensor(4, 192, 64, DRAM)], function("Sort"))
    report.add("operation_arguments", 4, "memory_config", memory_config("L1"))
    report.add("operation_arguments", 5, "input", f"Tensor({memory_config('L1')})")
    report.save(folder)
    rows = [op("Unary", 10_000), op("Binary", 20_000), host_op("(torch) cat", 1)]
    rows += [op("Binary", 30_000), signpost("last"), op("Reduce", 40_000), op("Sort", 50_000)]
    ops_csv.write(folder / "ops_perf_results.csv", rows)
    return folder


def test_rows_know_their_operations(view, workspace):
    viewer = view(linked_run(workspace.folder / "run"))
    page = viewer.open("/performance", whole=1, sort="order", tensor=1)
    rows = viewer.rows("Ops")
    expect(page.get_by_test_id("basis")).to_contain_text(
        "5 of 5 rows linked to operations, inferred"
    )
    expect(page.locator("[data-mark=followed] > :first-child")).to_have_text(["2", "3"])
    # A quarter of L1 holds the tensor, and another the circular buffer where that is recorded.
    expect(rows.nth(0)).to_contain_text("50.0%")
    expect(rows.nth(6)).to_contain_text("≥ 25.0%")
    flags = [
        row["flags"] for row in viewer.api("performance/rows", ignore_signposts="true")["rows"]
    ]
    assert flags == [[], ["failed"], [], ["fallback?"], [], ["fallback?"], []]

    # The range reaches back before the last signpost, and keeps the host op that lies within it.
    viewer.open("/performance", first=2, last=3, sort="order")
    expect(rows.locator("> :first-child")).to_have_text(["3", "4", "5"])
    expect(page.get_by_test_id("Device time")).to_contain_text("50.0 µs in 2 ops")
    rows.last.get_by_text("Binary").click()
    link = page.get_by_role("complementary").get_by_role("link", name="Operation 3")
    assert link.get_attribute("href").startswith("/operations/3?")

    # The two like additions take longest together.
    slowest = viewer.api("performance/slowest", first=1, last=4)["slowest"]
    assert [(row["operation_id"], row["kernel_percent"]) for row in slowest] == [
        (3, 30),
        (4, 40),
        (1, 10),
    ]


def test_a_pass_outside_the_range_is_marked_and_opens_without_it(view, workspace):
    report, rows, folder = Report(), [], workspace.folder / "run"
    for number in range(3):
        for program, code in enumerate(["Unary", "Binary", "Reduce"], 1):
            report.operation(f"ttnn.{code.lower()}", graph=function(code))
            rows.append(op(code, 10_000 * program + 1000 * number, program=program))
            rows[-1]["PROGRAM CACHE HIT"] = number > 0
    report.save(folder)
    ops_csv.write(folder / "ops_perf_results.csv", rows)
    page = view(folder).open("/performance", first=2, last=5)
    passes, total = page.get_by_role("group", name="Passes"), page.get_by_test_id("Device time")
    passes.get_by_role("button").first.click()
    expect(total).to_contain_text("50.0 µs in 2 ops")
    expect(passes.locator("[data-outside] b")).to_have_text(["3"])
    passes.locator("[data-outside]").click()
    expect(total).to_contain_text("66.0 µs in 3 ops")
    expect(passes.locator("[data-outside]")).to_have_count(0)


def test_the_range_says_that_it_cannot_apply_to_another_runs_rows(view, workspace):
    folder = linked_run(workspace.folder / "run")
    ops_csv.write(folder / "ops_perf_results.csv", [op("Stranger", 1000)])
    viewer = view(folder)
    viewer.open("/performance", first=2, last=3)
    expect(viewer.answer).to_contain_text("The range of operations does not apply")
    expect(viewer.answer).to_contain_text("are they of one run?")
    expect(viewer.rows("Ops")).to_have_count(1)


def test_an_emulated_row_is_modelled_and_leads_to_its_kernel(view, emulator_run):
    [call] = emulator_run.launches()[0]["run_host_ids"]
    viewer = view(emulator_run.folder)
    page = viewer.open("/performance", row=2)
    expect(viewer.answer).to_contain_text("modelled")
    ways = {"Kernel": "/kernel?.*launch=1", "Timeline": "/timeline?.*launch=1"}
    ways["NoC traffic"] = f"/npe?.*file=noc_trace_dev0_ID{call}.json"
    for name, path in ways.items():
        address = (
            page.get_by_role("complementary")
            .get_by_role("link", name=name, exact=True)
            .get_attribute("href")
        )
        assert re.fullmatch(path, address)


def test_only_calls_that_were_recorded_get_links(view, workspace):
    folder = workspace.folder / "run"
    ops_csv.write(folder / "ops_perf_results.csv", [op("Logged", 1000), op("Other", 1000)])
    workspace.write(
        "run/profile_log_device.csv",
        """
        ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000
        PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset], data, run host ID, zone name, type, source line, source file
        0,1,1,BRISC,1,100,0,1024,BRISC-KERNEL,ZONE_START,1,a.cc
        0,1,1,BRISC,1,1100,0,1024,BRISC-KERNEL,ZONE_END,1,a.cc
        """,  # noqa: E501
    )
    viewer = view(folder)
    logged, other = (viewer.api("kernel/recorded", row=row) for row in (2, 3))
    assert (logged["launch"]["launch"], logged["noc_file"]) == (1, None)
    assert other == {"launch": None, "noc_file": None}
