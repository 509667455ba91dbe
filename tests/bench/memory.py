"""Times `ttl-trace memory` on 20,000 operations of 200 live buffers, beside TT-NN Visualizer."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BINARIES, TOOLS, visualizer

OPERATIONS, LIVE_BUFFERS = 20_000, 200
MOST_SECONDS, MOST_MB = 3, 300
# The other size is this many times smaller.
SCALE = 4
# Time at the full size, over SCALE times the time at the smaller one.
MOST_GROWTH = 1.3


def measure(runs, **command):
    """The best wall time in seconds, and the largest peak memory in MB."""
    seconds, peaks = [], []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(**command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, command["args"]
        peaks.append(usage.ru_maxrss * 1024 / 1e6)
    return min(seconds), max(peaks)


def ours(folder, operations):
    sizes = ["--operations", str(operations), "--live-buffers", str(LIVE_BUFFERS)]
    subprocess.run([sys.executable, TOOLS / "make_big_report.py", folder, *sizes], check=True)
    return measure(3, args=[BINARIES / "ttl-trace", "memory", "--path", folder])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        small, _ = ours(home / "small", OPERATIONS // SCALE)
        seconds, peak = ours(home / "large", OPERATIONS)
        growth = seconds / (SCALE * small)
        checks = [
            (f"time: {seconds:.2f} s (target {MOST_SECONDS} s)", seconds < MOST_SECONDS),
            (f"peak memory: {peak:.0f} MB (target {MOST_MB} MB)", peak < MOST_MB),
            (f"growth: {growth:.2f} of linear (target {MOST_GROWTH})", growth < MOST_GROWTH),
        ]
        for line, met in checks:
            print(line + ("" if met else "  MISSED"), flush=True)
        dram = ["operation-buffers?buffer_type=0"]
        _, their_peak = measure(1, **visualizer.command(home, [(home / "large", None)], dram))
        [theirs] = json.loads((home / "seconds.json").read_text())
        print(
            f"the Visualizer's DRAM buffers alone: {theirs:.1f} s ({theirs / seconds:.0f}x) and "
            f"{their_peak:.0f} MB ({their_peak / peak:.0f}x)"
        )
    return 0 if all(met for _, met in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
