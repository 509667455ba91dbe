"""A team's server in the browser: by itself, and under a sub-path of a real nginx."""

import json
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from harness.browser import Viewer, button, drop
from harness.commands import Workspace
from harness.hosted import hosting, manual_flags, manual_location, nginx
from harness.store import memory_report, performance_report

# nginx's default Host is ours, and `$host` has no port, so neither matches the page's Origin.
OTHER_FORMS = {
    "/taken/off": "location /taken/off/ { proxy_pass http://127.0.0.1:8000/; }",
    "/slash": "location /slash { proxy_pass http://127.0.0.1:8000/; proxy_set_header Host $host; }",
}


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    """By sub-path. Only the manual's server is told of its own."""
    with (
        hosting(Workspace(tmp_path_factory.mktemp("told")), *manual_flags()) as told,
        hosting(Workspace(tmp_path_factory.mktemp("plain"))) as plain,
        nginx(
            (manual_location(), told.port), *((form, plain.port) for form in OTHER_FORMS.values())
        ) as port,
    ):
        proxied = {path: f"http://localhost:{port}{path}" for path in ("/tools/ttl", *OTHER_FORMS)}
        yield {"": re.search(r"(http://\S+)/", plain.banner)[1], **proxied}


@pytest.fixture
def visit(browser):
    """`visit(URL)` opens it in a browser that has never been there."""
    with ExitStack() as stack:

        def open(url):
            viewer = Viewer(stack.enter_context(browser.new_context()).new_page(), None)
            stack.callback(viewer.check)
            viewer.page.goto(url)
            return viewer

        yield open


@pytest.mark.parametrize("path", ["/tools/ttl", *OTHER_FORMS])
def test_uploads_deep_links_and_downloads_work_under_a_sub_path(addresses, visit, workspace, path):
    root = addresses[path]
    viewer = visit(f"{root}/")
    page, asked = viewer.page, []
    page.on("request", lambda request: asked.append(request.url))
    expect(viewer.answer).to_have_text("No reports yet")
    drop(page, performance_report(memory_report(workspace.folder / "run", 12), 3000))
    expect(viewer.answer).to_have_text("1 report. This tab shows run.")

    page.goto(f"{root}/operations/12?report={viewer.params()['report']}")
    expect(viewer.answer).to_contain_text(re.compile("12.*ttnn.add"))
    page.get_by_role("link", name="Timeline", exact=True).click()
    page.get_by_text("Save", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Chrome JSON").click()
    events = json.loads(download.value.path().read_text())["traceEvents"]
    assert [event["dur"] for event in events if event["name"] == "BRISC-KERNEL"] == [3]
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    assert [url for url in [page.url, *links, *asked] if not url.startswith(f"{root}/")] == []


def test_a_link_shows_one_report_to_another_visitor_who_cannot_change_it(
    addresses, visit, workspace
):
    ann = visit(addresses[""])
    expect(ann.page.get_by_test_id("store")).to_contain_text("expires after 30 days")
    expect(ann.section("From another machine")).to_have_count(0)
    drop(ann.page, *(performance_report(workspace.folder / name) for name in ("given", "kept")))
    expect(ann.rows("Reports")).to_contain_text(["in 30 days"] * 2)
    button(ann.page, "Share given").click()
    link = ann.page.get_by_label("Link", exact=True).input_value()
    button(ann.page, "Done").click()

    bob = visit(link)
    expect(bob.page).to_have_title("Overview · given · ttl-trace")
    bob.page.get_by_role("link", name="Reports", exact=True).click()
    expect(bob.rows("Reports")).to_have_text([re.compile("^given.*Shared by link.*in 30 days")])
    expect(bob.page.get_by_role("button", name=re.compile("^(Delete|Rename)"))).to_have_count(0)
    drop(bob.page, performance_report(workspace.folder / "his", 2000))
    expect(bob.answer).to_have_text("2 reports. This tab shows his.")
    his, given = bob.params()["report"], link.rpartition("=")[2]

    eve = visit(f"{addresses['']}/performance?view=compare&report={his}&against={given}")
    expect(eve.page.get_by_role("main")).to_contain_text("given")
    expect(eve.page.get_by_role("main")).to_contain_text(re.compile(r"100(\.0)?%"))

    button(ann.page, "Delete given").click()
    button(ann.page, "Delete").click()
    expect(bob.answer).to_have_text("1 report. This tab shows his.")
    bob.page.goto(link)
    expect(bob.page.get_by_text("has expired or was deleted")).to_be_visible()
