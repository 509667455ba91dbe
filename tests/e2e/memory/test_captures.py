"""Graph captures, read without TT-NN's importer."""

import gzip
import json
import os

import pytest

from harness import BINARIES
from harness.graph_captures import (
    DRAM,
    L1_SMALL,
    SMALL_SIZE,
    Capture,
    big_capture,
    out_of_memory,
)
from harness.memory_reports import Report, circular, node
from harness.server import serving

SIDECAR = "graph_capture.python_io.json"


def model(detailed=False, size=4096):
    """At its peak, in the exp: 2,048 + 4,096 B in tensors, and a circular buffer of 10,000 B."""
    capture = Capture(detailed)
    x = capture.load(1, 1_400_000, 2048)
    weight = capture.load(2, 65_536, 12_288, DRAM)
    y = capture.compute("exp", [x], 3, 1_300_000, size, inside=[circular(10_000)])
    capture.drop(x)
    capture.compute("add", [y, weight], 4, 1_400_000, 2048, inside=[circular(500)])
    return capture


@pytest.fixture
def read(workspace):
    def run(capture, *flags):
        if capture:
            capture.save(workspace.folder / "run")
        return workspace.trace_json("memory", "--path", "run", *(flags or ["--all"]))

    return run


def names(summary):
    return [operation["name"] for operation in summary["all"]["operations"]]


def kinds(summary):
    return [warning["kind"] for warning in summary["warnings"]]


@pytest.mark.parametrize("detailed", [False, True])
def test_peaks_lines_and_lifetimes(read, detailed):
    summary = read(model(detailed))
    peak = summary["peak_l1"]
    assert (peak["bytes"], peak["operation"]["location"]["line"]) == (16_144, 3)
    assert (summary["peak_dram"]["bytes"], summary["name"], kinds(summary)) == (12_288, "run", [])
    assert [
        (o["id"], o["name"], o["inputs"], o["outputs"]) for o in summary["all"]["operations"]
    ] == [
        (1, "ttnn.exp", [1], [3]),
        (2, "ttnn.add", [3, 2], [4]),
    ]
    reused = [b for b in summary["all"]["buffers"] if b["address"] == 1_400_000]
    assert [(b["tensors"], b["freed"]) for b in reused] == [([1], "after"), ([4], "never")]


def test_a_snapshot_shows_what_was_allocated_before_the_capture(read):
    capture = Capture(detailed=True)
    capture.define(9, 1_000_000, 50_000)
    # The keys of the snapshots then sort otherwise as text than as numbers.
    for id in range(1, 9):
        capture.compute("exp", [9], id, 1_100_000 + 1000 * id, 1000)
    assert [usage["bytes"] for usage in read(capture)["all"]["l1"]] == list(
        range(51_000, 59_000, 1000)
    )


def test_the_error_of_a_failed_loading_is_kept(workspace, read):
    capture = Capture()
    for id in range(1, 5):
        capture.load(id, 1_499_136 - 2048 * id, 2048, L1_SMALL)
    message = out_of_memory(L1_SMALL, 2048, SMALL_SIZE, 0)
    capture.start("ttnn.from_torch", error={"type": "RuntimeError", "message": message})
    capture.start("Tensor::to_device")
    [failure] = read(capture)["failures"]
    figures = [failure[key] for key in ("operation_id", "memory", "wanted", "capacity", "free")]
    assert figures == [5, "l1_small", 2048, 8192, 0]
    assert [blocker["made_by"]["id"] for blocker in failure["blockers"]] == [4, 3, 2, 1]
    assert "l1_small_size: 10240 has room" in failure["cure"]

    (workspace.folder / "run" / SIDECAR).unlink()
    without = read(None)
    assert (without["failures"][0]["cause"], kinds(without)) == ("unknown", ["missing_parts"])


def test_a_capture_of_nothing_but_loading_has_a_peak(read):
    capture = Capture()
    capture.load(1, 65_536, 12_288, DRAM)
    assert read(capture)["peak_dram"]["bytes"] == 12_288


def test_operations_after_one_that_threw_and_never_ended_are_not_lost(read):
    capture = model()
    for id in (5, 6):
        capture.start("ttnn.matmul", [4])
        capture.compute("neg", [4], id, 200_000 * id, 100_000, inside=[circular(0)])
    summary = read(capture)
    assert names(summary)[2:] == ["ttnn.matmul", "ttnn.neg"] * 2
    assert [failure["operation_id"] for failure in summary["failures"]] == [5, 3]
    assert (summary["peak_l1"]["bytes"], summary["peak_l1"]["operation_id"]) == (206_144, 6)


def test_a_call_inside_one_that_ends_is_no_operation_and_takes_no_record(read):
    capture = model()
    capture.start("ttnn.to_torch", [4], captured_graph=[])
    capture.start("ttnn.from_device")
    capture.calls.pop()
    capture.end()
    capture.end()
    capture.start("ttnn.from_device", [4], captured_graph=[], error={"message": "no device"})
    capture.end(aborted="true")
    summary = read(capture)
    assert names(summary)[2:] == ["ttnn.to_torch", "ttnn.from_device"]
    assert [(e["operation_id"], e["reason"]) for e in summary["errors"]] == [(4, "no device")]


def test_errors_that_only_the_graph_has(read):
    capture = Capture()
    capture.start("Tensor::to_device")
    capture.end(aborted="true", abort_reason="the first")
    capture.start("UnaryDeviceOperation")
    capture.add(node("error", error_type="exception", error_message="the second"))
    capture.end()
    errors = read(capture)["errors"]
    assert [(e["operation_id"], e["reason"]) for e in errors] == [
        (2, "the second"),
        (1, "the first"),
    ]


def test_one_operation_has_its_arguments_pages_and_comparisons(workspace, read):
    capture = Capture(detailed=True)
    for id, core in ((1, 2), (2, 5)):
        allocated = len(capture.graph) + 2
        # Python gives the result an id of its own.
        python = {"arguments": {"dim": "-1"}, "output_tensor_ids": [10 + id]}
        capture.compute("ones", [], id, 1_400_000, 4096, **python)
        capture.drop(id)
        page = {"address": 1_400_000, "buffer_type": 1, "device_id": 1, "page_size": 2048}
        pages = [page | {"core_x": core, "page_address": a} for a in (1_400_000, 1_402_048)]
        by_address = capture.more.setdefault("buffer_pages_by_address", {"1400000": []})
        by_address["1400000"].append({"alloc_counter": allocated, "pages": pages})
    check = {"tensor_id": 12, "matches": False, "desired_pcc": 0.99, "actual_pcc": 0.5}
    records = json.dumps({"local_tensor_comparison_records": [check]})
    workspace.write("run/graph_capture.comparison_records.json", records)
    for id, core in ((1, 2), (2, 5)):
        detail = read(capture, "--op", id)
        assert [(c["x"], c["bytes"]) for c in detail["cores"] if c["bytes"]] == [(core, 4096)]
    assert detail["arguments"] == [{"name": "dim", "value": "-1"}]
    [output] = detail["outputs"]
    assert (output["id"], output["bytes"]) == (12, 4096)
    assert [(c["matches"], c["actual_pcc"]) for c in output["comparisons"]] == [(False, 0.5)]


FORMS = {
    "renamed.json": lambda whole, calls: json.dumps(whole).encode(),
    "graph_capture.json.gz": lambda whole, calls: gzip.compress(json.dumps(whole).encode()),
    "utf16.json": lambda whole, calls: json.dumps(whole).encode("utf-16"),
    "backwards.json": lambda whole, calls: json.dumps(dict(reversed(whole.items()))).encode(),
    "calls_inside.json": lambda whole, calls: json.dumps(whole | {"python_io": calls}).encode(),
    "bare_list.json": lambda whole, calls: json.dumps(whole["graph"]).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_other_forms_of_the_file_give_the_same(workspace, read, name):
    capture = model(detailed=True)
    if name != "calls_inside.json":
        workspace.write(f"run/{name.split('.')[0]}.python_io.json", json.dumps(capture.calls))
    (workspace.folder / "run").mkdir(exist_ok=True)
    (workspace.folder / "run" / name).write_bytes(FORMS[name](capture.whole(), capture.calls))
    summary = read(None)
    peak = summary["peak_l1"]
    assert (peak["bytes"], peak["operation"]["location"]["line"], kinds(summary)) == (16_144, 3, [])


@pytest.mark.parametrize(
    ("file", "spoil", "words"),
    [
        ("graph_capture.json", lambda text: text[:2000], "the file is cut off"),
        ("graph_capture.json", lambda text: "", "the file is empty"),
        ("graph_capture.json", lambda text: '{"name": 1}', "without a graph capture's key"),
        ("graph_capture.json", lambda text: '{"graph": [{}]}', "item 1 has no node_type"),
        (
            "graph_capture.json",
            lambda text: text.replace('"version": 1', '"version": 2'),
            "version 2",
        ),
        (
            "graph_capture.json",
            lambda text: text.replace("1300000", "0").replace("1400000", "0"),
            "NO_DISPATCH",
        ),
        (SIDECAR, lambda text: text[:-9], "the file is cut off"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(workspace, file, spoil, words):
    path = model().save(workspace.folder / "run").with_name(file)
    path.write_text(spoil(path.read_text()))
    message = " ".join(workspace.trace("memory", "--path", "run", status=1).stderr.split())
    assert file in message and words in message


def test_the_calls_of_another_run_are_doubted(read):
    capture = model()
    capture.calls.append({"name": "ttnn.softmax"})
    assert kinds(read(capture)) == ["unlike_runs"]


def test_white_space_does_not_tell_two_launches_apart(workspace, read):
    capture = Capture()
    for id, recorded in ((1, [circular(10_000)]), (2, [])):
        launch = len(capture.graph) + 1
        capture.compute("ones", [], id, 1_400_000 - 2048 * id, 2048, inside=recorded)
        capture.graph[launch]["arguments"] = ["a", "b"]
    file = capture.save(workspace.folder / "run")
    file.write_bytes(file.read_bytes().replace(b'"a",\n', b'"a",\r\n', 1))
    assert read(None)["peak_l1"]["bytes"] == 14_096


def test_each_host_has_a_capture(workspace, read):
    for host, size in ((1, 4096), (2, 8192)):
        model(size=size).save(workspace.folder / "run", f"graph_capture_{host}_of_2.json")
    fullest = read(None)
    assert (fullest["rank"], fullest["ranks"], kinds(fullest)) == (1, [0, 1], ["several_ranks"])
    assert [read(None, "--rank", r)["peak_l1"]["bytes"] for r in (0, 1)] == [16_144, 20_240]
    named = workspace.trace_json("memory", "--path", "run/graph_capture_1_of_2.json")
    assert (named["rank"], kinds(named)) == (0, [])


def test_a_database_beside_a_capture_is_read_unless_it_is_older(workspace, read):
    capture = model().save(workspace.folder / "run")
    database = Report().save(workspace.folder / "run")
    assert read(None)["path"] == "run/db.sqlite"
    os.utime(database, (capture.stat().st_mtime - 60,) * 2)
    assert read(None)["path"] == "run/graph_capture.json"


def test_diff_gates_two_captures(workspace):
    model().save(workspace.folder / "old")
    model(size=8192).save(workspace.folder / "new", "capture.json")
    result = workspace.trace("diff", "old", "new/capture.json", "--fail-above", "25", status=1)
    assert "rises by 4,096 B (25.4%)" in result.stdout
    workspace.trace("diff", "old", "new", "--fail-above", "26")


def test_serve_lists_a_capture_once_and_answers_from_it(workspace):
    model().save(workspace.folder / "run")
    with serving(
        workspace, BINARIES / "ttl-trace", "serve", "--path", "run", "--port", 0
    ) as served:
        [report] = json.loads(served.ask("/api/catalog/list")[1])["reports"]
        status, body = served.ask(f"/api/buffers/pressure?memory=l1&report={report['id']}")
    assert (status, json.loads(body)["peak"]["bytes"]) == (200, 16_144)


@pytest.mark.parametrize("live_buffers", [0, 20])
def test_the_benchmarks_capture_has_the_peaks_that_it_was_made_with(workspace, read, live_buffers):
    expected = big_capture(workspace.folder / "run/graph_capture.json", 0.5, live_buffers)
    summary = read(None)
    found = {peak: summary[peak]["bytes"] for peak in ("peak_l1", "peak_dram")}
    assert found | {"operations": summary["operations"]} == expected
