"""A memory report against the same run's ops CSV, and against another memory report."""

import json

import pytest

from harness import ops_csv
from harness.memory_reports import Report, function

HEADER = "OP CODE,OP TYPE,GLOBAL CALL COUNT,DEVICE ID,CORE COUNT,DEVICE KERNEL DURATION [ns]"


def write_csv(workspace, rows):
    """Each row is an op code, a call count and a chip; a signpost has only its name."""
    lines = [
        f"{row},signpost,,,,"
        if isinstance(row, str)
        else "{},tt_dnn_device,{},{},8,900".format(*row)
        for row in rows
    ]
    workspace.write("run/ops_perf_results.csv", "\n".join([HEADER, *lines]) + "\n")


def model():
    report = Report()
    report.tensor(1, 1_400_000, 100)
    report.operation("ttnn.matmul", graph=function("MatmulDeviceOperation"))
    report.operation("ttnn.conv2d", graph=function("Conv", function("Halo")))
    report.operation("ttnn.to_torch", graph=function("Tensor::cpu"))
    report.operation("ttnn.exp", graph=function("Unary"))
    report.operation("ttnn.matmul", graph=function("MatmulDeviceOperation"))
    return report


def counts_of(memory, report, id):
    return [row["call_count"] for row in memory(report, "--op", str(id))["link"]["rows"]]


def test_names_align_despite_a_signpost_nesting_two_chips_and_a_mismatch(workspace, memory):
    codes = ["Matmul", "Halo", "Conv", "Stranger", "Matmul"]
    rows = [(code, n * 1024 + chip, chip) for n, code in enumerate(codes, 1) for chip in (0, 1)]
    write_csv(workspace, [*rows[:4], "decode", *rows[4:]])
    result = memory(model())
    link = result["link"]
    assert (link["method"], link["linked_rows"], link["device_rows"]) == ("order", 8, 10)
    assert "3 of 4 operations that ran a program" in result["text"]
    assert counts_of(memory, model(), 2) == [2048, 2049, 3072, 3073]
    assert counts_of(memory, model(), 4) == []
    assert counts_of(memory, model(), 5) == [5120, 5121]


def test_call_counts_decide_where_names_could_not(workspace, memory):
    report = model()
    report.add("operation_executions", 1, 0, 1024)
    report.add("operation_executions", 5, 0, 5120)
    write_csv(workspace, [("MatmulDeviceOperation", 5120, 0)])
    assert memory(report)["link"]["method"] == "call_count"
    assert [counts_of(memory, report, id) for id in (1, 5)] == [[], [5120]]


def test_the_csv_of_another_run_is_not_linked(workspace, memory):
    report = model()
    report.add("operation_executions", 1, 0, 1024)
    write_csv(workspace, [("Softmax", 1024, 0)])
    result = memory(report)
    assert (result["link"], result["warnings"][0]["kind"]) == (None, "doubtful_link")


@pytest.mark.parametrize(("width", "kinds"), [(64, []), (96, ["unlike_sizes"])])
def test_a_run_with_other_sizes_is_doubted(workspace, memory, width, kinds):
    report = Report()
    report.operation(
        "ttnn.exp", outputs=[report.tensor(1, 1_400_000, 100)], graph=function("Unary")
    )
    row = ops_csv.op("Unary", 900, outputs=[ops_csv.tensor(32, width)])
    ops_csv.write(workspace.folder / "run/ops_perf_results.csv", [row])
    assert [warning["kind"] for warning in memory(report)["warnings"]] == kinds


def test_diff_and_its_gate(workspace):
    for name, size, extra in (("old", 10_000, []), ("new", 12_000, ["ttnn.tilize"])):
        report = Report()
        report.operation("ttnn.ones", outputs=[report.tensor(1, 1_400_000, 8_000)])
        for operation in extra:
            report.operation(operation, [1])
        report.operation("ttnn.exp", [1], [report.tensor(2, 1_300_000, size)], line=4)
        report.save(workspace.folder / name)
    diff = workspace.trace_json("diff", "old", "new/db.sqlite")
    assert [diff["peak_l1"][key] for key in ("before", "after", "change")] == [
        18_000,
        20_000,
        2_000,
    ]
    [changed] = diff["operations"]
    assert (changed["before_id"], changed["operation"]["id"]) == (2, 3)
    assert [operation["name"] for operation in diff["after"]["unpaired"]] == ["ttnn.tilize"]
    assert "rises by 2,000 B (11.1%)" in workspace.trace("diff", "old", "new").stdout
    workspace.trace("diff", "old", "new", "--fail-above", "12")
    failed = workspace.trace("diff", "old", "new", "--fail-above", "11", "--json", status=1)
    assert json.loads(failed.stdout)["gate"]["failures"] == ["the L1 peak rose by 11.1%"]
