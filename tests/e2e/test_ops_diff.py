"""`ttl-trace diff` of two ops CSVs."""

import pytest

from harness import ops_csv
from harness.ops_csv import matmul, op

BEFORE = [matmul(32, 32, 32, 10_000), matmul(64, 64, 64, 80_000, cores=8), op("Unary", 10_000)]


@pytest.fixture
def sides(workspace):
    def write(after):
        for name, rows in (("before", BEFORE), ("after", after)):
            ops_csv.write(workspace.folder / name / "ops_perf_results.csv", rows)
        return "before", "after"

    return write


def test_an_added_op_does_not_shift_the_others(workspace, sides):
    after = [matmul(96, 96, 96, 5000), BEFORE[0], matmul(64, 64, 64, 20_000)]
    result = workspace.trace_json("diff", *sides(after))
    assert [(o["id_before"], o["id_after"], o["difference_us"]) for o in result["ops"]] == [
        (3, 4, -60),
        (4, None, -10),
        (None, 2, 5),
        (2, 3, 0),
    ]
    assert result["ops"][0]["changes"] == ["cores 8 -> 64"]
    assert [(o["name"], o["counts"]) for o in result["op_codes"]] == [
        ("Matmul", [2, 3]),
        ("Unary", [1, 0]),
    ]
    assert "100.0 us -> 35.0 us (-65.0%)" in workspace.trace("diff", "before", "after").stdout


def test_an_op_is_followed_through_a_new_size_and_a_new_spelling(workspace, sides):
    after = [BEFORE[0], matmul(64, 128, 64, 90_000, "MatmulDeviceOperation", cores=8), BEFORE[2]]
    first = workspace.trace_json("diff", *sides(after))["ops"][0]
    assert first["change_percent"] == 12.5
    assert first["changes"] == ["sizes 64x64x64 -> 64x128x64"]


@pytest.mark.parametrize(
    ("last", "failure"),
    [
        ([op("Unary", 10_900, gap=10**9)], None),
        ([op("Unary", 12_000)], "Unary (ID 4) +20.0%"),
        ([op("Unary", "")], "Unary (ID 4) has no time"),
        ([BEFORE[2], op("Added", 6000)], "the device time +6.0%"),
    ],
)
def test_the_gate(workspace, sides, last, failure):
    paths = sides(BEFORE[:2] + last)
    result = workspace.trace_json("diff", *paths, "--fail-above", 5, status=int(bool(failure)))
    assert result["gate"]["failures"] == ([failure] if failure else [])


def test_a_change_in_every_layer_is_listed_once(workspace, sides):
    result = workspace.trace_json("diff", *sides(BEFORE + [op("Tilize", 2000)] * 3))
    assert [(o["name"], o["count"], o["after_us"]) for o in result["notable"]] == [("Tilize", 3, 6)]


def test_a_missing_time_is_no_speed_up(workspace, sides):
    result = workspace.trace_json("diff", *sides([*BEFORE[:2], op("Unary", "")]))
    assert result["device_time"]["change_percent"] is None


def test_an_ops_csv_is_not_compared_with_something_else(workspace, sides):
    sides(BEFORE)
    workspace.write("log.csv", "PCIe slot, core_x, core_y, RISC processor type\n")
    result = workspace.trace("diff", "before/ops_perf_results.csv", "log.csv", status=1)
    assert "this is a device log" in result.stderr


@pytest.mark.parametrize(("after", "failures"), [([500, 450], 0), ([500, 500], 1), ([600, 350], 1)])
def test_scatter_among_like_launches_is_no_change(workspace, after, failures):
    for name, times in (("before", [449, 501]), ("after", after)):
        rows = [op("Permute", 1000 * us) for us in times] + [op("Long", 10**7)]
        ops_csv.write(workspace.folder / name / "ops_perf_results.csv", rows)
    result = workspace.trace_json("diff", "before", "after", "--fail-above", 5, status=failures)
    assert len(result["gate"]["failures"]) == failures == bool(result["notable"])
