import re

from playwright.sync_api import expect

from harness import EXAMPLES, ops_csv
from harness.browser import MARKUP
from harness.memory_reports import DRAM, L1_END, Report, function

KIB = 1024


def model(folder):
    """Tensor 1 idles through operation 3, where L1 holds 100 + 200 + 300 KiB."""
    report = Report()
    report.tensor(9, 4096, 2048 * KIB, DRAM)
    steps = [("Embed", 100, 9), ("Matmul", 200, 1), (MARKUP, 300, 2)]
    top = L1_END
    for id, (name, size, source) in enumerate(steps, 1):
        top -= size * KIB
        made = report.tensor(id, top, size * KIB)
        report.operation(name, [source], [made], graph=function(name), line=10 * id)
    report.deallocate(1)
    report.operation("Sum", [3], frees=[2, 3], error=f"no {MARKUP}", line=50)
    report.save(folder)
    times = [("Embed", 5_000), ("Matmul", 70_000), (MARKUP, 25_000)]
    ops_csv.write(folder / "ops_perf_results.csv", [ops_csv.op(*row) for row in times])
    return folder


def figure(page, name):
    return page.get_by_role("link", name=re.compile(f"^{name}"))


def test_the_overview_gives_the_answers_and_leads_to_their_pages(view, workspace):
    viewer = view(model(workspace.folder / "model"))
    page = viewer.open()
    expect(viewer.answer).to_have_text("model")
    expect(figure(page, "L1 peak")).to_contain_text("600 KiB")
    expect(figure(page, "L1 peak")).to_contain_text(f"in operation 3 {MARKUP}")
    expect(figure(page, "DRAM peak")).to_contain_text("2.00 MiB")
    expect(figure(page, "Device time")).to_contain_text("100 µs")
    expect(viewer.section("Slowest ops").locator("tr")).to_contain_text(["70.0", MARKUP, "5.00"])
    memory = viewer.section("What fills L1")
    expect(memory).to_contain_text("past last use 100 KiB")
    expect(memory).to_contain_text("after 2 Matmul model.py:20.That takes 102,400 B off the L1")
    expect(page.get_by_test_id("error")).to_contain_text(f"operation 5 Sum no {MARKUP}")
    expect(viewer.section("Files")).to_contain_text("3 of 3 linked")
    expect(viewer.section("Files")).to_contain_text("Missing. Run ttlc --auto-profile")

    memory.get_by_role("link", name="tensor 1").click()
    expect(page).to_have_url(re.compile("/tensors"))
    page.get_by_role("link", name="Buffers", exact=True).click()
    expect(page.get_by_test_id("followed")).to_contain_text("Tensor 1")
    page.go_back()
    page.go_back()
    expect(figure(page, "L1 peak")).to_be_visible()
    expect(page.get_by_test_id("followed")).to_have_count(0)


def test_a_range_narrows_it_and_the_address_holds_all_but_the_token(view, workspace):
    viewer = view(model(workspace.folder / "model"))
    page = viewer.open()
    page.get_by_label("Last operation").fill("2")
    page.keyboard.press("Enter")
    expect(figure(page, "L1 peak")).to_contain_text("300 KiB")
    page.reload()
    expect(figure(page, "Device time")).to_contain_text("75.0 µs")
    assert set(viewer.params()) == {"report", "last"}

    page.keyboard.press("t")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Light or dark")
    page.keyboard.press("Escape")
    page.keyboard.press("2")
    expect(page.get_by_text("This report has no device log")).to_be_visible()
    viewer.open("/overview", report="gone")
    expect(page.get_by_text("is not open here")).to_be_visible()


def test_the_theme_follows_the_systems_until_the_user_chooses(view, workspace):
    page = view(model(workspace.folder / "model")).open()
    html = page.locator("html")
    for key, scheme in zip("1414", ["dark", "light"] * 2, strict=True):
        # The key opens another page, which renders as the system changes.
        page.keyboard.press(key)
        page.emulate_media(color_scheme=scheme)
        expect(html).to_have_attribute("data-theme", scheme)
    page.keyboard.press("t")
    page.reload()
    expect(html).to_have_attribute("data-theme", "dark")


def test_a_damaged_file_costs_only_its_own_figures(view, workspace):
    folder = model(workspace.folder / "model")
    database = folder / "db.sqlite"
    database.write_bytes(database.read_bytes()[:5000])
    viewer = view(folder)
    viewer.expects_refusals = True
    page = viewer.open()
    expect(page.get_by_role("alert")).to_contain_text("db.sqlite is cut off")
    expect(figure(page, "Device time")).to_contain_text("100 µs")


def test_an_emulator_run_is_marked_and_its_slowest_line_is_a_link(view, emulator_run):
    viewer = view(emulator_run.folder)
    page = viewer.open()
    expect(viewer.answer).to_contain_text("modelled")
    hottest = viewer.section("Slowest lines").locator("tr").first
    line = int(hottest.get_by_role("link").inner_text().removeprefix("memory.py:"))
    source = (EXAMPLES / "memory.py").read_text().splitlines()
    expect(hottest).to_contain_text(source[line - 1].strip())
    hottest.get_by_role("link").click()
    expect(page).to_have_url(re.compile(rf"/kernel\?.*line={line}"))
