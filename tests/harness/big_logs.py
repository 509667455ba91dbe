"""The benchmarks' logs: 200 MB with 50 MB of traces, and ten copies of that."""

import os
import subprocess
import sys

from harness import TOOLS

COPIES = 10


def generate(folder, *flags):
    subprocess.run([sys.executable, TOOLS / "make_big_logs.py", folder, *flags], check=True)


def enlarge(small, large):
    """Repeats a run as further launches, which is far quicker than generating them."""
    large.mkdir()
    with (large / "profile_log_device.csv").open("wb") as out:
        for copy in range(1, COPIES + 1):
            with (small / "profile_log_device.csv").open("rb") as log:
                header = log.readline() + log.readline()
                out.write(header if copy == 1 else b"")
                while lines := log.readlines(1 << 20):
                    out.write(b"".join(lines).replace(b",,,", b",0,%d," % copy))
            for trace in small.glob("noc_trace*.json"):
                os.link(trace, large / f"{trace.stem}_traceID{copy}.json")
