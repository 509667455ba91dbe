"""The Kernel and Timeline pages on a card's log of four chips, with 64 nodes each."""

import re

import pytest
from playwright.sync_api import expect

from harness.browser import viewing
from harness.commands import Workspace
from harness.kernel_page import expect_lines_of
from harness.logs import kernel, write_log, zone

NODES = [(x, y) for x in (1, 2, 3, 4, 6, 7, 8, 9) for y in (1, 2, 3, 4, 5, 7, 8, 9)]
SLOW = {"chip": 2, "node": (8, 7)}
PROGRAM = """
    def read():
        with a.reserve() as block:
            tx = ttl.copy(x[i], block)
            tx.wait()
    def compute():
        with a.wait() as block:
            out.store(block * block)
"""


def card_log(workspace):
    """Two programs in turn on each chip. Their reads take 400 and 800 cycles, 10 more a chip."""
    rows = []
    for chip, program, node in ((c, p, n) for c in range(4) for p in (1, 2) for n in NODES):
        where = {"chip": chip, "node": node, "launch": 1024 * program + chip}
        wait = 5000 if program == 2 and SLOW.items() <= where.items() else 400 * program + 10 * chip
        threads = {
            "NCRISC": [("read_L3", 50), *[("read_L4", wait // program)] * program],
            "TRISC_0": [("compute_L6_cb_wait", 50 + wait), ("compute_L7", 100)],
        }
        for risc, zones in threads.items():
            time = start = 10**9 * (4 - chip) + 100_000 * program
            inside = []
            for name, cycles in zones:
                inside += zone(name, time, cycles, risc=risc, **where)
                time += cycles
            rows += kernel(start, time - start, inside, risc=risc, **where)
    write_log(workspace.logs, rows)
    return workspace.write(workspace.logs / "program.py", PROGRAM)


@pytest.fixture(scope="module")
def card(browser, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("card"))
    source = card_log(workspace)
    with viewing(browser, workspace, workspace.logs) as viewer:
        yield viewer, workspace.trace_json("lines", "--launches", "all", "--source", source)


def test_the_slow_node_of_the_slow_chip_is_found_from_the_operations(card):
    viewer, report = card
    page, rows = viewer.open("/kernel"), viewer.rows("Operations")
    # A launch is its read and 150 cycles: 950, 960, 5,150 and 980; then 550 to 580.
    expect(rows).to_contain_text(["8,040", "2,260"])
    assert [its["cycles"] for its in report["operations"]] == [8040, 2260]
    expect(viewer.answer).to_contain_text(re.compile("950 cycles.*chip 0"))
    rows.first.get_by_role("button", name="the slowest, 7").click()
    expect(viewer.answer).to_contain_text(re.compile("5,150 cycles .* on 64 nodes.*chip 2"))
    expect(viewer.answer.get_by_text("Slow, at 5.")).to_be_visible()
    expect(viewer.answer).not_to_contain_text("modelled")
    expect_lines_of(viewer, report["programs"][6])

    page.get_by_role("button", name="Nodes", exact=True).click()
    slowest = viewer.rows("Nodes").first.get_by_role("gridcell")
    expect(slowest).to_have_text(["(8,7)", "5,050", "5,150"])
    expect(page.get_by_label("Heat map of the nodes").locator("[data-node] text")).to_have_count(64)
    page.get_by_role("button", name="Tensors", exact=True).click()
    expect(page.get_by_text("do not say which tensor each line copies")).to_be_visible()


def test_a_launch_keeps_its_number_and_chip_on_the_timeline(card):
    viewer, _ = card
    page = viewer.open("/timeline", launch=7, search="read_L4")
    launch, node = (
        page.get_by_label(name, exact=True).locator("option:checked")
        for name in ("Launch", "Go to node")
    )
    expect(viewer.answer).to_contain_text("on 256 nodes of 4 chips, in 8 launches")
    expect(launch).to_have_text("7. ID 2050 · chip 2 · 5.16 µs")
    expect(node).to_have_text("Chip 2 (1,1)")
    viewer.answer.get_by_role("button", name="Chip 2 (8,7)").click()
    expect(node).to_have_text("Chip 2 (8,7)")
    expect(page.get_by_text("768 matches")).to_be_visible()
    page.get_by_role("button", name="Longest").click()
    selected = viewer.section("Selected zone")
    expect(selected).to_contain_text(re.compile(r"2,500 cycles.*Chip 2 \(8,7\).*Launch 7: ID 2050"))

    selected.get_by_role("button", name="Launch 7").click()
    page.get_by_label("Go to node").select_option(label="Chip 3 (1,1)")
    expect(launch).to_contain_text("8. ID 2051 · chip 3")
    page.get_by_role("link", name="Kernel").click()
    expect(viewer.answer).to_contain_text(re.compile("980 cycles .* on 64 nodes.*chip 3"))
