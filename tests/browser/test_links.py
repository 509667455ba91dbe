"""What links, tabs and keys carry from page to page."""

import re

from playwright.sync_api import expect

from harness.mesh_report import mesh


def tab(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def expect_bank(page, path, memory, device):
    expect(page).to_have_url(re.compile(rf"{path}\?"))
    chosen = page.get_by_role("group", name="Memory", exact=True).locator("[aria-pressed=true]")
    expect(chosen).to_have_text(memory)
    expect(page.get_by_label("Device", exact=True)).to_have_value(str(device))


def test_the_memory_and_device_go_along_with_every_link_and_key(view, workspace):
    viewer = view(mesh(workspace.folder / "run"))
    # The address names no device. In operation 2, device 1 has the fuller DRAM and 0 the fuller L1.
    page = viewer.open("/buffers", memory="dram")
    viewer.answer.get_by_role("link", name="2 ttnn.zeros").click()
    expect_bank(page, "/operations/2", "DRAM", 1)
    page.keyboard.press("n")
    expect(viewer.answer).to_contain_text("3 ttnn.exp")
    page.get_by_label("Device", exact=True).select_option("0")
    viewer.answer.get_by_role("link", name="Graph").click()
    expect(viewer.section("Operation")).to_contain_text("3 ttnn.exp")
    page.keyboard.press("o")
    expect_bank(page, "/operations/3", "DRAM", 0)
    tab(page, "Tensors")
    expect(viewer.rows("Tensors")).to_have_count(7)
    page.keyboard.press("6")
    expect_bank(page, "/buffers", "DRAM", 0)
    page.get_by_role("button", name="L1", exact=True).click()
    expect(page.get_by_test_id("planes")).to_have_attribute("aria-busy", "false")
    chart = page.get_by_label("Usage over time")
    chart.click(position={"x": chart.bounding_box()["width"] - 20, "y": 30})
    expect_bank(page, "/operations/6", "L1", 0)


def test_a_link_about_one_bank_opens_that_whatever_was_chosen(view, workspace):
    viewer = view(mesh(workspace.folder / "run"))
    page = viewer.open("/overview", memory="dram", device=1)
    viewer.section("What fills L1").get_by_role("link", name="1 ones").click()
    expect_bank(page, "/operations/1", "L1", 0)
    viewer.open("/overview", memory="l1", device=0)
    page.get_by_role("link", name=re.compile("^DRAM peak")).click()
    expect_bank(page, "/buffers", "DRAM", 1)

    viewer.open("/tensors", tensor=3, memory="l1", device=0)
    viewer.section("Producers").get_by_role("link").click()
    expect_bank(page, "/operations/2", "DRAM", 1)
    page.go_back()
    page.get_by_role("link", name="Show on the buffer map").click()
    expect_bank(page, "/buffers", "DRAM", 1)

    # The other host has no device 1, and its tensor 3 would be another.
    page.get_by_label("Rank").select_option("0")
    expect_bank(page, "/buffers", "L1", 5)
    expect(page.get_by_test_id("followed")).to_have_count(0)


def test_the_launch_goes_along_however_it_was_named(view, emulator_run):
    viewer = view(emulator_run.folder)
    rows = viewer.api("performance/rows", ignore_signposts="true")["rows"]
    ids = [row["id"] for row in rows]
    launches = {id: viewer.api("kernel/recorded", row=id)["launch"] for id in ids}
    (row, first), *_, (_, last) = [(id, it["launch"]) for id, it in launches.items() if it]
    assert first != last

    page = viewer.open("/kernel", launch=last)
    for name in ["Buffers", "Timeline", "NPE", "Performance"]:
        tab(page, name)
        expect(page).to_have_url(re.compile(rf"/{name.lower()}\?.*launch={last}\b"))
    viewer.open("/performance", launch=last, row=row)
    expect(page.get_by_role("complementary").get_by_role("link", name="Kernel")).to_be_visible()
    page.keyboard.press("2")
    expect(page).to_have_url(re.compile(rf"/kernel\?.*launch={first}\b"))
