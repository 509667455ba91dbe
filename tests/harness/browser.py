"""Drives the viewer in the system's Chromium."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlparse

from playwright.sync_api import expect, sync_playwright

from harness import BINARIES
from harness.server import serving

# If a page took this for markup, `Viewer.check` would find the element or the error.
MARKUP = "<img id=injected src=x onerror=alert(1)><b>&amp;"
PATIENCE_MS = 30_000
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
]

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    """The browser that CHROMIUM names, or the one on PATH, or else Playwright's own."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


def expect_figure(locator, microseconds):
    """The first time in the element's text is this one, to the three digits that pages show."""
    units = {"s": 1e6, "ms": 1e3, "µs": 1, "ns": 1e-3}
    unit = next((unit for unit, size in units.items() if microseconds >= size), "ns")
    expect(locator).to_contain_text(re.compile(rf"\d {unit}"))
    shown, unit = re.search(r"([\d.,]+) (s|ms|µs|ns)\b", locator.inner_text()).groups()
    assert abs(float(shown.replace(",", "")) * units[unit] - microseconds) <= 0.005 * microseconds


class Viewer:
    """One tab on one server."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.errors = []
        self.expects_refusals = False
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda note: note.type == "error" and self.errors.append(note.text))

    def open(self, path="/", **params):
        query = urlencode({**params, "token": self.server.token}, doseq=True)
        self.page.goto(f"http://localhost:{self.server.port}{path}?{query}")
        return self.page

    def api(self, route, **params):
        status, body = self.server.ask(f"/api/{route}?{urlencode(params, doseq=True)}")
        assert status == 200, body
        return json.loads(body)

    def params(self):
        """Those in the tab's address."""
        query = urlparse(self.page.evaluate("location.href")).query
        return {name: values[-1] for name, values in parse_qs(query).items()}

    @property
    def answer(self):
        """What stands at the top of the page."""
        return self.page.get_by_test_id("answer")

    def section(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def rows(self, table):
        """The loaded rows in view of the DataTable with this label."""
        grid = self.page.get_by_role("grid", name=table, exact=True)
        return grid.locator("[aria-rowindex]:has([role=gridcell])")

    def check(self):
        """Chromium logs a refused request as an error; a test that causes one must say so."""
        refusal = "Failed to load resource"
        assert [e for e in self.errors if not (self.expects_refusals and refusal in e)] == []
        assert self.page.locator("#injected").count() == 0


@contextmanager
def viewing(browser, workspace, *paths, flags=(), env=None, size=(1280, 800), dark=False):
    """Serves `paths` and yields a Viewer; afterwards checks that its console has no errors."""
    words = [word for path in paths for word in ("--path", path)]
    with serving(workspace, BINARIES / "ttl-trace", "serve", *words, *flags, env=env) as server:
        context = browser.new_context(
            viewport={"width": size[0], "height": size[1]}, color_scheme="dark" if dark else "light"
        )
        try:
            viewer = Viewer(context.new_page(), server)
            yield viewer
            viewer.check()
        finally:
            context.close()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def drop(page, *paths):
    """As from a file manager, which a script's own events cannot do for a folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        if step == "drop":
            expect(page.get_by_text("Drop to upload")).to_be_visible()
        session.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 400, "data": data})
