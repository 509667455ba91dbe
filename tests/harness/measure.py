"""What the benchmarks share: timing a command, sizing a server, and printing targets."""

import os
import re
import subprocess
import time
from pathlib import Path


def measure(runs, **command):
    """The best wall time in seconds, and the largest peak memory in MB."""
    seconds, peaks = [], []
    command = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | command
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(**command)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, command["args"]
        peaks.append(usage.ru_maxrss * 1024 / 1e6)
    return min(seconds), max(peaks)


def operation_seconds(result):
    """The time of the one operation call that a program has timed by itself."""
    [seconds] = re.findall(r"^operation took (\S+) s$", result.stdout, re.MULTILINE)
    return float(seconds)


def peak_mb(process):
    """The most memory that a running process has held so far."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


class Targets:
    """Prints each figure as it comes, and gives the benchmark's exit status."""

    def __init__(self):
        self.status = 0

    def check(self, line, met):
        print(line + ("" if met else "  MISSED"), flush=True)
        self.status |= not met
