"""`ttl_tools.profile()`."""

import json
import sys

import pytest

from harness import BINARIES, ROOT

PROFILED = """
    import dataclasses, json, pathlib
    import ttl_tools, tunable
    tunable.launch()
    with ttl_tools.profile() as run:
        tunable.launch(nodes=2)
        tunable.launch(nodes=2, fault="race")
    found = [dataclasses.asdict(each) | {"cycles": each.cycles} for each in run.launches]
    pathlib.Path("found.json").write_text(json.dumps(found))
    pathlib.Path("shown.html").write_text(run._repr_html_() + run.launches[0]._repr_html_())
    assert any(part.cycles for line in run.launches[0].threads[0].lines for part in line.parts)
"""


@pytest.mark.parametrize("probes", ["exact", "counters"])
def test_launches_are_the_programs_of_the_json_and_nothing_is_printed(workspace, probes):
    result = workspace.program(PROFILED, env={"TTLC_PROBES": probes})
    assert (result.stdout, result.stderr) == ("", "")
    found = json.loads((workspace.folder / "found.json").read_text())
    report = workspace.trace_json("lines")
    top = {name: report[name] for name in ("origin", "arch", "freq_mhz")}
    warnings = [[each["kind"] for each in launch.pop("warnings")] for launch in found]
    assert found == [
        program | top | {"cycles": program["duration"], "test": None}
        for program in report["programs"]
    ]
    assert len(found) == 2 and top["origin"] == "modelled"
    assert "race" not in warnings[0] and "race" in warnings[1]
    shown = (workspace.folder / "shown.html").read_text()
    assert f"{found[0]['cycles']:,}</td>" in shown and "CYCLES (modelled)</th>" in shown


def test_under_plain_python(workspace):
    env = {"PYTHONPATH": ROOT / "runtime" / "python", "TTLC_EXECUTABLE": BINARIES / "ttlc"}
    result = workspace.run(sys.executable, workspace.write("program.py", PROFILED), env=env)
    assert (result.stdout, result.stderr) == ("", "")
    assert len(json.loads((workspace.folder / "found.json").read_text())) == 2


def test_reports_go_on_outside_and_profiles_nest(workspace):
    source = """
        import ttl_tools, tunable
        with ttl_tools.profile() as outer:
            tunable.launch()
            with ttl_tools.profile() as inner:
                tunable.launch()
        assert (len(outer.launches), outer.cycles) == (2, 2 * inner.cycles)
        print("outside")
        tunable.launch()
    """
    printed = workspace.program(source, "--auto-profile").stdout
    assert printed.startswith("outside\n") and printed.count("Verdict ") == 1
