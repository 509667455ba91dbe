"""Times `ttl-trace memory` on 20,000 operations of 200 live buffers, beside TT-NN Visualizer."""

import json
import sys
import tempfile
from pathlib import Path

from harness import BINARIES, visualizer
from harness.measure import Targets, measure
from harness.memory_reports import big_report

OPERATIONS = 20_000
MOST_SECONDS, MOST_MB = 3, 300
# The other size is this many times smaller.
SCALE = 4
# Time at the full size, over SCALE times the time at the smaller one.
MOST_GROWTH = 1.3


def ours(folder, operations):
    report = big_report(folder, operations)
    return measure(3, args=[BINARIES / "ttl-trace", "memory", "--path", report])


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        small, _ = ours(home / "small", OPERATIONS // SCALE)
        seconds, peak = ours(home / "large", OPERATIONS)
        growth = seconds / (SCALE * small)
        targets.check(f"time: {seconds:.2f} s (target {MOST_SECONDS} s)", seconds < MOST_SECONDS)
        targets.check(f"peak memory: {peak:.0f} MB (target {MOST_MB} MB)", peak < MOST_MB)
        targets.check(
            f"growth: {growth:.2f} of linear (target {MOST_GROWTH})", growth < MOST_GROWTH
        )
        dram = ["operation-buffers?buffer_type=0"]
        _, their_peak = measure(1, **visualizer.command(home, [(home / "large", None)], dram))
        [theirs] = json.loads((home / "seconds.json").read_text())
        print(
            f"the Visualizer's DRAM buffers alone: {theirs:.1f} s ({theirs / seconds:.0f}x) and "
            f"{their_peak:.0f} MB ({their_peak / peak:.0f}x)"
        )
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
