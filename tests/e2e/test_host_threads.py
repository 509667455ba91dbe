"""A launch has the same results whether or not helper threads do its arithmetic and its books."""

import pytest

from harness import ROOT

PROGRAM = ROOT / "tests" / "bench" / "programs" / "transfers.py"


# Each has some tens of batches for both helpers.
@pytest.mark.parametrize(("shape", "scale"), [("matmul", 0.0125), ("pipes", 0.008)])
def test_one_processor_and_four_give_the_same_values_report_and_logs(workspace, shape, scale):
    def results(processors):
        env = {"RAYON_NUM_THREADS": processors}
        done = workspace.ttlc("--auto-profile", PROGRAM, "--", shape, scale, env=env)
        printed = [line for line in done.stdout.splitlines() if "operation took" not in line]
        files = [workspace.logs / "profile_log_device.csv", *workspace.logs.glob("counters/*")]
        return printed, done.stderr, {file.name: file.read_bytes() for file in files}

    alone = results(1)
    printed, _, files = alone
    assert printed[-1].startswith("digest") and len(files["dev0_ID1024.timeline"]) > 300_000
    assert results(4) == alone
