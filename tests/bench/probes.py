"""How far a card's probes move a kernel's time and its lines' shares, in modelled cycles."""

import sys
import tempfile

from harness import EXAMPLES
from harness.commands import Workspace
from harness.shares import MOST_ERROR, share_errors

PROGRAMS = ["eltwise", "softmax", "rms_norm", "attention", "matmul_multicast", "signposts"]


def profile(workspace, path, probes):
    workspace.ttlc("--auto-profile", "--probes", probes, path)
    return workspace.trace_json("lines")["programs"][0]


def compare(exact, probed):
    """The largest error in points, unless the figures are lower bounds, and a table cell."""
    times = (probed["duration"], probed["unprobed_duration"])
    slowdown = "; ".join(f"{time / exact['duration'] - 1:+.1%}" for time in times)
    if not all(thread["complete"] for thread in probed["threads"]):
        return None, f"overflows; {slowdown}"
    error = max(share_errors(exact, probed).values())
    return error, f"{error:.1f}; {slowdown}"


def main():
    missed = []
    print("| Example | zones | counters | exact |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        paths = {name: EXAMPLES / f"{name}.py" for name in PROGRAMS}
        one_tile = paths["eltwise"].read_text().replace("BLOCK = 4", "BLOCK = 1")
        paths["eltwise, blocks of one tile"] = workspace.write("one_tile.py", one_tile)
        for name, path in paths.items():
            exact = profile(workspace, path, "exact")
            kinds = {
                kind: compare(exact, profile(workspace, path, kind))
                for kind in ("zones", "counters")
            }
            workspace.ttlc(path, env={"TT_METAL_DEVICE_PROFILER": 1})
            unprobed = workspace.trace_json("summary")["programs"][0]["duration_cycles"]
            free = f"{exact['duration'] / unprobed - 1:+.1%}"
            print(f"| {name} | {kinds['zones'][1]} | {kinds['counters'][1]} | {free} |")
            missed += [name] * (name in PROGRAMS and kinds["counters"][0] >= MOST_ERROR)
    if missed:
        sys.exit(f"off by {MOST_ERROR} points or more: {', '.join(missed)}")


if __name__ == "__main__":
    main()
