"""The memory pages on several devices and ranks, and beside the command's figures."""

import re

import pytest
from playwright.sync_api import expect

from harness import clusters
from harness.memory_pages import compare_pages
from harness.mesh_report import mesh

N300 = {0: {"at": [0, 0, 0, 0], "mmio": 0}, 1: {"at": [1, 0, 0, 0]}}


@pytest.fixture
def viewer(view, workspace):
    folder = mesh(workspace.folder / "run")
    for rank in (0, 1):
        name = f"cluster_descriptor_{rank + 1}_of_2.yaml"
        clusters.write(folder / name, N300, [(0, 8, 1, 0)], first_id=100 * (rank + 1))
    return view(folder)


def column(viewer, table, index):
    return viewer.rows(table).locator(f"[role=gridcell]:nth-last-child({-index})")


def test_the_pages_have_the_figures_of_the_command_on_the_emulator(view, emulator_run):
    compare_pages(view(emulator_run.folder), emulator_run, emulator_run.folder)


def test_the_pages_have_the_figures_of_the_command_on_each_rank(viewer, workspace):
    for rank in (None, 0):
        compare_pages(viewer, workspace, "run", rank)


def test_each_figure_says_which_device_it_is_of(viewer):
    page = viewer.open("/overview")
    expect(page.get_by_role("link", name="L1 peak")).to_contain_text("of device 1")
    # Device 0 would still hold 520,000 B.
    expect(viewer.section("What fills L1")).to_contain_text("takes 30,000 B off the L1 peak.")
    page.get_by_role("link", name="L1 peak").click()
    expect(viewer.section("What to free")).to_contain_text("50,000 B off the L1 peak of device 1.")
    page.get_by_label("Device", exact=True).select_option("0")
    expect(viewer.section("What to free")).to_contain_text("220,000 B off the L1 peak of device 0.")

    page.get_by_role("navigation", name="Pages").get_by_role("link", name="Operations").click()
    expect(viewer.answer).to_contain_text("L1 of device 0 is fullest in 4 ttnn.add at 520,000 B")
    expect(column(viewer, "Operations", -2).nth(2)).to_have_text("977 KiB")
    page.get_by_label("Device", exact=True).select_option(label="The fullest device")
    expect(viewer.answer).to_contain_text("L1 of device 1 is fullest in 4 ttnn.add at 550,000 B")
    expect(column(viewer, "Operations", -2).nth(2)).to_have_text("4.77 MiB")
    viewer.rows("Operations").get_by_role("link", name="ttnn.zeros").click()
    expect(viewer.answer).to_contain_text("On device 0, L1 reaches 300,000 B")


def test_another_rank_replaces_every_page_but_the_cluster(viewer):
    page = viewer.open("/graph", op=5, tensor=7)
    expect(viewer.answer).to_contain_text("6 operations")
    page.get_by_label("Rank").select_option("0")
    expect(viewer.answer).to_contain_text("2 operations")
    expect(page.get_by_role("alert")).to_have_count(0)

    tabs = page.get_by_role("navigation", name="Pages")
    tabs.get_by_role("link", name="Topology").click()
    expect(viewer.answer).to_contain_text("4 Wormhole chips in 2 hosts")
    tabs.get_by_role("link", name="Tensors").click()
    expect(viewer.answer).to_contain_text("2 tensors: 2 in L1.")
    viewer.rows("Tensors").last.get_by_role("gridcell").first.click()
    expect(viewer.section("Tensor 2")).to_contain_text("Device5")

    viewer.open("/operations/6", rank=1)
    expect(viewer.answer).to_contain_text("6 ttnn.sum")
    viewer.expects_refusals = True
    page.get_by_label("Rank").select_option("0")
    page.get_by_role("link", name="See the operations").click()
    expect(viewer.answer).to_contain_text(re.compile("2 operations.*device 5.* 9,000 B"))
