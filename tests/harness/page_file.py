"""Opens a page that was written to a file, beside the same page on a server."""

import time
from contextlib import contextmanager

from playwright.sync_api import expect

from harness.browser import PATIENCE_MS, Viewer, viewing


@contextmanager
def opened(browser, path, size=(1280, 800), dark=False):
    """Yields a Viewer without a network, and checks that it asked for nothing."""
    viewport = {"width": size[0], "height": size[1]}
    scheme = "dark" if dark else "light"
    with browser.new_context(viewport=viewport, color_scheme=scheme, offline=True) as context:
        viewer, asked = Viewer(context.new_page(), None), set()
        viewer.page.on("request", lambda request: asked.add(request.url.split("?")[0]))
        viewer.page.goto(path.as_uri())
        yield viewer
        viewer.check()
        assert {url for url in asked if not url.startswith(("data:", "blob:"))} == {path.as_uri()}


class Twins:
    """A user does the same in the file and on the server."""

    def __init__(self, file, served):
        self.file, self.served = file, served

    def do(self, action, *shown):
        """Afterwards the file has the server's text wherever a function of `shown` looks."""
        for viewer in (self.served, self.file):
            action(viewer.page)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while True:
            self.served.page.wait_for_timeout(50)
            is_busy = self.served.page.evaluate("window.fetching")
            ours, theirs = (
                [look(viewer).all_text_contents() for look in shown]
                for viewer in (self.file, self.served)
            )
            if (not is_busy and all(theirs) and ours == theirs) or time.monotonic() > deadline:
                break
        assert all(theirs) and ours == theirs, f"the file has {ours}, and the server {theirs}"
        expect(self.file.page.get_by_role("alert")).to_have_count(0)


# The server's page has settled once it has had no request under way for a moment.
_COUNT_REQUESTS = """
    const plain = window.fetch;
    window.fetching = 0;
    window.fetch = (address, init) => {
        if (address.includes("catalog/")) return plain(address, init);
        window.fetching++;
        return plain(address, init).finally(() => setTimeout(() => window.fetching--, 50));
    };
"""


@contextmanager
def twins(browser, workspace, run, page):
    out = workspace.folder / f"{page}.html"
    workspace.trace("export", "--format", "html", "--path", run, "--page", page, "-o", out)
    with viewing(browser, workspace, run) as served, opened(browser, out) as file:
        served.page.add_init_script(_COUNT_REQUESTS)
        expect(served.open(f"/{page}").get_by_test_id("answer")).to_be_visible()
        yield Twins(file, served)


def click(role, name, nth=0):
    return lambda page: page.get_by_role(role, name=name).nth(nth).click()


def first_rows(table):
    """How many more are in view depends on what stands above the table."""
    first = ", ".join(f"[aria-rowindex='{index}']" for index in range(1, 8))
    return lambda viewer: viewer.rows(table).and_(viewer.page.locator(first))


def by_test_id(name):
    return lambda viewer: viewer.page.get_by_test_id(name)
