"""Times `ttl-trace mcp` beside TT-NN Visualizer's server, from its start to its first answer."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from harness import SHARED_DATA, agents
from harness.measure import Targets

TARGET = 10


def best_seconds(server, folder, tool, paths, runs):
    def once():
        start = time.perf_counter()
        with server(folder) as client:
            client.ask(tool, handle=client.load(**paths))
            return time.perf_counter() - start

    return min(once() for _ in range(runs))


def main():
    if not SHARED_DATA.is_dir():
        print(f"skipped: the real reports are not at {SHARED_DATA}")
        return 0
    targets = Targets()
    print("best wall time of starting the server, load_report and one question")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        csv = max(SHARED_DATA.glob("ops-perf/*/*.csv"), key=lambda path: path.stat().st_size)
        cases = [("top_ops", "performance_path", agents.performance_report(csv, folder / "ops"))]
        for tool, key, name in (
            ("zone_timings", "performance_path", "device-log/wh-n300-llama-smoke-2025"),
            ("memory_profile", "profiler_path", "memory-report/ttnn-0.81-conv"),
            ("memory_profile", "profiler_path", "memory-report/ttnn-0.81-big"),
        ):
            cases.append((tool, key, shutil.copytree(SHARED_DATA / name, folder / name)))
        for tool, key, report in cases:
            size = sum(file.stat().st_size for file in report.iterdir()) / 1e6
            theirs = best_seconds(agents.visualizers, folder, tool, {key: report}, 2)
            ours = best_seconds(agents.ours, folder, tool, {key: report}, 5)
            targets.check(
                f"{tool:14} {size:5.2f} MB: TT-NN Visualizer {theirs:5.2f} s, ours {ours:.3f} s: "
                f"{theirs / ours:.0f}x (target {TARGET}x)",
                theirs / ours >= TARGET,
            )
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
