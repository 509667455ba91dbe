"""`ttlc tune` from the slow start of docs/tuning-a-kernel.md, on two cores and an empty cache."""

import json
import os
import re
import sys
import tempfile
import time

from harness import EXAMPLES, ROOT
from harness.commands import Workspace
from harness.measure import Targets

MOST_SECONDS = 60
SPACE = ["BLOCK=1,2,3,4,8", "BLOCK_COUNT=1,2", "GRID=(1,1),(4,4),(8,4),(8,8)"]


def timed(workspace, *arguments):
    start = time.perf_counter()
    cache = {"XDG_CACHE_HOME": workspace.folder / "cache"}
    return workspace.ttlc(*arguments, env=cache).stdout, time.perf_counter() - start


def main():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    guide = (ROOT / "docs" / "tuning-a-kernel.md").read_text()
    goal = int(re.findall(r"Time +([\d,]+) cycles", guide)[-1].replace(",", ""))
    program, targets = EXAMPLES / "tuning" / "gated_add.py", Targets()
    sets = [word for each in SPACE for word in ("--set", each)]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        _, by_hand = timed(Workspace(one), "--auto-profile", program)
        printed, cold = timed(Workspace(other), "tune", program, "--json", *sets)
        _, warm = timed(Workspace(other), "tune", program, "--json", *sets)
    result = json.loads(printed)
    count, best = len(result["candidates"]), result["best"]["cycles"]
    line = f"{count} settings in {cold:.1f} s, {cold / by_hand:.0f} times one profiled run"
    targets.check(f"{line}; {warm:.1f} s with the kernels cached", cold <= MOST_SECONDS)
    targets.check(f"The best has {best:,} cycles, and the guide ends at {goal:,}", best <= goal)
    wrong = [each for each in result["candidates"] if each["rejected"] and each["cycles"] < best]
    targets.check(f"{len(wrong)} faster settings are rejected", bool(wrong))
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
