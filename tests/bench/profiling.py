"""The host time of a profiled run over that of an unprofiled one, with the kernels cached."""

import sys
import tempfile
import time

from harness import EXAMPLES, ROOT
from harness.commands import Workspace
from harness.measure import Targets

PROGRAMS = ROOT / "tests" / "e2e" / "programs"
MOST = 1.3
ROUNDS = 5
# Longer launches of the kernels in removable.py.
CALLS = {
    "Single tiles on one node": "add((1, 1), 1, 20_000)",
    "Single tiles on all nodes": "add((8, 8), 1, 600)",
    "Vector functions on all nodes": "functions((8, 8), 4, 150)",
    "Small matmuls": "two_matmuls(2, 5_000)",
    "Pipes": "broadcast(1_500)",
}


def seconds(workspace, *arguments):
    start = time.perf_counter()
    workspace.ttlc(*arguments)
    return time.perf_counter() - start


def main():
    targets, kernels = Targets(), (PROGRAMS / "removable.py").read_text().split("KERNELS =")[0]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        cases = {
            "500 small launches": (PROGRAMS / "model.py", "--", "negate:2*400", "exp:4*100"),
            "examples/attention.py": (EXAMPLES / "attention.py",),
            "examples/softmax.py": (EXAMPLES / "softmax.py",),
        }
        for number, (name, call) in enumerate(CALLS.items()):
            cases[name] = (workspace.write(f"case_{number}.py", kernels + call),)
        for name, run in cases.items():
            rounds = [
                (seconds(workspace, *run), seconds(workspace, "--auto-profile", *run))
                for _ in range(ROUNDS)
            ]
            plain, profiled = map(min, zip(*rounds, strict=True))
            line = (
                f"{name:32}{plain:6.2f} s, profiled {profiled:5.2f} s: {profiled / plain:.2f} times"
            )
            targets.check(line, profiled <= MOST * plain)
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
