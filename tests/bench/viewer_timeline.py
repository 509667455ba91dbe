"""Zooms and pans the Timeline page on a 2 GB log. Flags go to make_big_logs.py."""

import os
import platform
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import BINARIES
from harness.big_logs import enlarge, generate
from harness.browser import chromium, viewing
from harness.commands import Workspace
from harness.measure import Targets, measure, peak_mb

# The first picture, over `ttl-trace zones` on the same log: both must read it once.
MOST_OVER_ONE_PASS = 4
MOST_MB = 250
MOST_FETCHED_MB = 5
# Medians and worst cases, in milliseconds. A frame of a 60 Hz screen takes 17.
WINDOW_MS = (50, 250)
FRAME_MS = (34, 200)

# Sends a wheel event with every frame, as a touchpad does, and gives the frames' times.
GESTURES = """async (plane) => {
  const { left, top, width, height } = plane.getBoundingClientRect();
  const at = { clientX: left + width * 0.55, clientY: top + height / 2, cancelable: true };
  const moves = [
    [40, { deltaY: -40, ctrlKey: true }], [60, { deltaX: 60 }], [60, { deltaY: 50 }],
    [40, { deltaY: -40, ctrlKey: true }], [60, { deltaX: -60 }],
    [80, { deltaY: 40, ctrlKey: true }], [60, { deltaY: 150 }],
  ];
  const frames = [];
  let last = await new Promise(requestAnimationFrame);
  for (const [count, move] of moves) {
    for (let step = 0; step < count; step++) {
      plane.dispatchEvent(new WheelEvent("wheel", { ...at, ...move }));
      const now = await new Promise(requestAnimationFrame);
      frames.push(now - last);
      last = now;
    }
  }
  return frames;
}"""
FETCHES = """() => performance.getEntriesByType("resource")
  .map((entry) => [entry.name, entry.responseStart - entry.requestStart, entry.encodedBodySize])"""


def check_times(targets, what, times, limits):
    median, worst = statistics.median(times), max(times)
    targets.check(
        f"{len(times)} {what}: median {median:.0f} ms (under {limits[0]}), "
        f"worst {worst:.0f} ms (under {limits[1]})",
        median < limits[0] and worst < limits[1],
    )


def drive(targets, viewer, start, one_pass):
    page = viewer.page
    page.add_init_script("performance.setResourceTimingBufferSize(100000)")
    viewer.open("/timeline")
    drawn = page.locator("[data-testid=lanes][aria-busy=false]")
    drawn.wait_for(timeout=600_000)
    seconds = time.perf_counter() - start
    print(viewer.answer.inner_text())
    targets.check(
        f"first picture {seconds:.1f} s after the server's start: {seconds / one_pass:.1f} times "
        f"`ttl-trace zones` (under {MOST_OVER_ONE_PASS})",
        seconds / one_pass < MOST_OVER_ONE_PASS,
    )
    first_mb = sum(size for *_, size in page.evaluate(FETCHES)) / 1e6
    page.evaluate("performance.clearResourceTimings()")

    frames = page.get_by_role("application", name="Zones").evaluate(GESTURES)
    drawn.wait_for()
    windows = [entry for entry in page.evaluate(FETCHES) if "timeline/window" in entry[0]]
    check_times(targets, "windows", [wait for _, wait, _ in windows], WINDOW_MS)
    check_times(targets, "frames", frames, FRAME_MS)
    sizes = [size / 1e6 for *_, size in windows]
    targets.check(
        f"fetched {first_mb:.2f} MB for the first picture and at most {max(sizes):.2f} MB for a "
        f"window (under {MOST_FETCHED_MB}); {sum(sizes):.1f} MB for all the moves",
        max(first_mb, *sizes) < MOST_FETCHED_MB,
    )
    mb = peak_mb(viewer.server.process)
    targets.check(f"server memory {mb:.0f} MB (under {MOST_MB})", mb < MOST_MB)


def main():
    targets = Targets()
    print(f"{os.cpu_count()} cores, {platform.machine()}; files in the page cache, no GPU")
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        small, large = Path(scratch) / "small", Path(scratch) / "large"
        generate(small, *sys.argv[1:])
        enlarge(small, large)
        os.sync()
        one_pass, _ = measure(2, args=[BINARIES / "ttl-trace", "zones", "--path", large])
        start = time.perf_counter()
        with viewing(browser, Workspace(scratch), large, size=(1920, 1080)) as viewer:
            drive(targets, viewer, start, one_pass)
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
