"""Times the viewer's memory pages in Chromium on 20,000 operations, beside TT-NN Visualizer.

Our times run from starting the server until the page is drawn. The Visualizer's are of its routes
alone, without its start and without a browser. `viewer_memory.py N` takes N operations.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import visualizer
from harness.browser import chromium, viewing
from harness.commands import Workspace
from harness.measure import Targets, peak_mb
from harness.memory_reports import big_report

OPERATIONS = 20_000
LIST_SECONDS, MAP_SECONDS, DETAIL_MS, PAGE_MB = 1.5, 1.5, 50, 5
RUNS, DETAILS = 3, 20

# The routes of an operation's page, asked together as the page asks them.
TIME_DETAIL = """async id => {
    const start = performance.now();
    await Promise.all(["one?", "kernels?", "cores?", "map?memory=dram&"].map(async route => {
        const response = await fetch(
            `/api/operations/${route}id=${id}&token=${localStorage.token}`);
        if (!response.ok) throw new Error(await response.text());
        await response.json();
    }));
    return performance.now() - start;
}"""

# Playwright's own waiting soon looks only every half second. This looks at every frame.
UNTIL_DRAWN = """async selector => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector(selector)?.offsetHeight) await frame();
    await frame();
}"""


def show_list(viewer):
    page = viewer.open("/operations")
    page.evaluate(UNTIL_DRAWN, "[role=grid][aria-label=Operations] [aria-rowindex] [role=gridcell]")


def show_map(viewer):
    page = viewer.open("/buffers", memory="dram")
    page.evaluate(UNTIL_DRAWN, "[aria-busy=false] [aria-label='Buffer map']")


def from_start(browser, workspace, report, show):
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        with viewing(browser, workspace, report) as viewer:
            show(viewer)
            seconds.append(time.perf_counter() - start)
    return min(seconds)


def fetched_mb(viewer, path, **params):
    """With the app's own files, since the browser's cache is off while requests are routed."""
    responses = []
    viewer.page.route("**", lambda route: route.continue_())
    viewer.page.on("response", note := lambda response: responses.append(response))
    viewer.open(path, **params)
    viewer.answer.wait_for()
    viewer.page.wait_for_load_state("networkidle")
    viewer.page.remove_listener("response", note)
    viewer.page.unroute("**")
    assert path in viewer.page.url, f"{path} is no page"
    return sum(len(response.body()) for response in responses) / 1e6


def their_seconds(home, report, middle):
    routes = ["operations", "operation-buffers?buffer_type=0", f"operations/{middle}"]
    command = visualizer.command(home, [(report, None)], routes)
    subprocess.run(**command, check=True, stderr=subprocess.DEVNULL)
    return json.loads((home / "seconds.json").read_text())


def main(operations=OPERATIONS):
    targets, middle = Targets(), operations // 2
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        home, workspace = Path(scratch), Workspace(scratch)
        report = big_report(home / "large", operations)
        their_list, their_map, their_detail = their_seconds(home, report, middle)
        for name, show, most, theirs in [
            ("operations list", show_list, LIST_SECONDS, their_list),
            ("DRAM map", show_map, MAP_SECONDS, their_map),
        ]:
            ours = from_start(browser, workspace, report, show)
            beside = f"the Visualizer's route: {theirs:.1f} s, {theirs / ours:.1f}x"
            targets.check(f"{name}: {ours:.2f} s (target {most} s; {beside})", ours < most)

        with viewing(browser, workspace, report) as viewer:
            show_list(viewer)
            ids = [middle, *range(1, operations, max(1, operations // DETAILS))]
            first, *later = [viewer.page.evaluate(TIME_DETAIL, id) for id in ids]
            slowest = max(first, *later)
            targets.check(
                f"one operation: {first:.0f} ms the first, {slowest:.0f} ms the slowest of "
                f"{len(ids)} (target {DETAIL_MS} ms; the Visualizer's route: {their_detail:.1f} s, "
                f"{1000 * their_detail / slowest:.0f}x)",
                slowest < DETAIL_MS,
            )
            for path, params in [
                ("/overview", {}),
                ("/operations", {}),
                (f"/operations/{middle}", {"memory": "dram"}),
                ("/tensors", {}),
                ("/buffers", {"memory": "dram"}),
                ("/graph", {}),
            ]:
                size = fetched_mb(viewer, path, **params)
                targets.check(f"{path} fetches {size:.2f} MB (target {PAGE_MB} MB)", size < PAGE_MB)
            print(f"the server's peak memory: {peak_mb(viewer.server.process):.0f} MB")
    return targets.status


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
