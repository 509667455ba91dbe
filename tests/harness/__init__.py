"""What the tests and the benchmarks share: where things are, the commands, and the peers."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
TOOLS = ROOT / "tests" / "tools"
BINARIES = Path(os.environ.get("TTL_BINARIES") or ROOT / "target" / "release")
# Real logs and reports, which are not ours to commit. Checks that need them skip without them.
SHARED_DATA = ROOT.parent / "shared" / "data"
# Set where a device has stopped at one of several functions that shared a kernel.
APART = "TTL_TEST_APART"

# As under `make`, so that pytest alone finds the same servers.
os.environ["PATH"] = f"{ROOT / '.toolchain/bin'}{os.pathsep}{os.environ['PATH']}"
