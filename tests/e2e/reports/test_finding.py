"""Which reports `serve` lists, what it calls them, and which it opens."""

import shutil

from harness import BINARIES, EXAMPLES, ops_csv
from harness.logs import event, kernel, traced_kernel, write_log, write_trace
from harness.server import serving
from harness.store import Client, dated, memory_report, performance_report

NOON = 1_800_000_000
DAY = 86_400


def test_the_viewer_looks_where_tt_metal_was_told_to_write(workspace, serve):
    write_log(workspace.folder / "moved/.logs", kernel(100, 50))
    assert "moved: device log" in serve(env={"TT_METAL_PROFILER_DIR": "moved"}).server.banner


def test_with_no_path_the_newest_run_under_tt_metal_home_opens(workspace, serve):
    generated = workspace.folder / "metal" / "generated"
    dated(memory_report(generated / "ttnn/reports/new", 2), NOON + 100)
    dated(memory_report(generated / "ttnn/reports/old"), NOON)
    dated(performance_report(generated / "profiler/reports/bert/2026_01_01", 700), NOON + 50)
    newest = dated(performance_report(generated / "profiler/reports/2026_01_02"), NOON + 200)
    # tt-metal leaves the newest run's log in both places.
    dated(write_log(generated / "profiler/.logs", kernel(1005, 1000)).parent, NOON + 199)
    memory_report(workspace.folder / "metal" / "elsewhere")

    by_flag = serve("--tt-metal-home", "metal", env={"TT_METAL_HOME": "/nowhere"})
    for client in (serve(env={"TT_METAL_HOME": generated.parent}), by_flag):
        assert list(client.parts().items()) == [
            ("2026_01_02", ["ops", "logs"]),
            ("new", ["memory"]),
            ("bert/2026_01_01", ["ops", "logs"]),
            ("old", ["memory"]),
        ]
        assert client.default() == ["new", "2026_01_02"]
        assert f"{newest.name}: ops CSV, device log\n    2 trace events" in client.server.banner
        assert "and 2 other reports" in client.server.banner

    dated(write_log(generated / "profiler/.logs", kernel(1005, 5)).parent, NOON + 2 * DAY)
    by_flag.post("catalog/refresh", {})
    assert by_flag.default() == ["latest logs"]


def test_with_nothing_it_starts_all_the_same_but_a_path_must_hold_a_report(workspace, store, serve):
    client = serve()
    assert "has no report yet" in client.server.banner
    assert (client.reports(), client.default()) == ({}, [])
    assert not store.root.exists()
    for flag in ("--path", "--profiler-path", "--performance-path", "--tt-metal-home"):
        assert "absent" in workspace.trace("serve", flag, "absent", status=1, env=store.env).stderr
    refusal = workspace.trace("serve", "--path", ".", status=1, env=store.env).stderr
    assert "holds no memory report" in refusal


def test_a_path_above_several_reports_lists_them_all_under_distinct_names(workspace, serve):
    runs = workspace.folder / "runs"
    for place in ("before/model", "after/model"):
        performance_report(memory_report(runs / place))
    for name in ("ops_perf_results.csv", "wide.csv"):
        ops_csv.write(runs / "sweep" / name, [ops_csv.op("Add", 1000)])
    shutil.copy(runs / "sweep" / "wide.csv", runs / "after/model/table.csv")
    assert serve("--path", "runs", "--path", runs / "after/model").parts() == {
        "before/model": ["memory", "ops", "logs"],
        "after/model": ["memory", "ops", "logs"],
        "sweep/ops_perf_results.csv": ["ops"],
        "wide.csv": ["ops"],
    }


def test_the_visualizers_flags_open_their_two_reports_as_one(workspace, serve):
    memory = memory_report(workspace.folder / "memory")
    performance_report(workspace.folder / "timing")
    flags = ("--profiler-path", "memory", "--performance-path", "timing")
    assert serve(*flags).default() == ["memory", "timing"]
    # The first with an ops CSV provides it, and that is to be the one that was asked for.
    performance_report(memory)
    assert serve(*flags).default() == ["timing", "memory"]


def test_unreadable_logs_are_fatal_only_if_there_is_nothing_else(workspace, store, serve):
    workspace.write("run/profile_log_device.csv", "")
    refusal = workspace.trace("serve", "--path", "run", status=1, env=store.env).stderr
    assert "the file is empty" in refusal
    memory_report(workspace.folder / "run")
    assert serve("--path", "run").parts() == {"run": ["memory", "logs"]}


def test_a_refresh_reads_a_growing_folder_again_and_its_id_stays(workspace, serve):
    first = memory_report(workspace.folder / "runs" / "first", 1)
    client = serve("--path", "runs")
    before = client.reports()["runs"]
    assert client.operations(before["id"]) == 1
    performance_report(memory_report(first, 3))
    memory_report(workspace.folder / "runs" / "second")
    assert client.operations(before["id"]) == 1

    client.post("catalog/refresh", {"report": before["id"]})
    after = client.reports()
    assert after["first"]["id"] == before["id"] and after["first"]["revision"] != before["revision"]
    assert after["first"]["parts"] == ["memory", "ops", "logs"]
    assert client.operations(before["id"]) == 3
    client.post("catalog/refresh", {"report": before["id"]})
    assert client.reports()["second"] == after["second"]

    shutil.rmtree(workspace.folder / "runs")
    client.post("catalog/refresh", {})
    assert client.reports() == {} and "runs" in client.get("catalog/list")["problems"][0]


def test_a_memory_report_cannot_name_just_any_folder_as_its_ops_csv(workspace, serve):
    for place in ("private", "profiler/reports/run"):
        performance_report(workspace.folder / place)
    memory_report(workspace.folder / "nosy", performance="../private")
    memory_report(workspace.folder / "usual", performance="../profiler/reports/run")
    parts = serve("--path", "nosy", "--path", "usual").parts()
    assert parts == {"nosy": ["memory"], "usual": ["memory", "ops", "logs"]}


def test_ttlc_serves_its_memory_report_and_ops_csv_too(workspace, serve):
    command = (BINARIES / "ttlc", "--serve", "--report", "--perf-dump", EXAMPLES / "memory.py")
    with serving(workspace, *command) as server:
        for client in (Client(server), serve()):
            [name] = client.default()
            assert name.startswith("memory_")
            assert client.parts()[name] == ["memory", "ops", "logs", "noc"]
        assert list(client.reports()) == [name]


def test_a_timeline_of_any_name_is_found_below_the_path(workspace, serve):
    (workspace.folder / "runs/night").mkdir(parents=True)
    trace = write_trace(workspace.folder, traced_kernel(0, 900, [event("READ", 9, (0, 11), 64)]))
    workspace.trace("noc", "--path", trace, "--arch", "wormhole", "-o", "runs/night/mine.json")
    assert list(serve("--path", "runs").parts().values()) == [["noc"]]
