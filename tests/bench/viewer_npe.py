"""Opens a 900 MB tt-npe timeline in Chromium, and scrubs and plays it.

TT-NN Visualizer holds several times a timeline's size in memory, so the two are compared on a
smaller one. An argument sets another size than 900 MB.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import TOOLS
from harness.browser import chromium, viewing
from harness.commands import Workspace, environment
from harness.measure import Targets, measure, peak_mb
from harness.peers import peer

MOST_MB = 500
SLOWEST_JUMP_MS = 100
FEWEST_FRAMES_A_SECOND = 20
LARGEST_ANSWER_MB = 5
OPENING_RATIO = 3
COMPARED_MB = 200
JUMPS = 40

# From a move of the slider until the frame that shows that step has been painted.
JUMP = """async (step) => {
  const slider = document.querySelector("input[type=range]");
  const moment = document.querySelector("[data-testid=moment]");
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(slider, step);
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  do await frame(); while (!moment.textContent.startsWith(`Step ${step},`));
  await new Promise(setTimeout);
  return performance.now() - start;
}"""
STEPS_SHOWN = """async (seconds) => {
  const [moment, shown] = [document.querySelector("[data-testid=moment]"), new Set()];
  for (const end = performance.now() + seconds * 1000; performance.now() < end; ) {
    await new Promise(requestAnimationFrame);
    shown.add(moment.textContent);
  }
  return shown.size / seconds;
}"""
LARGEST_ANSWER = "Math.max(...performance.getEntriesByType('resource').map(r => r.decodedBodySize))"


def make(folder, megabytes):
    path = folder / f"{megabytes:.0f}.npeviz"
    command = [sys.executable, TOOLS / "make_big_timeline.py", path, "--megabytes", str(megabytes)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


def some_steps(viewer, path):
    steps = viewer.api("npe/summary", file=path.name)["steps"]
    return random.Random(1).sample(range(1, steps), JUMPS)


def seconds_of(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def in_the_browser(targets, browser, path):
    start = time.perf_counter()
    with viewing(browser, Workspace(path.parent), path, size=(1920, 1080)) as viewer:
        page = viewer.open("/npe")
        page.get_by_test_id("moment").filter(has_text="transfers").wait_for(timeout=600_000)
        seconds, megabytes = time.perf_counter() - start, path.stat().st_size / 1e6
        print(f"{megabytes:.0f} MB: drawn {seconds:.1f} s after the server's start")

        jumps = sorted(page.evaluate(JUMP, step) for step in some_steps(viewer, path))
        usual, slow = statistics.median(jumps), jumps[len(jumps) * 9 // 10]
        targets.check(
            f"a jump to any step: {usual:.0f} ms, nine in ten within {slow:.0f} ms "
            f"(target {SLOWEST_JUMP_MS} ms)",
            slow <= SLOWEST_JUMP_MS,
        )
        page.evaluate(JUMP, 0)
        page.get_by_label("Speed").select_option("30")
        page.get_by_role("button", name="Play").click()
        rate = page.evaluate(STEPS_SHOWN, 4)
        targets.check(
            f"playing 30 steps a second shows {rate:.0f} (target {FEWEST_FRAMES_A_SECOND})",
            rate >= FEWEST_FRAMES_A_SECOND,
        )
        largest, peak = page.evaluate(LARGEST_ANSWER) / 1e6, peak_mb(viewer.server.process)
        targets.check(f"largest answer: {largest:.2f} MB", largest <= LARGEST_ANSWER_MB)
        targets.check(f"server's peak: {peak:.0f} MB (target {MOST_MB} MB)", peak < MOST_MB)


def beside_the_visualizer(targets, browser, path):
    with viewing(browser, Workspace(path.parent), path) as viewer:
        opening = seconds_of(viewer.api, "npe/summary", file=path.name)
        steps = some_steps(viewer, path)
        one_step = [{"file": path.name, "from": step, "to": step + 1} for step in steps]
        step = statistics.median(seconds_of(viewer.api, "npe/frames", **at) for at in one_step)
        peak = peak_mb(viewer.server.process)

    home, printed = path.parent, path.with_suffix(".out")
    settings = environment(
        HOME=home,
        APP_DATA_DIRECTORY=home,
        REPORT_DATA_DIRECTORY=home / "reports",
        USAGE_RECORDING_DISABLED="true",
    )
    script = [peer("ttnn-visualizer") / "bin/python", TOOLS / "visualizer_npe.py"]
    with printed.open("w") as out:
        command = [*script, path, *map(str, steps)]
        _, their_peak = measure(1, args=command, cwd=home, env=settings, stdout=out)
    their_opening, *their_steps = json.loads(printed.read_text().splitlines()[-1])
    ratio = their_opening / opening
    targets.check(
        f"{path.stat().st_size / 1e6:.0f} MB, routes alone: the Visualizer opens it in "
        f"{their_opening:.1f} s and {their_peak:.0f} MB, ours in {opening:.2f} s and {peak:.0f} "
        f"MB: {ratio:.1f}x (target {OPENING_RATIO}x)",
        ratio >= OPENING_RATIO,
    )
    print(f"one step: {statistics.median(their_steps) * 1e3:.1f} ms, ours {step * 1e3:.1f} ms")


def main():
    megabytes, targets = float(sys.argv[1]) if sys.argv[1:] else 900, Targets()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        large = make(Path(scratch), megabytes)
        in_the_browser(targets, browser, large)
        large.unlink()
        beside_the_visualizer(targets, browser, make(Path(scratch), min(megabytes, COMPARED_MB)))
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
