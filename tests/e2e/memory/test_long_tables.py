"""A `buffers` table that fills many pages of its file."""

import pytest

from harness.memory_reports import DRAM, Report

OPERATIONS, LIVE = 700, 200


@pytest.mark.parametrize("order", ["as written", "halves swapped"])
def test_lifetimes_run_across_the_pages(workspace, order):
    """Operation N makes tensor N, and frees the one made 200 operations earlier."""
    report = Report()
    for id in range(1, OPERATIONS + 1):
        made = report.tensor(id, 1024 * id, 512, DRAM)
        report.operation("ttnn.ones", outputs=[made], frees=[id - LIVE] if id > LIVE else [])
    rows = report.rows["buffers"]
    assert len(rows) > 100_000
    if order == "halves swapped":
        rows[:] = rows[len(rows) // 2 :] + rows[: len(rows) // 2]
    result = workspace.trace_json(
        "memory", "--all", "--path", report.save(workspace.folder / "run")
    )
    buffers = result["all"]["buffers"]
    assert [(b["address"], b["first_operation"], b["last_operation"]) for b in buffers] == [
        (1024 * id, id, min(id + LIVE - 1, OPERATIONS)) for id in range(1, OPERATIONS + 1)
    ]
