"""The host time of a profiled run of many small launches, over that of an unprofiled one."""

import resource
import sys
import tempfile

from harness import ROOT
from harness.commands import Workspace

PROGRAM = ROOT / "tests" / "e2e" / "programs" / "model.py"
STEPS = ["negate:2*400", "exp:4*100"]
MOST = 1.3
ROUNDS = 5


def seconds(workspace, *flags):
    """The processor time of the program and of the `ttlc` process behind it."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    workspace.ttlc(*flags, PROGRAM, "--", *STEPS)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        rounds = [(seconds(workspace), seconds(workspace, "--auto-profile")) for _ in range(ROUNDS)]
    plain, profiled = map(min, zip(*rounds, strict=True))
    print(f"500 launches: {plain:.2f} s, profiled {profiled:.2f} s, ratio {profiled / plain:.2f}")
    if profiled > MOST * plain:
        sys.exit(f"a profiled run takes more than {MOST} times as long")


if __name__ == "__main__":
    main()
