"""The Kernel page says which line to change, as `ttl-trace lines` does."""

import re

import pytest
from playwright.sync_api import expect

from harness.browser import viewing
from harness.commands import Workspace
from harness.kernel_page import expect_lines_of, source_line

# One slow launch, then twelve quick ones that take more in all, then one with a race.
PROGRAM = """
    import ttl, ttnn
    device = ttnn.open_device(device_id=0)

    def operation(name, grid, rows):
        def body(x, y):
            src = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
            dst = ttl.make_dataflow_buffer_like(y, shape=(1, 1))
            @ttl.datamovement()
            def load():
                for i in range(rows):
                    with src.reserve() as b:
                        ttl.copy(x[i, 0], b).wait()
            @ttl.compute()
            def work():
                for _ in range(rows):
                    with src.wait() as a, dst.reserve() as b:
                        b.store(ttl.math.exp(a))
            @ttl.datamovement()
            def save():
                for i in range(rows):
                    with dst.wait() as b:
                        ttl.copy(b, y[i, 0]).wait()
        body.__name__ = body.__qualname__ = name
        return ttl.operation(grid=grid)(body)

    def tensors(rows):
        return [ttnn.zeros((32 * rows, 32), ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for _ in "xy"]

    operation("long", (1, 1), 24)(*tensors(24))
    short, (x, y) = operation("short", (1, 1), 4), tensors(4)
    for _ in range(12):
        short(x, y)
    x, y = tensors(16)
    operation("crowded", (2, 2), 16)(x, y)
"""
READ, WAIT, STORE, WRITE = 12, 16, 17, 22


def profiled(browser, folder, *flags):
    workspace = Workspace(folder)
    workspace.program(PROGRAM, "--auto-profile", *flags)
    with viewing(browser, workspace, workspace.logs) as viewer:
        yield viewer, workspace.trace_json("lines", "--launches", "all")


@pytest.fixture(scope="module")
def exact(browser, tmp_path_factory):
    yield from profiled(browser, tmp_path_factory.mktemp("exact"))


@pytest.fixture(scope="module")
def counters(browser, tmp_path_factory):
    yield from profiled(browser, tmp_path_factory.mktemp("counters"), "--probes", "counters")


@pytest.fixture(params=["exact", "counters"])
def either(request):
    return request.getfixturevalue(request.param)


def test_operations_by_total_time_lead_to_the_commands_lines(either):
    viewer, report = either
    page, rows = viewer.open("/kernel"), viewer.rows("Operations")
    assert report["operations"][0]["name"] == "short"
    expect(rows).to_have_count(3)
    for row, its in zip(rows.all(), report["operations"], strict=True):
        expect(row.get_by_role("gridcell")).to_contain_text(
            [its["name"], str(its["launches"]), f"{its['cycles']:,}", its["verdict"]]
        )
        expect(row).to_contain_text(f"{its['percent']:.1f}%")
    expect(page.get_by_role("heading", level=1)).to_have_text("short")
    expect(page.get_by_text("Launch 2 of 14")).to_be_visible()

    for name, launch in [("long", 1), ("short", 2), ("crowded", 14)]:
        rows.filter(has_text=name).get_by_role("gridcell").first.click()
        expect(page.get_by_text(f"Launch {launch} of 14")).to_be_visible()
        expect_lines_of(viewer, report["programs"][launch - 1])
        page.go_back()


def test_a_stall_names_its_cause_and_leads_to_the_line_that_ends_it(exact):
    viewer, report = exact
    viewer.open("/kernel", launch=1)
    [waiting] = [line for line in report["programs"][0]["compute"] if line["line"] == WAIT]
    [stall] = [stall for stall in waiting["stalls"] if stall["cause"] == "input"]
    line = source_line(viewer, "work", WAIT)
    expect(line).to_contain_text(f"waits for src, filled by load line {READ - 1}")
    line.get_by_test_id("costs").click()
    expect(line).to_contain_text(f"Waits {stall['cycles']:,} cycles for src")
    line.get_by_role("button", name="load line").click()
    expect(source_line(viewer, "load", READ - 1)).to_have_attribute("aria-current", "true")


def test_duplicates_and_races_lead_to_their_lines(exact):
    viewer, _ = exact
    page = viewer.open("/kernel", launch=1)
    viewer.answer.get_by_role("button", name="launch 14").click()
    expect(viewer.answer).to_contain_text(f"Several nodes write a part of y at save line {WRITE}.")
    advice = viewer.answer.locator("dd", has_text="All nodes do the same work")
    advice.get_by_role("button", name=f"line {WRITE}").click()
    write = source_line(viewer, "save", WRITE)
    expect(write).to_have_attribute("aria-current", "true")
    expect(write).to_contain_text("racey is written 4.0\N{MULTIPLICATION SIGN}")

    # Each of the four nodes copies all 16 tiles of 2 KiB.
    viewer.answer.get_by_role("button", name="The cure").click()
    expect(viewer.section("Races")).to_contain_text("Give each node its own part")
    x = viewer.section("Traffic by tensor").locator("tbody tr").first
    expect(x.locator("td")).to_have_text(
        [
            re.compile("^x 512.32 bfloat16"),
            "DRAM",
            "32.0 KiB",
            re.compile(r"4\.0. 128 KiB"),
            "",
            "4",
            f"load line {READ}",
            "",
        ]
    )
    x.get_by_role("button").click()
    expect(source_line(viewer, "load", READ)).to_have_attribute("aria-current", "true")
    page.get_by_role("button", name="Operations", exact=True).click()
    expect(viewer.rows("Operations").filter(has_text="race")).to_contain_text("crowded")


def test_the_selected_lines_figures_are_in_view_in_a_small_window(either):
    viewer, _ = either
    for thread, number in [("save", WRITE), ("work", WAIT), ("work", STORE)]:
        viewer.open("/kernel", launch=14, thread=thread, line=number)
        expect(viewer.section("Generated C++").locator("[aria-current]").first).to_be_visible()
        expect(source_line(viewer, thread, number)).to_be_in_viewport(ratio=0.99)
        pane = viewer.section("Source")
        assert pane.evaluate("pane => pane.scrollWidth - pane.clientWidth") == 0
