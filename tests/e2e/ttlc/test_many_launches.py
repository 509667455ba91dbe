"""A run as a whole: which launches print a report, the closing table, and `diff` of such runs."""

import re

import pytest

from harness import ROOT
from harness.logs import warnings

MODEL = ROOT / "tests" / "e2e" / "programs" / "model.py"
# The last step is the first one again, under a new definition.
STEPS = ["negate:2*5", "exp:8*2", "negate:8", "negate:2*2"]


def run(workspace, steps, *flags, **options):
    return workspace.ttlc(*flags, MODEL, "--", *steps, **options)


def reports(text, heading="AUTO-PROFILE REPORT"):
    return re.findall(rf"^{heading} of (\w+)", text, re.MULTILINE)


def table(text):
    return text.partition("OPERATIONS by total")[2]


def rows(text):
    """The name, rows of the first tensor, grid, first launch and launches of each."""
    found = re.findall(r"^(\w+) +(\d+)x32 \(x2\) +(\dx1) +(\d+) +(\d+) ", table(text), re.MULTILINE)
    return [" ".join(row) for row in found]


@pytest.mark.parametrize("probes", ["auto", "zones", "counters", "exact"])
def test_each_operation_and_shape_is_reported_once_and_ranked(workspace, probes):
    printed = run(workspace, STEPS, "--probes", probes)
    assert reports(printed.stdout) == ["negate", "exp", "negate"]
    assert "Launch 8: negate of 256x32 (x2), grid 1x1" in printed.stdout
    assert rows(printed.stdout)[0] == "exp 256 1x1 6 2"
    assert set(rows(printed.stdout)[1:]) == {"negate 64 1x1 1 7", "negate 256 1x1 8 1"}
    assert printed.stderr == ""
    later = workspace.trace("lines").stdout
    assert reports(later) == reports(printed.stdout) and table(later) == table(printed.stdout)

    report = workspace.trace_json("lines")
    times = [program["duration"] for program in report["programs"]]
    found = {(its["name"], its["shapes"][0][0]): its["cycles"] for its in report["operations"]}
    assert found == {
        ("negate", 64): sum(times[:5] + times[8:]),
        ("exp", 256): sum(times[5:7]),
        ("negate", 256): times[7],
    }
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert report["operations"][0]["verdict"] == "math"


def test_other_code_under_one_name_and_shape_has_its_own_report(workspace):
    text = run(workspace, ["op=negate:8", "op=negate:8@2", "op=exp:8"] * 2, "--auto-profile").stdout
    assert reports(text) == ["op"] * 3
    assert sorted(rows(text)) == ["op 256 1x1 1 2", "op 256 1x1 3 2", "op 256 2x1 2 2"]


def test_the_flags_and_variables_choose_the_reports(workspace):
    choices = [
        (["--launches", "all"], ["negate"] * 5 + ["exp"] * 2 + ["negate"] * 3, 3),
        (["--launches", "none"], [], 3),
        (["--only", "exp", "--launches", "all"], ["exp"] * 2, 1),
        (["--only", "exp,negate"], ["negate", "exp", "negate"], 3),
    ]
    for flags, expected, listed in choices:
        text = run(workspace, STEPS, "--auto-profile", *flags).stdout
        assert (reports(text), len(rows(text))) == (expected, listed)
        later = workspace.trace("lines", *flags).stdout
        assert (reports(later), table(later)) == (expected, table(text))
    assert len(workspace.trace_json("lines", "--launches", "first")["programs"]) == 3
    variables = {"TTLC_LAUNCHES": "all", "TTLC_ONLY": "exp"}
    assert reports(run(workspace, STEPS, "--auto-profile", env=variables).stdout) == ["exp"] * 2
    wrong = run(workspace, STEPS, env={"TTLC_LAUNCHES": "last"}, status=1)
    assert "first, all, none" in wrong.stderr
    assert "add --auto-profile" in run(workspace, ["negate:2"], "--only", "negate").stderr


def test_a_name_that_matches_nothing_gets_the_valid_ones(workspace):
    result = run(workspace, STEPS, "--auto-profile", "--only", "negat")
    assert "`negat`; the run has `exp` and `negate`" in result.stderr
    assert (reports(result.stdout), len(rows(result.stdout))) == ([], 3)
    refusal = workspace.trace("lines", "--only", "negat", status=1)
    assert "the run has `exp` and `negate`" in refusal.stderr


@pytest.mark.parametrize(
    ("flag", "heading"), [("--signpost-profile", "SIGNPOST PROFILE"), ("--perf-dump", "DRAM read")]
)
def test_the_other_reports_are_chosen_likewise(workspace, flag, heading):
    once = run(workspace, ["negate:2"], flag).stdout
    text = run(workspace, STEPS, flag).stdout
    assert text.count(heading) == 3 * once.count(heading) > 0
    assert (table(once), len(rows(text))) == ("", 3)


@pytest.mark.parametrize(("ending", "status"), [("raise", 1), ("exit", 3), ("kill", 4)])
def test_the_table_comes_however_the_program_ends(workspace, ending, status):
    text = run(workspace, ["negate:2*3", ending], "--auto-profile", status=status).stdout
    assert rows(text) == ["negate 64 1x1 1 3"]


def test_one_launch_has_a_table_only_in_place_of_its_report(workspace):
    assert table(run(workspace, ["negate:2"], "--auto-profile").stdout) == ""
    assert table(workspace.trace("lines").stdout) == ""
    assert len(rows(run(workspace, ["negate:2"], "--auto-profile", "--launches=none").stdout)) == 1
    assert run(workspace, STEPS).stdout == ""


def test_an_unprinted_launch_keeps_its_warning(workspace):
    result = run(workspace, ["negate:2", "exp:256"], "--probes", "zones", "--only", "negate")
    assert reports(result.stdout) == ["negate"]
    assert warnings(workspace.trace_json("lines"))["marker_overflow"] in result.stderr


def compare(workspace, before, after, status):
    for name, steps in ("before", before), ("after", after):
        run(workspace, steps, "--auto-profile", "--out", name)
    return workspace.trace_json("diff", "before", "after", "--fail-above", 5, status=status)


def test_the_gate_fails_a_small_shape_beside_a_large_one(workspace):
    report = compare(workspace, ["op=exp:256", "op=negate:2"], ["op=exp:2", "op=exp:256"], 1)
    small, large = report["operations"]
    assert (small["shapes"][0], large["shapes"][0]) == ([64, 32], [8192, 32])
    assert large["change_percent"] == 0 and report["total"]["change_percent"] < 5
    [failure] = report["gate"]["failures"]
    assert failure.startswith("op of 64x32")
    workspace.trace("diff", "after", "before", "--fail-above", 0)


def test_the_gate_fails_more_launches(workspace):
    report = compare(workspace, ["negate:2"], ["negate:2*10"], 1)
    assert report["operations"][0]["change_percent"] == 0
    assert (report["total"]["launches"], report["total"]["change_percent"]) == ([1, 10], 900)
    assert "in 10 launches and not 1" in report["gate"]["failures"][0]


def test_the_gate_fails_one_of_several_launches_that_changed_its_code(workspace):
    steps = ["exp:256", "op=negate:2"]
    report = compare(workspace, [*steps, "op=negate:2"], [*steps, "op=exp:2"], 1)
    assert [its["change_percent"] > 0 for its in report["operations"]] == [False, False, True]


def test_versions_are_matched_in_any_order_and_other_shapes_are_not(workspace):
    steps = ["op=negate:8", "op=exp:8", "op=exp:8@2", "op=exp:256"]
    report = compare(workspace, [*steps, "op=negate:2"], [*steps[::-1], "op=negate:4"], 0)
    assert [its["change_percent"] for its in report["operations"]] == [0, 0, 0, 0, None, None]


def test_a_run_equals_itself_whatever_its_probes(workspace):
    mixed = """
        import os, runpy, sys, ttnn

        for probes in "zones", "counters":
            os.environ["TTLC_PROBES"] = probes
            sys.argv[1:] = ["negate:2", "negate:8"]
            ttnn.close_device(runpy.run_path(os.environ["MODEL"])["device"])
    """
    workspace.program(mixed, "--auto-profile", "--out", "run", env={"MODEL": MODEL})
    report = workspace.trace_json("diff", "run", "run", "--fail-above", 0)
    assert [its["change_percent"] for its in report["operations"]] == [0] * 4
    assert report["warnings"] == []
    run(workspace, ["negate:2"], "--probes", "exact", "--out", "other")
    assert "different_probes" in warnings(workspace.trace_json("diff", "run", "other"))


def test_a_baseline_that_lists_no_tensors_is_matched_by_its_code(workspace):
    compare(workspace, ["negate:2", "negate:8"], ["negate:8", "negate:2"], 0)
    file = workspace.folder / "before" / "launches.jsonl"
    file.write_text(re.sub(r',"tensors":\[.*?\}\]', "", file.read_text()))
    assert workspace.trace_json("lines", "--path", "before")["operations"][0]["shapes"] == []
    report = workspace.trace_json("diff", "before", "after")
    assert [its["change_percent"] for its in report["operations"]] == [0, 0]
