"""Finding and opening a database, and what is said of one that cannot be read."""

import sqlite3
from contextlib import closing

import pytest

from harness.memory_reports import Report, circular, function


def small(size=1_000, rank=0):
    report = Report(rank=rank)
    for id in (1, 2, 3):
        y = report.tensor(id, 1_000_000 + id * 100_000, size)
        report.operation("ttnn.ones", outputs=[y], graph=function("Fill", circular(10 * id)))
    return report


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def refusal(workspace, *flags):
    return workspace.trace("memory", "--path", "run", *flags, status=1).stderr


def peak(workspace, *flags):
    return workspace.trace_json("memory", *(flags or ("--path", "run")))["peak_l1"]["bytes"]


def test_a_file_its_folder_and_a_folder_above(workspace):
    file = small().save(workspace.folder / "generated/ttnn/reports/a b?#%")
    for path in (file, file.parent, "."):
        assert peak(workspace, "--path", path) == 3_030
    assert workspace.trace_json("memory")["operations"] == 3
    (workspace.folder / "run").mkdir()
    assert "ttlc --report" in refusal(workspace)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("DROP TABLE captured_graph; DROP TABLE errors; DROP TABLE report_metadata", 3_000),
        ("DROP TABLE devices; ALTER TABLE operations DROP COLUMN rank", 3_030),
        ("UPDATE buffers SET buffer_type = 'L1'", 3_030),
        ("UPDATE buffers SET rowid = 100 - rowid", 3_030),
        ("INSERT INTO buffers SELECT operation_id, 0, address, 5, 1, 0 FROM buffers", 3_030),
        ("PRAGMA journal_mode = WAL", 3_030),
        ("DELETE FROM buffers; DELETE FROM captured_graph", None),
    ],
)
def test_other_generations_and_orders_are_read_and_left_as_they_are(workspace, script, expected):
    file = small().save(workspace.folder / "run")
    change(file, script)
    before = file.read_bytes()
    assert peak(workspace) == expected
    workspace.trace("memory", "--path", "run", "--op", "2")
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], before)


def test_a_locked_database(workspace):
    with closing(sqlite3.connect(small().save(workspace.folder / "run"))) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert "is locked" in refusal(workspace)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[: len(whole) // 2], "is cut off"),
        (lambda whole: whole[:-10], "is cut off"),
        (lambda whole: whole[:50], "is cut off"),
        (lambda whole: b"", "the file is empty"),
        (lambda whole: b"a,b\n1,2\n" * 50, "not an SQLite database"),
        (lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096), "is damaged"),
    ],
)
def test_a_broken_file(workspace, spoil, cause):
    file = small().save(workspace.folder / "run")
    file.write_bytes(spoil(file.read_bytes()))
    assert cause in refusal(workspace)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("DROP TABLE operations", "no table `operations`"),
        ("ALTER TABLE buffers DROP COLUMN address", "no column `address`"),
        ("INSERT INTO report_metadata VALUES ('schema_version', '4.0', 0)", "newer schema"),
    ],
)
def test_a_foreign_or_newer_database(workspace, script, cause):
    change(small().save(workspace.folder / "run"), script)
    assert cause in refusal(workspace)


def test_a_later_minor_version_is_read_with_a_warning(memory):
    report = small()
    report.add("report_metadata", "schema_version", "3.10")
    assert [warning["kind"] for warning in memory(report)["warnings"]] == ["newer_schema"]


def test_an_unreadable_graph_costs_only_its_operation(memory):
    report = small()
    report.rows["captured_graph"][1] = (2, '[{"node_type": "funct')
    result = memory(report)
    assert (result["peak_l1"]["bytes"], result["peak_l1"]["complete"]) == (3_030, False)
    assert [warning["kind"] for warning in result["warnings"]] == ["unreadable_graph"]
    spoilt = memory(report, "--op", "2")
    assert (spoilt["calls"], spoilt["l1"]["bytes"]) == (None, 2_000)
    assert memory(report, "--op", "3")["calls"][0]["name"] == "Fill"


def test_ranks_are_kept_apart_and_the_fullest_is_shown(workspace):
    for rank, size in enumerate([1_000, 5_000, 2_000]):
        small(size, rank).save(workspace.folder / "run")
    result = workspace.trace_json("memory", "--path", "run")
    assert (result["rank"], result["operations"], result["peak_l1"]["bytes"]) == (1, 3, 15_030)
    assert peak(workspace, "--path", "run", "--rank", "2") == 6_030
    assert "no rank 7, only 0, 1 and 2" in refusal(workspace, "--rank", "7")
    assert "ids run from 1 to 3" in refusal(workspace, "--op", "9")
