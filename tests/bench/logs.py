"""Times `ttl-trace` beside tt-lang's readers on a 200 MB log with 50 MB of traces, and at 2 GB."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BINARIES
from harness.big_logs import COPIES, enlarge, generate
from harness.logs import tt_lang_reader

SPEED_UPS = {"signposts": 20, "export": 20, "summary": 10}
REPORTS = ["signposts", "summary", "zones", "zones --by launch", "lines"]
MOST_MB = 150
# Time at ten times the size, over ten times the time.
MOST_GROWTH = 1.3


def measure(command, out, runs):
    """The best wall time in seconds, and the largest peak memory in MB."""
    seconds, peaks = [], []
    for _ in range(runs):
        out.unlink(missing_ok=True)
        with out.open("wb") as stdout:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - start)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, command
        peaks.append(usage.ru_maxrss * 1024 / 1e6)
    return min(seconds), max(peaks)


def ours(report, logs):
    output = ["--format", "chrome", "-o", "-"] if report == "export" else ["--json"]
    return [BINARIES / "ttl-trace", *report.split(), "--path", logs, *output]


def totals_are_exact(logs, expected, times, out):
    measure(ours("zones", logs), out, 1)
    found = {(z["name"], z["thread"]): z["total"] for z in json.loads(out.read_text())["zones"]}
    return found == {(z["zone"], z["risc"]): times * z["total"] for z in expected["zones"]}


def main():
    missed = []

    def check(line, met):
        print(f"{line}{'' if met else '  MISSED'}", flush=True)
        missed.extend([] if met else [line])

    print(f"{os.cpu_count()} cores, {platform.machine()}; best wall time, files in the page cache")
    with tempfile.TemporaryDirectory() as scratch:
        small, large, out = (Path(scratch) / name for name in ("small", "large", "out"))
        generate(small)
        os.sync()
        for report, target in SPEED_UPS.items():
            theirs, their_mb = measure(tt_lang_reader(report, small), out, 1)
            seconds, mb = measure(ours(report, small), out, 5)
            check(
                f"{report:18} tt-lang {theirs:5.2f} s {their_mb:5.0f} MB, ours {seconds:.3f} s "
                f"{mb:3.0f} MB: {theirs / seconds:.0f}x (target {target}x)",
                theirs / seconds >= target,
            )
        enlarge(small, large)
        os.sync()
        expected = json.loads((small / "expected.json").read_text())
        for logs, times in ((small, 1), (large, COPIES)):
            check(f"totals are exact at {times}x", totals_are_exact(logs, expected, times, out))
        for report in REPORTS:
            seconds, mb = measure(ours(report, small), out, 3)
            large_seconds, large_mb = measure(ours(report, large), out, 2)
            growth = large_seconds / seconds / COPIES
            check(
                f"{report:18} 200 MB: {seconds:.2f} s {mb:3.0f} MB; 2 GB: {large_seconds:.2f} s "
                f"{large_mb:3.0f} MB (under {MOST_MB}); {growth:.2f} times linear",
                max(mb, large_mb) < MOST_MB and growth <= MOST_GROWTH,
            )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
