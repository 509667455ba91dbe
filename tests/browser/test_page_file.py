"""`ttl-trace export --format html`: one page in one file, with no server and no network."""

import base64
import gzip
import re
import shutil

import pytest
from playwright.sync_api import expect

from harness import EXAMPLES, ops_csv
from harness.browser import MARKUP, expect_figure
from harness.ops_csv import matmul, op, signpost, tensor
from harness.page_file import by_test_id, click, first_rows, opened, twins

HOSTILE = f"</script>{MARKUP}"
OPS, TIME = first_rows("Ops"), by_test_id("Device time")


def model(passes=3):
    """A pass takes 2 x (100 + 60) us in its blocks, and 10 us times its number before them."""
    rows = []
    for number in range(1, passes + 1):
        cells = {"cache_hit": number > 1}
        block = [
            signpost("block start"),
            matmul(1024, 1024, 1024, 100_000, program=2, **cells),
            op(HOSTILE, 60_000, [tensor(512, 128)], [tensor(512, 128)], program=3, **cells),
            signpost("block end"),
        ]
        rows += [op("Embeddings", 10_000 * number, program=1, **cells), *block, *block]
    return rows


def export(workspace, *flags, **options):
    return workspace.trace("export", "--format", "html", "-o", "page.html", *flags, **options)


def test_the_performance_page_does_in_a_file_what_it_does_on_the_server(browser, workspace):
    csv = workspace.folder / "run" / ops_csv.NAME
    ops_csv.write(csv, model())
    with twins(browser, workspace, csv.parent, "performance") as both:
        page, matched = both.file.page, by_test_id("matched")
        both.do(lambda page: None, OPS, TIME)
        expect_figure(TIME(both.file), workspace.trace_json("ops", csv)["totals"]["device_time_us"])
        both.do(click("button", "1 compiling"), OPS, TIME)
        expect(TIME(both.file)).to_have_text("Device time 330 µs in 5 ops")
        both.do(lambda page: page.go_back(), OPS, TIME)
        both.do(click("button", "block ×2"), OPS, TIME)
        expect(TIME(both.file)).to_have_text("Device time 320 µs in 4 ops")
        both.do(lambda page: page.go_back(), OPS, TIME)

        for _ in "up", "down":
            both.do(lambda page: page.get_by_role("columnheader").first.click(), OPS)
        both.do(lambda page: page.get_by_role("searchbox").fill("onerror"), OPS, matched)
        expect(matched(both.file)).to_contain_text("2 of 5 ops: 120 µs")
        both.do(click("gridcell", "onerror"), lambda it: it.page.get_by_role("complementary"))
        both.do(click("button", "Close"))
        both.do(click("button", "Clear filters"), OPS)

        both.do(lambda page: page.get_by_text("Stacked").click(), first_rows("Groups"))
        both.do(click("gridcell", "Matmul"), OPS, matched)
        both.do(click("button", "Clear filters"))
        both.do(click("button", "2 times"), OPS, matched)
        both.do(click("button", "Clear filters"))
        both.do(
            lambda page: page.get_by_text("Charts").click(), lambda it: it.page.locator("main h2")
        )
        expect(page.locator("main svg").first).to_be_visible()
        for needs_a_server in ("Compare", "Options", "Download CSV"):
            expect(page.get_by_text(needs_a_server, exact=True)).to_have_count(0)


def test_the_kernel_page_does_in_a_file_what_it_does_on_the_server(browser, workspace):
    workspace.ttlc("--auto-profile", "--perf-dump", EXAMPLES / "memory.py")
    report = workspace.trace_json("lines")
    with twins(browser, workspace, workspace.logs, "kernel") as both:
        answer = by_test_id("answer")

        def view(name):
            return lambda page: page.get_by_label("View").get_by_text(name, exact=True).click()

        both.do(lambda page: None, answer, first_rows("Operations"))
        costliest = report["operations"][0]
        expect(answer(both.file)).to_contain_text(f"{costliest['cycles']:,} cycles")
        both.do(view("Source"), lambda it: it.page.locator("main [data-line]"))
        both.do(lambda page: page.keyboard.press("j"), answer)
        for name in ("Nodes", "Zones", "Launches"):
            both.do(view(name), answer, first_rows(name))
        both.do(click("columnheader", "Cycles"), first_rows("Launches"))
        for name in ("Tensors", "Summary"):
            both.do(view(name), lambda it: it.page.locator("main table"))
        both.do(lambda page: page.keyboard.press("]"), answer)
        expect(both.file.page.get_by_role("link")).to_have_count(0)


def test_flags_choose_where_the_file_opens(browser, workspace):
    ops_csv.write(workspace.folder / ops_csv.NAME, model())
    said = export(workspace, "--path", ".", "--pass", "all", "--region", "block").stderr
    assert "the Performance page" in said and "with 12 ops" in said
    with opened(browser, workspace.folder / "page.html") as file:
        expect(TIME(file)).to_have_text("Device time 960 µs in 12 ops")
        # It holds the first pass, but not the region within that pass.
        file.page.get_by_role("button", name="1 compiling").click()
        expect(TIME(file)).to_have_text("Device time 330 µs in 5 ops")


def test_a_launch_that_the_file_lacks_is_said_to_be_lacking(browser, workspace):
    program = (EXAMPLES / "tuning/gated_add.py").read_text()
    [call] = [line for line in program.splitlines() if line.startswith("    gated_add(")]
    program = program.replace(call, f"    for _ in range(26): {call}")
    workspace.program(program.replace("(1024, 2048)", "(64, 64)"), "--auto-profile")
    assert "24 of 26 launches" in export(workspace, "--launch", 26).stderr
    with opened(browser, workspace.folder / "page.html") as file:
        expect(file.page.get_by_text("Launch 26 of 26")).to_be_visible()
        file.page.get_by_role("button", name="Previous launch").click()
        expect(file.page.get_by_role("alert")).to_contain_text("This file does not hold")
        file.page.go_back()
        expect(file.answer).to_contain_text("Memory bound")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--path", ".", "--page", "kernel"], "no device log"),
        (["--path", ".", "--pass", "9"], "no pass 9"),
        (["--path", ".", "--pass", "1", "--launch", "1"], "a file holds one page"),
        ([], "there is no run in generated/"),
    ],
)
def test_what_cannot_be_written_leaves_the_earlier_file(workspace, flags, cause):
    ops_csv.write(workspace.folder / ops_csv.NAME, model())
    earlier = workspace.write("page.html", "earlier")
    assert cause in export(workspace, *flags, status=1).stderr
    assert earlier.read_text() == "earlier"


def test_the_runs_own_file_is_not_written_over(workspace):
    csv = workspace.folder / ops_csv.NAME
    ops_csv.write(csv, model())
    before = csv.read_bytes()
    said = workspace.trace("export", "--format", "html", "--path", csv, "-o", csv, status=1).stderr
    assert "is no HTML file" in said and csv.read_bytes() == before


@pytest.mark.parametrize("page", ["kernel", "performance"])
def test_a_file_does_not_tell_the_senders_folder(workspace, page):
    shutil.copy(EXAMPLES / "eltwise.py", workspace.folder)
    workspace.ttlc("--auto-profile", "--report", "eltwise.py")
    export(workspace, "--page", page)
    packed = re.findall('application/gzip">([^<]*)', (workspace.folder / "page.html").read_text())
    answers = "".join(gzip.decompress(base64.b64decode(part)).decode() for part in packed)
    assert "eltwise.py" in answers and str(workspace.folder) not in answers


def test_the_sender_is_warned_as_the_command_warns(workspace):
    for name in ("a", "b"):
        ops_csv.write(workspace.folder / "runs" / name / "ops_perf_results.csv", model())
    said = export(workspace, "--path", "runs", "--start-signpost", "nope").stderr
    assert "no signpost `nope`" in said and "another of the 2 runs" in said


def test_a_tuners_result_does_not_hide_the_run_beside_it(workspace):
    shutil.copy(EXAMPLES / "eltwise.py", workspace.folder)
    workspace.ttlc("--auto-profile", "eltwise.py")
    workspace.ttlc("tune", "eltwise.py", "--set", "BLOCK=2")
    assert "the Kernel page" in export(workspace).stderr
