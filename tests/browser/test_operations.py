"""The list of operations and one operation's page, on reports small enough to work out by hand."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from harness import ops_csv
from harness.browser import MARKUP
from harness.memory_reports import (
    DRAM,
    L1_BASE,
    L1_END,
    Report,
    allocate,
    circular,
    free,
    function,
    memory_config,
)

BANK = L1_END - L1_BASE
LEGEND = "Buffers and gaps"
# The second row of cores, as far as x = 1.
TWO_CORES = "ShardSpec(grid={[(x=0,y=1) - (x=1,y=1)]},shape={32, 32},orientation=ROW_MAJOR,halo=0)"
SOURCE = "".join(f"step_{line} = '{MARKUP}'\n" for line in range(1, 41))


def words(*parts):
    """Matches the parts in this order."""
    return re.compile(".*".join(map(re.escape, parts)), re.DOTALL)


def out_of_memory(wanted, allocated, largest):
    return (
        "TT_FATAL @ bank_manager.cpp:1: false\ninfo:\nOut of Memory: Not enough space to allocate "
        f"{wanted * 64} B L1 buffer across 64 banks, where each bank needs to store {wanted} B, "
        f"but bank size is {BANK} B (allocated: {allocated} B, free: {BANK - allocated} B, "
        f"largest free block: {largest} B).\nbacktrace:\n --- {MARKUP}"
    )


@pytest.fixture
def model(workspace):
    """Operation 3 is the fullest, with tensor 1 (100,000 B), tensor 3 (2,048 B on two cores), a
    temporary of 30,000 B, and 50,000 B of circular buffers on the top row of cores."""
    report = Report()
    report.operation("ttnn.ones", outputs=[report.tensor(1, 1_399_136, 100_000)], line=10)
    report.operation(MARKUP, outputs=[report.tensor(2, 1024, 4096, DRAM)], line=11)
    sharded = memory_config(layout="WIDTH_SHARDED", shard_spec=TWO_CORES)
    inside = [
        allocate(1_000_000, 2048),
        allocate(900_000, 30_000),
        circular(50_000, "{[0-0 - 7-0]}", address=L1_BASE),
        free(900_000, 30_000),
    ]
    graph = function("MatmulDeviceOperation", inside, arguments=[f"inner {MARKUP}"])
    result = report.tensor(3, 1_000_000, 2048, config=sharded)
    report.operation("ttnn.matmul", [1, 2], [result], graph=graph, line=20)
    report.add("operation_arguments", 3, MARKUP, "transpose_b=True")
    report.add("local_tensor_comparison_records", 3, 9, 0, 0.999, 0.5)
    report.operation("ttnn.exp", [3], graph=function("UnaryDeviceOperation"), line=21)
    report.operation("ttnn.reshape", [2], [2], graph=function("Tensor::reshape"), line=22)
    report.operation("ttnn.add", [3], line=23, error=f"TT_FATAL\ninfo:\nwidths differ {MARKUP}")
    report.deallocate(1)
    report.add("errors", 0, "ttnn.lost", "ValueError", "stray")
    database = report.save(workspace.folder / "run")
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE operations SET duration = 2.5 WHERE operation_id = 5")
        db.execute("CREATE TABLE source_files (id, path, contents)")
        db.execute("INSERT INTO source_files VALUES (1, 'src/model.py', ?)", [SOURCE])
    rows = [ops_csv.op("MatmulDeviceOperation", 12_000), ops_csv.op("Unary", 34_000)]
    ops_csv.write(database.with_name("ops_perf_results.csv"), rows)
    return database.parent


def expect_ids(viewer, *ids):
    cells = viewer.rows("Operations").locator("[role=gridcell]:first-child")
    expect(cells).to_have_text([str(id) for id in ids])


def test_the_list_filters_sorts_and_leads_to_an_operation(view, model):
    viewer = view(model)
    page = viewer.open("/operations")
    expect(viewer.answer).to_contain_text(
        words("7 operations, 1 failed", "3 ttnn.matmul at ≥ 182,048 B", "4 ttnn.exp at 34.0 µs")
    )
    expect(viewer.answer).to_contain_text(words("1 error outside", "ttnn.lost: stray"))
    rows = viewer.rows("Operations")
    expect(rows.nth(1)).to_contain_text(MARKUP)
    expect(rows.nth(2)).to_contain_text(words("model.py:20", "Matmul", "12.0 µs", "178 KiB"))
    expect(rows.nth(3)).to_contain_text("≥ 99.7 KiB")
    expect(rows.nth(4)).to_contain_text("changes nothing")

    for title, first in [("Host time", "5"), ("Device time", "4"), ("L1", "3")]:
        page.get_by_role("button", name=title, exact=True).click()
        expect(rows.first.get_by_role("gridcell").first).to_have_text(first)
    page.get_by_role("button", name="ID", exact=True).click()
    for typed, id in [("MATMUL", 3), ("model.py:21", 4), ("widths differ", 6), ("unary", 4)]:
        page.get_by_role("searchbox").fill(typed)
        expect_ids(viewer, id)
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Device operation", exact=True).select_option("MatmulDeviceOperation")
    expect_ids(viewer, 3)
    page.get_by_label("Peek at operation 3").click()
    expect(viewer.section("Arguments")).to_contain_text("transpose_b=True")

    viewer.open("/operations", failed=1)
    expect_ids(viewer, 6)
    viewer.open("/operations", tensor=3, last=5)
    page.get_by_label("Only those with tensor 3").click()
    expect_ids(viewer, 3, 4)
    rows.last.get_by_role("gridcell").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("4 ttnn.exp")
    page.keyboard.press("n")
    expect(page.get_by_role("heading", level=1)).to_have_text("5 ttnn.reshape")
    expect(page.get_by_label("Next operation")).to_be_disabled()
    page.go_back()
    page.go_back()
    expect_ids(viewer, 3, 4)


def test_an_operation_shows_its_memory_its_inside_and_its_call(view, model):
    viewer = view(model)
    page = viewer.open("/operations/3")
    # The largest gap is from the circular buffers' end, at 150,000, to the temporary.
    expect(viewer.answer).to_contain_text(words("182,048 B a core (13.0%)", "750,000 B free"))
    legend = viewer.rows(LEGEND)
    expect(legend).to_contain_text(
        [
            words("0", "100,000", "reserved"),
            words("100,000", "50,000", "circular buffers"),
            words("150,000", "750,000", "free"),
            words("900,000", "30,000", "temporary"),
            words("930,000", "70,000", "free"),
            words("1,000,000", "2,048", "tensor 3", "new", "6 add"),
            words("1,002,048", "397,088", "free"),
            words("1,399,136", "100,000", "tensor 1", "1 ones model.py:10"),
        ]
    )
    page.get_by_role("button", name="Before", exact=True).click()
    expect(legend).to_contain_text(["reserved", "1,299,136", "tensor 1"])

    plane = page.get_by_role("application", name="Memory map")
    plane.click(position={"x": plane.bounding_box()["width"] - 20, "y": 20})
    expect(page.get_by_role("tooltip")).to_contain_text("1,399,136 up to 1,499,136")
    expect(page.get_by_test_id("followed")).to_contain_text("Tensor 1")
    page.get_by_label("Zoom in").click()
    expect(page).to_have_url(re.compile("at=374784_1124352"))
    page.keyboard.press("m")
    expect(legend.first).to_contain_text(words("1,024", "4,096", "tensor 2"))
    page.keyboard.press("x")
    expect(legend.first).to_contain_text("0x400")

    expect(viewer.section("Inputs and outputs").locator("tbody tr")).to_contain_text(
        [
            words("tensor 1", "freed late", "1 ttnn.ones", "7 ttnn.deallocate"),
            words("tensor 2", "DRAM interleaved", MARKUP),
            words("tensor 3", "local PCC 0.50000 fails", "width-sharded", "4 ttnn.exp"),
        ]
    )
    cores = viewer.section("Cores")
    for core, size in [("3,0", "180,000"), ("1,1", "132,048"), ("2,1", "130,000")]:
        expect(cores.get_by_title(f"Core ({core}): {size} B")).to_be_visible()
    cores.get_by_title("Core (1,1)").click()
    expect(cores.get_by_role("table")).to_contain_text(words("(1,1)", "tensor 3", "2,048"))
    cores.get_by_role("button", name="Circular buffers").click()
    expect(cores.get_by_title(": 50,000 B")).to_have_count(8)
    sharding = viewer.section("Sharding")
    expect(sharding).to_contain_text("32x64 in 2 shards")
    expect(sharding.get_by_title("Core (1,1): rows 0 to 31, columns 32 to 63")).to_be_visible()

    tree = viewer.section("Device operations")
    expect(tree.locator("tbody tr")).to_contain_text(
        [
            "MatmulDeviceOperation",
            words("circular buffers", "50,000"),
            words("+2,048", "102,048"),
            words("+30,000", "132,048"),
            words("-30,000", "102,048"),
        ]
    )
    tree.get_by_role("button", name="arguments").click()
    expect(tree).to_contain_text(f"inner {MARKUP}")
    tree.get_by_role("button", name="Graph").click()
    expect(tree.get_by_role("img")).to_contain_text("Matmul")
    expect(viewer.section("Source").locator("[aria-current=true]")).to_contain_text("step_20 =")
    kernels = viewer.section("On the device")
    expect(kernels).to_contain_text(words("inferred", "Matmul", "12.0 µs", "26.1%"))
    expect(kernels.get_by_role("link")).to_have_attribute(
        "href", re.compile(r"/performance.*row=2")
    )

    viewer.open("/operations/4")
    expect(viewer.answer).to_contain_text("≥ 102,048 B")
    expect(viewer.section("Memory")).to_contain_text("Circular buffers were not recorded")
    expect(legend.last).to_contain_text(words("tensor 1", "past last use", "late"))
    viewer.open("/operations/6")
    expect(page.get_by_test_id("error")).to_have_text(f"RuntimeError widths differ {MARKUP}")
    viewer.expects_refusals = True
    viewer.open("/operations/99")
    expect(page.get_by_role("alert")).to_contain_text("its ids run from 1 to 7")


def fragmented():
    """Three tensors of 100,000 B, with holes of 300,000, 200,000, 300,000 and 299,136 B."""
    report = Report()
    for id, address in enumerate([400_000, 700_000, 1_100_000], start=1):
        report.operation("ttnn.ones", outputs=[report.tensor(id, address, 100_000)], line=id)
    report.operation("ttnn.to_torch", [2], line=4)
    return report


def test_a_failed_allocation_is_drawn_with_what_blocks_it(view, workspace):
    report = fragmented()
    report.operation("ttnn.add", [1], line=5, error=out_of_memory(500_000, 300_000, 300_000))
    report.operation("ttnn.to_torch", [3], line=6)
    viewer = view(report.save(workspace.folder / "run"))
    page = viewer.open("/operations")
    page.get_by_role("link", name="See it on the map").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("5 ttnn.add")
    expect(page.get_by_test_id("failure")).to_contain_text(
        words("fragmentation", "500,000 B", "free tensor 2 after its last use in operation 4")
    )
    blocker = viewer.rows(LEGEND).filter(has_text="must go")
    expect(blocker).to_contain_text(words("700,000", "tensor 2", "2 ones model.py:2"))
    drawn = viewer.api("operations/map", id=5, error=0, memory="l1")
    assert drawn["wanted"] == {"start": 500_000, "end": 1_000_000}


def test_a_failure_outside_the_report_is_cured_from_the_programs_message(view, workspace):
    report = fragmented()
    report.add("errors", 0, MARKUP, "incomplete_operation", "never completed")
    viewer = view(report.save(workspace.folder / "run"))
    page = viewer.open("/operations")
    page.get_by_role("link", name="See it on the map").click()
    expect(viewer.answer).to_contain_text(words(MARKUP, "not in the report", "300,000 B"))
    for told, expected in [
        ("650,000", words("fragmentation", "free tensor 3")),
        ("no figures", "neither a size nor a message"),
        (out_of_memory(1_200_000, 300_000, 300_000), words("exhaustion", "3 buffers must go")),
    ]:
        page.get_by_label("The program's error message").fill(told.replace("\n", " "))
        page.keyboard.press("Enter")
        expect(viewer.answer).to_contain_text(expected)
    expect(viewer.rows(LEGEND).filter(has_text="must go")).to_have_count(3)


def test_each_device_has_its_map_and_a_crowded_one_is_sent_in_part(view, workspace):
    report = Report(devices=(0, 1))
    for id in range(1200):
        report.tensor(id, 200_000 + 1000 * id, 64 if id < 200 else 128)
    report.tensor(5000, 1_000_000, 200_000, device=1)
    report.operation("ttnn.deallocate")
    viewer = view(report.save(workspace.folder / "run"))
    page = viewer.open("/operations/1")
    expect(viewer.answer).to_contain_text("200,000 B a core")
    page.get_by_label("Device", exact=True).select_option("0")
    expect(viewer.answer).to_contain_text("140,800 B a core")
    expect(page.get_by_test_id("moment")).to_contain_text("1,200 buffers, of which the 1,000")
    viewer.open("/operations/1", device=0, at="199500_209500")
    expect(page.get_by_test_id("moment")).to_contain_text("of which the 10 largest in view")


def test_an_emulator_launch_leads_on_to_its_kernel(view, emulator_run):
    viewer = view(emulator_run.folder / "generated")
    page = viewer.open("/operations")
    expect(viewer.answer).to_contain_text("modelled")
    viewer.answer.get_by_role("link").last.click()
    expect(viewer.section("On the device").get_by_role("link")).to_have_text(
        ["Performance", "Kernel", "Timeline", "NoC traffic"]
    )
    expect(page.get_by_test_id("moment")).to_contain_text("the largest free block is")
