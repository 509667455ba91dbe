"""The Tuner page, against `ttlc tune --json` and `ttl-trace diff --json`."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness import EXAMPLES
from harness.browser import MARKUP, viewing
from harness.commands import Workspace
from harness.comparisons import expect_kernels
from harness.store import Client, Store

TUNABLE = Path(__file__).parents[1] / "e2e/programs/tunable.py"
FIXTURE = Path(__file__).parents[2] / "viz/analysis/tests/fixtures/tuning.json"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A workspace after a search, and its JSON. A block of 3 leaves tiles out."""
    workspace = Workspace(tmp_path_factory.mktemp("tuned"))
    shutil.copy(TUNABLE, workspace.folder)
    workspace.write("negate.py", "import tunable\nBLOCK = 1\ntunable.launch(BLOCK)\n")
    printed = workspace.ttlc("tune", "negate.py", "--set", "BLOCK=1,2,3,4", "--json").stdout
    return workspace, json.loads(printed)


def folder_of(workspace):
    return workspace.folder / "generated/tuning/negate"


def with_block(result, block):
    return next(it for it in result["candidates"] if it["values"]["BLOCK"] == block)


def expect_compared(viewer, workspace, *pair):
    diff = workspace.trace_json("diff", *(folder_of(workspace) / it["logs"] for it in pair))
    names = [f"negate #{it['id']} BLOCK={it['values']['BLOCK']}" for it in pair]
    assert expect_kernels(viewer, diff, names)


def test_serve_finds_the_result_and_shows_the_tuners_figures(browser, tuned):
    workspace, result = tuned
    baseline, best = result["baseline"], result["best"]
    with viewing(browser, workspace) as viewer:
        assert Client(viewer.server).parts() == {"negate": ["tuning"]}
        page = viewer.open()
        expect(viewer.answer).to_contain_text(
            f"The best is #{best['id']} BLOCK={best['values']['BLOCK']}, "
            f"{baseline['cycles'] / best['cycles']:.2f} times as fast as the baseline"
        )
        expect(viewer.answer).to_contain_text(result["changes"][0]["after"])
        expect(viewer.answer).to_contain_text(f"{result['effects'][0]['at_most']:.2f}")
        ranked = sorted(result["candidates"], key=lambda it: (bool(it["rejected"]), it["cycles"]))
        rows = viewer.rows("Candidates")
        expect(rows).to_contain_text(
            [f"{it['id']}{it['values']['BLOCK']}{it['cycles']:,}" for it in ranked]
        )
        reason, details = with_block(result, 3)["rejected"].split(": ", 1)
        expect(rows.last).to_contain_text(f"{reason} {details.replace('`', '')}")
        bars = page.get_by_role("figure").locator("[aria-label=bar] rect")
        heights = bars.evaluate_all("bars => bars.map(bar => bar.height.baseVal.value)")
        assert [height / heights[0] for height in heights] == pytest.approx(
            [0 if it["rejected"] else it["cycles"] / best["cycles"] for it in ranked]
        )
        page.get_by_label("Chart", exact=True).select_option(label="Cycles by BLOCK")
        expect(page.get_by_role("figure").locator("[aria-label=dot] > *")).to_have_count(4)


def test_any_two_candidates_of_an_upload_are_compared_and_any_one_opens(view, workspace, tuned):
    source, result = tuned
    viewer = view(env=Store(workspace).env)
    page = viewer.open("/reports")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a folder").click()
    chooser.value.set_files(folder_of(source))
    expect(page.get_by_role("list", name="Transfers")).to_contain_text("Uploaded")
    viewer.open("/tuner", report=Client(viewer.server).reports()["negate"]["id"])

    two, four = with_block(result, 2), with_block(result, 4)
    rows = viewer.rows("Candidates")
    rows.filter(has_text=f"{four['cycles']:,}").get_by_role("gridcell").first.click()
    rows.filter(has_text=f"{two['cycles']:,}").get_by_role("button").click()
    expect_compared(viewer, source, four, two)
    page.get_by_role("button", name="Swap sides").click()
    expect_compared(viewer, source, two, four)

    page.get_by_role("link", name=f"Open #{two['id']}").click()
    expect(viewer.section("Source")).to_contain_text("y_blk.store(-x_blk)")
    page.get_by_role("group", name="View").get_by_role("button", name="Compare").click()
    expect_compared(viewer, source, result["baseline"], two)
    page.get_by_role("link", name="Tuner").click()
    expect(rows).to_have_count(4)


def test_a_rejected_candidate_says_so_wherever_its_figures_stand(browser, tuned):
    workspace, result = tuned
    wrong, best = with_block(result, 3)["id"], result["best"]["id"]
    with viewing(browser, workspace) as viewer:
        report = Client(viewer.server).reports()["negate"]["id"]
        places = [
            ("/kernel", {"report": f"{report}.{wrong}"}),
            (
                "/kernel",
                {"report": f"{report}.{best}", "view": "compare", "against": f"{report}.{wrong}"},
            ),
            ("/tuner", {"view": "compare", "before": 0, "after": wrong}),
        ]
        for path, query in places:
            page = viewer.open(path, **query)
            expect(page.get_by_text(f"#{wrong} is rejected: other outputs").first).to_be_visible()


def test_the_page_has_the_commands_doubts_and_opens_on_what_counted(view, workspace):
    source = (EXAMPLES / "slow_model.py").read_text().replace("PASSES = 3", "PASSES = 1")
    workspace.write("model.py", "GRID = (1, 1)\n" + source.replace("grid=(1, 1)", "grid=GRID"))
    printed = workspace.ttlc("tune", "model.py", "--set", "GRID=(8,2),(8,3)", "--only", "silu")
    assert "The next is within the model's error" in " ".join(printed.stdout.split())
    viewer = view()
    page = viewer.open("/tuner")
    expect(viewer.answer).to_contain_text("The next is within the model's error")
    page.get_by_role("button", name="Compare").first.click()
    expect(page.get_by_text("though only silu counted").first).to_be_visible()
    expect(page.locator("tr[aria-current]")).to_contain_text("silu")


def test_a_result_without_logs_shows_as_it_grows_and_a_damaged_one_is_explained(view, workspace):
    text = FIXTURE.read_text().replace("a thread waits", MARKUP)
    saved = workspace.folder / "result.json"
    saved.write_text(text, encoding="utf-16")
    cut = workspace.write("cut/tuning.json", text[: len(text) // 2])
    viewer = view(saved, cut.parent)
    page = viewer.open()
    expect(viewer.rows("Candidates").last).to_contain_text(f"deadlocks {MARKUP}")
    # The tuner writes its result again after each candidate.
    saved.write_text(text.replace('"version": 1', '"version": 1, "interrupted": true'))
    expect(viewer.answer).to_contain_text("unfinished")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("Comparing needs the logs of two candidates")).to_be_visible()
    viewer.expects_refusals = True
    page.get_by_label("Report", exact=True).select_option(label="cut")
    expect(page.get_by_role("alert")).to_contain_text("tuning.json:")
    expect(page.get_by_role("alert")).to_contain_text("the file is cut off")
