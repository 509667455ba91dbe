"""Times the Performance page in Chromium on 20,000 rows, beside TT-NN Visualizer.

The rows are copies of the largest real ops CSV. Our time runs from starting the server until the
table is drawn. The Visualizer's is of its route alone, without its start and without a browser.
`viewer_ops.py N` takes N copies, and `--alone` leaves the Visualizer out.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from harness import SHARED_DATA, visualizer
from harness.browser import chromium, viewing
from harness.commands import Workspace
from harness.measure import Targets, measure, peak_mb
from harness.memory_reports import Report
from harness.ops_csv import enlarge

COPIES, RUNS = 10, 3
TABLE_SECONDS, PAGE_MB = 2, 5
# The Visualizer opens no folder without a device log, and reads only its first line.
LOG_HEADER = (
    "ARCH: blackhole, CHIP_FREQ[MHz]: 1350\n"
    "PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset]\n"
)


def show_table(viewer):
    viewer.open("/performance", whole=1)
    viewer.rows("Ops").first.wait_for()


def from_start(browser, workspace, folder):
    start = time.perf_counter()
    with viewing(browser, workspace, folder) as viewer:
        show_table(viewer)
        return time.perf_counter() - start


def tour(viewer):
    """Opens every view. Gives the seconds that each took, and the MB that all fetched."""
    page, responses, seconds = viewer.page, [], {}
    page.on("response", lambda response: responses.append(response))
    show_table(viewer)
    for view, content in {
        "Stacked": viewer.rows("Groups"),
        "Charts": page.get_by_role("figure").locator("svg"),
        "Advice": page.get_by_role("table", name="Advice"),
        "Compare": viewer.rows("Changes"),
    }.items():
        start = time.perf_counter()
        page.get_by_role("button", name=view, exact=True).click()
        content.first.wait_for()
        seconds[view] = time.perf_counter() - start
    # A request that the page has given up has no body to ask for.
    return seconds, sum(int(it.headers["content-length"]) for it in responses) / 1e6


def their_cost(home, folder):
    """The seconds of the table's route, and the peak memory in MB."""
    (folder / "profile_log_device.csv").write_text(LOG_HEADER)
    memory = Report().save(home / "memory").parent
    routes = ["performance/perf-results/report"]
    _, peak = measure(1, **visualizer.command(home, [(memory, folder)], routes))
    assert (home / "0-0.json").exists(), "the Visualizer did not answer"
    return json.loads((home / "seconds.json").read_text())[0], peak


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("copies", nargs="?", type=int, default=COPIES)
    parser.add_argument("--alone", action="store_true")
    arguments = parser.parse_args()
    real = sorted(SHARED_DATA.glob("ops-perf/*/*.csv"), key=lambda path: path.stat().st_size)
    if not real:
        print(f"skipped: the real ops CSVs are not at {SHARED_DATA}")
        return 0
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        home, workspace = Path(scratch), Workspace(scratch)
        folder, other = home / "run", home / "other"
        # The page compares no run with its own copy.
        for more, place in enumerate((folder, other)):
            place.mkdir()
            enlarge(real[-1], place / "ops_perf_results.csv", arguments.copies + more)
        with chromium() as browser:
            ours = min(from_start(browser, workspace, folder) for _ in range(RUNS))
            with viewing(browser, workspace, folder, other) as viewer:
                rows = viewer.api("performance/summary", ignore_signposts="true")["rows_in_file"]
                one_report = peak_mb(viewer.server.process)
                seconds, fetched = tour(viewer)
                both = peak_mb(viewer.server.process)
        line = f"the table of {rows:,} rows: {ours:.2f} s (target {TABLE_SECONDS} s)"
        targets.check(line, ours < TABLE_SECONDS)
        print("then " + ", ".join(f"{view} {taken:.2f} s" for view, taken in seconds.items()))
        line = f"all views and the app fetch {fetched:.2f} MB (target {PAGE_MB} MB)"
        targets.check(line, fetched < PAGE_MB)
        print(f"the server's peak memory: {one_report:.0f} MB, and {both:.0f} MB with two reports")
        if not arguments.alone:
            theirs, their_peak = their_cost(home, folder)
            print(
                f"the Visualizer's route: {theirs:.1f} s ({theirs / ours:.0f}x) and "
                f"{their_peak:.0f} MB ({their_peak / one_report:.0f}x)"
            )
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
