"""Probes never make a kernel too large, unless they were asked for by name."""

from pathlib import Path

PROGRAM = Path(__file__).parent / "programs" / "nearly_full.py"


def test_auto_takes_probes_that_add_no_code(workspace):
    printed = workspace.ttlc("--auto-profile", "--report", PROGRAM).stdout
    assert [launch["probes"] for launch in workspace.launches()] == ["exact"]
    assert "the sum is right" in printed
    [report] = (workspace.folder / "generated/ttnn/reports").iterdir()
    assert "error" not in workspace.trace("memory", "--path", report).stdout.lower()


def test_probes_that_were_named_are_not_replaced(workspace):
    message = workspace.ttlc("--probes", "counters", PROGRAM, status=1).stderr
    assert "tt-metal has room for 70656 B" in message
    assert "counters add to the code, and `--probes auto` takes what fits" in message


def test_a_kernel_that_is_too_large_by_itself_is_refused(workspace):
    message = workspace.ttlc("--auto-profile", PROGRAM, "--", "1000", status=1).stderr
    assert "tt-metal has room for 70656 B; turn repeated statements into loops" in message
    assert "probes" not in message
