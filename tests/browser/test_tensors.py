"""The Tensors page, on reports whose figures are worked out by hand."""

import re

from playwright.sync_api import expect

from harness.browser import MARKUP
from harness.layer_report import ON_HOST, RESULT, VIEW, WEIGHT, X, Y, Z, layer
from harness.memory_reports import DRAM, Report


def expect_listed(viewer, *ids):
    cells = viewer.rows("Tensors").locator("[role=gridcell]:first-child")
    expect(cells).to_have_text([str(id) for id in ids])


def test_the_table_is_filtered_and_sorted(view, workspace):
    viewer = view(layer().save(workspace.folder / "run"))
    page = viewer.open("/tensors")
    expect(viewer.answer).to_contain_text(
        "7 tensors: 5 in L1, 1 in DRAM, 1 on the host. Golden check: 1 of 2 failed. "
        "3 kept past the last use. Freeing all takes 30,000 B off the L1 peak."
    )
    expect_listed(viewer, WEIGHT, X, Y, Z, VIEW, RESULT, ON_HOST)
    row = viewer.rows("Tensors").nth(1)
    expect(row.get_by_role("gridcell")).to_have_text(
        [
            *(str(X), "[32, 64]", "bfloat16", "L1 height-sharded", "0x155cc0", "29.3 KiB"),
            *("1 from_torch model.py:101", "2", f"2 sum{MARKUP} model.py:102"),
            *("", "1", ""),
        ]
    )
    expect(row.get_by_role("img")).to_have_accessible_name(
        "Held in operations 1 to 4; idle for 1 operation"
    )
    expect(viewer.rows("Tensors").last).to_contain_text(f"{MARKUP}float32Host\u2013\u2013")

    # What is unknown comes last either way.
    for title, order in [
        ("Size", [X, Z, VIEW, WEIGHT, RESULT, Y, ON_HOST]),
        ("Size", [Y, RESULT, WEIGHT, Z, VIEW, X, ON_HOST]),
        ("PCC", [Y, RESULT, WEIGHT, X, Z, VIEW, ON_HOST]),
        ("Last consumer", [ON_HOST, WEIGHT, X, Y, Z, VIEW, RESULT]),
        ("Idle", [WEIGHT, Y, X, Z, VIEW, RESULT, ON_HOST]),
    ]:
        page.get_by_role("button", name=title, exact=True).click()
        expect_listed(viewer, *order)

    page.get_by_label("Late deallocation (3)").click()
    expect_listed(viewer, WEIGHT, Y, X)
    page.get_by_label("Buffer type").select_option(label="L1 (5)")
    expect_listed(viewer, Y, X)
    page.get_by_label("Layout").select_option(label="Height (1)")
    page.reload()
    expect_listed(viewer, X)
    viewer.open("/tensors", failed=1)
    expect(viewer.rows("Tensors")).to_contain_text(["✗ 0.50000"])
    viewer.open("/tensors", first=5, last=5)
    expect_listed(viewer, WEIGHT, Y, Z, VIEW)
    expect(viewer.answer).to_contain_text("4 tensors of 7 in this range")
    page.get_by_role("searchbox").fill("EXP 0x14c080")
    expect_listed(viewer, Z, VIEW)


def test_the_panel_tells_the_followed_tensors_life(view, workspace):
    viewer = view(layer().save(workspace.folder / "run"))
    page = viewer.open("/tensors")
    viewer.rows("Tensors").nth(1).get_by_text("[32, 64]").click()
    expect(viewer.section(f"Tensor {X}")).to_contain_text(
        "Shard32 \u00d7 64, column-majorCores(0,0)\u2013(7,3)"
        "Size30,000 B a coreAddress0x155cc0 (1,400,000)"
    )
    expect(page.get_by_test_id("advice")).to_have_text(
        f"Free it after 2 ttnn.sum{MARKUP} model.py:102.f()That takes 30,000 B off the L1 peak."
    )
    expect(viewer.section("Producers")).to_contain_text("1 ttnn.from_torch model.py:101f()")
    expect(viewer.section("Consumers").get_by_role("link")).to_have_text(
        [f"2 ttnn.sum{MARKUP}", "4 ttnn.deallocate"]
    )
    viewer.section("Next use of its address").get_by_role("link", name="tensor").click()
    expect(viewer.section(f"Tensor {RESULT}")).to_contain_text("✗ 0.50000 wanted 0.99")
    page.go_back()
    page.get_by_role("link", name="Show on the buffer map").click()
    expect(viewer.rows("Buffers").first).to_have_attribute("data-mark", "followed")

    viewer.open("/tensors", tensor=Y)
    expect(page.get_by_test_id("advice")).to_contain_text("it does not lie idle in operation 3")
    # The view is read to the end, so the buffer is not idle after this tensor's last consumer.
    viewer.open("/tensors", tensor=Z, late=1)
    expect(viewer.section("Sharing its buffer")).to_contain_text(f"tensor {VIEW}")
    expect(page.get_by_test_id("advice")).to_have_count(0)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("[data-mark=followed]")).to_contain_text(str(Z))

    viewer.expects_refusals = True
    viewer.open("/tensors", tensor=999)
    expect(page.get_by_role("alert")).to_have_text("This report has no tensor 999.")


def test_a_tensor_far_down_a_model_of_many_layers(view, workspace):
    report = Report()
    weight = report.tensor(1, 64, 4_096, DRAM)
    for id in range(10, 1_010, 10):
        x = report.tensor(id, 1_400_000, 30_000)
        report.operation("ttnn.from_torch", outputs=[x], line=1)
        y = report.tensor(id + 1, 1_300_000, 1_000)
        report.operation("ttnn.linear", [x, weight], [y], line=2)
        z = report.tensor(id + 2, 1_200_000, 20_000)
        report.operation("ttnn.repeat", [y], [z], line=3)
        for tensor in (x, y, z):
            report.deallocate(tensor)
    viewer = view(report.save(workspace.folder / "run"))
    page = viewer.open("/tensors", tensor=900)
    followed = page.locator("[data-mark=followed]")
    expect(followed).to_be_in_viewport()
    expect(followed).to_have_attribute("aria-rowindex", str(2 + 3 * 89))
    # Without x a repeat needs 21,000 B, and a linear's 31,000 B become the peak.
    expect(page.get_by_test_id("advice")).to_contain_text(
        re.compile("Free it and 99 alike after.*20,000 B off the L1 peak. This one alone leaves")
    )

    page.get_by_label("High consumers (1)").click()
    expect_listed(viewer, weight)
    page.get_by_role("grid").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(viewer.section("Consumers")).to_contain_text("60 more operations")
    expect(viewer.section("Consumers").get_by_role("link").last).to_have_text("596 ttnn.linear")
