"""Programs that run, though not as their author meant, and what is said of them."""

import re

import pytest

from harness import BINARIES, EXAMPLES

ELTWISE = (EXAMPLES / "eltwise.py").read_text()
HELPER = """
def finish(tx):
    with ttl.signpost("finish"):
        tx.wait()
"""


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


@pytest.mark.parametrize(
    ("pattern", "mistake", "acquired", "warning"),
    [
        (r"y_blk\.store", "y_blk = ", "y_dfb.reserve()", "nothing is written to this block"),
        (
            r"copy\(y_blk, (.*)\)",
            r"copy(\1, y_blk)",
            "y_dfb.wait()",
            "this block of `y_dfb` is over",
        ),
    ],
)
def test_a_block_that_gets_the_wrong_data(workspace, pattern, mistake, acquired, warning):
    assert "warning" not in workspace.program(ELTWISE).stderr
    said = workspace.program(re.sub(pattern, mistake, ELTWISE)).stderr
    assert f".py:{line_of(ELTWISE, acquired)}: {warning}" in said


def test_a_call_points_at_the_lines_that_it_runs(workspace):
    text = ELTWISE.replace("a_tx.wait()", "finish(a_tx)").replace("\n@ttl.op", f"{HELPER}\n@ttl.op")
    report = workspace.program(text, "--auto-profile").stdout
    assert f"inlined: see line {line_of(text, ' tx.wait()')}" in " ".join(report.split())


def test_a_signpost_in_another_file_is_skipped(workspace):
    workspace.write("helpers.py", "import ttl\n" + HELPER)
    text = ELTWISE.replace("a_tx.wait()", "finish(a_tx)")
    text = text.replace("import ttl\n", "import ttl\nfrom helpers import finish\n")
    assert "signpost" not in workspace.program(text).stderr
    assert "helpers.py:4: this signpost is" in workspace.program(text, "--signpost-profile").stderr


def test_a_decorator_without_parentheses(workspace):
    text = re.sub(r"@ttl.operation\(.*", "@ttl.operation", ELTWISE)
    assert "needs parentheses" in workspace.program(text, status=1).stderr


def test_a_lost_report_fails_the_run(workspace):
    script = '"$0" --auto-profile "$1" > /dev/full'
    workspace.write("quiet.py", "print = lambda *_: None\n" + ELTWISE)
    result = workspace.run("sh", "-c", script, BINARIES / "ttlc", "quiet.py", status=1)
    assert "not every report could be printed" in result.stderr


def test_two_consumers_are_named_with_their_lines(workspace):
    text = ELTWISE.replace("y_dfb.wait() as y_blk", "y_dfb.wait() as y_blk, a_dfb.wait() as extra")
    lines = [line_of(text, "a_dfb.wait() as a_blk"), line_of(text, "as extra")]
    said = workspace.program(text, status=1).stderr
    assert "`compute` (line {}) and `write` (line {}), both consume `a_dfb`".format(*lines) in said
