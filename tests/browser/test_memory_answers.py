"""What all the memory pages say of views, of several failures and of a range of operations."""

import re

from playwright.sync_api import expect

from harness.layer_report import X, layer
from harness.memory_reports import DRAM, L1_BASE, L1_END, Report, function

BANK = L1_END - L1_BASE
IS_WHOLE = """place => {
    const [own, cell] = [place, place.closest("[role=gridcell], td, section")].map(
        (it) => it.getBoundingClientRect());
    const file = place.querySelector("span");
    return own.right <= cell.right && own.bottom <= cell.bottom
        && file.scrollWidth <= file.clientWidth;
}"""


def refusal(memory, wanted, bank, held):
    return (
        f"Out of Memory: Not enough space to allocate {64 * wanted} B {memory} buffer across 64 "
        f"banks, where each bank needs to store {wanted} B, but bank size is {bank} B "
        f"(allocated: {held} B, free: {bank - held} B, largest free block: {bank - held} B)."
    )


def test_a_tensor_is_made_and_read_through_its_views(view, workspace):
    """Tensor 2 is tensor 1 after a reshape that the report does not record."""
    report = Report()
    report.operation("Embed", [], [report.tensor(1, 1_400_000, 2_000)], function("Embed"))
    del report.live[report.tensor(2, 1_400_000, 2_000)]
    report.operation("Shard", [2], [report.tensor(3, 1_300_000, 2_000)], function("Shard"))
    report.operation("Sum", [2, 3], graph=function("Sum"), frees=[1, 3])
    viewer = view(report.save(workspace.folder / "run"))

    page = viewer.open("/operations/1", tensor=1)
    cells = viewer.section("Inputs and outputs").locator("tbody tr").first.get_by_role("cell")
    expect(cells.last).to_have_text("as a view by 2 Shard, 3 Sum")
    cells.get_by_role("link", name="2 Shard").click()
    expect(cells.nth(-2)).to_have_text("in 1 Embed")
    expect(viewer.rows("Buffers and gaps").filter(has_text="1 Embed")).to_contain_text("tensor 2")

    page.keyboard.press("5")
    expect(viewer.rows("Tensors").first).to_contain_text("0 + 23 Sum")
    expect(viewer.section("Consumers of its views").get_by_role("link")).to_have_text(
        ["2 Shard", "3 Sum"]
    )
    viewer.section("Sharing its buffer").get_by_role("link").click()
    expect(viewer.section("Producers").get_by_role("link")).to_have_text("1 Embed")
    page.keyboard.press("7")
    expect(viewer.section("Followed tensor")).to_contain_text(re.compile("Written by1 Taken by2 3"))
    viewer.open("/operations", tensor=1, touching=1)
    expect(viewer.rows("Operations")).to_contain_text(["Embed", "Shard", "Sum"])

    detail = workspace.trace_json("memory", "--path", "run", "--op", "2")
    assert detail["views"]["2"] == {"allocated_by": 1, "view_consumers": []}
    assert "2 and 3 as a view" in workspace.trace("memory", "--path", "run", "--op", "1").stdout


def test_the_failure_that_ended_the_program_comes_first_with_its_line(view, workspace):
    report = Report(devices=(0, 1))
    report.operation("ttnn.ones", [], [report.tensor(1, L1_END - 900_000, 900_000)], line=1)
    report.operation("ttnn.add", [], line=2, error=refusal("L1", 600_000, BANK, 900_000))
    report.operation("ttnn.add", [], [report.tensor(2, 64, 700, DRAM, device=1)], line=3)
    report.operation("ttnn.concat", [2], line=4, error=refusal("DRAM", 2_000, 1_000, 700))
    report.deallocate(1)
    viewer = view(report.save(workspace.folder / "run"))

    page = viewer.open("/overview")
    fatal, caught = (page.get_by_test_id("failure").nth(at) for at in (0, 1))
    expect(fatal).to_contain_text(re.compile("operation 4 .*Cure.*the call at model.py:4"))
    expect(fatal).not_to_contain_text("went on")
    expect(caught).to_contain_text(re.compile("operation 2 .*went on.*the call at model.py:2"))
    page.keyboard.press("6")
    expect(viewer.answer).to_contain_text(re.compile("DRAM of device 1 .*4 ttnn.concat failed\\."))
    expect(viewer.section("To make room")).to_contain_text("model.py:4")
    page.get_by_role("button", name="L1 of device 0").click()
    expect(viewer.answer).to_contain_text("2 ttnn.add failed, and the program went on.")

    page.keyboard.press("4")
    expect(fatal).to_contain_text("operation 4 ")
    page.get_by_role("link", name="1 other allocation failed too").click()
    expect(viewer.rows("Operations")).to_have_count(2)
    fatal.get_by_role("link").click()
    expect(viewer.answer).to_contain_text("On device 1")
    expect(page.get_by_role("button", name="DRAM", pressed=True)).to_be_visible()

    viewer.open("/buffers", last=3)
    expect(viewer.answer).to_contain_text("2 ttnn.add failed")
    expect(viewer.answer).not_to_contain_text("DRAM")


def test_in_a_range_the_advice_and_the_lists_agree(view, workspace):
    viewer = view(layer().save(workspace.folder / "run"))
    # Both tensors in L1 go idle only after this range.
    page = viewer.open("/buffers", last=2, only="late", tensor=X)
    expect(viewer.rows("Buffers")).to_have_count(2)
    expect(viewer.section("What to free")).to_contain_text(
        "2 tensors. Freeing all leaves the peak in this range as it is."
    )
    page.keyboard.press("5")
    expect(viewer.answer).to_contain_text("Freeing all leaves the peak in this range as it is.")
    expect(page.get_by_test_id("advice")).to_contain_text("leaves the L1 peak in this range as")

    report = Report()
    report.operation("ttnn.ones", [], [report.tensor(id, 200_000 * id, 500) for id in (1, 2)])
    report.operation("ttnn.add", [1, 2])
    report.deallocate(1)
    report.deallocate(2)
    viewer = view(report.save(workspace.folder / "prompt"))
    page = viewer.open("/buffers", first=3)
    expect(viewer.section("What to free")).to_contain_text("No tensor stays in L1 in this range")
    expect(page.get_by_role("table", name="Kinds").get_by_role("row")).to_contain_text(
        ["needed later500 B", "inputs and outputs500 B"]
    )
    expect(page.get_by_test_id("usage-legend")).not_to_contain_text("past last use")


def test_a_new_range_drops_the_zoom_and_leads_to_what_it_leaves_out(view, workspace):
    viewer = view(layer().save(workspace.folder / "run"))
    page = viewer.open("/buffers", x="0_2", y="0_5000")
    expect(page.get_by_role("button", name="Fit")).to_be_enabled()
    page.get_by_label("First operation").fill("3")
    page.keyboard.press("Enter")
    expect(viewer.answer).to_contain_text("in this range")
    expect(page.get_by_role("button", name="Fit")).to_be_disabled()

    viewer.open("/graph", first=3, op=3, view="100_50_1")
    viewer.section("Inputs").get_by_role("button", name=re.compile("^2 sum")).click()
    outside = page.get_by_test_id("outside")
    expect(outside).to_contain_text("Operation 2 lies outside the range.")
    page.keyboard.press("o")
    for name in ["List", "Buffers"]:
        viewer.answer.get_by_role("link", name=name).click()
        expect(page).to_have_url(re.compile("op=2"))
        expect(outside).to_be_visible()
        page.go_back()
    page.go_back()
    expect(viewer.section("Operation")).to_be_visible()
    outside.get_by_role("button").click()
    expect(viewer.section("Operation")).to_contain_text("2 ttnn.sum")
    assert (viewer.params()["first"], viewer.params().get("view")) == ("2", None)


def test_the_line_to_free_at_is_whole_in_a_small_window(view, workspace):
    report = Report()
    report.operation("ttnn.ones", [], [report.tensor(1, 1_400_000, 9_000)], line=1)
    reader = report.operation("ttnn.transformer.split_query_key_value_and_split_heads", [1])
    report.add("stack_traces", reader, '  File "tt/llama_attention.py", line 1234, in f\n    g()\n')
    report.operation("ttnn.ones", [], [report.tensor(2, 1_300_000, 9_000)], line=3)
    viewer = view(report.save(workspace.folder / "run"), size=(1280, 800))
    for path, table in [
        ("/buffers", "Buffers"),
        ("/tensors", "Tensors"),
        ("/operations/3", "Buffers and gaps"),
    ]:
        page = viewer.open(path, tensor=1)
        place = viewer.rows(table).get_by_test_id("place").filter(has_text="attention.py:1234")
        expect(place).to_be_in_viewport()
        assert place.evaluate(IS_WHOLE), path
        if path != "/operations/3":
            advice = page.get_by_role("complementary").get_by_text("Free it after")
            expect(advice).to_be_in_viewport(ratio=1)
