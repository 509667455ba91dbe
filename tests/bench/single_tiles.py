"""Times profiled launches of over a million single-tile transfers, beside commit 3288866.

`python tests/bench/single_tiles.py [SHAPE...]` runs some of the shapes of programs/transfers.py.
Exits with 1 if the target is missed.
"""

import sys
import tempfile
from pathlib import Path

from harness import BINARIES
from harness.commands import Workspace
from harness.measure import Targets, operation_seconds
from harness.peers import peer

PROGRAM = Path(__file__).parent / "programs" / "transfers.py"
# The first is the benchmark. The others show whether its gain holds for other programs.
CASES = [
    ("elementwise", "wormhole"),
    ("elementwise", "blackhole"),
    ("matmul", "wormhole"),
    ("rows", "wormhole"),
    ("pipes", "wormhole"),
]
LEAST_RATIO = 3
# The first round fills the kernel caches.
ROUNDS = 3


def seconds(ttlc, folder, shape, arch):
    folder.mkdir(exist_ok=True)
    command = [ttlc, "--auto-profile", "--arch", arch, PROGRAM, "--", shape]
    env = {"XDG_CACHE_HOME": folder / "cache", "OMP_NUM_THREADS": 1}
    return operation_seconds(Workspace(folder).run(*command, env=env))


def main(shapes):
    builds = {"old": peer("ttl-tools-3288866") / "target/release/ttlc", "new": BINARIES / "ttlc"}
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in CASES if not shapes or case[0] in shapes):
            rounds = [
                [seconds(ttlc, Path(folder) / name, *case) for name, ttlc in builds.items()]
                for _ in range(ROUNDS)
            ]
            old, new = map(min, zip(*rounds, strict=True))
            line = f"{' on '.join(case):26}3288866 {old:6.2f} s, now {new:5.2f} s: {old / new:.1f}"
            if case == CASES[0]:
                targets.check(
                    f"{line} times as fast, target {LEAST_RATIO}", old / new >= LEAST_RATIO
                )
            else:
                print(f"{line} times as fast", flush=True)
    return targets.status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
