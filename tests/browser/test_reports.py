"""The Reports page: uploads, the list and its changes, and SSH."""

import os
import re

import pytest
from playwright.sync_api import expect

from harness.browser import MARKUP, button, drop
from harness.sshd import HOST, relaying, running
from harness.store import (
    Store,
    dated,
    eventually,
    files_of,
    memory_report,
    performance_report,
    tar_of,
)


def pick(page, label, files):
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files(files)


def expect_last_operation(page, id):
    expect(page.get_by_label("Last operation")).to_have_attribute("placeholder", str(id))


def test_uploads_by_picker_and_by_drop_can_be_paired_renamed_and_deleted(view, workspace):
    source, store = workspace.folder / "source", Store(workspace)
    memory = memory_report(source / "mémoire", 3)
    workspace.write(memory / "deep" / ("n" * 150), "a name too long for a plain tar header")
    timing = performance_report(source / "timing")
    archive = source / "packed.tar.gz"
    archive.write_bytes(tar_of(*files_of(timing).items(), mode="w:gz"))
    viewer = view()
    page = viewer.open()
    expect(page).to_have_url(re.compile("/reports$"))
    expect(viewer.answer).to_have_text("No reports yet")
    expect(page.get_by_test_id("store")).to_contain_text("64.0 GiB and 200,000 files")

    pick(page, "Upload a folder", memory)
    expect(viewer.answer).to_have_text("1 report. This tab shows mémoire.")
    pick(page, "Upload files", sorted(timing.iterdir()))
    expect(viewer.answer).to_contain_text("This tab shows ops_perf_results.csv and 1 more.")
    drop(page, timing, archive)
    expect(page.get_by_role("list", name="Transfers").get_by_text("Uploaded")).to_have_count(2)
    inside = lambda folder: {f"{folder.name}/{k}": v for k, v in files_of(folder).items()}  # noqa: E731
    assert store.copies() == {
        "mémoire": inside(memory),
        "ops_perf_results.csv and 1 more": files_of(timing),
        "timing": inside(timing),
        "packed": files_of(timing),
    }

    viewer.rows("Reports").get_by_role("link", name="mémoire").click()
    expect_last_operation(page, 3)
    page.keyboard.press("r")
    button(page, "Pair timing").click()
    expect(viewer.answer).to_have_text("4 reports. This tab shows mémoire + timing.")
    button(page, "Pair packed").click()
    expect(viewer.answer).to_contain_text("mémoire + packed.")
    page.go_back()
    expect(viewer.answer).to_contain_text("mémoire + timing.")

    button(page, "Rename timing").click()
    page.get_by_label("New name").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(viewer.answer).to_contain_text(f"mémoire + {MARKUP}.")
    page.get_by_role("searchbox").fill("onerror")
    expect(viewer.rows("Reports")).to_have_count(1)
    button(page, f"Delete {MARKUP}").click()
    expect(page.get_by_role("dialog", name="Delete")).to_contain_text("our copy (2 files")
    button(page, "Cancel").click()
    assert MARKUP in store.copies()
    button(page, f"Delete {MARKUP}").click()
    button(page, "Delete").click()
    expect(viewer.answer).to_have_text("3 reports. This tab shows mémoire.")
    assert MARKUP not in store.copies() and len(files_of(timing)) == 2

    viewer.expects_refusals = True
    archive.write_bytes(tar_of(("../escaped", b"x"), ("large", os.urandom(8 << 20))))
    pick(page, "Upload files", archive)
    expect(page.get_by_role("alert")).to_contain_text("../escaped leads outside the report")


def test_a_dropped_folder_arrives_whole_and_lists_each_of_its_runs(view, workspace):
    folder = workspace.folder / "source" / "my runs"
    memory_report(folder / "a" / "deep", 3)
    memory_report(folder / "b", 5)
    (folder / "empty").mkdir()
    # A browser lists a folder a hundred entries at a time.
    for number in range(130):
        workspace.write(folder / "b" / f"note {number}.txt", "x" * number)
    viewer = view()
    page = viewer.open()
    expect(viewer.answer).to_have_text("No reports yet")
    drop(page, folder)
    expect(viewer.rows("Reports")).to_have_count(2)
    assert Store(workspace).copies() == {"my runs": files_of(folder.parent)}
    viewer.rows("Reports").get_by_role("link", name="my runs/b").click()
    expect_last_operation(page, 5)


def test_two_uploads_of_one_name_are_told_apart_and_a_double_click_deletes_one(view, workspace):
    name, store = (
        "ops_perf_results_of_a_model_with_a_very_long_name_2026_01_02_03_04.csv",
        Store(workspace),
    )
    viewer = view(size=(1100, 800))
    page = viewer.open()
    for number in (1, 2, 3):
        source = performance_report(workspace.folder / str(number), 1000 * number)
        pick(page, "Upload files", (source / "ops_perf_results.csv").rename(source / name))
        expect(viewer.rows("Reports")).to_have_count(number)
    expect(viewer.rows("Reports").get_by_role("link")).to_have_text(
        [f"{name} (3)", f"{name} (2)", name]
    )
    link = viewer.rows("Reports").get_by_role("link").first
    is_whole = (
        "it => it.getBoundingClientRect().right <= it.parentNode.getBoundingClientRect().right"
    )
    assert link.evaluate(is_whole) and link.evaluate("it => it.scrollWidth <= it.clientWidth")

    button(page, f"Delete {name} (2)").dblclick()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(f"Delete {name} (2)")
    button(page, "Delete").dblclick(delay=60)
    expect(viewer.rows("Reports").get_by_role("link")).to_have_text([f"{name} (3)", name])
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
    kept = {
        number: {name: (workspace.folder / str(number) / name).read_bytes()} for number in (1, 3)
    }
    assert store.copies() == {name: kept[1], f"{name} (3)": kept[3]}


def test_pages_go_on_when_the_server_is_back(view, workspace):
    viewer = view(memory_report(workspace.folder / "run", 2))
    viewer.expects_refusals = True
    page = viewer.open("/reports")
    expect(viewer.answer).to_have_text("1 report. This tab shows run.")
    page.route("**/*", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.unroute("**/*")
    expect(viewer.answer).to_have_text("1 report. This tab shows run.")

    # This page's script has not been loaded yet.
    page.route("**/*", lambda route: route.abort())
    with page.expect_event("requestfailed", lambda request: "/api/" in request.url):
        page.get_by_role("link", name="Tensors", exact=True).click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.unroute("**/*")
    expect(viewer.rows("Tensors")).to_have_count(2)
    viewer.errors[:] = [
        e for e in viewer.errors if "Unable to preload" not in e and "dynamically" not in e
    ]


def test_an_upload_shows_its_progress_and_can_be_cancelled(view, workspace):
    store, archive = Store(workspace), workspace.folder / "large.tar"
    archive.write_bytes(tar_of(("ops_perf_results.csv", bytes(60 << 20))))
    page = view().open()
    session = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 500_000}
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", slow)
    pick(page, "Upload files", archive)
    transfers = page.get_by_role("list", name="Transfers")
    expect(transfers).to_contain_text(re.compile(r"iB of 60\.0 MiB"))
    button(page, "Cancel").click()
    expect(transfers).to_have_count(0)
    eventually(lambda: store.drafts() == [])
    assert store.copies() == {}


def test_tabs_choose_for_themselves_and_a_refresh_reads_again(view, workspace):
    reports = workspace.folder / "generated" / "ttnn" / "reports"
    dated(memory_report(reports / MARKUP, 2), 2000)
    dated(memory_report(reports / "older", 5), 1000)
    viewer = view()
    page = viewer.open()
    expect_last_operation(page, 2)
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Report", exact=True).select_option(label="older")
    expect_last_operation(other, 5)

    memory_report(reports / MARKUP, 4)
    memory_report(reports / "newer")
    button(page, "Refresh").click()
    expect_last_operation(page, 4)
    page.get_by_role("link", name="Reports", exact=True).click()
    expect(viewer.answer).to_have_text(f"3 reports. This tab shows {MARKUP}.")
    expect(page.get_by_role("button", name=re.compile("^(Delete|Rename)"))).to_have_count(0)
    expect_last_operation(other, 5)


@pytest.fixture
def sshd(tmp_path_factory):
    with running(tmp_path_factory.mktemp("sshd")) as sshd:
        yield sshd


def test_a_connection_is_tested_saved_listed_and_synced(view, workspace, sshd):
    store, remote = Store(workspace), sshd.home / "it's here"
    memory = memory_report(remote / MARKUP, 2)
    performance_report(remote / "timing")
    viewer = view()
    viewer.expects_refusals = True
    page = viewer.open()
    panel = viewer.section("From another machine")
    transfers = page.get_by_role("list", name="Transfers")
    with relaying(sshd) as relay:
        config = sshd.config(host_key=None, port=relay.port)
        fields = {"Host": HOST, "Path": "~/it's here", "SSH config": config, "Save as": "lab"}
        for label, text in fields.items():
            panel.get_by_label(label, exact=True).fill(str(text))
        button(panel, "Test").click()
        expect(panel.get_by_role("alert")).to_contain_text("The host key of box is not known")
        sshd.config(port=relay.port)
        button(panel, "Test").click()
        expect(panel).to_contain_text("Logged in to box")
        button(panel, "Save").click()
        expect(panel.get_by_label("Saved connection")).to_have_value("lab")

        page.reload()
        button(panel, "List reports").click()
        expect(panel).to_contain_text(f"2 reports in {remote}")
        button(panel, f"Sync {MARKUP}").click()
        expect(transfers).to_contain_text("Copied 1 file")
        expect(panel.get_by_role("listitem").filter(has_text="synced")).to_contain_text(MARKUP)
        expect(viewer.answer).to_have_text(f"1 report. This tab shows box:{MARKUP}.")
        page.get_by_role("link", name="Overview").click()
        expect_last_operation(page, 2)
        page.go_back()

        earlier = store.copies()
        (memory_report(memory, 6) / "large").write_bytes(os.urandom(2 << 20))
        relay.received, relay.limit, relay.stalls = 0, 1 << 20, True
        button(page, f"Sync box:{MARKUP}").click()
        expect(transfers).to_contain_text(re.compile(r" of 2\.\d\d MiB"))
        button(transfers, "Cancel").click()
        # Sooner than ssh would give up on the silent server.
        eventually(lambda: store.drafts() == [], patience=30)
        assert store.copies() == earlier
        relay.limit = None

        button(page, f"Sync box:{MARKUP}").click()
        expect(transfers).to_contain_text("Copied 2 files")
    transfers.get_by_role("link", name="Open").click()
    expect_last_operation(page, 6)
    page.go_back()
    button(panel, "Forget").click()
    expect(panel.get_by_label("Saved connection")).to_have_count(0)
    assert viewer.api("ssh/connections") == []
